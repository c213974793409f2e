import random
import statistics

import pytest
from hypothesis import given
from hypothesis import strategies as st

from joulegate.gate.figures import estimate, pool, summarise
from joulegate.gate.threshold import student
from joulegate.records.metrics import CYCLES, THROUGHPUT

values = st.lists(st.floats(0.01, 1e9), min_size=2, max_size=50)


@given(values)
def test_the_estimate_is_that_of_a_mean_request(samples):
    assert estimate("cycles", samples) == pytest.approx(statistics.mean(samples))
    assert estimate("throughput_rps", samples) == pytest.approx(statistics.harmonic_mean(samples))


@given(values)
def test_the_spread_of_a_mean_is_the_standard_deviation(samples):
    spread = summarise(CYCLES, samples, stalls=True).spread
    assert spread == pytest.approx(statistics.stdev(samples), abs=1e-6)


def test_stalls_do_not_move_the_best_tenth():
    rates = [2.0] * 20
    assert summarise(THROUGHPUT, rates + [0.1] * 20, stalls=True).value == 2


@pytest.mark.parametrize("stalls", [False, True])
def test_the_spread_predicts_how_much_a_pooled_figure_varies(stalls):
    rng = random.Random(0)

    def run():
        rates = [1 / (0.15 + 0.03 * rng.lognormvariate(0, 0.6)) for _ in range(100)]
        return summarise(THROUGHPUT, rates, stalls)

    figures = [pool(THROUGHPUT, [run(), run()]) for _ in range(200)]
    predicted = statistics.mean(figure.spread / figure.n**0.5 for figure in figures)
    assert statistics.stdev(f.value for f in figures) == pytest.approx(predicted, rel=0.15)


@pytest.mark.parametrize(
    ("z", "dof", "t"), [(1.96, 10, 2.228), (3.0902, 4, 7.173), (3.2905, 60, 3.460)]
)
def test_student_agrees_with_the_tables(z, dof, t):
    assert student(z, dof) == pytest.approx(t, rel=0.04)

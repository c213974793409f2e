"""Stalls on a simulated board, which the best tenth of the requests leaves out."""

import math
import random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bench.gate_model import sample_until_decided
from joulegate.gate.judge import Gate
from joulegate.gate.stalls import _binomial_tail
from joulegate.rigs.board.settings import BoardSettings
from tests.support.gate_runs import BOARD, CELL, baseline_of, cell

CELLS = [CELL, *(cell(f"key{n}") for n in range(10))]


def requests(rng, share=0.0, stall_s=0.0):
    """Of about 0.25 s. The network stalls 3% of them, and the firmware `share`."""
    seconds = (
        0.22
        + 0.03 * rng.lognormvariate(0, 0.6)
        + (rng.random() < 0.03) * rng.uniform(0.2, 1)
        + (rng.random() < share) * stall_s
        for _ in range(100)
    )
    return {"throughput_rps": [1 / each for each in seconds]}


def verdicts(share, stall_s, base_share=0.0, gating=None):
    found = []
    for seed in range(100):
        rng = random.Random(seed)
        past = [(each, requests(rng, base_share * (each is CELL), stall_s)) for each in CELLS]
        gate = Gate(gating or BoardSettings(), baseline_of(*past, setup=BOARD), BOARD)
        found.append(sample_until_decided(gate, CELL, requests(rng, share, stall_s), True)[0])
    return found


def test_one_request_in_five_fifty_times_slower_never_passes():
    found = verdicts(1 / 5, 12.5)
    assert not any(each.verdict.green for each in found)
    assert "more requests stall: " in next(e.reason for e in found if e.verdict == "regression")


@pytest.mark.parametrize(("share", "stall_s", "least"), [(1 / 20, 2, 75), (1 / 5, 0.5, 85)])
def test_rarer_or_shorter_stalls_mostly_fail(share, stall_s, least):
    assert sum(not each.verdict.green for each in verdicts(share, stall_s)) >= least


@pytest.mark.parametrize("share", [0, 1 / 10])
def test_the_stalls_that_a_baseline_has_too_pass(share):
    assert sum(each.verdict.green for each in verdicts(share, 2, base_share=share)) >= 98


def test_stalls_within_a_wide_tolerance_pass():
    found = verdicts(1 / 20, 2, gating=BoardSettings(tolerance="70%"))
    assert all(each.verdict.green for each in found)


@given(st.integers(1, 150), st.integers(0, 150), st.floats(1e-6, 0.9))
def test_the_tail_of_the_binomial_distribution(count, more, rate):
    n = count + more
    exact = sum(math.comb(n, k) * rate**k * (1 - rate) ** (n - k) for k in range(count, n + 1))
    expected = 1 if count <= n * rate else exact
    assert _binomial_tail(count, n, rate) == pytest.approx(expected, rel=1e-4, abs=1e-100)

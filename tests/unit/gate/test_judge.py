import math
import random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bench.gate_model import sample_until_decided
from joulegate.config.gating import Gating
from joulegate.gate.judge import Gate
from joulegate.gateway.settings import GatewaySettings
from joulegate.records.metrics import METRICS
from joulegate.rigs.board.settings import BoardSettings
from joulegate.verdict import Verdict
from tests.support.gate_runs import (
    BOARD,
    CELL,
    LEVELS,
    OTHER,
    VIRTUAL,
    baseline_of,
    cell,
    changed,
    noisy,
    worse,
)

ALL_LEVELS = dict.fromkeys(METRICS, 3000.0)
RIGS = pytest.mark.parametrize(
    ("gating", "setup"), [(Gating(), VIRTUAL), (BoardSettings(), BOARD)], ids=["virtual", "board"]
)


def decide(samples, baseline=None, gating=None, setup=VIRTUAL, **options):
    gate = Gate(gating or Gating(), baseline or baseline_of(setup=setup), setup, **options)
    return sample_until_decided(gate, CELL, samples)[0]


def moved(judgement):
    return {c.metric: c.verdict for c in judgement.comparisons if c.verdict is not Verdict.PASS}


@RIGS
@pytest.mark.parametrize("name", METRICS)
@pytest.mark.parametrize(("by", "verdict"), [(0.2, Verdict.REGRESSION), (-0.2, Verdict.IMPROVED)])
def test_one_metric_among_flat_ones_gives_the_verdict(gating, setup, name, by, verdict):
    baseline = baseline_of((CELL, noisy(ALL_LEVELS, n=100, seed=9)), setup=setup)
    judgement = decide(noisy(worse(name, by, ALL_LEVELS)), baseline, gating, setup)
    assert judgement.verdict is verdict
    assert moved(judgement) == {name: verdict}


def test_a_failure_gives_the_metric_both_values_and_the_limit():
    baseline = baseline_of((CELL, noisy(noise=0)))
    judgement = decide(noisy(worse("throughput_rps", 0.25), noise=0), baseline)
    assert judgement.reason == (
        "throughput: 2 req/s -> 1.5 req/s, -25.00% (-25.00% to -25.00%); the limit is 1%"
    )


def test_ten_small_losses_add_up():
    verdicts = [decide(noisy(worse("cycles", 1.003**n - 1), seed=n)).verdict for n in range(1, 11)]
    assert verdicts[:3] == [Verdict.PASS] * 3
    assert verdicts[3:] == [Verdict.REGRESSION] * 7


@RIGS
@pytest.mark.parametrize("throughput", [0.002, 0])
def test_a_slowdown_past_any_deadline_fails(gating, setup, throughput):
    samples = noisy(LEVELS | {"throughput_rps": throughput})
    assert decide(samples, None, gating, setup).verdict is Verdict.REGRESSION


@RIGS
@pytest.mark.parametrize("factors", [(1, 0.1), (3, 1, 0.3), (1, 0.5, 0.2, 0.1), (1, 1, 0.1)])
def test_throughput_that_swings_tenfold_is_inconclusive(gating, setup, factors):
    samples = noisy()
    rates = samples["throughput_rps"]
    samples["throughput_rps"] = [rate * factors[n % len(factors)] for n, rate in enumerate(rates)]
    judgement = decide(samples, None, gating, setup)
    assert judgement.verdict is Verdict.INCONCLUSIVE
    assert "swings" in judgement.reason


def test_stalls_in_the_first_requests_do_not_fail_a_board():
    samples = noisy()
    samples["throughput_rps"][:3] = [0.7, 1.1, 0.9]
    assert decide(samples, None, BoardSettings(), BOARD).verdict is Verdict.PASS


def test_a_baseline_too_noisy_to_show_anything_passes_nothing():
    levels = {"active_energy_mj": 1.0}
    baseline = baseline_of((CELL, noisy(levels, n=10, noise=0.5, seed=1)))
    judgement = decide(noisy(levels, noise=0.5), baseline)
    assert judgement.verdict is Verdict.INCONCLUSIVE
    assert "noise would hide" in judgement.reason


def test_the_default_tolerance_takes_few_requests():
    gate = Gate(Gating(), baseline_of(), VIRTUAL)
    outcomes = [sample_until_decided(gate, CELL, noisy(n=40, seed=seed)) for seed in range(100)]
    assert {judgement.verdict for judgement, _ in outcomes} == {Verdict.PASS}
    assert sum(requests for _, requests in outcomes) / 100 < 4.3


@pytest.mark.parametrize("noise", [0.001, 0.003])
def test_a_fine_tolerance_is_green_unchanged_and_catches_a_fifth_of_a_percent(noise):
    for seed in range(15):
        samples = noisy(n=300, noise=noise, seed=1000 + seed)
        del samples["first_request_cycles"][60:]
        suite = baseline_of((CELL, samples))
        suite.cells.update({f"copy{n}": suite.cells[CELL.id] for n in range(69)})
        for name, by in [("cycles", 0), ("cycles", 0.002), ("first_request_cycles", 0.01)]:
            judgement = decide(
                noisy(worse(name, by), noise=noise, seed=seed), suite, tolerance=1e-3
            )
            assert moved(judgement) == ({name: Verdict.REGRESSION} if by else {})


def test_a_noise_floor_above_the_tolerance_is_stated():
    baseline = baseline_of((CELL, noisy(n=60, noise=0.01, seed=1)))
    judgement = decide(noisy(noise=0.01), baseline, tolerance=0.001)
    assert judgement.verdict is Verdict.PASS
    assert judgement.reason == ""
    assert all(c.tolerance > 0.004 and "is ruled out" in c.message for c in judgement.comparisons)


def test_a_fixed_count_is_taken_whatever_the_samples_show():
    gate = Gate(Gating(), baseline_of(), VIRTUAL, requests=100)
    names = ["cycles", "first_request_cycles"]
    assert gate.wanted(CELL, names, {}) == {"cycles": 100, "first_request_cycles": 20}
    assert gate.wanted(CELL, names, noisy(n=50)) == {"cycles": 100}


def test_too_few_requests_to_rule_a_change_out_are_inconclusive():
    baseline = baseline_of((CELL, noisy(noise=0.02, seed=1)))
    assert decide(noisy(noise=0.02), baseline, requests=3).verdict is Verdict.INCONCLUSIVE


@pytest.mark.parametrize(
    ("before", "now", "verdict"),
    [
        ([0], [0], Verdict.PASS),
        ([0], [16], Verdict.REGRESSION),
        ([0], [16, 0, 0], Verdict.REGRESSION),
        ([0], [1] + [0] * 399, Verdict.REGRESSION),
        ([16], [0], Verdict.IMPROVED),
        ([-200, 200], [200, -200], Verdict.PASS),
        ([1200, 1201, 1202], [1202, 1202, 1201], Verdict.PASS),
    ],
)
def test_counts_that_may_be_zero(before, now, verdict):
    baseline = baseline_of((CELL, {"heap_lost_bytes": before * 30}))
    assert decide({"heap_lost_bytes": (now * 400)[:400]}, baseline).verdict is verdict


@pytest.mark.parametrize("values", [[], [1.0, math.nan, 1.0], [math.inf] * 3])
def test_a_declared_metric_without_valid_samples_is_a_rig_fault(values):
    gate = Gate(Gating(), baseline_of(), VIRTUAL)
    judgement = gate.judge(CELL, list(LEVELS), noisy() | {"energy_mj": values})
    assert judgement.verdict is Verdict.RIG_FAULT
    assert "energy" in judgement.reason


def test_no_metrics_is_not_green():
    assert not Gate(Gating(), baseline_of(), VIRTUAL).judge(CELL, [], {}).verdict.green


@pytest.mark.parametrize(
    ("baseline", "why"),
    [
        (None, "rig virtual has no baseline"),
        (baseline_of((OTHER, noisy())), f"has no {CELL.id}"),
        (baseline_of((CELL, noisy({"cycles": 1.2e8}))), "has no throughput, energy"),
        (baseline_of(setup=changed(VIRTUAL, identity={"model": "0"})), "model (0 -> 1)"),
        (baseline_of(setup=BOARD), "kind (board -> virtual)"),
    ],
)
def test_nothing_comparable_is_no_baseline_after_a_few_requests(baseline, why):
    judgement, requests = sample_until_decided(Gate(Gating(), baseline, VIRTUAL), CELL, noisy())
    assert judgement.verdict is Verdict.NO_BASELINE
    assert why in judgement.reason
    assert "joulegate baseline update --rig virtual --reason TEXT" in judgement.reason
    assert requests == 4
    assert len(judgement.comparisons) == len(LEVELS)


def test_other_options_and_versions_still_compare():
    setup = changed(VIRTUAL, image="bb", options={}, versions={"mbedtls": "3.6.6"})
    assert decide(noisy(), baseline_of(), setup=setup).verdict is Verdict.PASS


def test_an_unmodelled_option_is_inconclusive_until_a_baseline_accepts_it():
    setup, old = changed(VIRTUAL, unmodelled={"CONFIG_SPIRAM": "y"}), baseline_of()
    judgement = decide(noisy(), old, setup=setup)
    assert judgement.verdict is Verdict.INCONCLUSIVE
    assert "CONFIG_SPIRAM (unset -> y)" in judgement.reason
    assert decide(noisy(worse("cycles", 0.1)), old, setup=setup).verdict is Verdict.REGRESSION
    assert decide(noisy(), baseline_of(setup=setup, old=old), setup=setup).verdict is Verdict.PASS


@pytest.mark.parametrize(
    ("by", "verdict"),
    [
        (0, Verdict.PASS),
        (0.1, Verdict.INCONCLUSIVE),
        (0.3, Verdict.REGRESSION),
        (-0.1, Verdict.PASS),
        (-0.3, Verdict.IMPROVED),
    ],
)
def test_a_new_image_on_a_board_that_was_never_calibrated(by, verdict):
    samples, setup = noisy(worse("cycles", by)), changed(BOARD, image="bb")
    judgement = decide(samples, baseline_of(setup=BOARD), BoardSettings(), setup)
    assert judgement.verdict is verdict
    assert ("joulegate calibrate" in judgement.reason) == (verdict is Verdict.INCONCLUSIVE)


def test_a_gateway_on_a_noisy_host():
    setup, rng = changed(BOARD, kind="gateway"), random.Random(0)

    def rounds(rate, n):
        rate *= rng.gauss(1, 0.03)
        return {"throughput_rps": [rate / (1 + rng.expovariate(15)) for _ in range(n)]}

    for _ in range(50):
        baseline = baseline_of((CELL, rounds(900, 10)), setup=setup)
        assert decide(rounds(900, 20), baseline, GatewaySettings(), setup).verdict.green
        assert decide(rounds(500, 20), baseline, GatewaySettings(), setup).verdict.exit_code == 1


def test_the_last_limit_that_selects_a_metric_sets_its_tolerance():
    limits = [
        {"tolerance": "3%"},
        {"key": "P-256", "metric": "cycles", "tolerance": "10%"},
        {"workload": "other", "tolerance": "50%"},
    ]
    gating, samples = Gating(limits=limits), noisy(worse("cycles", 0.05, worse("energy_mj", 0.05)))
    assert moved(decide(samples, gating=gating)) == {"energy_mj": Verdict.REGRESSION}
    assert len(moved(decide(samples, gating=gating, tolerance=0.02))) == 2
    assert gating.tolerance_of(cell("rsa1024"), "cycles") == 0.03


@pytest.mark.parametrize(
    ("limit", "reason"),
    [
        ({"under_s": 0.4}, "2 req/s (0.5 s a request); it must be at least 2.5 req/s (0.4 s a"),
        ({"metric": "energy_mj", "at_most": 299}, "300 mJ; it must be at most 299 mJ"),
        ({"under_s": 0.6}, None),
        ({"under_s": 0.4, "mhz": 80}, None),
    ],
)
def test_an_absolute_limit_holds_with_or_without_a_baseline(limit, reason):
    for baseline, otherwise in ((baseline_of(), Verdict.PASS), (None, Verdict.NO_BASELINE)):
        gate = Gate(Gating(limits=[limit]), baseline, VIRTUAL)
        judgement, _ = sample_until_decided(gate, CELL, noisy(noise=0))
        assert judgement.verdict is (Verdict.REGRESSION if reason else otherwise)
        assert (reason or "") in judgement.reason


def test_one_stall_does_not_break_an_absolute_limit():
    samples = noisy()
    samples["throughput_rps"][1] = 0.5
    gating = BoardSettings(limits=[{"under_s": 0.6}])
    assert decide(samples, None, gating, BOARD).verdict is Verdict.PASS


values = st.lists(st.floats(-1e3, 1e12).map(lambda x: round(x, 6)), min_size=3, max_size=8)


@RIGS
@given(name=st.sampled_from(list(METRICS)), before=values, now=values)
def test_any_samples_end_in_a_verdict_with_a_reason(gating, setup, name, before, now):
    baseline = baseline_of((CELL, {name: before}), setup=setup)
    judgement = decide({name: (now * 134)[:400]}, baseline, gating, setup)
    assert bool(judgement.reason) == (judgement.verdict is not Verdict.PASS)
    (comparison,) = judgement.comparisons
    if comparison.interval:
        assert comparison.interval[0] <= comparison.interval[1]


def test_a_metric_of_the_baseline_cannot_vanish():
    judgement = decide(noisy({"cycles": LEVELS["cycles"], "energy_mj": LEVELS["energy_mj"]}))
    assert judgement.verdict is Verdict.INCONCLUSIVE
    assert "it has no throughput, active energy, first request" in judgement.reason

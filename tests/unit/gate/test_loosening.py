import pytest

from joulegate.config.gating import Gating
from joulegate.gate.loosening import loosenings
from joulegate.gate.update import keeping
from joulegate.records.baseline import Calibration, Drift
from tests.support.gate_runs import (
    CELL,
    NOW,
    OTHER,
    VIRTUAL,
    baseline_of,
    changed,
    noisy,
    worse,
)

OLD = baseline_of((CELL, noisy()), (OTHER, noisy()))
BOUND = {"key": "secp256r1", "metric": "energy_mj", "at_most": 400}


def again(samples=None, setup=VIRTUAL):
    return baseline_of((CELL, samples or noisy(seed=1)), setup=setup, old=OLD)


def calibration(**fields):
    fields = {"updated": NOW, "identity": VIRTUAL.identity, "drift": {}} | fields
    return changed(OLD, calibration=Calibration(**fields))


@pytest.mark.parametrize("new", [OLD, again(), again(noisy(worse("cycles", -0.3)))])
def test_the_same_or_better_is_not_looser(new):
    tighter = Gating(tolerance="0.5%", limits=[BOUND])
    assert loosenings(Gating(), OLD, tighter, new) == []


def test_a_first_baseline_is_not_looser():
    assert loosenings(Gating(), None, Gating(), OLD) == []


@pytest.mark.parametrize(
    ("new", "line"),
    [
        (None, "the baseline is deleted"),
        (keeping(OLD, [OTHER.id]), f"dropped from the baseline: {CELL.id}"),
        (again(noisy(worse("cycles", 0.005))), f"baseline of cycles is worse: {CELL.id} by 0.5%"),
        (again(noisy(worse("throughput_rps", 0.2))), "baseline of throughput is worse"),
        (again({k: v for k, v in noisy().items() if k != "cycles"}), "cycles is dropped"),
        (again(noisy() | noisy({"cycles": 1.2e8}, noise=0.1, seed=3)), "limit of cycles"),
        (again(setup=changed(VIRTUAL, identity={"model": "2"})), "another rig"),
        (baseline_of((changed(CELL, inputs={"key": "rsa1024"}), noisy()), old=OLD), "other inputs"),
        (again(setup=changed(VIRTUAL, unmodelled={"CONFIG_SPIRAM": "y"})), "CONFIG_SPIRAM"),
        (calibration(drift={"cycles": Drift(relative=0.05)}), "raises the limit of cycles"),
        (calibration(layout={"cycles": 0.3}), "from 1% to 30%"),
    ],
)
def test_a_looser_baseline_is_named(new, line):
    assert line in loosenings(Gating(), OLD, Gating(), new)[-1]


@pytest.mark.parametrize(
    ("settings", "line"),
    [
        ({"tolerance": "2%", "limits": [BOUND]}, "the tolerance widens from 1% to 2%"),
        (
            {"limits": [BOUND, {"key": "rsa2048", "metric": "cycles", "tolerance": "5%"}]},
            f"the tolerance of cycles widens from 1% to 5%: {OTHER.id}",
        ),
        ({}, f"the limit of 400 mJ on energy is removed: {CELL.id}"),
        (
            {"limits": [BOUND | {"at_most": 500}]},
            f"the limit of 400 mJ on energy becomes 500 mJ: {CELL.id}",
        ),
    ],
)
def test_looser_settings_are_named_once(settings, line):
    assert loosenings(Gating(limits=[BOUND]), OLD, Gating(**settings), OLD) == [line]

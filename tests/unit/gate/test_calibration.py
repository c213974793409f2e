from collections import Counter
from dataclasses import replace

import numpy as np
import pytest

from bench import gate as simulation
from bench import gate_model
from joulegate.errors import UsageError
from joulegate.gate.calibration import calibrated
from joulegate.gate.judge import Gate
from joulegate.gate.sensitivity import sensitivity
from joulegate.records.baseline import Calibration
from joulegate.rigs.board.settings import BoardSettings
from joulegate.verdict import Verdict
from tests.support.gate_runs import (
    BOARD,
    CELL,
    LEVELS,
    NOW,
    baseline_of,
    changed,
    noisy,
    recorded,
    run_of,
    worse,
)


def simulated(noise, runs=5):
    rng = np.random.default_rng(0)
    drawn = [gate_model.draw(noise, rng) for _ in range(runs)]
    return gate_model.baseline_of(drawn, BoardSettings())


def repeats(setup=BOARD, runs=5, levels=LEVELS):
    samples = (noisy(levels, n=100, seed=seed) for seed in range(runs))
    return recorded(*(run_of((CELL, each), setup=setup) for each in samples))


def with_padding(*shifts):
    builds = [
        repeats(changed(BOARD, image=f"padded {by}"), 1, worse("cycles", by)) for by in shifts
    ]
    return calibrated(baseline_of(setup=BOARD), repeats(), builds, NOW)


def test_the_simulated_board_meets_its_error_rates():
    trials = 60
    scenario = simulation.Scenario()
    counts = sum((simulation.trial(scenario, False, seed) for seed in range(trials)), Counter())
    rates = simulation.rates(counts, trials)
    assert rates.pop(simulation.UNCHANGED) <= 1 / trials
    assert min(rates.values()) >= 0.9
    assert simulation.requests_a_cell(counts, trials) <= 8


def test_a_calibration_recovers_the_drift_that_was_put_in():
    drift = simulated(gate_model.Noise(), runs=20).calibration.drift
    assert drift["cycles"].relative == pytest.approx(0.003, rel=0.1)
    assert drift["active_energy_mj"].relative == pytest.approx(0.0104, rel=0.1)
    # The best tenth waits about 10 ms, and that varies by a quarter.
    assert drift["throughput_rps"].absolute == pytest.approx(0.0027, rel=0.25)


def test_a_cell_that_drifts_far_more_does_not_blunt_the_others():
    calibration = simulated(replace(gate_model.Noise(), run_scale=[1] * 20 + [10])).calibration
    assert calibration.drift["cycles"].relative == pytest.approx(0.003, rel=0.2)
    assert calibration.cells["request[20]"]["cycles"].relative > 0.015


def test_the_stated_size_is_about_what_the_simulation_catches():
    rows = {
        row.metric.name: row for row in sensitivity(BoardSettings(), simulated(gate_model.Noise()))
    }
    assert rows["cycles"].request_noise == pytest.approx(0.004, rel=0.1)
    assert 0.017 < rows["cycles"].detectable < 0.024
    assert 0.1 < rows["throughput_rps"].worst_detectable < 0.2


@pytest.mark.parametrize(
    ("image", "by", "verdict"),
    [
        ("new", 0.05, Verdict.PASS),
        ("new", -0.05, Verdict.PASS),
        ("new", 0.1, Verdict.REGRESSION),
        ("new", -0.1, Verdict.IMPROVED),
        (BOARD.image, 0.05, Verdict.REGRESSION),
    ],
)
def test_padded_builds_set_the_floor_between_images(image, by, verdict):
    gate = Gate(BoardSettings(), with_padding(0.04, -0.03), changed(BOARD, image=image))
    assert gate.judge(CELL, list(LEVELS), noisy(worse("cycles", by))).verdict is verdict


def test_the_layout_floor_outlives_updates_and_calibrations_without_padding():
    old = with_padding(0.04)
    new = calibrated(baseline_of(setup=BOARD, old=old), repeats(), [], NOW)
    assert new.calibration.layout["cycles"] == pytest.approx(0.04, abs=0.001)


def test_another_rigs_calibration_is_not_used():
    setup = changed(BOARD, identity={"board": "other"})
    baseline = baseline_of(setup=setup, old=with_padding(0.15))
    gate = Gate(BoardSettings(), baseline, changed(setup, image="new"))
    assert not gate.judge(CELL, list(LEVELS), noisy(worse("cycles", 0.1))).verdict.green


def test_constant_results_calibrate_to_no_drift():
    runs = [run_of((CELL, noisy(n=4, noise=0)), setup=BOARD) for _ in range(4)]
    drift = calibrated(baseline_of(setup=BOARD), recorded(*runs), [], NOW).calibration.drift
    assert {(each.relative, each.absolute) for each in drift.values()} == {(0, 0)}


@pytest.mark.parametrize(
    ("unchanged", "padded", "message"),
    [
        (repeats(runs=2), [], "at least 3 runs"),
        (repeats(), [repeats(runs=1)], "same image"),
        (repeats(changed(BOARD, identity={})), [], "another rig"),
    ],
)
def test_runs_that_cannot_show_the_noise_are_refused(unchanged, padded, message):
    with pytest.raises(UsageError, match=message):
        calibrated(baseline_of(setup=BOARD), unchanged, padded, NOW)


def test_a_calibration_outlives_a_release_but_not_a_board():
    calibration = Calibration(updated=NOW, identity=BOARD.identity, drift={})
    assert calibration.fits(changed(BOARD, identity=BOARD.identity | {"Joulegate's firmware": "2"}))
    assert not calibration.fits(changed(BOARD, identity={"board": "another"}))

"""The gate on an application's phases, and what the reports say of them."""

import csv
import io
import json
from dataclasses import replace

import numpy as np
import pytest

from bench import application_model as model
from bench.application import failing_phases, trial
from bench.application_model import Firmware, Noise
from joulegate.config.battery import Battery
from joulegate.gate.cause import explain
from joulegate.gate.judge import Gate
from joulegate.gate.merge import merged
from joulegate.gate.recording import recording
from joulegate.gate.update import changes, updated
from joulegate.records.cell import Floor
from joulegate.records.detail import Build, Detail, Waveform
from joulegate.records.metrics import phase_metric
from joulegate.records.run import CellResult, Run
from joulegate.records.setup import Source
from joulegate.report import words
from joulegate.report.battery import battery_lives
from joulegate.report.export import FORMATS
from joulegate.report.markdown import summary
from joulegate.report.run_page import run_page
from joulegate.rigs.board.settings import BoardSettings
from joulegate.verdict import Verdict
from joulegate.workloads.phases import as_inputs, parse_phases
from tests.support.gate_runs import BOARD, NOW

FINE = model.CELL
COARSE = FINE.model_copy(
    update={"floor": Floor(current_ma=1.35, resolution_ma=0.2, finer_meters=["ina228", "ppk2"])}
)
BARE = BOARD.model_copy(update={"image": "", "options": {}, "versions": {}})
USUAL = {"boot": (0.07, 47), "join": (1.5, 125), "send": (0.4, 105), "sleep": (5, 0.01)}


def steady(**changed):
    """Ten equal cycles, from each phase's seconds and mA."""
    phases = USUAL | changed
    seconds = sum(s for s, _ in phases.values())
    phases["cycle"] = seconds, sum(s * ma for s, ma in phases.values()) / seconds
    return {
        phase_metric(name, quantity).name: [value] * 10
        for name, (s, ma) in phases.items()
        for quantity, value in {
            "duration_s": s,
            "charge_mc": s * ma,
            "energy_mj": s * ma * 5,
            "mean_ma": ma,
            "peak_ma": ma if name == "sleep" else 550,
        }.items()
    }


def run_of(cell, samples, setup=BARE, **judged):
    result = CellResult(cell=cell, rig="bench", samples=samples, **{"verdict": "pass"} | judged)
    return Run(started=NOW, elapsed_s=1, source=Source(), setups={"bench": setup}, cells=[result])


def stored(cell, samples, old=None, setup=BARE):
    return updated(old, recording([run_of(cell, samples, setup)], "bench", True), "why", NOW)


def judged(before, now, cell=FINE, now_cell=None, setup=BARE, **settings):
    gate = Gate(BoardSettings(**settings), stored(cell, before), setup)
    return run_of(cell, now, **vars(gate.judge(now_cell or cell, list(now), now)))


def worse(run):
    return {c.metric for c in run.cells[0].comparisons if c.verdict is Verdict.REGRESSION}


def test_uneven_joins_raise_few_false_alarms_and_hide_no_slower_join():
    trials = [trial(Noise(), Firmware(), 0, seed, faults=seed < 10) for seed in range(100)]

    assert sum(each["not green"] for each in trials) <= 1
    assert sum(each["join +300 ms"] for each in trials) == 10
    assert sum(each["sleep 10 to 20 µA"] for each in trials) == 10
    assert sum(each["retries 10% to 50%"] for each in trials) >= 8


def test_a_calibration_of_one_cell_leaves_the_gate_about_as_sharp():
    rng, gating = np.random.default_rng(0), BoardSettings()
    held_to = model.baseline(Noise(), Firmware(), gating, 5, rng)

    def verdict(firmware):
        return model.judged(gating, held_to, model.draw(Noise(), firmware, rng))[0]

    assert verdict(Firmware()).verdict is Verdict.PASS
    assert "join" in failing_phases(verdict(replace(Firmware(), more_join_s=0.3)).comparisons)


def test_a_slower_join_is_named_with_the_option_that_changed():
    run = judged(steady(), steady(join=(1.8, 125)))
    before, now = (
        Detail(application=Build(image=image, options=options))
        for image, options in (("a", {}), ("b", {"CONFIG_LWIP_DHCP_DOES_ARP_CHECK": "y"}))
    )

    assert explain(run.cells[0].comparisons, BARE, BARE, before, now) == [
        "The loss is in join.",
        "Options changed: CONFIG_LWIP_DHCP_DOES_ARP_CHECK (unset -> y).",
    ]


@pytest.mark.parametrize(
    ("before_ma", "now_ma", "verdict", "shown"),
    [
        (0.01, 0.02, "pass", "not measured, under 1.35 mA; a zeroed INA228 or PPK2 could see it"),
        (-0.4, 1.2, "pass", "not measured"),
        (0.01, 1.51, "regression", "under 1.35 mA -> 1.51 mA; it has risen above"),
        (-0.4, 1.51, "regression", "under 1.35 mA -> 1.51 mA"),
        (0, 1.51, "regression", "under 1.35 mA -> 1.51 mA"),
        (1.3, 1.4, "pass", "under 1.35 mA -> 1.4 mA"),
        (15, 16.5, "regression", "15 mA -> 16.5 mA"),
        (3, 0.01, "improved", "3 mA -> under 1.35 mA"),
    ],
)
def test_a_sleep_on_either_side_of_the_floor(before_ma, now_ma, verdict, shown):
    run = judged(steady(sleep=(5, before_ma)), steady(sleep=(5, now_ma)), COARSE)

    assert run.verdict == verdict
    assert shown in words.figures(run.cells[0])["sleep.mean_ma"].message


def test_no_report_passes_the_floor_off_as_a_measurement():
    run = judged(steady(), steady(), COARSE)
    rows = {row["metric"]: row for row in csv.DictReader(io.StringIO(FORMATS["csv"](run)))}
    (measures,) = json.loads(FORMATS["bencher"](run)).values()
    change = next(c for c in changes(None, stored(COARSE, steady())) if c.metric == "sleep.mean_ma")

    assert rows["sleep.mean_ma"]["value"] == "under 1.35 mA"
    assert {name for name in measures if name.startswith("sleep")} == {"sleep.duration_s"}
    assert words.amount(change.metric, change.after) == "under 1.35 mA"
    assert "not measured, under 1.35 mA" in summary(run)


@pytest.mark.parametrize(
    ("cell", "at_most", "verdict"),
    [(COARSE, 0.05, "inconclusive"), (COARSE, 2, "pass"), (FINE, 0.005, "regression")],
)
def test_a_limit_under_the_floor_cannot_be_shown_to_hold(cell, at_most, verdict):
    limits = [{"metric": "sleep.mean_ma", "at_most": at_most}]

    assert judged(steady(), steady(), cell, limits=limits).verdict == verdict


def test_cutting_out_an_idle_wait_is_no_loss_though_the_mean_current_rises():
    assert judged(steady(), steady(join=(1, 150))).verdict is Verdict.IMPROVED
    assert "join.mean_ma" in worse(judged(steady(), steady(join=(1.5, 150))))


def test_a_phase_that_all_but_vanishes_is_no_gain():
    assert judged(steady(), steady(send=(0.05, 105))).verdict is Verdict.INCONCLUSIVE


def test_a_longer_sleep_is_no_loss_if_the_period_is_the_same():
    assert judged(steady(), steady(join=(1, 125), sleep=(5.5, 0.01))).verdict is Verdict.IMPROVED


def test_a_burst_that_the_meter_catches_by_chance_keeps_no_cell_from_passing():
    samples = steady() | {"cycle.peak_ma": [125, 550] * 5}

    assert judged(samples, samples, max_requests=10).verdict is Verdict.PASS


def test_waking_more_often_is_a_loss():
    assert "cycle.mean_ma" in worse(judged(steady(), steady(sleep=(2, 0.01))))
    assert worse(judged(steady(), steady(sleep=(4.6, 0.01)))) == {"sleep.duration_s"}
    unseen = judged(steady(sleep=(590, 0.01)), steady(sleep=(295, 0.01)), COARSE)
    assert "It wakes more often" in unseen.cells[0].reason


def test_a_shorter_sleep_is_no_gain_if_the_period_is_the_same():
    run = judged(steady(), steady(join=(1.8, 125), sleep=(4.7, 0.01)))

    assert words.figures(run.cells[0])["sleep.duration_s"].verdict is Verdict.PASS


def sampled(every, cell, peak_ma=None, **changed):
    """The last of `every` so many cycles is changed, and the gate takes as many as it wants."""
    usual, odd = steady(), steady(**changed) | ({"sleep.peak_ma": [peak_ma]} if peak_ma else {})
    supply = {name: (usual[name][:1] * (every - 1) + odd[name][:1]) * 100 for name in usual}
    held_to = stored(cell, {name: values * 10 for name, values in usual.items()})
    gate, taken = Gate(BoardSettings(), held_to, BARE), {}
    while wanted := gate.wanted(cell, list(supply), taken):
        taken = {name: values[: max(wanted.values())] for name, values in supply.items()}
    return run_of(cell, taken, **vars(gate.judge(cell, list(supply), taken)))


@pytest.mark.parametrize(
    ("every", "cell", "changed", "metric"),
    [
        (10, FINE, {"sleep": (5, 0.1)}, "sleep.mean_ma"),
        (5, COARSE, {"sleep": (5, 3)}, "sleep.mean_ma"),
        (10, COARSE, {"peak_ma": 20}, "sleep.peak_ma"),
        (3, FINE, {"sleep": (2.5, 0.01)}, "cycle.mean_ma"),
        (2, FINE, {"join": (1.5, 175)}, "join.charge_mc"),
        (2, FINE, {"send": (0.55, 105)}, "send.duration_s"),
    ],
)
def test_a_loss_in_only_some_cycles_is_a_loss(every, cell, changed, metric):
    assert metric in worse(sampled(every, cell, **changed))


def test_one_very_slow_join_is_the_networks():
    samples = {name: values * 10 for name, values in steady().items()}
    once = {name: [values[0], *samples[name][1:]] for name, values in steady(join=(9, 125)).items()}

    assert not {"join.duration_s", "join.charge_mc"} & worse(judged(samples, once))


@pytest.mark.parametrize("phases", [model.PHASES | {"send": "got ip"}, {"join": ""} | model.PHASES])
def test_a_cycle_that_is_cut_in_another_way_has_no_baseline(phases):
    cell = FINE.model_copy(update={"inputs": as_inputs(parse_phases(phases))})

    assert judged(steady(), steady(), now_cell=cell).verdict is Verdict.NO_BASELINE


def test_an_application_compares_whether_or_not_joulegates_firmware_ran_too():
    with_firmware = BOARD.model_copy(update={"unmodelled": {"CONFIG_SPIRAM": "y"}})
    other = FINE.model_copy(update={"params": {"name": "other"}})
    parts = [run_of(FINE, steady()), run_of(other, steady(), with_firmware)]

    assert judged(steady(), steady(), setup=with_firmware).verdict is Verdict.PASS
    assert merged(parts, {}, NOW).setups["bench"] == with_firmware
    assert stored(FINE, steady(), stored(other, steady(), setup=BOARD)).setup == BOARD


def test_battery_life_is_from_the_measured_cycle_and_sleep():
    run = judged(steady(), steady(sleep=(5, 1.51)))
    awake_mc, asleep_s = 0.07 * 47 + 1.5 * 125 + 0.4 * 105, 900 - 1.97
    now, before = (2000 / 24 / ((awake_mc + ma * asleep_s) / 900) for ma in (1.51, 0.01))

    (sentence,) = battery_lives(run, Battery(connections_per_day=96))
    (unseen,) = battery_lives(judged(steady(), steady(), COARSE), Battery(sleep_ua=20))

    assert f"{now:.1f} days, against the baseline's {before:.1f}" in sentence
    assert "a wake every 900 s, 1.51 mA asleep, measured" in sentence
    assert "a wake every 6.97 s, 20 µA asleep, assumed" in unseen


def test_the_page_draws_both_cycles_by_decades_and_keeps_text_as_text():
    def detail(sleep_ma, image):
        drawn = USUAL | {"sleep": (5, sleep_ma)}
        phases = {n: Waveform(duration_s=s, current_ma=[ma] * 4) for n, (s, ma) in drawn.items()}
        return {FINE.id: Detail(phases=phases, application=Build(image=image))}

    run = judged(steady(), steady(sleep=(5, 1.51)))
    result = run.cells[0].model_copy(update={"cause": ["<script>"]})
    html = run_page(
        run.model_copy(update={"cells": [result]}), detail(1.51, "b"), detail(-1, "a")
    ).html()

    for text in (">10 µA<", ">1 mA<", ">100 mA<", "series baseline", "4\xa0sleep", "Battery life"):
        assert text in html
    assert "<script>" not in html

import random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from joulegate.records.run import BaselineStamp, save_run
from joulegate.report.history import Step, find_steps, read_history, run_files
from joulegate.report.history_page import history_page
from tests.support.report_runs import START, faulted, request, run_of, setup


@pytest.mark.parametrize(
    ("values", "steps"),
    [
        ([100], []),
        ([100, 110], [Step(1, 100, 110)]),
        ([100] * 5 + [100.9] * 5, []),
        ([100] * 5 + [150] + [100] * 5, []),
        ([100] * 5 + [90] * 4 + [100] * 4, [Step(5, 100, 90), Step(9, 90, 100)]),
        ([100] * 5 + [150, 100] + [120] * 4, [Step(7, 100, 120)]),
        ([0] * 9 + [16] * 3, [Step(9, 0, 16)]),
    ],
)
def test_steps(values, steps):
    assert find_steps(values, 0.01) == steps


@given(st.integers(1, 29), st.floats(1.02, 5), st.booleans())
def test_a_step_is_found_at_its_run(at, factor, down):
    after = 100 / factor if down else 100 * factor
    assert find_steps([100] * at + [after] * (30 - at), 0.01) == [Step(at, 100, after)]


def test_noise_above_the_tolerance_is_no_step():
    noise = random.Random(1)
    values = [noise.gauss(100 if index < 500 else 130, 3) for index in range(1000)]
    assert [step.at for step in find_steps(values, 0.01)] == [500]


def history_of(folder, runs):
    for index, run in enumerate(runs):
        save_run(folder / f"{-index}" / "run.json", run)
    return read_history(run_files(folder))


def test_runs_go_by_time_and_a_lost_one_leaves_a_gap(tmp_path):
    runs = [run_of([request(factor=1.0 if number < 7 else 1.2)], number) for number in range(12)]
    lost = faulted([request()])[0].model_copy(update={"rig": "virtual"})
    runs[3] = run_of([lost], 3)
    cycles = history_of(tmp_path, runs).rigs["virtual"].trends[0]
    assert list(cycles.runs) == [0, 1, 2, *range(4, 12)]
    assert cycles.steps == [Step(7, 120e6, 144e6)]


def test_rigs_are_kept_apart(tmp_path):
    runs = [run_of([request(), request(rig="bench", factor=2)], number) for number in range(3)]
    rigs = history_of(tmp_path, runs).rigs
    assert {rig: list(each.trends[0].values) for rig, each in rigs.items()} == {
        "virtual": [120e6] * 3,
        "bench": [240e6] * 3,
    }


def test_the_page_names_each_event_at_its_commit(tmp_path):
    stamp = {"virtual": BaselineStamp(commit="c", reason="Accept the cost", updated=START)}
    refitted = {"virtual": setup(model="2")}
    runs = [run_of([request()], 0), run_of([request(factor=1.2)], 1)]
    runs.append(run_of([request(factor=1.2)], 2, baselines=stamp))
    runs.append(run_of([request(factor=1.2)], 3, baselines=stamp, setups=refitted))
    page = history_page(history_of(tmp_path, runs))
    events = page.sections[0].blocks[0]
    assert [(commit.text, event.text) for commit, event in events.rows] == [
        ("0000003 Do 3", "The rig changed"),
        ("0000002 Do 2", "Baseline updated"),
        ("0000001 Do 1", "Step change in 1 cell, the largest for the worse"),
    ]
    html = page.html()
    assert html.count('<path class="update"') == html.count('<path class="step"') == 5

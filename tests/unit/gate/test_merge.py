import pytest

from joulegate.errors import UsageError
from joulegate.gate.cause import OFF_MODEL
from joulegate.gate.merge import Suite, merged
from joulegate.rigs.board.settings import BoardSettings
from joulegate.verdict import Verdict
from tests.support.gate_runs import (
    BOARD,
    CELL,
    NOW,
    OTHER,
    VIRTUAL,
    baseline_of,
    changed,
    judged_run,
    noisy,
    run_of,
    worse,
)

TESTS = Suite({"one": CELL, "other": OTHER})


def passing(cell, setup=VIRTUAL, **fields):
    return run_of((cell, noisy(n=3)), setup=setup, verdict=Verdict.PASS, **fields)


def test_shards_and_rigs_join():
    runs = [passing(CELL), passing(OTHER), passing(CELL, BOARD)]
    run = merged(runs, {"virtual": TESTS, "bench": Suite({"one": CELL})}, NOW)
    assert (run.verdict, len(run.cells), list(run.setups)) == ("pass", 3, ["virtual", "bench"])


def test_a_missing_cell_or_rig_is_a_rig_fault():
    run = merged([passing(CELL)], {"virtual": TESTS, "bench": TESTS}, NOW)
    assert run.verdict is Verdict.RIG_FAULT
    assert [(each.rig, each.cell.id, each.reason) for each in run.cells[1:]] == [
        ("virtual", OTHER.id, "no run has this cell"),
        ("bench", CELL.id, "rig bench delivered no run"),
        ("bench", OTHER.id, "rig bench delivered no run"),
    ]


def test_a_test_counts_whatever_it_calls_its_cell():
    run = passing(CELL)
    run = changed(run, cells=[changed(run.cells[0], test="other")])
    assert merged([run], {"virtual": Suite({"other": OTHER})}, NOW).verdict is Verdict.PASS


@pytest.mark.parametrize(
    ("other", "message"),
    [
        (passing(CELL), "in two of the runs"),
        (passing(OTHER, commit="decade"), "different commits"),
        (passing(OTHER, changed(VIRTUAL, image="bb")), "one firmware"),
    ],
)
def test_runs_that_do_not_belong_together_are_refused(other, message):
    with pytest.raises(UsageError, match=message):
        merged([passing(CELL), other], {}, NOW)


@pytest.mark.parametrize(("virtual_by", "noted"), [(0, True), (0.3, False)])
def test_a_slowdown_that_only_the_board_sees_is_put_down_to_hardware(virtual_by, noted):
    slower = (CELL, noisy(worse("cycles", 0.3)))
    board = judged_run(baseline_of(setup=BOARD), slower, setup=BOARD, gating=BoardSettings())
    virtual = judged_run(baseline_of(), (CELL, noisy(worse("cycles", virtual_by))))
    on_board, on_virtual = merged([board, virtual], {}, NOW).cells
    assert (on_board.cause, on_virtual.cause) == ([OFF_MODEL] * noted, [])


def test_a_cell_of_the_baseline_must_be_in_some_run():
    baseline = baseline_of((CELL, noisy()), (OTHER, noisy()))
    suites = {"virtual": Suite({"one": CELL}, baseline)}
    run = merged([passing(CELL)], suites, NOW)
    assert [(each.cell, each.verdict) for each in run.cells[1:]] == [(OTHER, "inconclusive")]
    assert merged([run], suites, NOW).cells == run.cells
    assert merged([run, passing(OTHER)], suites, NOW).verdict is Verdict.PASS


def test_an_offline_rig_is_a_rig_fault_whatever_its_tests_call_their_cells():
    run = merged([], {"virtual": Suite({"other": OTHER}, baseline_of())}, NOW)
    assert run.verdict is Verdict.RIG_FAULT


def test_a_rig_with_no_tests_is_not_green():
    assert merged([], {"virtual": Suite({}, baseline_of())}, NOW).cells[0].vanished
    with pytest.raises(UsageError, match="no tests for rig bench"):
        merged([passing(CELL)], {"bench": Suite({})}, NOW)

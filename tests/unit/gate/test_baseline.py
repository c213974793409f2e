import difflib

import pytest

from joulegate.config.gating import Gating
from joulegate.errors import Crash, RigFault, UsageError
from joulegate.gate.judge import Gate
from joulegate.gate.update import changes, keeping, stale_cells
from joulegate.records.baseline import load_baseline, save_baseline
from joulegate.verdict import Verdict
from tests.support.gate_runs import (
    BOARD,
    CELL,
    LEVELS,
    OTHER,
    VIRTUAL,
    baseline_of,
    changed,
    noisy,
    recorded,
    run_of,
    worse,
)

BOTH = baseline_of((CELL, noisy()), (OTHER, noisy()))
NEWER = changed(
    VIRTUAL, image="bb", options=VIRTUAL.options | {"CONFIG_OPTION_7": "n", "CONFIG_NEW": "y"}
)


@pytest.fixture
def text_of(tmp_path):
    def write(baseline):
        save_baseline(tmp_path / "scratch.json", baseline)
        assert load_baseline(tmp_path / "scratch.json") == baseline
        return (tmp_path / "scratch.json").read_text()

    return write


def test_an_absent_file_is_no_baseline(tmp_path):
    assert load_baseline(tmp_path / "none.json") is None


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda text: "", "empty"),
        (lambda text: text[: len(text) // 2], "truncated"),
        (lambda text: text.replace('  "cells"', '<<<<<<< HEAD\n  "cells"'), "merge conflict"),
        (lambda text: text.replace('"format": 4', '"format": 5'), "format 5 is newer"),
        (lambda text: text.replace('"update": "1"', '"update": "5"'), "update 5"),
        (lambda text: text.replace('"mhz": 240', '"mhz": 80'), "holds https_request"),
        (lambda text: text.replace('"n": 400', '"n": 0'), "greater than 0"),
        (lambda text: "{}", "not a valid baseline"),
    ],
)
def test_a_damaged_file_is_refused_by_name(tmp_path, text_of, damage, message):
    path = tmp_path / "virtual.json"
    path.write_text(damage(text_of(BOTH)))
    with pytest.raises(UsageError, match=rf"virtual\.json.*{message}"):
        load_baseline(path)


def test_a_windows_checkout_reads_the_same(tmp_path, text_of):
    path = tmp_path / "virtual.json"
    path.write_text(text_of(BOTH), encoding="utf-8-sig", newline="\r\n")
    assert load_baseline(path) == BOTH


def test_updating_one_cell_gives_a_small_diff(text_of):
    new = baseline_of((CELL, noisy(seed=1)), setup=NEWER, old=BOTH, reason='für "NIST"')
    diff = difflib.ndiff(text_of(BOTH).splitlines(), text_of(new).splitlines())
    added = [line for line in diff if line.startswith("+")]
    assert sum('"value"' in line for line in added) == len(LEVELS)
    assert len(added) < 30
    assert max(map(len, added)) < 120


def test_each_cell_keeps_its_own_origin():
    new = baseline_of((CELL, noisy(seed=1)), setup=NEWER, old=BOTH, reason="second")
    assert (new.setup_of(CELL), new.setup_of(OTHER)) == (NEWER, VIRTUAL)
    assert new.cells[OTHER.id] == BOTH.cells[OTHER.id]
    assert [update.reason for update in new.updates.values()] == ["first", "second"]
    assert new.stamp.reason == "second"

    last = baseline_of((OTHER, noisy()), setup=changed(VIRTUAL, options={}), old=new, reason="last")
    assert last.setup_of(CELL) == NEWER
    assert [update.reason for update in last.updates.values()] == ["second", "last"]


def test_total_drift_counts_from_the_first_baseline():
    new = None
    for step in range(4):
        old, levels = new, worse("cycles", 1.1**step - 1)
        new = baseline_of((CELL, noisy(levels, noise=0)), old=old)
    cycles = changes(old, new)[0]
    assert (cycles.before, cycles.after) == (145_200_000, 159_720_000)
    assert (cycles.change, cycles.total_drift) == pytest.approx((0.1, 0.331))


def test_changes_list_only_what_was_rewritten_or_dropped():
    new = baseline_of((CELL, noisy({"cycles": 1e8})), old=BOTH)
    found = changes(BOTH, new)
    assert {each.cell.id for each in found} == {CELL.id}
    assert [each.metric for each in found if each.after is None] == list(LEVELS)[1:]
    assert {each.after for each in changes(BOTH, keeping(BOTH, [CELL.id]))} == {None}
    assert {each.before for each in changes(None, BOTH)} == {None}


def test_cells_from_before_the_rig_changed_stop_comparing():
    setup = changed(VIRTUAL, identity={"model": "2"})
    new = baseline_of((CELL, noisy()), setup=setup, old=BOTH)
    gate = Gate(Gating(), new, setup)
    assert gate.judge(CELL, list(LEVELS), noisy()).verdict is Verdict.PASS
    assert gate.judge(OTHER, list(LEVELS), noisy()).verdict is Verdict.NO_BASELINE
    assert stale_cells(new) == [OTHER.id]
    assert {(each.before, each.total_drift) for each in changes(BOTH, new)} == {(None, None)}


def test_another_kind_of_rig_cannot_overwrite_a_baseline():
    with pytest.raises(UsageError, match="of a virtual rig"):
        baseline_of(setup=BOARD, old=BOTH)


@pytest.mark.parametrize(
    ("samples", "verdict", "error"),
    [
        (noisy(), Verdict.CRASH, Crash),
        (noisy(), Verdict.RIG_FAULT, RigFault),
        ({}, Verdict.INCONCLUSIVE, RigFault),
        (noisy(n=2), Verdict.PASS, UsageError),
    ],
)
def test_a_run_with_faults_is_refused(samples, verdict, error):
    with pytest.raises(error, match="secp256r1"):
        recorded(run_of((CELL, noisy())), run_of((CELL, samples), verdict=verdict))


def test_runs_must_be_distinct_and_of_one_firmware():
    run = run_of((CELL, noisy()))
    with pytest.raises(UsageError, match="twice"):
        recorded(run, run)
    with pytest.raises(UsageError, match="CONFIG_NEW"):
        recorded(run, run_of((CELL, noisy()), setup=NEWER))

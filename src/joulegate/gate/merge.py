"""The runs of several rigs as one."""

from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import NamedTuple

from joulegate.config.gating import Limit
from joulegate.errors import UsageError
from joulegate.gate.cause import note_off_model
from joulegate.gate.coverage import as_whole_suite
from joulegate.gate.recording import joined, same_firmware
from joulegate.records.baseline import Baseline
from joulegate.records.cell import Cell
from joulegate.records.run import CellResult, Run
from joulegate.records.setup import Setup, Source
from joulegate.verdict import Verdict


class Suite(NamedTuple):
    """What one rig's runs must cover between them."""

    tests: Mapping[str, Cell]
    """By node id, the cell that each test's name and parameters suggest."""
    baseline: Baseline | None = None
    limits: Sequence[Limit] = ()


def merged(runs: Sequence[Run], suites: Mapping[str, Suite], when: datetime) -> Run:
    """All their cells, held to `suites` (by rig). A test that none of them has is a rig fault."""
    commits = sorted({run.source.commit[:12] or "none" for run in runs})
    if len(commits) > 1:
        raise UsageError(f"the runs are of different commits: {', '.join(commits)}")
    results: dict[tuple[str, str], CellResult] = {}
    setups: dict[str, Setup] = {}
    for run in runs:
        for rig, setup in run.setups.items():
            if not same_firmware(setups.setdefault(rig, setup), setup):
                raise UsageError(f"the runs of rig {rig} are not of one rig and one firmware")
            setups[rig] = joined(setup, setups[rig])
        for result in run.cells:
            if result.vanished and result.rig in suites:
                continue  # another run may have it
            # Choosing between two would let a rerun hide a failure.
            if results.setdefault((result.rig, result.cell.id), result) is not result:
                raise UsageError(f"{result.cell.id} on rig {result.rig} is in two of the runs")

    cells = list(results.values())
    for rig, suite in suites.items():
        cells += _missing(rig, suite.tests, [result for result in cells if result.rig == rig])

    source = runs[0].source if runs else Source()
    run = Run(
        started=min((run.started for run in runs), default=when),
        elapsed_s=max((run.elapsed_s for run in runs), default=0),
        source=source.model_copy(update={"dirty": any(run.source.dirty for run in runs)}),
        setups=setups,
        baselines={rig: stamp for run in runs for rig, stamp in run.baselines.items()},
        cells=cells,
        whole=sorted({rig for run in runs for rig in run.whole}),
    )
    for rig, suite in suites.items():
        run = as_whole_suite(run, rig, suite.baseline, suite.limits)
        if not any(result.rig == rig for result in run.cells):
            raise UsageError(f"pytest finds no tests for rig {rig}")
    return note_off_model(run)


def _missing(
    rig: str, tests: Mapping[str, Cell], results: Sequence[CellResult]
) -> list[CellResult]:
    reason = "no run has this cell" if results else f"rig {rig} delivered no run"
    # A user's test need not be named after the cell that it measures.
    present = {name for result in results for name in (result.test, result.cell.id)}
    return [
        CellResult(cell=cell, rig=rig, test=test, verdict=Verdict.RIG_FAULT, reason=reason)
        for test, cell in tests.items()
        if test not in present and cell.id not in present
    ]

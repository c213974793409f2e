"""The runs of several rigs as one."""

from collections.abc import Mapping, Sequence
from datetime import datetime

from joulegate.errors import UsageError
from joulegate.gate.cause import note_off_model
from joulegate.gate.recording import same_firmware
from joulegate.records.cell import Cell
from joulegate.records.run import CellResult, Run
from joulegate.records.setup import Setup, Source
from joulegate.verdict import Verdict


def merged(runs: Sequence[Run], expected: Mapping[str, Sequence[str]], when: datetime) -> Run:
    """All their cells, and a rig fault for each of `expected` (cell ids by rig) that none has."""
    commits = sorted({run.source.commit[:12] or "none" for run in runs})
    if len(commits) > 1:
        raise UsageError(f"the runs are of different commits: {', '.join(commits)}")
    results: dict[tuple[str, str], CellResult] = {}
    setups: dict[str, Setup] = {}
    for run in runs:
        for rig, setup in run.setups.items():
            if not same_firmware(setups.setdefault(rig, setup), setup):
                raise UsageError(f"the runs of rig {rig} are not of one rig and one firmware")
        for result in run.cells:
            # Choosing between two would let a rerun hide a failure.
            if results.setdefault((result.rig, result.cell.id), result) is not result:
                raise UsageError(f"{result.cell.id} on rig {result.rig} is in two of the runs")

    heard_from = {rig for rig, _ in results}
    known = {cell_id: result.cell for (_, cell_id), result in results.items()}
    for rig, cell_ids in expected.items():
        reason = "no run has this cell" if rig in heard_from else f"rig {rig} delivered no run"
        for cell_id in cell_ids:
            if (rig, cell_id) not in results:
                cell = known.get(cell_id) or _cell_named(cell_id)
                missing = CellResult(cell=cell, rig=rig, verdict=Verdict.RIG_FAULT, reason=reason)
                results[rig, cell_id] = missing

    source = runs[0].source if runs else Source()
    run = Run(
        started=min((run.started for run in runs), default=when),
        elapsed_s=max((run.elapsed_s for run in runs), default=0),
        source=source.model_copy(update={"dirty": any(run.source.dirty for run in runs)}),
        setups=setups,
        baselines={rig: stamp for run in runs for rig, stamp in run.baselines.items()},
        cells=list(results.values()),
    )
    return note_off_model(run)


def _cell_named(cell_id: str) -> Cell:
    workload, _, labels = cell_id.partition("[")
    return Cell(workload=workload, params={"labels": labels.removesuffix("]")} if labels else {})

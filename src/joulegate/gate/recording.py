"""Runs of one rig and one firmware, summed up for a baseline or a calibration."""

from collections.abc import Sequence
from dataclasses import dataclass

from joulegate.config.gating import FEWEST_REQUESTS
from joulegate.errors import Crash, RigFault, UsageError
from joulegate.gate.cause import input_changes, setup_changes, some
from joulegate.gate.figures import summarise_cell
from joulegate.records.baseline import Figure, overrides
from joulegate.records.cell import Cell
from joulegate.records.run import CellResult, Run
from joulegate.records.setup import Setup, Source
from joulegate.verdict import Verdict

_MOST_FAULTS = 3


@dataclass(frozen=True)
class Recording:
    source: Source
    setup: Setup
    cells: dict[str, Cell]
    figures: dict[str, dict[str, list[Figure]]]
    """By cell id and metric, one for each run that has it."""


def measured(result: CellResult) -> bool:
    """Whether a cell's samples can be trusted, whatever the gate made of them."""
    faulty = result.verdict in (Verdict.CRASH, Verdict.RIG_FAULT)
    return not faulty and any(result.samples.values())


def check_run(run: Run, rig: str) -> None:
    """Refuse a run in which any cell of this rig is faulty or barely measured."""
    results = [result for result in run.cells if result.rig == rig]
    if not results:
        rigs = ", ".join(sorted({result.rig for result in run.cells}))
        hint = f"; it is from {rigs}, so pass --rig" if rigs else ""
        raise UsageError(f"the run has no cell of rig {rig}{hint}")
    if faulty := [result for result in results if not measured(result)]:
        crashed = any(result.verdict is Verdict.CRASH for result in faulty)
        names = some([f"{each.cell.id} ({each.verdict})" for each in faulty], _MOST_FAULTS)
        raise (Crash if crashed else RigFault)(f"nothing was stored: the run has faults in {names}")
    if rig not in run.setups:
        raise UsageError(f"the run does not say what firmware rig {rig} had")
    for result in results:
        if max(map(len, result.samples.values())) < FEWEST_REQUESTS:
            raise UsageError(f"{result.cell.id} has fewer than {FEWEST_REQUESTS} requests")


def same_firmware(one: Setup, other: Setup) -> bool:
    """As far as both ran it: a run of applications alone has none of Joulegate's."""
    shared = one.applications.keys() & other.applications.keys()
    if one.kind != other.kind or any(one.applications[n] != other.applications[n] for n in shared):
        return False
    if not (one.image and other.image):
        return one.identity == other.identity
    return one.image == other.image and not overrides(one, other)


def joined(one: Setup, other: Setup) -> Setup:
    """All that two runs of the `same_firmware` had on their rig."""
    applications = one.applications | other.applications
    return (other if other.image else one).model_copy(update={"applications": applications})


def recording(runs: Sequence[Run], rig: str, stalls: bool) -> Recording:
    cells: dict[str, Cell] = {}
    figures: dict[str, dict[str, list[Figure]]] = {}
    seen = set()
    whole: Setup | None = None
    for run in runs:
        check_run(run, rig)
        first, setup = whole or run.setups[rig], run.setups[rig]
        if not same_firmware(first, setup):
            why = "" if first.identity != setup.identity else " ".join(setup_changes(first, setup))
            raise UsageError(f"the runs are not of one rig and one firmware. {why}".strip())
        whole = joined(first, setup)
        for result in run.cells:
            if result.rig != rig:
                continue
            cell_id = result.cell.id
            # Counted twice, a run would pass for proof that nothing drifts.
            if (run.started, cell_id) in seen:
                raise UsageError(f"the run of {run.started:%Y-%m-%d %H:%M:%S} is given twice")
            seen.add((run.started, cell_id))
            if inputs := input_changes(cells.setdefault(cell_id, result.cell), result.cell):
                raise UsageError(f"the runs measured {cell_id} with different inputs: {inputs}")
            for name, figure in summarise_cell(result.samples, stalls).items():
                figures.setdefault(cell_id, {}).setdefault(name, []).append(figure)
    assert whole
    return Recording(runs[-1].source, whole, cells, figures)

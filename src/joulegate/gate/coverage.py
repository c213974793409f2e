"""What a rig's whole suite must cover: each cell of its baseline, and each of its limits."""

import json
import shlex
from collections.abc import Collection, Iterable, Sequence

from joulegate.config.gating import Limit
from joulegate.errors import UsageError
from joulegate.gate.cause import setup_changes
from joulegate.gate.recording import measured
from joulegate.records.baseline import Baseline
from joulegate.records.cell import Cell
from joulegate.records.metrics import THROUGHPUT
from joulegate.records.run import CellResult, Run
from joulegate.records.setup import Setup
from joulegate.verdict import Verdict

Gated = tuple[Cell, Collection[str]]
"""A cell and its metrics."""

_SELECTORS = {"workload", "key", "mhz", "metric", "under_s"}


def as_whole_suite(
    run: Run, rig: str, baseline: Baseline | None, limits: Sequence[Limit] = (), reason: str = ""
) -> Run:
    """`run` as all that `rig` runs: each other cell of the baseline is there as inconclusive.

    A limit that selects nothing is an error.
    """
    run = run.model_copy(update={"whole": list(dict.fromkeys([*run.whole, rig]))})
    results = [each for each in run.cells if each.rig == rig]
    # Such a run is not green anyway, and nothing says which cells its failed tests stand for.
    if not all(measured(each) or each.verdict.green for each in results):
        return run

    gated: list[Gated] = [
        (each.cell, {*each.samples, *(c.metric for c in each.comparisons)}) for each in results
    ]
    if baseline and not all(each.verdict.green for each in results):
        gated += gated_in(baseline)  # a failed assertion may have kept a test from its next cell
    if results and (idle := idle_limits(rig, limits, gated)):
        raise UsageError("\n".join(idle))
    if not baseline:
        return run

    present, setup = {each.cell.id for each in results}, run.setups.get(rig)
    vanished = [
        CellResult(
            cell=entry.cell,
            rig=rig,
            verdict=Verdict.INCONCLUSIVE,
            reason=reason or _reason(rig, any_test=bool(results)),
            cause=_cause(baseline.setup_at(entry.update), setup),
            vanished=True,
        )
        for name, entry in baseline.cells.items()
        if name not in present
    ]
    return run.model_copy(update={"cells": [*run.cells, *vanished]})


def gated_in(baseline: Baseline) -> list[Gated]:
    return [(entry.cell, entry.metrics) for entry in baseline.cells.values()]


def idle_limits(rig: str, limits: Sequence[Limit], gated: Sequence[Gated]) -> list[str]:
    """A sentence for each limit that bears on none of these cells."""
    return [
        f"limit {number} of rig {rig} ({_selectors(limit)}) selects no cell and metric; "
        "correct it in joulegate.toml, or remove it"
        for number, limit in enumerate(limits, 1)
        if not any(_bears_on(limit, cell, metrics) for cell, metrics in gated)
    ]


def _bears_on(limit: Limit, cell: Cell, metrics: Iterable[str]) -> bool:
    return any(
        limit.selects(cell, name) and (name == THROUGHPUT.name or not limit.under_s)
        for name in metrics
    )


def _selectors(limit: Limit) -> str:
    given = limit.model_dump(include=_SELECTORS, exclude_none=True)
    return ", ".join(f"{name} = {json.dumps(value)}" for name, value in given.items())


def _cause(before: Setup, now: Setup | None) -> list[str]:
    """An option may have ruled the cell out."""
    return setup_changes(before, now) if now and now.options != before.options else []


def _reason(rig: str, any_test: bool) -> str:
    if not any_test:
        return (
            f"it is in the baseline, but no test of rig {rig} is left; restore the tests, "
            "or delete the baseline"
        )
    return (
        "it is in the baseline, but the whole suite left it out; restore its test, or accept that "
        f"with `joulegate baseline update --rig {shlex.quote(rig)} --prune --reason TEXT`"
    )

"""The table that closes a run in the terminal."""

import re

from rich.console import Console
from rich.table import Column, Table
from rich.text import Text

from joulegate.records.metrics import CHARGE, CYCLES, ENERGY, MEAN_CURRENT, THROUGHPUT, metric_named
from joulegate.records.run import CellResult, Comparison, Run
from joulegate.report import drift, words
from joulegate.text import printable
from joulegate.verdict import Verdict

_STYLES = {
    Verdict.REGRESSION: "red",
    Verdict.CRASH: "red",
    Verdict.INCONCLUSIVE: "yellow",
    Verdict.NO_BASELINE: "yellow",
    Verdict.RIG_FAULT: "magenta",
    Verdict.IMPROVED: "cyan",
    Verdict.PASS: "green",
}
_REASONS_SHOWN = 5
_MOVED_IN_FULL = 12
"""If more cells than this moved, each shows only its worst metric."""
_FIGURES_WIDTH = 50
"""What the columns after the first take at most, with figures of the usual size."""


def print_run(run: Run, console: Console) -> None:
    """Baseline, now and change for each cell, then why the run is not a pass, then its verdict."""

    def say(text: str, style: str = "") -> None:
        # Left to the terminal to wrap, so that a command can be copied whole.
        console.print(Text(printable(text), style), soft_wrap=True)

    for rig in words.rigs(run):
        if results := [each for each in run.cells if each.rig == rig and words.figures(each)]:
            say(f"\nRig {words.rig_label(run, rig)}", "bold")
            console.print(_table(results, max(console.width - _FIGURES_WIDTH, 20)))

    groups = words.by_reason(run.cells)
    for group in groups[:_REASONS_SHOWN]:
        first = group[0]
        say(f"\n{words.badge(first.verdict)}: {words.group_name(group)}", _STYLES[first.verdict])
        for line in first.reason.splitlines():
            say(f"  {line}")
    if hidden := sum(map(len, groups[_REASONS_SHOWN:])):
        say(f"\n{words.count(hidden, 'more cell')} with other reasons: see the report")

    if worst := next((each for each in words.worst_first(run.cells) if each.cause), None):
        say(f"\nWhat changed in {worst.cell.id}", "bold")
        for sentence in worst.cause:
            say(f"  {sentence}")

    if rows := [
        (words.on_rig(run, each.result.rig, f"  {each.result.cell.id}"), *each.figures[:2])
        for each in drift.drifted(run)
    ]:
        say(f"\n{drift.TITLE}, where it is past the tolerance", "bold")
        say(words.columns(rows, text_columns=2))

    for sentence in words.under_floor(run):
        say(f"\n{sentence}", "yellow")
    if left_out := words.left_out(run):
        say(f"\n{left_out}", "yellow")
    note = " (modelled)" if run.modelled else ""
    say(f"\n{words.badge(run.verdict)}: {words.tally(run)}{note}", f"bold {_STYLES[run.verdict]}")


def _table(results: list[CellResult], name_width: int) -> Table:
    table = Table(
        Column("cell", overflow="fold"),
        Column("metric", no_wrap=True),
        *(Column(name, justify="right", no_wrap=True) for name in ("baseline", "now", "change")),
        Column("", no_wrap=True),
        box=None,
        padding=(0, 1, 0, 0),
        pad_edge=False,
    )
    brief = sum(bool(words.moved(result)) for result in results) > _MOVED_IN_FULL
    for workload, group in words.by_workload(results).items():
        if any(result.cell.params for result in group):
            table.add_row(Text(printable(workload), "bold"))
        for result in group:
            rows = [_row(result, comparison) for comparison in _shown(result, brief)]
            if words.lacks_energy(result):
                rows.append([ENERGY.title, "", words.NOT_MEASURED, "", ""])
            name = printable(words.params(result.cell))
            table.add_row(
                Text(_folded(name, name_width)) if name else Text(printable(workload), "bold"),
                *(Text("\n".join(column)) for column in zip(*rows, strict=True)),
                style=None if result.verdict is Verdict.PASS else _STYLES[result.verdict],
            )
    return table


def _folded(name: str, width: int) -> str:
    """Indented, and broken between its parameters if it is too long."""
    most = width - 3
    parts = (
        [name]
        if len(name) < width
        else re.findall(rf".{{1,{most - 1}}}(?:-|$)|.{{1,{most}}}", name)
    )
    return " " + "\n   ".join(parts)


def _shown(result: CellResult, brief: bool) -> list[Comparison]:
    """The metrics that moved. If none did, the one or two that say most about the cell."""
    if (moved := words.moved(result)) and (worst := words.worst_comparison(result)):
        return [worst] if brief else moved
    by_name = words.figures(result)
    if result.cell.floor:
        return [
            each
            for metric, each in ((metric_named(name), each) for name, each in by_name.items())
            if metric.quantity == (MEAN_CURRENT if metric.phase == result.cell.sleep else CHARGE)
        ]
    felt = [by_name[each.name] for each in (THROUGHPUT, ENERGY) if each.name in by_name]
    if felt and (result.cell.workload in words.CONNECTIONS or CYCLES.name not in by_name):
        return felt
    return list(by_name.values())[: 2 if len(by_name) == 2 else 1]


def _row(result: CellResult, comparison: Comparison) -> list[str]:
    title = printable(metric_named(comparison.metric).title)
    now, baseline = words.now(comparison), words.before(comparison)
    if words.is_unmeasured(comparison) and comparison.verdict.green:
        return [title, "", words.NOT_MEASURED, "", ""]
    return [
        title,
        baseline.removesuffix(f" {now.rpartition(' ')[2]}") or "none",
        now,
        words.percent(comparison.change),
        words.SYMBOLS[words.standing(result, comparison)],
    ]

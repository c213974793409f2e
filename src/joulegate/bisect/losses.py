"""What got worse between two builds, and how much of that a third has."""

from collections.abc import Iterator
from dataclasses import dataclass

from joulegate.bisect.search import Level
from joulegate.gate.figures import cost
from joulegate.gate.recording import measured
from joulegate.records.metrics import CYCLES, FIRST_REQUEST, metric_named
from joulegate.records.run import CellResult, Comparison, Run
from joulegate.verdict import Verdict

_INTERVALS = 2
"""Twice the 95% interval is about four standard errors, as in the gate."""


@dataclass(frozen=True)
class Loss:
    cell: str
    metric: str | None = None
    """None if the cell crashes."""
    excess: float = 1
    """As a cost."""
    change: float | None = None
    tolerated: float = 0
    """The share of it that the gate would have let through."""

    def level_in(self, run: Run) -> Level | None:
        result = next((each for each in run.cells if each.cell.id == self.cell), None)
        if result and not self.metric:
            is_crash = result.verdict is Verdict.CRASH
            return Level(is_crash) if is_crash or measured(result) else None
        for each in result.comparisons if result else ():
            if each.metric == self.metric and each.baseline is not None:
                return Level(_excess(each) / self.excess, _doubt(each) / self.excess)
        return None


def losses_in(run: Run, crashed_before: set[str]) -> list[Loss]:
    """The one that says most comes first: a crash, or else the largest in cycles."""
    found = [
        loss
        for result in run.cells
        if result.cell.id not in crashed_before
        for loss in _losses_of(result)
    ]
    in_cycles = (CYCLES.name, FIRST_REQUEST.name)
    return sorted(
        found, key=lambda each: (bool(each.metric), each.metric not in in_cycles, _smallness(each))
    )


def _losses_of(result: CellResult) -> Iterator[Loss]:
    if result.verdict is Verdict.CRASH:
        yield Loss(result.cell.id)
    for each in result.comparisons:
        if each.verdict is Verdict.REGRESSION and each.baseline is not None:
            tolerated = (each.tolerance or 0) / abs(each.change) if each.change else 0
            if _excess(each) > 0 and tolerated <= 1:  # else it is only past an absolute limit
                yield Loss(result.cell.id, each.metric, _excess(each), each.change, tolerated)


def _smallness(loss: Loss) -> float:
    """The first request pays what every request does, so it leads only if it lost far more."""
    return -abs(loss.change or 1) / (2 if loss.metric == FIRST_REQUEST.name else 1)


def _excess(comparison: Comparison) -> float:
    metric = metric_named(comparison.metric)
    return cost(metric, comparison.now) - cost(metric, comparison.baseline or 0)


def _doubt(comparison: Comparison) -> float:
    metric, baseline = metric_named(comparison.metric), comparison.baseline or 0
    low, high = (cost(metric, baseline * (1 + end)) for end in comparison.interval or (0, 0))
    return _INTERVALS * abs(high - low) / 2

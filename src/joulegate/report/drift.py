"""The cells that accepted updates, each within its tolerance or not, have carried far."""

from typing import NamedTuple

from joulegate.records.metrics import metric_named
from joulegate.records.run import CellResult, Comparison, Run
from joulegate.report import words

TITLE = "Total drift since the first baseline"
HEADER = ("Cell", "Metric", "Total drift", "Tolerance")


class Drifted(NamedTuple):
    result: CellResult
    comparison: Comparison

    @property
    def worsening(self) -> float:
        drift = self.comparison.total_drift or 0.0
        return -drift if metric_named(self.comparison.metric).higher_is_better else drift

    @property
    def figures(self) -> tuple[str, str, str]:
        """The columns after the cell's name."""
        each = self.comparison
        tolerance = words.percent(each.tolerance).lstrip("+")
        return metric_named(each.metric).title, words.percent(each.total_drift), tolerance


def drifted(run: Run) -> list[Drifted]:
    """Each cell with a total drift past its tolerance, by its worst metric. Losses come first."""
    past = (
        Drifted(result, each)
        for result in run.cells
        for each in result.comparisons
        if abs(each.total_drift or 0.0) > (each.tolerance or 0.0)
    )
    worst: dict[tuple[str, str], Drifted] = {}
    for each in sorted(past, key=lambda each: (each.worsening < 0, -abs(each.worsening))):
        worst.setdefault((each.result.rig, each.result.cell.id), each)
    return list(worst.values())

"""What a build costs in the selected cells, in the five terms that `joulegate tune` weighs."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass

from joulegate.gate.figures import cost
from joulegate.records.metrics import CODE_SIZE, ENERGY, PEAK_HEAP, PEAK_STACK, THROUGHPUT, Metric
from joulegate.records.run import CellResult, Comparison

TERMS = {
    "energy": ENERGY,
    "time": THROUGHPUT,
    "heap": PEAK_HEAP,
    "stack": PEAK_STACK,
    "flash": CODE_SIZE,
}


@dataclass(frozen=True)
class Cost:
    value: float
    """In mJ, seconds or bytes."""
    start: float
    """The same for the project as it is."""
    resolution: float = 0
    """The smallest change that the rig can tell from none, as a fraction."""

    @property
    def ratio(self) -> float:
        return self.value / self.start if self.start else 1


Costs = Mapping[str, Cost]
"""By term. One that no cell measures is absent."""


def amount(term: str, value: float) -> str:
    return f"{value:.4g} s" if term == "time" else TERMS[term].format(value)


def costs_of(cells: Sequence[CellResult], selected: Collection[str]) -> Costs:
    """Time and energy are those of one request of each cell, and memory is the worst cell's."""
    found = {}
    for term, metric in TERMS.items():
        compared = [
            each
            for result in cells
            if result.cell.id in selected or metric is CODE_SIZE
            for each in result.comparisons
            if each.metric == metric.name and each.baseline is not None
        ]
        if compared:
            found[term] = _together(metric, compared)
    return found


def _together(metric: Metric, compared: Sequence[Comparison]) -> Cost:
    join = max if metric.exact else sum
    starts = [cost(metric, each.baseline or 0) for each in compared]
    limits = (start * (each.tolerance or 0) for start, each in zip(starts, compared, strict=True))
    now = join(cost(metric, each.now) for each in compared)
    return Cost(now, join(starts), sum(limits) / (sum(starts) or 1))

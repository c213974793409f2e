"""From samples to figures.

The arithmetic is done on *costs*, for which more is always worse and delays add up: a metric's own
value, or for throughput the seconds that a request takes.
"""

import math
from collections.abc import Sequence
from itertools import chain

from joulegate.records.baseline import Figure
from joulegate.records.metrics import CYCLES, DURATION, THROUGHPUT, Metric, Samples, metric_named

_TINY = 1e-12
_UNKNOWN_SPREAD = 0.01

STALL_S = 0.2
"""A request this far behind the best tenth has stalled. It is Linux's shortest TCP timeout."""


def cost(metric: Metric, value: float) -> float:
    """A value as a cost, or a cost as a value: the function is its own inverse."""
    return 1 / max(value, _TINY) if metric.higher_is_better else value


def cost_spread(metric: Metric, value: float, spread: float) -> float:
    """The spread around a value as one around its cost, or the other way."""
    return spread * cost(metric, value) ** 2 if metric.higher_is_better else spread


def costs(metric: Metric, values: Sequence[float]) -> list[float]:
    if not metric.higher_is_better:
        return list(values)
    return [1 / (value if value > _TINY else _TINY) for value in values]  # `cost`, without a call


def mean_and_deviation(values: Sequence[float]) -> tuple[float, float]:
    # `statistics` works in exact fractions, which takes fifty times as long.
    n = len(values)
    mean = math.fsum(values) / n
    return mean, math.dist(values, [mean] * n) / math.sqrt(max(n - 1, 1))


def estimate(metric_name: str, values: Sequence[float]) -> float:
    """The figure for a mean request. For throughput, that is requests over their total time."""
    metric = metric_named(metric_name)
    if metric.peak:
        return max(values)
    return cost(metric, mean_and_deviation(costs(metric, values))[0])


def by_best_tenth(metric: Metric, stalls: bool) -> bool:
    """Whether the gate looks only at the requests that the network delayed least."""
    return stalls and metric.waits_on_network


def summarise(metric: Metric, values: Sequence[float], stalls: bool) -> Figure:
    """What the gate compares: the mean of all samples or of the best tenth, or their peak."""
    if metric.peak:
        return Figure(value=max(values), spread=0, n=len(values))
    spent, n, stalls_s = costs(metric, values), len(values), None
    mean = deviation = None
    if by_best_tenth(metric, stalls) and n > 1:
        if metric.phase:
            mean, deviation = mean_and_deviation(spent)
        spent.sort()
        kept = math.ceil(n / 10)
        level = math.fsum(spent[:kept]) / kept
        # A trimmed mean varies as the winsorised samples do, over the share that is kept.
        spread = mean_and_deviation(spent[:kept] + [spent[kept]] * (n - kept))[1] * n / kept
        if metric is THROUGHPUT or metric.quantity == DURATION:
            stalls_s = [rounded(each - level, 3) for each in spent if each - level > STALL_S]
    else:
        level, spread = mean_and_deviation(spent)
    spread = cost_spread(metric, level, spread)
    value = cost(metric, level)
    return Figure(
        value=value, spread=spread, n=n, stalls_s=stalls_s, mean=mean, deviation=deviation
    )


def of_all(figure: Figure) -> Figure | None:
    """The figure of all of an application's cycles, behind one of the best tenth."""
    if figure.mean is None or figure.deviation is None:
        return None
    return Figure(value=figure.mean, spread=figure.deviation, n=figure.n, runs=figure.runs)


def summarise_cell(samples: Samples, stalls: bool) -> dict[str, Figure]:
    """The figures of one run of a cell, fit to serve as a baseline."""
    figures = {
        name: summarise(metric_named(name), values, stalls)
        for name, values in samples.items()
        if values
    }
    # A lone sample, as of the first request, is taken to vary as the cell's cycles do.
    cycles = figures.get(CYCLES.name)
    known = cycles and cycles.n > 1 and cycles.value
    share = cycles.spread / cycles.value if cycles and known else _UNKNOWN_SPREAD
    for name, figure in figures.items():
        if figure.n == 1 and not metric_named(name).exact:
            figures[name] = figure.model_copy(update={"spread": abs(figure.value * share)})
    return figures


def pool(metric: Metric, runs: Sequence[Figure]) -> Figure:
    """One figure from those of several runs, each of which counts the same."""
    levels = [cost(metric, run.value) for run in runs]
    level = max(levels) if metric.peak else math.fsum(levels) / len(runs)
    n = sum(run.n for run in runs)
    variance = sum(cost_spread(metric, run.value, run.spread) ** 2 / run.n for run in runs)
    spread = cost_spread(metric, level, math.sqrt(variance * n) / len(runs))
    known = [run.stalls_s for run in runs if run.stalls_s is not None]
    stalls_s = sorted(chain(*known)) if known else None
    pooled = Figure(
        value=cost(metric, level), spread=spread, n=n, runs=len(runs), stalls_s=stalls_s
    )
    if means := [*filter(None, map(of_all, runs))]:
        whole = pool(metric, means)
        mean, deviation = rounded(whole.value, 6), rounded(whole.spread, 2)
        return pooled.model_copy(update={"mean": mean, "deviation": deviation})
    return pooled


def change(before: float, now: float) -> float | None:
    """As a signed fraction; None from zero to anything else."""
    if before == 0:
        return 0.0 if now == 0 else None
    return (now - before) / abs(before)


def rounded(value: float, digits: int) -> float:
    return float(f"{value:.{digits}g}")

"""The gate's sentences."""

import shlex
from collections.abc import Collection, Sequence

from joulegate.gate.figures import cost
from joulegate.gate.threshold import Threshold
from joulegate.records.baseline import Figure
from joulegate.records.metrics import THROUGHPUT, Metric, metric_named
from joulegate.records.run import Comparison
from joulegate.records.setup import Setup
from joulegate.verdict import Verdict

_FEW = 0.25


def percent(fraction: float) -> str:
    return f"{fraction:,.0%}" if fraction >= 0.1 else f"{fraction * 100:.2g}%"


def amount(threshold: Threshold, excess: float) -> str:
    """An excess as a percentage, or in the metric's unit if the baseline is zero."""
    fraction = threshold.size(excess)
    return threshold.metric.format(excess) if fraction is None else percent(fraction)


def both_values(comparison: Comparison, best_tenth: bool) -> str:
    metric = metric_named(comparison.metric)
    title = f"{metric.title} (best tenth of {_samples(metric)})" if best_tenth else metric.title
    text = f"{title}: {metric.format(comparison.baseline or 0)} -> {metric.format(comparison.now)}"
    if comparison.change is None or comparison.interval is None:
        return text
    low, high = comparison.interval
    return f"{text}, {comparison.change:+.2%} ({low:+.2%} to {high:+.2%})"


def beyond_limit(threshold: Threshold, values: Sequence[float], verdict: Verdict) -> str:
    """The limit and, if a few samples hold the whole loss, how many."""
    metric = threshold.metric
    text = (
        f"the limit is {amount(threshold, threshold.limit)}"
        if threshold.level
        else "any amount counts"
    )
    worse = [each for each in values if cost(metric, each) - threshold.level > threshold.detectable]
    if verdict is Verdict.REGRESSION and 0 < len(worse) < len(values) * _FEW and not metric.peak:
        worst = max(worse, key=lambda each: cost(metric, each))
        text += (
            f". It falls on {len(worse)} of {len(values)} samples, at worst {metric.format(worst)}"
        )
    return text


def in_some_cycles(threshold: Threshold) -> str:
    limit = amount(threshold, threshold.limit)
    return f"that is the mean, whose limit is {limit}: the loss falls on only some cycles"


def more_stalls(metric: Metric, base: Figure, now: Figure) -> str:
    def stalls(figure: Figure) -> str:
        longest = f", for up to {max(figure.stalls_s):.3g} s" if figure.stalls_s else ""
        return f"{len(figure.stalls_s or ())} of {figure.n}{longest}"

    return f"more {_samples(metric)} stall: {stalls(now)}, against {stalls(base)} in the baseline"


def past_bound(metric: Metric, mean: float, bound: float, baseline: float | None) -> str:
    def show(value: float) -> str:
        seconds = f" ({1 / value:.3g} s a request)" if metric is THROUGHPUT and value > 0 else ""
        return metric.format(value) + seconds

    before = "" if baseline is None else f"{metric.format(baseline)} -> "
    side = "at least" if metric.higher_is_better else "at most"
    return f"{metric.title}: {before}{show(mean)}; it must be {side} {show(bound)}"


def layout_unknown(limit: str, layout: float, rig: str) -> str:
    return (
        f"the limit is {limit}, but code placement alone can move a board by {layout:.0%}; "
        f"`joulegate calibrate --rig {rig}` measures by how much it moves this one"
    )


def unmodelled(changes: Sequence[str], setup: Setup) -> str:
    return (
        f"this rig does not model {', '.join(changes)}; "
        f"measure it on a board, then accept it with `{_update_command(setup)}`"
    )


def negotiated(changes: Sequence[str], setup: Setup) -> str:
    return (
        f"it negotiates another {', '.join(changes)}; "
        f"if that is meant, accept it with `{_update_command(setup)}`"
    )


def lost(metrics: Collection[str], setup: Setup) -> str:
    titles = ", ".join(metric_named(name).title for name in metrics)
    return (
        f"it has no {titles}, which the baseline has; restore that, "
        f"or accept it with `{_update_command(setup)}`"
    )


def no_baseline(why: str, setup: Setup) -> str:
    return f"{why}; make one with `{_update_command(setup)}`"


def _samples(metric: Metric) -> str:
    return "cycles" if metric.phase else "requests"


def _update_command(setup: Setup) -> str:
    return f"joulegate baseline update --rig {shlex.quote(setup.rig)} --reason TEXT"

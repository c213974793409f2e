"""What is particular to an application's phases: the meter's floor, and what is no loss."""

from collections.abc import Mapping, Sequence

from joulegate.gate.threshold import Threshold, deviation
from joulegate.records.baseline import Drift, Entry, Figure
from joulegate.records.cell import Cell, Floor
from joulegate.records.metrics import (
    CHARGE,
    DURATION,
    LOGGED_ERRORS,
    MEAN_CURRENT,
    PEAK_CURRENT,
    PHASE_ENERGY,
    QUIET_PEAK_MA,
    WHOLE_CYCLE,
    Metric,
    Samples,
    Under,
    metric_named,
    phase_metric,
)
from joulegate.records.run import Comparison
from joulegate.verdict import Verdict

NOT_MEASURED = "not measured"
FEWEST_CYCLES = 12
"""So many meet a loss that falls on one cycle in four, 97 times in 100."""

_TIMING_S = 0.005
"""A line's time is good to about this: a UART's FIFO and USB both hold it back."""
_HIGHEST_SUPPLY_VOLTS = 5.25
_WAIT_DRIFT_S = 0.02
"""Until a calibration shows more, the quickest joins move by no more than this between runs."""
_SLEEP_DRIFT_MA = 0.15
"""Likewise for a sleep. One of many milliamps is a devkit's bridge and LED, which are steady."""
_FEW_RUNS_MARGIN = 1.25
_FEW_STEPS = 3
_USUAL_STALLS = 1 / 8
_STALL_SPREADS = 6
_TOO_GOOD = -0.75

Values = Mapping[str, float]
"""A cell's figures, by metric."""


def values_of(entry: Entry | None) -> Values:
    return {name: figure.value for name, figure in entry.metrics.items()} if entry else {}


def under_floor(cell: Cell, values: Values) -> dict[str, Under]:
    """The metrics that the meter could not see, each with the most that it may be."""
    found = {}
    for metric in map(metric_named, values) if cell.floor else ():
        assert cell.floor
        least = _taken_by(cell.floor.current_ma, metric, values)
        if metric.quantity == PEAK_CURRENT:
            least = max(least, QUIET_PEAK_MA)
            is_under = values[metric.name] < least
        else:
            is_under = metric.metered and _of(metric, MEAN_CURRENT, values) < cell.floor.current_ma
        if is_under:
            found[metric.name] = Under(least)
    return found


def cycles_seen(cell: Cell, name: str, samples: Samples) -> int:
    """In how many cycles a metric was above the floor, wherever its mean lies."""
    metric = metric_named(name)
    names = {name, *(phase_metric(metric.phase, each).name for each in (MEAN_CURRENT, DURATION))}
    taken = {each: samples.get(each, []) for each in names}
    cycles = (
        dict(zip(taken, values, strict=True)) for values in zip(*taken.values(), strict=False)
    )
    return sum(name not in under_floor(cell, cycle) for cycle in cycles)


def shown(entry: Entry) -> Values:
    """A baseline's figures as they are reported."""
    values = values_of(entry)
    return {**values, **under_floor(entry.cell, values)}


def least_tolerance(floor: Floor, metric: Metric, base: Values) -> float:
    """What the timing of lines and one step of the meter can do, however often they are read."""
    if metric.quantity == DURATION:
        return _TIMING_S
    step = _taken_by(floor.resolution_ma, metric, base)
    if metric.quantity == PEAK_CURRENT:
        return step
    return step + abs(base[metric.name]) * _TIMING_S / (_of(metric, DURATION, base) or _TIMING_S)


def drift_of(
    before: Entry, metric: Metric, assumed: Drift, measured: Drift | None, z: float
) -> Drift:
    """Only one cell has this metric, so a calibration rests on a few runs of it.

    Student's t would then make the gate far blunter than it was with no calibration. So a drift
    that is widened past the assumed one counts only with a small margin.
    """
    base = values_of(before)
    level, seconds = abs(base[metric.name]), _of(metric, DURATION, base)
    if metric.phase == WHOLE_CYCLE and metric.metered and before.cell.sleep:
        seconds -= base.get(phase_metric(before.cell.sleep, DURATION).name, 0)
    waiting = min(assumed.absolute, level * _WAIT_DRIFT_S / max(seconds, _TIMING_S))
    share = assumed.relative
    if metric.phase == before.cell.sleep and (asleep_ma := _of(metric, MEAN_CURRENT, base)) > 0:
        share = min(share, _SLEEP_DRIFT_MA / asleep_ma)
    assumed = Drift(relative=share, absolute=waiting)
    if not measured:
        return assumed

    def size(drift: Drift) -> float:
        return deviation(drift, level, z)

    relative, absolute = (_FEW_RUNS_MARGIN * n for n in (measured.relative, measured.absolute))
    return min(
        measured, max(assumed, Drift(relative=relative, absolute=absolute), key=size), key=size
    )


def may_be_blind(before: Entry, threshold: Threshold) -> bool:
    """Whether great noise in this metric keeps the cell from passing.

    The whole cycle answers for a phase that is too uneven to tell by itself. Nothing answers for
    the current in sleep, but that may be only a few steps of the meter.
    """
    cell, metric = before.cell, threshold.metric
    if metric.quantity == PEAK_CURRENT:  # a meter catches a short burst only by chance
        return False
    if not cell.floor or not cell.phases or metric.phase == WHOLE_CYCLE:
        return True
    is_asleep = metric.phase == cell.sleep and metric.quantity == MEAN_CURRENT
    return is_asleep and threshold.noise_floor > _FEW_STEPS * cell.floor.resolution_ma


def long_stalls(figure: Figure, base: Figure) -> Figure:
    """Without the stalls that a slow day makes of an uneven phase's ordinary waits."""
    stalls_s = [each for each in figure.stalls_s or () if each > _STALL_SPREADS * base.spread]
    return figure.model_copy(update={"stalls_s": stalls_s})


def may_swing(threshold: Threshold) -> bool:
    """Whether many slow cycles are news, which they are not if the baseline had them too."""
    stalls_s, cycles = threshold.base.stalls_s, threshold.base.n
    return stalls_s is not None and len(stalls_s) < _USUAL_STALLS * cycles


def reviewed(
    cell: Cell, before: Entry | None, given: Sequence[Comparison], samples: Samples
) -> list[Comparison]:
    """Each comparison once the floor and the cell's other metrics are heard."""
    now_under = under_floor(cell, {each.metric: each.now for each in given})
    was_under = under_floor(before.cell, values_of(before)) if before else {}
    by_name = {}
    for each in given:
        old = was_under.get(each.metric) if each.baseline is not None else None
        new = now_under.get(each.metric)
        is_worse = old is not None and new is not None and each.verdict is Verdict.REGRESSION
        seen = cycles_seen(cell, each.metric, samples) if is_worse else 0
        by_name[each.metric] = each if old is new is None else _at_floor(cell, each, old, new)
        if seen > 1:
            metric, taken = metric_named(each.metric), samples[each.metric]
            message = (
                f"{metric.title}: it has risen above the meter's floor in {seen} of {len(taken)} "
                f"cycles, to as much as {metric.format(max(taken))}"
            )
            by_name[each.metric] = _ruled(by_name[each.metric], Verdict.REGRESSION, message)
    return [_in_context(cell, each, by_name) for each in by_name.values()]


def held_to(bound: float, cell: Cell, unseen: Comparison) -> Comparison:
    """An absolute limit, on a figure under the floor."""
    if unseen.now <= bound:
        return unseen
    metric = metric_named(unseen.metric)
    message = (
        f"{metric.title}: {metric.format(unseen.shown_now)}, which does not show that it is at "
        f"most {metric.format(bound)}{finer_meter(cell, metric)}"
    )
    return _ruled(unseen, Verdict.INCONCLUSIVE, message)


def _ruled(each: Comparison, verdict: Verdict, message: str = "") -> Comparison:
    return each.model_copy(update={"verdict": verdict, "message": message})


def _at_floor(cell: Cell, each: Comparison, old: Under | None, new: Under | None) -> Comparison:
    metric = metric_named(each.metric)
    each = each.model_copy(
        update={"change": None, "interval": None, "total_drift": None}
        | ({} if old is None else {"baseline": float(old), "baseline_under": True})
        | ({} if new is None else {"now": float(new), "now_under": True})
    )
    before = "" if each.shown_baseline is None else f"{metric.format(each.shown_baseline)} -> "
    both = f"{metric.title}: {before}{metric.format(each.shown_now)}"
    finer = finer_meter(cell, metric)
    if new is None:
        verdict, message = each.verdict, f"{both}; it has risen above the meter's floor"
    elif old is not None:
        verdict = Verdict.PASS
        message = f"{metric.title}: {NOT_MEASURED}, {metric.format(new)}{finer}"
    elif each.baseline is None:
        verdict, message = Verdict.NO_BASELINE, ""
    else:
        verdict = Verdict.IMPROVED if each.verdict is Verdict.IMPROVED else Verdict.PASS
        message = f"{both}{finer}"
    return _ruled(each, verdict, message)


def finer_meter(cell: Cell, metric: Metric) -> str:
    """The end of a sentence on a figure under the floor."""
    kinds = " or ".join(map(str.upper, cell.floor.finer_meters)) if cell.floor else ""
    helps = kinds and metric.quantity != PEAK_CURRENT
    return f"; a zeroed {kinds} could see it" if helps else ""


def _in_context(cell: Cell, each: Comparison, by_name: Mapping[str, Comparison]) -> Comparison:
    """Less is not always better, nor more worse."""
    metric, verdict = metric_named(each.metric), each.verdict

    def other(phase: str, quantity: str) -> Comparison:
        return by_name.get(phase_metric(phase, quantity).name, each)

    if metric is LOGGED_ERRORS and verdict is Verdict.REGRESSION:
        return _ruled(each, verdict, f"{each.message}. Work that fails is no saving: see the log")
    is_work = metric.phase in cell.phases and metric.phase != cell.sleep
    is_quicker = verdict is Verdict.IMPROVED and metric.quantity == DURATION
    if is_work and is_quicker and (each.change or 0) < _TOO_GOOD:
        doubt = "Its work may have failed or been left out; if not, update the baseline"
        return _ruled(each, Verdict.INCONCLUSIVE, f"{each.message}. {doubt}")
    if metric.phase == cell.sleep and metric.quantity in (DURATION, CHARGE, PHASE_ENERGY):
        # An application that wakes at fixed times sleeps for whatever its work leaves.
        period, current = other(WHOLE_CYCLE, DURATION), other(metric.phase, MEAN_CURRENT)
        is_duration = metric.quantity == DURATION
        if is_quicker and _rise(period) < _rise(each) / 2:
            return _ruled(each, Verdict.REGRESSION, f"{each.message}. It wakes more often")
        if verdict is Verdict.IMPROVED and (is_duration or current.verdict is not verdict):
            return _ruled(each, Verdict.PASS)
        is_excused = period.verdict.green and (is_duration or current.verdict.green)
    elif metric.quantity == MEAN_CURRENT and metric.phase not in (WHOLE_CYCLE, cell.sleep):
        # Cutting out an idle wait raises the mean current, and takes less charge.
        charge, duration = (other(metric.phase, name) for name in (CHARGE, DURATION))
        is_shorter = (1 + (duration.change or 0)) ** 2 * (1 + (each.change or 0)) < 1
        is_excused = is_shorter and _rise(charge) <= 0
    else:
        return each
    return _ruled(each, Verdict.PASS) if verdict is Verdict.REGRESSION and is_excused else each


def _rise(each: Comparison) -> float:
    return each.now - (each.baseline or 0)


def _of(metric: Metric, quantity: str, values: Values) -> float:
    """Another figure of the same phase."""
    return values.get(phase_metric(metric.phase, quantity).name, 0)


def _taken_by(current_ma: float, metric: Metric, values: Values) -> float:
    """What such a current comes to in a metered metric."""
    if metric.quantity in (MEAN_CURRENT, PEAK_CURRENT):
        return current_ma
    volts = _HIGHEST_SUPPLY_VOLTS if metric.quantity == PHASE_ENERGY else 1
    return current_ma * _of(metric, DURATION, values) * volts

"""What is particular to an application's phases: the meter's floor, and what is no loss."""

from collections.abc import Mapping, Sequence

from joulegate.records.baseline import Entry
from joulegate.records.cell import Cell, Floor
from joulegate.records.metrics import (
    CHARGE,
    DURATION,
    MEAN_CURRENT,
    PEAK_CURRENT,
    PHASE_ENERGY,
    WHOLE_CYCLE,
    Metric,
    Under,
    metric_named,
    phase_metric,
)
from joulegate.records.run import Comparison
from joulegate.verdict import Verdict

NOT_MEASURED = "not measured"

_TIMING_S = 0.005
"""A line's time is good to about this: a UART's FIFO and USB both hold it back."""
_QUIET_PEAK_MA = 5
"""Under this, the highest of single readings is mostly the meter's noise."""
_HIGHEST_SUPPLY_VOLTS = 5.25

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
            least = max(least, _QUIET_PEAK_MA)
            is_under = values[metric.name] < least
        else:
            is_under = metric.metered and _of(metric, MEAN_CURRENT, values) < cell.floor.current_ma
        if is_under:
            found[metric.name] = Under(least)
    return found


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


def reviewed(cell: Cell, before: Entry | None, given: Sequence[Comparison]) -> list[Comparison]:
    """Each comparison once the floor and the cell's other metrics are heard."""
    now_under = under_floor(cell, {each.metric: each.now for each in given})
    was_under = under_floor(before.cell, values_of(before)) if before else {}
    by_name = {}
    for each in given:
        old = was_under.get(each.metric) if each.baseline is not None else None
        new = now_under.get(each.metric)
        by_name[each.metric] = each if old is new is None else _at_floor(cell, each, old, new)
    return [
        each.model_copy(update={"verdict": Verdict.PASS, "message": ""})
        if each.verdict is Verdict.REGRESSION and _no_loss(cell, each, by_name)
        else each
        for each in by_name.values()
    ]


def held_to(bound: float, cell: Cell, unseen: Comparison) -> Comparison:
    """An absolute limit, on a figure under the floor."""
    if unseen.now <= bound:
        return unseen
    metric = metric_named(unseen.metric)
    message = (
        f"{metric.title}: {metric.format(unseen.shown_now)}, which does not show that it is at "
        f"most {metric.format(bound)}{finer_meter(cell, metric)}"
    )
    return unseen.model_copy(update={"verdict": Verdict.INCONCLUSIVE, "message": message})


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
    return each.model_copy(update={"verdict": verdict, "message": message})


def finer_meter(cell: Cell, metric: Metric) -> str:
    """The end of a sentence on a figure under the floor."""
    kinds = " or ".join(map(str.upper, cell.floor.finer_meters)) if cell.floor else ""
    helps = kinds and metric.quantity != PEAK_CURRENT
    return f"; a zeroed {kinds} could see it" if helps else ""


def _no_loss(cell: Cell, worse: Comparison, by_name: Mapping[str, Comparison]) -> bool:
    metric = metric_named(worse.metric)

    def other(phase: str, quantity: str) -> Comparison:
        return by_name.get(phase_metric(phase, quantity).name, worse)

    if metric.phase == cell.sleep:
        # An application that wakes at fixed times sleeps for longer when it works faster.
        causes = [other(WHOLE_CYCLE, DURATION)]
        if metric.quantity != DURATION:
            causes.append(other(metric.phase, MEAN_CURRENT))
        same = all(cause.verdict.green for cause in causes)
        return same and metric.quantity in (DURATION, CHARGE, PHASE_ENERGY)
    # Cutting out an idle wait raises the mean current, and takes less charge.
    charge = other(metric.phase, CHARGE)
    is_cheaper = charge.baseline is not None and charge.now <= charge.baseline
    return metric.quantity == MEAN_CURRENT and metric.phase != WHOLE_CYCLE and is_cheaper


def _of(metric: Metric, quantity: str, values: Values) -> float:
    """Another figure of the same phase."""
    return values.get(phase_metric(metric.phase, quantity).name, 0)


def _taken_by(current_ma: float, metric: Metric, values: Values) -> float:
    """What such a current comes to in a metered metric."""
    if metric.quantity in (MEAN_CURRENT, PEAK_CURRENT):
        return current_ma
    volts = _HIGHEST_SUPPLY_VOLTS if metric.quantity == PHASE_ENERGY else 1
    return current_ma * _of(metric, DURATION, values) * volts

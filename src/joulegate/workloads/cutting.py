"""Cuts a trace into cycles, and each cycle into its phases."""

import math
from collections.abc import Iterator, Sequence
from itertools import pairwise
from statistics import median
from typing import NamedTuple

from joulegate.meter.trace import Trace
from joulegate.records.detail import Waveform
from joulegate.records.metrics import QUIET_PEAK_MA, WHOLE_CYCLE
from joulegate.workloads.phases import Level, Mark, Phase, never_came

_CLEAR_S = 0.01
"""Meters blur an edge, and a millisecond awake takes as much as ten seconds asleep."""
_HOLD_S = {True: 0.002, False: 0.05}
"""How long a current stays above or below a level, to begin a phase. A shorter dip is no sleep."""
_LEVEL_BINS = 50
_OUTLINE_POINTS = 100


class Cost(NamedTuple):
    """The fields are the quantities of `records.metrics.phase_metric`."""

    duration_s: float
    charge_mc: float
    energy_mj: float
    mean_ma: float
    peak_ma: float


class Span(NamedTuple):
    cost: Cost
    outline: Waveform


def starts(
    trace: Trace, phases: Sequence[Phase], lines: Sequence[Mark], end_s: float
) -> list[Mark]:
    """The marks of lines, with those of the levels after each."""
    marks = []
    for mark, until_s in zip(lines, [*(each.time_s for each in lines[1:]), end_s], strict=True):
        marks.append(mark)
        after = phases.index(mark.phase) + 1
        for phase in [*phases[after:], *phases[:after]] if until_s > mark.time_s else ():
            if not isinstance(phase.begins, Level):
                break
            marks.append(Mark(phase, crossing(trace, phase, marks[-1].time_s, until_s)))
    return marks


def crossing(trace: Trace, phase: Phase, start_s: float, end_s: float) -> float:
    """A rise must come from below, since a chip is still awake just after its last line."""
    level = phase.begins
    assert isinstance(level, Level)
    since_s = math.inf if level.rising else start_s
    for step in trace.steps(start_s, end_s):
        if (step.current_ma > level.ma) != level.rising:
            since_s = step.end_s
        elif step.end_s - since_s >= _HOLD_S[level.rising]:
            if since_s == start_s:
                raise never_came(phase, "the current was that low as the phase before it began")
            return since_s
    outline_ma = trace.outline_ma(start_s, end_s, _LEVEL_BINS)
    low, high = min(outline_ma), max(outline_ma)
    raise never_came(phase, f"the current stayed between {low:.3g} and {high:.3g} mA")


def cycles(marks: Sequence[Mark], phases: Sequence[Phase]) -> Iterator[Sequence[Mark]]:
    """For each whole cycle: the mark of the phase before it, its own, and that of the next."""
    for index in range(1, len(marks) - len(phases)):
        if marks[index].phase is phases[0]:
            yield marks[index - 1 : index + len(phases) + 1]


def at_rest(
    trace: Trace, start_s: float, end_s: float, resolution_ma: float
) -> tuple[float, float]:
    """From when the current is first down at its usual level in this window, until it last is.

    A chip is still awake after its last line, and is awake again before its first.
    """
    usual_ma = median(trace.outline_ma(start_s, end_s, _LEVEL_BINS))
    level_ma = usual_ma + abs(usual_ma) / 10 + resolution_ma
    resting = (step for step in trace.steps(start_s, end_s) if step.current_ma <= level_ma)
    first = last = next(resting)
    for last in resting:  # noqa: B007
        pass
    return first.start_s, last.end_s


def cut(
    trace: Trace, names: Sequence[str], edges_s: Sequence[float], *, between_wakes: bool
) -> dict[str, Span]:
    """The phases between these edges, and the whole. The last of several is the sleep.

    The sleep's current is taken clear of its edges, and what the meter has blurred into those goes
    to the phase before it and, `between_wakes`, to the first.
    """
    if len(names) == 1:
        whole = span(trace, *edges_s)
        return {names[0]: whole, WHOLE_CYCLE: whole}
    *awake_s, end_s = edges_s
    clear_s = _clearance(awake_s[-1], end_s)
    asleep = span(trace, awake_s[-1] + clear_s, end_s - clear_s * between_wakes)
    asleep_ma, asleep_mw = asleep.cost.mean_ma, asleep.cost.energy_mj / asleep.cost.duration_s

    spans = {}
    for name, (start_s, until_s) in zip(names, pairwise(edges_s), strict=True):
        seconds = until_s - start_s
        if name == names[-1]:
            charge_mc, energy_mj = asleep_ma * seconds, asleep_mw * seconds
            peak_ma, current_ma = asleep.cost.peak_ma, asleep.outline.current_ma
        else:
            own = span(trace, start_s, until_s)
            peak_ma, current_ma = own.cost.peak_ma, own.outline.current_ma
            before_s = clear_s * (between_wakes and name == names[0])
            after_s = clear_s * (name == names[-2])
            window, more_s = (start_s - before_s, until_s + after_s), before_s + after_s
            charge_mc = trace.charge_mc(*window) - asleep_ma * more_s
            energy_mj = trace.energy_mj(*window) - asleep_mw * more_s
        cost = Cost(seconds, charge_mc, energy_mj, charge_mc / seconds, peak_ma)
        spans[name] = Span(cost, Waveform(duration_s=seconds, current_ma=current_ma))

    seconds, charge_mc, energy_mj, *_ = map(
        sum, zip(*(s.cost for s in spans.values()), strict=True)
    )
    peak_ma = trace.peak_current_ma(edges_s[0], end_s)
    whole_cost = Cost(seconds, charge_mc, energy_mj, charge_mc / seconds, peak_ma)
    return spans | {WHOLE_CYCLE: Span(whole_cost, Waveform(duration_s=seconds, current_ma=[]))}


def span(trace: Trace, start_s: float, end_s: float) -> Span:
    """Its peak is taken clear of the edges, where it may be a neighbour's."""
    clear_s = _clearance(start_s, end_s)
    cost = Cost(
        end_s - start_s,
        trace.charge_mc(start_s, end_s),
        trace.energy_mj(start_s, end_s),
        trace.mean_current_ma(start_s, end_s),
        trace.peak_current_ma(start_s + clear_s, end_s - clear_s),
    )
    points = _OUTLINE_POINTS if cost.peak_ma >= QUIET_PEAK_MA else 1
    outline = [float(f"{ma:.3g}") for ma in trace.outline_ma(start_s, end_s, points)]
    return Span(cost, Waveform(duration_s=cost.duration_s, current_ma=outline))


def _clearance(start_s: float, end_s: float) -> float:
    return min(_CLEAR_S, (end_s - start_s) / 4)

"""An application's cycle: its current on a logarithmic axis, and its phases in a table."""

from collections.abc import Mapping
from itertools import accumulate, pairwise

from joulegate.records.detail import Waveform
from joulegate.records.metrics import QUANTITIES, metric_named, phase_metric
from joulegate.records.run import CellResult, Comparison
from joulegate.report import charts, words
from joulegate.report.charts import Line, Marks, Point
from joulegate.report.page import Chart, Entry, Table
from joulegate.verdict import Verdict

Phases = Mapping[str, Waveform]

_SLEEP_SHARE = 0.3
"""The sleep is drawn for at most this share of the time awake."""
_CAPTIONED_FROM = 0.03


def current_chart(result: CellResult, now: Phases, before: Phases, modelled: bool) -> Chart:
    assert result.cell.floor
    floor_ma, sleep = result.cell.floor.current_ma, result.cell.sleep
    sides = {name: side for name, side in (("baseline", before), ("now", now)) if side}
    awake_s = max(
        sum(each.duration_s for name, each in side.items() if name != sleep)
        for side in sides.values()
    )
    whole_s = max(sum(each.duration_s for each in side.values()) for side in sides.values())
    shown_s = min(whole_s, awake_s * (1 + _SLEEP_SHARE))

    def line(name: str, phases: Phases) -> Line:
        points = [(at_s, max(ma, floor_ma)) for at_s, ma in _points(phases)]
        shown = [point for point in points if point[0] <= shown_s]
        shown += [(shown_s, ma) for _, ma in points[len(shown) :][:1]]
        return Line(name, shown, name)

    starts_s = list(accumulate((each.duration_s for each in now.values()), initial=0.0))
    captions = [
        ((start_s + min(end_s, shown_s)) / 2, str(number))
        for number, (start_s, end_s) in enumerate(pairwise(starts_s), 1)
        if min(end_s, shown_s) - start_s >= _CAPTIONED_FROM * shown_s or number == 1
    ]
    notes = [f"{number}\N{NO-BREAK SPACE}{name}" for number, name in enumerate(now, 1)]
    if sleep and shown_s < whole_s:
        notes.append(f"{sleep} goes on until {charts.figure(starts_s[-1])} s")
    notes.append(f"the meter's floor is {phase_metric('any', 'mean_ma').format(floor_ma)}")
    return charts.lines(
        f"Current through {'a typical cycle' if result.cell.phases else 'each block'}",
        [line(*side) for side in sides.items()],
        x_title="s",
        decades=_current_label,
        marks=[Marks("a phase begins", "boundary", starts_s[:-1], captions)],
        most_points=800,
        modelled=modelled,
        note=" · ".join(notes),
    )


def _points(phases: Phases) -> list[Point]:
    """Each bin as a flat step, so that a long one does not slope into its neighbour."""
    points, at_s = [], 0.0
    for phase in phases.values():
        for ma in phase.current_ma:
            points += [(at_s, ma), (at_s := at_s + phase.duration_s / len(phase.current_ma), ma)]
    return [
        point for point, after in zip(points, [*points[1:], None], strict=True) if point != after
    ]


def _current_label(ma: float) -> str:
    return f"{ma * 1000:g} µA" if ma < 1 else f"{ma:g} mA" if ma < 1000 else f"{ma / 1000:g} A"


def phase_table(result: CellResult, modelled: bool) -> Table:
    figures = words.figures(result)
    phases = dict.fromkeys(metric_named(name).phase for name in figures)
    rows: list[list[str | Entry]] = [
        [
            phase,
            *(_entry(result, figures.get(phase_metric(phase, each).name)) for each in QUANTITIES),
        ]
        for phase in phases
    ]
    header = ["Phase", *(title.capitalize() for title, _ in QUANTITIES.values())]
    note = "Under each figure is its change. What waits for the network is of the best tenth."
    return Table(result.cell.id, header, rows, modelled, note)


def _entry(result: CellResult, figure: Comparison | None) -> str | Entry:
    if figure is None:
        return words.NOT_MEASURED
    text, note = words.now(figure), words.change(figure)
    if figure.baseline is None or figure.verdict is Verdict.PASS:
        return Entry(text, note=note)
    verdict = words.standing(result, figure)
    return Entry(f"{words.SYMBOLS[verdict]} {text}", verdict, note or f"was {words.before(figure)}")

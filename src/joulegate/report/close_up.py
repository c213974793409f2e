"""One cell in depth: its current trace, its steps, its samples and its flame graph."""

from collections.abc import Mapping
from itertools import pairwise

from joulegate.records.detail import Detail, Profile, Waveform
from joulegate.records.metrics import CYCLES, ENERGY, FIRST_REQUEST, THROUGHPUT, metric_named
from joulegate.records.results import detail_of
from joulegate.records.run import CellResult, Comparison, Run
from joulegate.report import charts, cycle, flame, words
from joulegate.report.charts import Line, Marks
from joulegate.report.page import Block, Bullets, Chart, Flame, Fold, Grid, Table

_MOST_CELLS = 3
_USUAL_CELL = "https_request[secp256r1-"
_NUMBERED_FROM = 0.03
"""A step shorter than this share of a trace has no room for its number."""
_LISTED_FROM = 0.005
_MOST_MISSING = 8


def chosen_cells(run: Run) -> list[CellResult]:
    """The worst cell of each workload that moved, whole requests first; or else a typical one.

    Then applications, whose cycle is worth seeing whether or not it moved.
    """
    moved = filter(words.moved, words.worst_first(run.cells))
    chosen = [group[0] for group in words.by_workload(moved).values()]
    measured = [result for result in run.cells if result.samples]
    chosen = chosen or (
        [each for each in measured if each.cell.id.startswith(_USUAL_CELL)][-1:] or measured[:1]
    )
    chosen.sort(key=lambda each: (each.verdict.green, each.cell.workload != "https_request"))
    chosen = chosen[:_MOST_CELLS]
    applications = [each for each in measured if each.cell.floor and each not in chosen]
    return chosen + applications[:_MOST_CELLS]


def close_up(
    run: Run,
    result: CellResult,
    details: Mapping[str, Detail],
    baseline_details: Mapping[str, Detail],
    opened: bool,
) -> Fold:
    modelled = words.is_modelled(run, result.rig)
    now, before = (detail_of(each, run, result) or Detail() for each in (details, baseline_details))

    which, profile, old = "a mean request", now.steady, before.steady
    if now.first and [each.metric for each in words.moved(result)] == [FIRST_REQUEST.name]:
        which, profile, old = "the first request", now.first, before.first or Profile()

    grid: list[Block] = []
    if now.waveform and now.waveform.current_ma:
        grid.append(_trace(now.waveform, before.waveform, modelled))
    if now.phases and result.cell.floor:
        # A baseline that was cut in another way compares with nothing.
        compared = any(each.baseline is not None for each in result.comparisons)
        grid.append(
            cycle.current_chart(result, now.phases, before.phases if compared else {}, modelled)
        )
    if sum(profile.steps.values()) > 0:
        grid.append(_steps(f"Cycles of {which}, by step", profile, old, modelled))
    if now.steady.flash_misses:
        grid.append(_flash_misses(now.steady.flash_misses, before.steady.flash_misses))
    grid += [_samples(each, result, modelled) for each in _sampled(result)]

    blocks: list[Block] = [Bullets([*result.reason.splitlines(), *result.cause]), Grid(grid)]
    if result.cell.floor:
        blocks.append(cycle.phase_table(result, modelled))
    if frames := flame.frames(profile.paths, old.paths):
        note = "Callers stand above their callees, and width is cycles now."
        if old.paths:
            note += " ▲ grew and ▼ shrank against the baseline; a strong tint marks where."
        if any(frame.depth == flame.DEEPEST for frame in frames):
            note += f" Calls more than {flame.DEEPEST} deep count as their caller's."
        blocks.append(Flame(f"Cycles of {which}, by function", frames, modelled, note))
    rig = f" on {result.rig}" if len(words.rigs(run)) > 1 else ""
    title = f"{words.SYMBOLS[result.verdict]} {result.cell.id}{rig}"
    return Fold(title, blocks, opened, result.verdict)


def _trace(now: Waveform, before: Waveform | None, modelled: bool) -> Chart:
    def line(name: str, waveform: Waveform) -> Line:
        step_ms = 1000 * waveform.duration_s / len(waveform.current_ma)
        points = [((index + 0.5) * step_ms, ma) for index, ma in enumerate(waveform.current_ma)]
        return Line(name, points, name)

    series = [line("baseline", before)] if before and before.current_ma else []
    span_s = max(now.duration_s, before.duration_s if before else 0)
    starts = sorted(now.marks.items(), key=lambda mark: mark[1])
    numbered = [
        (name, 1000 * (start + end) / 2)
        for (name, start), (_, end) in pairwise([*starts, ("", now.duration_s)])
        if end - start >= _NUMBERED_FROM * span_s
    ]
    captions = [(middle, str(number)) for number, (_, middle) in enumerate(numbered, 1)]
    steps = [f"{number}\N{NO-BREAK SPACE}{name}" for number, (name, _) in enumerate(numbered, 1)]
    took = f"{charts.figure(1000 * now.duration_s)} ms in all"
    if before:
        took += f", against the baseline's {charts.figure(1000 * before.duration_s)}"
    return charts.lines(
        "Current through a request, mA",
        [*series, line("now", now)],
        x_title="ms",
        marks=[Marks("a step begins", "boundary", [1000 * at for _, at in starts], captions)],
        modelled=modelled,
        note=" · ".join([*steps, took]),
    )


def _steps(title: str, now: Profile, before: Profile, modelled: bool) -> Table:
    least = _LISTED_FROM * sum(now.steps.values())
    scale, unit = words.scale(CYCLES, sum(now.steps.values()))
    rows = []
    for step in now.steps | before.steps:
        new, old = now.steps.get(step, 0.0), before.steps.get(step, 0.0)
        if max(new, old) >= least:
            then = [f"{old / scale:,.2f}", words.percent(new / old - 1)] if old else ["", ""]
            rows.append([step, then[0], f"{new / scale:,.2f}", then[1]])
    note = f"In {unit}. Steps under {_LISTED_FROM:.1%} of the whole are left out."
    return Table(title, ("Step", "Baseline", "Now", "Change"), rows, modelled, note)


def _flash_misses(now: Mapping[str, float], before: Mapping[str, float]) -> Table:
    most = sorted(now, key=now.__getitem__, reverse=True)[:_MOST_MISSING]
    counts = [("In all", sum(before.values()), sum(now.values()))]
    counts += [(name, before.get(name, 0), now[name]) for name in most]
    rows = [[name, f"{old:,.0f}" if before else "", f"{new:,.0f}"] for name, old, new in counts]
    note = "In one request, from an empty cache. They are not part of the cycles or the verdict."
    return Table("Flash-cache misses", ("Function", "Baseline", "Now"), rows, True, note)


def _sampled(result: CellResult) -> list[Comparison]:
    """Two metrics whose samples are worth a look: the worst, then those that users feel."""
    figures = words.figures(result)
    worst = words.worst_comparison(result) if words.moved(result) else None
    names = dict.fromkeys(
        [*([worst.metric] if worst else []), THROUGHPUT.name, ENERGY.name, *figures]
    )
    sampled = (figures[name] for name in names if len(result.samples.get(name, ())) > 1)
    return [each for each in sampled if not each.now_under][:2]


def _samples(figure: Comparison, result: CellResult, modelled: bool) -> Chart:
    metric = metric_named(figure.metric)
    values = result.samples[figure.metric]
    scale, unit = words.scale(metric, figure.now)

    def level(name: str, value: float) -> Line:
        return Line(name, [(0.5, value / scale), (len(values) + 0.5, value / scale)], name)

    series = []
    if figure.baseline is not None and not figure.baseline_under:
        series.append(level("baseline", figure.baseline))
        if figure.tolerance:
            worse = -figure.tolerance if metric.higher_is_better else figure.tolerance
            series.append(level("limit", figure.baseline * (1 + worse)))
    points = [(number, value / scale) for number, value in enumerate(values, 1)]
    extremes = dict.fromkeys(map(metric.format, (min(values), max(values))))
    note = f"{words.count(len(values), 'sample')}: {' to '.join(extremes)}."
    if figure.interval:
        bounds = dict.fromkeys(map(words.percent, figure.interval))
        note += f" Change: {' to '.join(bounds)}."
    return charts.lines(
        f"Samples of {metric.title}, {unit}",
        [*series, Line("now", points, "now", dots=True)],
        x_title="in the order taken",
        x_labels={number: f"{number:,}" for number in (1, (len(values) + 1) // 2, len(values))},
        modelled=modelled,
        note=note,
    )

"""The page of a folder of runs: what happened at which commit, then each cell's trends."""

from collections import defaultdict
from collections.abc import Sequence

from joulegate.records.metrics import metric_named
from joulegate.report import charts, words
from joulegate.report.charts import Line, Marks
from joulegate.report.history import History, RigHistory, Step, Trend
from joulegate.report.page import Block, Bullets, Chart, Entry, Fold, Grid, Page, Section, Table
from joulegate.report.provenance import MODELLED_NOTE, moment, short_commit
from joulegate.verdict import worst

# These two bound the page's size, however many runs there are.
_POINTS_A_PAGE = 150_000
_EVENTS_SHOWN = 100
_RUNS_SHOWN = 20


def history_page(history: History) -> Page:
    latest = {rig: each.entries[-1] for rig, each in history.rigs.items()}
    lead: list[Block] = [
        f"{rig}, latest of {words.count(len(history.rigs[rig].entries), 'run')}: "
        f"{words.SYMBOLS[entry.verdict]} {entry.tally}."
        for rig, entry in latest.items()
    ]
    if history.unreadable:
        left_out = f"⚠ {words.count(len(history.unreadable), 'file')} could not be read"
        lead.append(Fold(left_out, [Bullets(history.unreadable)], open=True, tone="inconclusive"))
    if any(_is_modelled(rig, each) for rig, each in history.rigs.items()):
        lead.append(MODELLED_NOTE)
    trends = sum(len(each.trends) for each in history.rigs.values())
    most_points = max(20, min(300, _POINTS_A_PAGE // max(trends, 1)))
    return Page(
        title="History",
        subtitle=f"up to {moment(max(entry.run.started for entry in latest.values()))}",
        tone=worst(entry.verdict for entry in latest.values()),
        lead=lead,
        sections=[
            Section(f"Rig {rig}", _rig(rig, each, most_points))
            for rig, each in history.rigs.items()
        ],
    )


def _is_modelled(rig: str, history: RigHistory) -> bool:
    return any(words.is_modelled(entry.run, rig) for entry in history.entries)


def _rig(rig: str, history: RigHistory, most_points: int) -> list[Block]:
    modelled = _is_modelled(rig, history)
    updates = _baseline_updates(rig, history)
    last = len(history.entries) - 1
    labels: dict[float, str] = {
        index: short_commit(history.entries[index].run.source) or f"run {index + 1}"
        for index in (0, last // 3, 2 * last // 3, last)
    }

    def chart(trend: Trend) -> Chart:
        metric = metric_named(trend.metric)
        scale, unit = words.scale(metric, trend.values[-1])
        points = [(run, value / scale) for run, value in zip(trend.runs, trend.values, strict=True)]
        return charts.lines(
            f"{metric.title.capitalize()}, {unit}",
            [Line(metric.title, points, "now", dots=True)],
            x_title="commit",
            x_labels=labels,
            marks=[
                Marks("baseline updated", "update", list(updates)),
                Marks("step change", "step", [step.at for step in trend.steps]),
            ],
            most_points=most_points,
            modelled=modelled,
            note="A run under the meter's floor is drawn at that floor." * trend.has_floor,
        )

    by_cell = defaultdict(list)
    for trend in history.trends:
        by_cell[trend.cell].append(trend)
    blocks: list[Block] = [_events(rig, history, updates, modelled), _latest_runs(history)]
    for rank, trends in enumerate(sorted(by_cell.values(), key=_last_step, reverse=True)):
        steps = len({step.at for trend in trends for step in trend.steps})
        title = trends[0].cell + (f": {words.count(steps, 'step change')}" if steps else "")
        blocks.append(Fold(title, [Grid(list(map(chart, trends)))], open=rank == 0))
    return blocks


def _size(step: Step) -> float:
    return abs(step.after / step.before - 1) if step.before else float("inf")


def _last_step(trends: Sequence[Trend]) -> tuple[int, float]:
    steps = (step for trend in trends for step in trend.steps)
    return max(((step.at, _size(step)) for step in steps), default=(-1, 0.0))


def _baseline_updates(rig: str, history: RigHistory) -> dict[int, str]:
    """The reason for each, by the first run that was held to it."""
    updates, previous = {}, history.entries[0].run.baselines.get(rig)
    for index, entry in enumerate(history.entries):
        stamp = entry.run.baselines.get(rig)
        if stamp and stamp != previous:
            updates[index], previous = stamp.reason, stamp
    return updates


def _events(rig: str, history: RigHistory, updates: dict[int, str], modelled: bool) -> Block:
    events: list[tuple[int, Entry]] = [
        (index, Entry("Baseline updated", note=reason)) for index, reason in updates.items()
    ]
    identity: dict[str, str] = {}
    for index, entry in enumerate(history.entries):
        if setup := entry.run.setups.get(rig):
            changed = [name for name in identity if setup.identity.get(name) != identity[name]]
            if changed:
                events.append((index, Entry("The rig changed", note=", ".join(changed))))
            identity = setup.identity
    stepped = defaultdict(list)
    for trend in history.trends:
        for step in trend.steps:
            stepped[step.at].append((step, trend))
    events += [(index, _step_event(steps)) for index, steps in stepped.items()]
    if not events:
        return "No step change and no baseline update."
    events.sort(key=lambda event: -event[0])
    rows = [(_commit(history, index), event) for index, event in events[:_EVENTS_SHOWN]]
    note = f"The latest {len(rows)} of {len(events):,}." if len(events) > len(rows) else ""
    return Table("What happened", ("Commit", "Event"), rows, modelled, note, text_columns=2)


def _step_event(steps: list[tuple[Step, Trend]]) -> Entry:
    step, trend = max(steps, key=lambda each: _size(each[0]))
    metric = metric_named(trend.metric)
    better = (step.after > step.before) == metric.higher_is_better
    cells = words.count(len({each.cell for _, each in steps}), "cell")
    change = f" ({words.percent(step.after / step.before - 1)})" if step.before else ""
    return Entry(
        f"Step change in {cells}, the largest for the {'better' if better else 'worse'}",
        "improved" if better else "regression",
        f"{trend.cell}: {metric.title} from {metric.format(step.before)} "
        f"to {metric.format(step.after)}{change}",
    )


def _latest_runs(history: RigHistory) -> Block:
    rows = [
        (_commit(history, index), Entry(words.badge(entry.verdict), entry.verdict, entry.tally))
        for index, entry in list(enumerate(history.entries))[::-1][:_RUNS_SHOWN]
    ]
    return Fold("Latest runs", [Table("Newest first", ("Commit", "Verdict"), rows, text_columns=2)])


def _commit(history: RigHistory, index: int) -> Entry:
    run = history.entries[index].run
    return Entry(f"{short_commit(run.source)} {run.source.subject}", note=moment(run.started))

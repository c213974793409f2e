"""What `joulegate tune` found, as lines for the terminal and as a page."""

from collections.abc import Sequence

from joulegate.gate.cause import some
from joulegate.gate.figures import cost
from joulegate.report import words
from joulegate.report.charts import Line, scatter
from joulegate.report.page import Block, Bullets, Chart, Code, Grid, Page, Section, Table
from joulegate.report.provenance import MODELLED_NOTE, provenance
from joulegate.tune.costs import TERMS, Cost, Costs, amount
from joulegate.tune.options import OPTIONS, lines_of
from joulegate.tune.search import START, Combination
from joulegate.tune.tuning import Tuning
from joulegate.verdict import Verdict

TUNE_FILE = "tune.html"
_MOST_NAMED = 3


def summary(done: Tuning) -> list[str]:
    """It ends with the lines to paste."""
    singles = [each for each in done.tried if len(each) <= 1]
    shown = list(dict.fromkeys([*singles, done.best]))
    table = words.columns([_header(done), *(_row(done, each) for each in shown)], text_columns=1)
    lines = [_subject(done), table, "", *_ruled_out(done), *_cautions(done), "", _answer(done)]
    return [*lines, *_to_paste(done)]


def page(done: Tuning) -> Page:
    modelled = done.start.modelled

    def table(title: str, shown: Sequence[Combination]) -> list[Block]:
        rows = [_row(done, each) for each in shown]
        return [Table(title, _header(done), rows, modelled)] if rows else []

    by_goal = sorted(done.tried, key=lambda each: done.tried[each][done.goal].ratio)
    lead: list[Block] = [_answer(done)]
    lead += [Code("\n".join(lines))] if (lines := _to_paste(done)) else []
    lead += [Bullets(cautions)] if (cautions := _cautions(done)) else []
    others = [term for term in done.tried[START] if term != done.goal]
    sections = [
        Section("The trade-off", [Grid([_chart(done, term) for term in others])]),
        Section(
            "What was tried",
            [
                *table("One change at a time", [each for each in done.tried if len(each) <= 1]),
                *table("Combinations", [each for each in by_goal if len(each) > 1]),
                *[MODELLED_NOTE] * modelled,
            ],
        ),
        Section("Ruled out", [Bullets(_ruled_out(done))] if done.ruled_out else []),
        provenance(done.start),
    ]
    return Page(f"Options for the least {done.goal}", _subject(done), lead, sections)


def _subject(done: Tuning) -> str:
    rig = words.rig_label(done.start, words.rigs(done.start)[0])
    builds = words.count(len(done.tried), "build")
    return f"{some(done.cells, _MOST_NAMED)} on rig {rig}, in {builds}"


def _header(done: Tuning) -> list[str]:
    return ["options", *done.tried[START]]


def _row(done: Tuning, changes: Combination) -> list[str]:
    costs = done.tried[changes]
    if not changes:
        return ["as they are", *(amount(term, each.value) for term, each in costs.items())]
    name = " ".join(line.removeprefix("CONFIG_") for line in lines_of(changes))
    name = "the best combination" if changes == done.best and len(changes) > 1 else name
    return [name, *map(_change, costs.values())]


def _change(figure: Cost) -> str:
    """What the rig cannot resolve is no gain."""
    return words.percent(figure.ratio - 1) if abs(figure.ratio - 1) > figure.resolution else "same"


def _answer(done: Tuning) -> str:
    best = done.tried[done.best]
    if not done.is_within_limits:
        nearest = ", ".join(f"{term} {amount(term, best[term].value)}" for term in done.limits)
        return f"No combination that was tried is within the limits. The nearest has {nearest}."
    if not done.best:
        return f"Keep the options as they are: no change gives less {done.goal} on this rig."
    goal = best[done.goal]
    figures = f"{amount(done.goal, goal.start)} to {amount(done.goal, goal.value)}"
    return (
        f"This takes {done.goal} from {figures} ({_change(goal)}), and every cell of the suite "
        f"still runs. Add to the end of {done.file}:"
    )


def _to_paste(done: Tuning) -> Sequence[str]:
    return done.lines if done.is_within_limits else ()


def _ruled_out(done: Tuning) -> list[str]:
    return [f"Not {' '.join(lines_of(each))}: {why}" for each, why in done.ruled_out.items()]


def _cautions(done: Tuning) -> list[str]:
    (setup,) = done.start.setups.values()
    lines = []
    for option in OPTIONS if setup.modelled else ():
        weighed = any(change.option == option for each in done.tried for change in each)
        name = min(option.names)
        proposed = dict(line.split("=") for line in lines_of(done.best))
        if option.model_flatters and weighed and (setup.options | proposed).get(name) == "y":
            lines.append(option.model_flatters)
    if (resolution := done.tried[START][done.goal].resolution) > 0.01:
        lines.append(
            f"This rig cannot tell a change of under {resolution:.1%} in {done.goal} from noise or "
            "from code placement. On a board, `joulegate calibrate` may narrow that."
        )
    if _to_paste(done):
        lines += filter(None, (_made_worse(done, term) for term in TERMS))
        if done.unread:
            lines.append(
                f"Your own builds go by {done.unread}: delete it, or add the lines there too."
            )
    return lines


def _made_worse(done: Tuning, term: str) -> str | None:
    worse = {
        result.cell.id: each
        for result in done.made_worse
        for each in result.comparisons
        if each.metric == TERMS[term].name and each.verdict is Verdict.REGRESSION
    }
    if not worse:
        return None
    worst = max(worse, key=lambda cell: words.worsening(worse[cell]))
    most = cost(TERMS[term], worse[worst].now) / cost(TERMS[term], worse[worst].baseline or 1) - 1
    cells = words.count(len(worse), "cell")
    return f"It takes more {term} in {cells} of the suite, up to {words.percent(most)} in {worst}."


def _chart(done: Tuning, term: str) -> Chart:
    def points(*costs: Costs) -> list[tuple[float, float]]:
        return [(100 * (c[term].ratio - 1), 100 * (c[done.goal].ratio - 1)) for c in costs]

    # One that costs many times as much would squeeze the rest into a corner.
    near = [each for each in done.tried.values() if each[done.goal].ratio < 2]
    series = [
        Line("tried", points(*near), "bar-0"),
        Line("as they are", points(done.tried[START]), "bar-1"),
        Line("best", points(done.tried[done.best]), "bar-2"),
    ]
    left_out = len(done.tried) - len(near)
    return scatter(
        f"Change in {done.goal} (%) against {term}",
        series,
        x_title=f"change in {term} (%)",
        modelled=done.start.modelled,
        note=f"Left out: {words.count(left_out, 'build')} with twice the {done.goal} or more."
        * bool(left_out),
    )

"""summary.md: a run, short enough to read as a pull-request comment."""

import re
from collections.abc import Iterable, Sequence

from joulegate.config.battery import Battery
from joulegate.records.metrics import metric_named
from joulegate.records.run import CellResult, Run
from joulegate.report import drift, words
from joulegate.report.battery import battery_cost, battery_lives
from joulegate.text import printable
from joulegate.verdict import Verdict

LIMIT_CHARACTERS = 60_000
"""GitHub refuses a comment of more than 65,536. The rest is left for a caller's own lines."""

_ROWS_SHOWN = 10
_ROWS_FOLDED = 200
_REASONS_SHOWN = 3
_SENTENCES_SHOWN = 8
_LOG_LINES_SHOWN = 15
_LINE_CHARACTERS = 400

_MARKUP = re.compile(
    r"[\\`*\[\]<&|~$#]"
    r"|(?<![^\W_])_|_(?![^\W_])"  # inside a word, an underscore is plain
    r"|^[-+=>]"  # what starts a list or a quotation
)
_NUMBERED = re.compile(r"^\d+(?=[.)]( |$))")
# GitHub finds mentions, references, addresses and emoji after it has read the escapes. A word
# joiner, which is invisible, breaks them up.
_LINKED = re.compile(r"[@#:](?=\S)|www(?=\.)|\bgh-(?=\d)", re.IGNORECASE)


def escape(text: str) -> str:
    """`text` on one line, as Markdown that shows it as it is: no markup, mention or link."""
    unlinked = _LINKED.sub("\\g<0>\u2060", _one_line(text))
    return _NUMBERED.sub(r"\g<0>\\", _MARKUP.sub(r"\\\g<0>", unlinked))


def code(text: str) -> str:
    """`text` on one line, as inline code."""
    line = _one_line(text)
    fence = _fence(line, 1)
    return f"{fence} {line} {fence}" if "`" in line or not line else f"`{line}`"


def table(header: Sequence[str], rows: Iterable[Sequence[str]], text_columns: int = 1) -> str:
    """A table of cells that are Markdown already. Columns after the first few hold numbers."""
    rule = ["---" if index < text_columns else "--:" for index in range(len(header))]
    return "\n".join(
        "| " + " | ".join(re.sub(r"(?<!\\)\|", r"\\|", cell) for cell in row) + " |"
        for row in (header, rule, *rows)
    )


def summary(run: Run, battery: Battery | None = None) -> str:
    """One line if all is well, or else the cause and the worst cells. Then any total drift."""
    where = ", ".join(escape(words.rig_label(run, rig)) for rig in words.rigs(run))
    line = f"{words.SYMBOLS[run.verdict]} **Joulegate: {run.verdict}.** {words.tally(run)}"
    line += f" on {where}." if where else "."
    line = f"{line} {escape(words.left_out(run))}".rstrip()
    ranked = words.worst_first(run.cells)
    moved = [result for result in ranked if words.moved(result)]
    if run.verdict.green:
        blocks = [" ".join([line, *map(_best, moved[:1])])]
    else:
        blocks = [line, *_failure(run, ranked, moved, battery)]
    for sentences in filter(None, (words.under_floor(run), battery_lives(run, battery))):
        blocks.append(_bullets(sentences))
    blocks += _drift(run)
    while len(text := "\n\n".join(blocks) + "\n") > LIMIT_CHARACTERS:
        blocks.pop()  # whole blocks, so that no fence is left open
    return text


def _failure(
    run: Run, ranked: list[CellResult], moved: list[CellResult], battery: Battery | None
) -> list[str]:
    blocks = _movement(run, moved) if moved else []
    if cost := battery_cost(run, battery):
        blocks.append(escape(cost))
    groups = words.by_reason(run.cells)
    for group in groups[:_REASONS_SHOWN]:
        blocks += _reason(run, group)
    if hidden := sum(map(len, groups[_REASONS_SHOWN:])):
        blocks.append(f"{words.count(hidden, 'more cell')} with other reasons: see report.html.")
    if ranked and ranked[0].repeat:
        blocks.append(f"Repeat the worst cell:\n{_block(ranked[0].repeat)}")
    return blocks


def _drift(run: Run) -> list[str]:
    rows = [
        (_name(run, each.result), escape(each.figures[0]), *each.figures[1:])
        for each in drift.drifted(run)
    ]
    if not rows:
        return []
    blocks = [f"{drift.TITLE}:\n\n{table(drift.HEADER, rows[:_ROWS_SHOWN], text_columns=2)}"]
    if rest := rows[_ROWS_SHOWN:]:
        folded = table(drift.HEADER, rest[:_ROWS_FOLDED], text_columns=2)
        more = words.count(len(rest), "more cell")
        where = "; report.html has them all" if rest[_ROWS_FOLDED:] else ""
        blocks.append(f"<details><summary>{more}{where}</summary>\n\n{folded}\n\n</details>")
    return blocks


def _best(result: CellResult) -> str:
    best = min(words.moved(result), key=words.worsening)
    title = escape(metric_named(best.metric).title)
    return (
        f"Best: {title} {words.percent(best.change) or words.now(best)} in {code(result.cell.id)}."
    )


def _movement(run: Run, moved: list[CellResult]) -> list[str]:
    blocks = []
    if moved[0].cause:
        blocks.append(f"What changed in {_name(run, moved[0])}:\n{_bullets(moved[0].cause)}")
    rows = [
        (
            _name(run, result),
            words.badge(result.verdict),
            escape(metric_named(worst.metric).title),
            words.before(worst),
            words.now(worst),
            words.percent(worst.change),
        )
        for result in moved[:_ROWS_SHOWN]
        if (worst := words.worst_comparison(result))
    ]
    header = ("Cell", "Verdict", "Metric", "Baseline", "Now", "Change")
    blocks.append(table(header, rows, text_columns=3))
    if hidden := moved[_ROWS_SHOWN:]:
        blocks.append(f"{words.count(len(hidden), 'more cell')} moved: see report.html.")
    return blocks


def _reason(run: Run, group: list[CellResult]) -> list[str]:
    first, *others = group
    more = f" and {len(others):,} more" if others else ""
    title = f"{words.SYMBOLS[first.verdict]} **{first.verdict}** in {_name(run, first)}{more}:"
    blocks = [f"{title}\n{_bullets([*first.reason.splitlines(), *first.cause])}".rstrip()]
    if first.log.strip() and first.verdict in (Verdict.CRASH, Verdict.RIG_FAULT):
        blocks.append(_block(first.log))
    return blocks


def _name(run: Run, result: CellResult) -> str:
    rig = f" on {escape(result.rig)}" if len(words.rigs(run)) > 1 else ""
    return f"{code(result.cell.id)}{rig}"


def _bullets(sentences: list[str]) -> str:
    return "\n".join(f"- {escape(_clip(each))}" for each in sentences[:_SENTENCES_SHOWN])


def _block(text: str) -> str:
    lines = printable(text).strip("\n").split("\n")[-_LOG_LINES_SHOWN:]
    body = "\n".join(map(_clip, lines))
    fence = _fence(body, 3)
    return f"{fence}text\n{body}\n{fence}"


def _fence(text: str, shortest: int) -> str:
    return "`" * max([shortest, *(len(ticks) + 1 for ticks in re.findall("`+", text))])


def _clip(line: str) -> str:
    return line if len(line) <= _LINE_CHARACTERS else f"{line[:_LINE_CHARACTERS]}…"


def _one_line(text: str) -> str:
    return " ".join(printable(text).split())

"""A differential flame graph: widths are this run's cycles, and tints their change."""

from collections import defaultdict
from collections.abc import Iterator, Mapping

from joulegate.records.metrics import CYCLES
from joulegate.report import words
from joulegate.report.page import Frame

CallPath = tuple[str, ...]

_NARROWEST = 0.004
_TINTED_FROM = 0.01
_NOISE = 0.002
_STRONG_FROM = 0.1
"""The share of all the change that a bar must hold itself, not in its callees."""


def frames(now: Mapping[str, float], baseline: Mapping[str, float]) -> list[Frame]:
    """From cycles by call path. Callers stand above their callees, widest first."""
    cycles, before = _with_callees(now), _with_callees(baseline)
    total = cycles.get((), 0.0)
    if total <= 0:
        return []
    callees = defaultdict(list)
    for path in sorted(cycles, key=cycles.__getitem__, reverse=True):
        if path and cycles[path] >= _NARROWEST * total:
            callees[path[:-1]].append(path)

    own = {path: abs(now.get(path, 0) - baseline.get(path, 0)) for path in {*now, *baseline}}
    strong = _STRONG_FROM * sum(own.values())

    def place(path: CallPath, left: float) -> Iterator[Frame]:
        name = path[-1] if path else "all"
        change, tone = _change(cycles[path], before.get(path, 0), total) if before else ("", "")
        hint = f"{name}: {CYCLES.format(cycles[path])} {change}".rstrip()
        label = name.removeprefix("mbedtls_")
        if tone:
            label = f"{'▲' if tone == 'more' else '▼'}{label} {change}"
            tone += " much" if own.get(";".join(path), 0) >= strong else ""
        yield Frame(len(path), left, cycles[path] / total, label, hint, tone)
        for callee in callees[path]:
            yield from place(callee, left)
            left += cycles[callee] / total

    return list(place((), 0.0))


def _with_callees(paths: Mapping[str, float]) -> dict[CallPath, float]:
    totals: dict[CallPath, float] = defaultdict(float)
    for path, cycles in paths.items():
        names = tuple(path.split(";"))
        for depth in range(len(names) + 1):
            totals[names[:depth]] += cycles
    return totals


def _change(now: float, before: float, total: float) -> tuple[str, str]:
    """In words, and as a class in page.css."""
    if not before:
        return "new", "more"
    change = now / before - 1
    # Random keys move a small function by a few percent of itself, which means nothing.
    if abs(change) < _TINTED_FROM or abs(now - before) < _NOISE * total:
        return words.percent(change), ""
    return words.percent(change), "more" if change > 0 else "less"

"""A differential flame graph: widths are this run's cycles, and tints their change."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from joulegate.records.metrics import CYCLES
from joulegate.report import words
from joulegate.report.page import Frame

DEEPEST = 100
"""Calls below this depth, as of a long recursion, count as their caller's own cycles."""
_NARROWEST = 0.004
_TINTED_FROM = 0.01
_NOISE = 0.002
_STRONG_FROM = 0.1
"""The share of all the change that a bar must hold itself, not in its callees."""


@dataclass
class _Call:
    own: float = 0.0
    total: float = 0.0
    callees: dict[str, "_Call"] = field(default_factory=dict)


def frames(now: Mapping[str, float], baseline: Mapping[str, float]) -> list[Frame]:
    """From cycles by call path. Callers stand above their callees, widest first."""
    root, old_root = _tree(now), _tree(baseline)
    if (total := root.total) <= 0:
        return []
    moved = sum(abs(now.get(path, 0) - baseline.get(path, 0)) for path in {*now, *baseline})

    def place(name: str, call: _Call, old: _Call, depth: int, left: float) -> list[Frame]:
        change, tone = _change(call.total, old.total, total) if baseline else ("", "")
        hint = f"{name}: {CYCLES.format(call.total)} {change}".rstrip()
        label = name.removeprefix("mbedtls_")
        if tone:
            label = f"{'▲' if tone == 'more' else '▼'}{label} {change}"
            tone += " much" if abs(call.own - old.own) >= _STRONG_FROM * moved else ""
        placed = [Frame(depth, left, call.total / total, label, hint, tone)]
        for inner, callee in sorted(call.callees.items(), key=lambda each: -each[1].total):
            if callee.total >= _NARROWEST * total:
                placed += place(inner, callee, old.callees.get(inner, _Call()), depth + 1, left)
                left += callee.total / total
        return placed

    return place("all", root, old_root, 0, 0.0)


def _tree(paths: Mapping[str, float]) -> _Call:
    root = _Call(total=sum(paths.values()))
    for path, cycles in paths.items():
        call = root
        for name in path.split(";", DEEPEST)[:DEEPEST]:
            call = call.callees.setdefault(name, _Call())
            call.total += cycles
        call.own += cycles
    return root


def _change(now: float, before: float, total: float) -> tuple[str, str]:
    """In words, and as a class in page.css."""
    if not before:
        return "new", "more"
    change = now / before - 1
    # Random keys move a small function by a few percent of itself, which means nothing.
    if abs(change) < _TINTED_FROM or abs(now - before) < _NOISE * total:
        return words.percent(change), ""
    return words.percent(change), "more" if change > 0 else "less"

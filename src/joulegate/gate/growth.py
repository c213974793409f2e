"""Which parts of a whole account for its change, and the sentences that say so of memory."""

from collections.abc import Collection, Mapping

from joulegate.records.detail import Breakdown
from joulegate.records.metrics import HEAP_LOST, PEAK_HEAP, metric_named

MOST_NAMED = 5
_OWN_NOISE = 0.02
"""Random keys and nonces move a function's cycles by up to about this share of themselves."""
_MOST_OF_IT = 0.8


def growth_of(before: Mapping[str, float], now: Mapping[str, float]) -> dict[str, float]:
    return {name: now.get(name, 0) - before.get(name, 0) for name in {**before, **now}}


def movers_of(before: Mapping[str, float], now: Mapping[str, float]) -> dict[str, float]:
    """The few parts that account for the change of the whole, the surest first."""
    growth = growth_of(before, now)
    total = sum(growth.values())

    def weight(name: str) -> float:
        # A change that is small beside the part itself may be that part's noise.
        size = abs(growth[name])
        return size * size / (size + _OWN_NOISE * before.get(name, 0))

    ranked = sorted((name for name in growth if growth[name] * total > 0), key=weight, reverse=True)
    return {
        name: growth[name] for name in ranked[:MOST_NAMED] if weight(name) >= weight(ranked[0]) / 20
    }


def memory_changes(
    metrics: Collection[str], before: Mapping[str, Breakdown], now: Mapping[str, Breakdown]
) -> list[str]:
    """For each of these metrics, its functions and variables, or else its handshake step."""
    lines = []
    for name in metrics:
        if name not in before or name not in now:
            continue
        title = metric_named(name).title
        # A rig that knows only steps sees a leak as the step from which on the heap is higher.
        stepped = PEAK_HEAP.name if name == HEAP_LOST.name else name
        if movers := movers_of(before[name].symbols, now[name].symbols):
            parts = ", ".join(f"{symbol} {_bytes(size)}" for symbol, size in movers.items())
            lines.append(
                f"Where {title} {'grew' if max(movers.values()) > 0 else 'shrank'}: {parts}."
            )
        elif step := _first_to_grow(before[stepped].steps, now[stepped].steps):
            lines.append(f"Where {title} grew: first in step {step[0]}, {_bytes(step[1])}.")
    return lines


def _first_to_grow(
    before: Mapping[str, float], now: Mapping[str, float]
) -> tuple[str, float] | None:
    growth = {step: now[step] - before[step] for step in now if step in before}
    most = max(growth.values(), default=0)
    return next((each for each in growth.items() if each[1] >= _MOST_OF_IT * most > 0), None)


def _bytes(size: float) -> str:
    return f"{size:+,.0f} B" if abs(size) >= 100 else f"{size:+.3g} B"

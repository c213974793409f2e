"""Which commits of a line to measure next, and what those so far show. It is pure."""

import math
from collections.abc import Hashable, Mapping
from dataclasses import dataclass
from itertools import groupby, pairwise
from typing import Generic, NamedTuple, TypeVar

Key = TypeVar("Key", bound=Hashable)
"""What got worse between the ends, such as one metric of one cell."""

SMALLEST_SHARE = 0.05
_MOST_PASSED_OVER = 16
"""Among so many in a row that give no figures, it stops looking for one that does."""


class Level(NamedTuple):
    """How much worse a commit is than the first of the line."""

    share: float
    """Of the loss between the ends."""
    doubt: float = 0
    """How far noise may have moved that."""


@dataclass(frozen=True)
class Step(Generic[Key]):
    """A loss that came after one commit, and no later than another. Both are places in the line."""

    after: int
    until: int
    shares: Mapping[Key, float]
    is_spread: bool = False
    """No part of it is large enough to tell from noise, or to matter."""


class Search(Generic[Key]):
    def __init__(
        self, commits: int, at_end: Mapping[Key, Level], tolerated: Mapping[Key, float]
    ) -> None:
        """`tolerated` is the share of each loss that the gate would have let through."""
        self._levels = {0: dict.fromkeys(at_end, Level(0)), commits - 1: at_end}
        self._passed_over: set[int] = set()
        self._least = {
            key: min(share or SMALLEST_SHARE, SMALLEST_SHARE) for key, share in tolerated.items()
        }

    def enter(self, place: int, levels: Mapping[Key, Level] | None) -> None:
        """None for a commit that gave no figures."""
        if levels is None:
            self._passed_over.add(place)
        else:
            self._levels[place] = levels

    def wanted(self) -> list[int]:
        """A commit in each stretch that holds a loss. None depends on another."""
        steps = [(step.after, step.until) for step in self.steps() if not step.is_spread]
        # A fall may be a revert of all that was lost so far, with the true loss after it.
        falls = [ends for ends in pairwise(sorted(self._levels)) if self._falls(*ends)]
        in_falls, in_steps = ([self._middle(*ends) for ends in each] for each in (falls, steps))
        return [*filter(None, in_falls)] or [*filter(None, in_steps)]

    def steps(self) -> list[Step[Key]]:
        """In the order of the line."""
        found = []
        stretches = [self._step(*ends) for ends in pairwise(sorted(self._levels))]
        for has_loss, alike in groupby(stretches, key=lambda step: bool(step.shares)):
            group = list(alike)
            if has_loss:
                found += group
            elif shares := self._step(group[0].after, group[-1].until).shares:
                found.append(Step(group[0].after, group[-1].until, shares, is_spread=True))
        return found

    def _step(self, after: int, until: int) -> Step[Key]:
        shares = {}
        for key, least in self._least.items():
            before, now = self._lasting(after, key), self._lasting(until, key)
            share = now.share - before.share
            # Half of the whole is worth following, even if the whole was only just beyond noise.
            if share >= max(least, min(math.hypot(before.doubt, now.doubt), 0.5)):
                shares[key] = share
        return Step(after, until, shares)

    def _falls(self, after: int, until: int) -> bool:
        """From a loss that is still thought to last."""
        for key, least in self._least.items():
            before, now = self._levels[after][key], self._levels[until][key]
            is_clear = before.share - now.share >= max(least, before.doubt + now.doubt)
            if is_clear and self._lasting(after, key).share >= least:
                return True
        return False

    def _lasting(self, place: int, key: Key) -> Level:
        """A loss that a later commit won back is not the one that is sought."""
        own = self._levels[place][key]
        later = (levels[key] for at, levels in self._levels.items() if at > place)
        clearly_better = (each for each in later if each.share + each.doubt < own.share - own.doubt)
        return min(clearly_better, default=own)

    def _middle(self, after: int, until: int) -> int | None:
        """Around commits that gave no figures, it first finds where they begin and end."""
        fences = [after, *sorted(at for at in self._passed_over if after < at < until), until]
        gaps = [(low, high) for low, high in pairwise(fences) if high - low > 1]
        at_the_edge = [(low, high) for low, high in gaps if low == after or high == until]
        if not at_the_edge and (not gaps or len(fences) - 2 >= _MOST_PASSED_OVER):
            return None
        low, high = max(at_the_edge or gaps, key=lambda gap: gap[1] - gap[0])
        return (low + high) // 2

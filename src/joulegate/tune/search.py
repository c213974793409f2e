"""Looks for the best combination of changes, and measures few of them. It is pure.

From the best so far it measures each single change, predicts every combination from those, and
measures the best prediction. It repeats that from the new best, since options interact.
"""

import math
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from itertools import product

from joulegate.tune.costs import Cost, Costs
from joulegate.tune.options import Change, Option

Combination = frozenset[Change]
"""At most one change of each option."""
Measure = Callable[[Sequence[Combination]], Sequence[Costs | None]]
"""None for one that cannot be built, or in which a cell fails."""

START: Combination = frozenset()


class Search:
    def __init__(
        self,
        changes: Collection[Change],
        goal: str,
        limits: Mapping[str, float],
        start: Costs,
        measure: Measure,
    ) -> None:
        self._changes, self._goal, self._limits, self._measure = changes, goal, limits, measure
        self.tried: dict[Combination, Costs | None] = {START: start}
        self._refused: list[Combination] = []

    def refuse(self, changes: Combination) -> None:
        """From now on, every combination that has all of these."""
        self._refused.append(changes)

    def best(self) -> Combination:
        """The one that exceeds the limits least, if none is within them."""
        self._try([frozenset([each]) for each in self._changes])
        centre = START
        while True:
            steps = dict(self._steps_from(centre))
            self._try([*steps.values()])
            self._try([self._predicted(centre, steps)])
            allowed = {each: c for each, c in self.tried.items() if c and self._is_allowed(each)}
            best = min(allowed, key=lambda each: self._rank(each, allowed[each]))
            if best == centre:
                return best
            centre = best

    def excess(self, costs: Costs) -> float:
        """Over the limits, as a sum of fractions."""
        return sum(max(costs[term].value / limit - 1, 0) for term, limit in self._limits.items())

    def _rank(self, changes: Combination, costs: Costs) -> tuple[float, float]:
        """A change must gain more than the rig can resolve, or it is better left unmade."""
        goal = costs[self._goal]
        return self.excess(costs), goal.ratio * (1 + goal.resolution) ** len(changes)

    def _try(self, combinations: Sequence[Combination]) -> None:
        new = [each for each in dict.fromkeys(combinations) if each not in self.tried]
        new = [*filter(self._is_allowed, new)]
        self.tried |= zip(new, self._measure(new), strict=True)

    def _is_allowed(self, changes: Combination) -> bool:
        return not any(refused <= changes for refused in self._refused)

    def _steps_from(self, centre: Combination) -> Iterator[tuple[Change, Combination]]:
        """Each change that matters, made or unmade."""
        for change in filter(self._matters, self._changes):
            others = frozenset(each for each in centre if each.option != change.option)
            yield change, others if change in centre else others | {change}

    def _matters(self, change: Change) -> bool:
        alone = self.tried.get(frozenset([change]))
        weighed = [alone[term] for term in (self._goal, *self._limits)] if alone else []
        return any(abs(each.ratio - 1) > each.resolution for each in weighed)

    def _predicted(self, centre: Combination, steps: Mapping[Change, Combination]) -> Combination:
        """Each step is taken to scale each cost as it did alone."""
        here = self.tried[centre]
        assert here
        by_option: dict[Option, list[Combination]] = {}
        for change, step in steps.items():
            if self.tried.get(step):
                by_option.setdefault(change.option, [centre]).append(step)

        def scaled(term: str, taken: Sequence[Combination]) -> Cost:
            ratios = (costs[term].ratio for each in taken if (costs := self.tried[each]))
            factor = math.prod(ratio / here[term].ratio for ratio in ratios)
            return Cost(here[term].value * factor, here[term].start, here[term].resolution)

        ranks = {}
        for taken in product(*by_option.values()):
            changes = centre.intersection(*taken).union(*(each - centre for each in taken))
            if self._is_allowed(changes) and self.tried.get(changes, True):
                costs = {term: scaled(term, taken) for term in (self._goal, *self._limits)}
                ranks[changes] = self._rank(changes, costs)
        return min(ranks, key=ranks.__getitem__, default=centre)

"""The search for options, beside trying every combination."""

import math
import random
from itertools import product

import pytest

from joulegate.tune.costs import Cost
from joulegate.tune.options import Change, Option
from joulegate.tune.search import START, Search

CHANGES = [Change(Option(f"option {n // 2 if n < 4 else n}", []), f"line {n}") for n in range(10)]
ALL = {
    frozenset(filter(None, each))
    for each in product(
        *(
            [None, *(change for change in CHANGES if change.option == option)]
            for option in {change.option for change in CHANGES}
        )
    )
}


def landscape(seed):
    """A few large effects and many small ones, of which some pairs interact."""
    chance = random.Random(seed)
    energy = {each: math.exp(chance.gauss(0, chance.choice([0, 0.02, 0.3]))) for each in CHANGES}
    heap = {each: chance.choice([0, chance.randint(-3000, 3000)]) for each in CHANGES}
    large = sorted(CHANGES, key=lambda each: -abs(math.log(energy[each])))[:4]
    pairs = {frozenset(chance.sample(large, 2)): math.exp(chance.gauss(0, 0.1)) for _ in range(3)}

    def costs(changes):
        factors = [*map(energy.get, changes), *(x for pair, x in pairs.items() if pair <= changes)]
        return {
            "energy": Cost(100 * math.prod(factors), 100, 0.001),
            "heap": Cost(30_000 + sum(map(heap.get, changes)), 30_000),
        }

    return costs


def searched(costs, limits):
    return Search(CHANGES, "energy", limits, costs(START), lambda some: [*map(costs, some)])


@pytest.mark.parametrize("limits", [{}, {"heap": 30_000}])
def test_it_comes_within_one_percent_of_the_best_with_a_quarter_of_the_builds(limits):
    missed = 0
    for seed in range(60):
        costs = landscape(seed)
        search = searched(costs, limits)
        found = costs(search.best())
        allowed = [each for each in ALL if not search.excess(costs(each))]
        energies = {each: costs(each)["energy"].value for each in allowed}
        assert not search.excess(found)
        assert found["energy"].value <= 1.001 * min(x for k, x in energies.items() if len(k) <= 1)
        assert len(search.tried) <= len(ALL) / 4
        missed += found["energy"].value > 1.01 * min(energies.values())
    assert missed <= 2


def test_a_gain_that_the_rig_cannot_resolve_is_not_proposed():
    def costs(changes):
        return {"energy": Cost(100 * 0.99 ** len(changes), 100, resolution=0.02)}

    assert searched(costs, {}).best() == START


def test_what_is_refused_is_not_proposed_again():
    search = searched(landscape(1), {})
    change = min(search.best(), key=lambda each: each.line)
    search.refuse(frozenset([change]))
    assert change not in search.best()

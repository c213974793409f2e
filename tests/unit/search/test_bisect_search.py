"""The search for losses, on lines whose levels are known."""

import random
from itertools import accumulate

import pytest
from hypothesis import given
from hypothesis import strategies as st

from joulegate.bisect.search import Level, Search


def search(steps, broken=(), noise=0.0, seed=0, tolerance=0.01):
    """`steps` is what each commit after the first adds. Returns the findings and their cost."""
    levels, chance = [*accumulate(steps, initial=0)], random.Random(seed)

    def measured(place):
        return {"cycles": Level((levels[place] + chance.gauss(0, noise)) / levels[-1], doubt)}

    doubt = 4 * noise / levels[-1]
    found, count = Search(len(levels), measured(-1), {"cycles": tolerance / levels[-1]}), 2
    while places := found.wanted():
        for place in places:
            found.enter(place, None if place in broken else measured(place))
            count += 1
    return found.steps(), count


def line(length, losses):
    return [losses.get(place, 0) for place in range(1, length)]


@given(st.integers(1, 999), st.integers(), st.sampled_from([(0.0005, 0.01), (0, 0)]))
def test_one_loss_among_a_thousand_takes_twelve_measurements(place, seed, kind):
    noise, tolerance = kind  # a crash or a leak has neither
    (step,), count = search(line(1000, {place: 0.05}), (), noise, seed, tolerance)
    assert (step.after, step.until, step.is_spread) == (place - 1, place, False)
    assert count <= 12


@given(st.dictionaries(st.integers(1, 199), st.floats(0.012, 9), min_size=1, max_size=5))
def test_each_loss_past_the_tolerance_is_found_with_its_share(losses):
    steps, _ = search(line(200, losses))
    total = sum(losses.values())
    assert {step.until: round(step.shares["cycles"] * total, 6) for step in steps} == {
        place: round(loss, 6) for place, loss in losses.items()
    }


@given(st.integers(1, 59), st.sets(st.integers(1, 58), max_size=12))
def test_commits_with_no_figures_widen_the_answer_only_as_far_as_they_must(place, broken):
    (step,), _ = search(line(60, {place: 0.05}), broken)
    assert step.after == max(set(range(place)) - broken)
    assert step.until == min(set(range(place, 60)) - broken)


def test_a_long_stretch_that_does_not_build_is_not_walked():
    (step,), count = search(line(1000, {500: 0.05}), range(100, 900))
    assert (step.after, step.until) == (99, 900)
    assert count < 30


def test_a_loss_in_many_small_steps_is_spread():
    (step,), _ = search([0.001] * 64)
    assert (step.after, step.until, step.is_spread) == (0, 64, True)


@pytest.mark.parametrize("losses", [{10: 0.03, 20: -0.03, 28: 0.06}, {3: 0.2, 10: -0.2, 13: 0.05}])
def test_a_loss_that_was_reverted_is_not_blamed_once_that_shows(losses):
    steps, _ = search(line(max(losses) + 3, losses))
    assert [step.until for step in steps] == [max(losses)]

"""The gate for two images that take turns."""

from collections import Counter

import numpy as np
import pytest

from bench.against import BOARDS, GATING, trial
from bench.gate import PLANTED_IN
from bench.gate_model import CELLS, SETUP
from joulegate.gate.paired import PairedGate, Reference, schedule

CELL = CELLS[0]


def gate_of(before, now, long_run=False):
    blocks = [[{"cycles": list(block)} for block in side] for side in (before, now)]
    plan = schedule(GATING, None, long_run=long_run)
    return PairedGate(GATING, Reference(CELL, SETUP), SETUP, blocks, plan)


def judged(gate):
    return gate.judge(CELL, ["cycles"], gate.samples).comparisons[0]


@pytest.mark.parametrize(("rounds", "t"), [(4, 3.182), (9, 2.306), (20, 2.093)])
def test_the_interval_is_that_of_a_paired_test_by_a_table_of_students_t(rounds, t):
    rng = np.random.default_rng(rounds)
    before, now = rng.normal(1000, 30, (rounds, 1)) + rng.normal(0, 5, (2, rounds, 10))
    differences = (now - before).mean(axis=1)
    reach = t * differences.std(ddof=1) / rounds**0.5
    ours = np.array(judged(gate_of(before, now)).interval) * before.mean()
    assert ours - differences.mean() == pytest.approx([-reach, reach], rel=0.02)


def test_each_round_has_both_and_needs_one_switch():
    sides = [side for look in schedule(GATING, None, long_run=False).turns(1) for side in look]
    assert sides == [1, 0, 0, 1] * 10


def test_a_rare_cost_does_not_pass_as_noise():
    rng = np.random.default_rng(1)
    before, now = rng.normal(1000, 4, (2, 8, 60))
    now += (rng.random(now.shape) < 1 / 40) * 5000
    assert judged(gate_of(before, now, long_run=True)).verdict == "regression"


@pytest.mark.parametrize(("stalled", "verdict"), [(12, "pass"), (40, "regression")])
def test_stalls_count_once_chance_cannot_have_given_them_to_one_side(stalled, verdict):
    rng = np.random.default_rng(1)
    seconds = rng.normal(1, 0.001, (2, 200))
    seconds[1, rng.choice(200, stalled, replace=False)] += 0.8
    blocks = [
        [{"throughput_rps": list(1 / each)} for each in side.reshape(20, 10)] for side in seconds
    ]
    plan = schedule(GATING, None, long_run=False)
    gate = PairedGate(GATING, Reference(CELL, SETUP), SETUP, blocks, plan)
    assert gate.judge(CELL, ["throughput_rps"], gate.samples).verdict == verdict


@pytest.mark.parametrize("board", BOARDS)
def test_one_percent_is_caught_whatever_the_drift(board):
    counts = sum((trial(BOARDS[board], seed) for seed in range(3)), Counter())
    assert (counts["failed"], [counts[n] for n in PLANTED_IN]) == (0, [3, 3, 3])

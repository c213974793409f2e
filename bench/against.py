"""The error rates of `pytest --against REV --tolerance 0.5%` on a simulated board.

`python -m bench.against [TRIALS]`. The noise is assumed, not measured: see bench/gate_model.py.
"""

import sys
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import partial

import numpy as np

from bench.gate import OTHER_NOISE, PLANTED_IN
from bench.gate_model import CELLS, COMPUTE_S, NAMES, SETUP, Fault, Noise, draw, run_effects
from joulegate.gate.paired import PairedGate, Reference, schedule
from joulegate.records.baseline import Calibration
from joulegate.records.metrics import Samples
from joulegate.rigs.board.settings import BoardSettings
from joulegate.verdict import Verdict

TRIALS = 400
TOLERANCE, LOSS = 0.005, 0.01
SWITCH_S = 5
"""To write the partition table, boot and join the network."""
GATING = BoardSettings()
SCHEDULE = schedule(GATING, None, long_run=False)
TURNS = list(SCHEDULE.turns(first=0))


@dataclass(frozen=True)
class Board:
    noise: Noise = field(default_factory=Noise)
    drift_s: float = 600
    """The effects that differ between runs wander, and forget where they were in this time."""
    layout: float = 0
    """The standard deviation that code placement gives each cell of each image."""
    layout_floor: float = 0
    """What a calibration has found of that."""


BOARDS = {
    "the usual noise": Board(),
    **{
        name: Board(scenario.noise.run_effects_times(scenario.later))
        for name, scenario in OTHER_NOISE.items()
        if scenario.calibrated  # since this needs no calibration of drift
    },
}
APART = {
    "drift forgets in 1 minute": Board(drift_s=60),
    "drift is new at each reset": Board(drift_s=1e-9),
    "layout 0.3%, floor unknown": Board(layout=0.003),
    "layout 0.3%, floor 1.5%": Board(layout=0.003, layout_floor=0.015),
}


def blocks(board: Board, rng: np.random.Generator, loss: float) -> list[list[Samples]]:
    """For each turn, a block of each cell."""
    kept = np.exp(-(SWITCH_S / 2 + SCHEDULE.requests * COMPUTE_S[:, None]) / board.drift_s)
    placed = rng.normal(0, board.layout / board.noise.cycles_run, (2, len(CELLS), 1))
    effects, drawn = run_effects(board.noise, rng), []
    for side in (side for sides in TURNS for side in sides):
        effects = kept * effects + np.sqrt(1 - kept**2) * run_effects(board.noise, rng)
        now = np.array([effects[0] + placed[side], *effects[1:]])
        drawn.append(draw(board.noise, rng, Fault(cycles=loss * side), SCHEDULE.requests, now))
    return drawn


def judged(board: Board, drawn: list[list[Samples]], number: int) -> tuple[Verdict, int]:
    """The verdict of one cell as a rig would reach it, and how many rounds that took."""
    cell, other = CELLS[number], SETUP.model_copy(update={"image": "b"})
    floor = dict.fromkeys(NAMES, board.layout_floor)
    known = Calibration(updated=datetime.now(UTC), identity=SETUP.identity, drift={}, layout=floor)
    is_unknown = board.layout and not board.layout_floor
    reference = Reference(cell, SETUP, None if is_unknown else known)
    taken, supply = ([], []), (turn[number] for turn in drawn)
    for sides in TURNS:
        for side in sides:
            taken[side].append(next(supply))
        gate = PairedGate(GATING, reference, other, taken, SCHEDULE, TOLERANCE)
        if gate.is_settled(cell):
            break
    return gate.judge(cell, NAMES, gate.samples).verdict, len(taken[0])


def trial(board: Board, seed: int) -> Counter:
    rng = np.random.default_rng(seed)
    same, slower = blocks(board, rng, 0), blocks(board, rng, LOSS)
    verdicts, rounds = zip(*(judged(board, same, n) for n in range(len(CELLS))), strict=True)
    counts = Counter(failed=not all(each.green for each in verdicts), rounds=sum(rounds))
    counts.update(n for n in PLANTED_IN if judged(board, slower, n)[0] is Verdict.REGRESSION)
    return counts


def main(trials: int = TRIALS, first_seed: int = 0) -> None:
    print(f"--against on a simulated board: {trials:,} trials of {len(CELLS)} cells each\n")
    print(f"{'':38}{'not green':>11}{'+1% caught':>12}{'rounds':>8}")
    with ProcessPoolExecutor() as pool:
        for name, board in (BOARDS | APART).items():
            count = trials if name in BOARDS else max(trials // 4, 1)
            seeds = range(first_seed, first_seed + count)
            counts = sum(pool.map(partial(trial, board), seeds, chunksize=10), Counter())
            caught = min(counts[n] for n in PLANTED_IN) / count
            rounds = counts["rounds"] / count / len(CELLS)
            print(
                f"{name:38}{counts['failed'] / count:11.2%}{caught:12.1%}{rounds:8.1f}", flush=True
            )


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))

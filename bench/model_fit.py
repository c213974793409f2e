"""Derives the chips' fitted costs from the timings that are not left out."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from unittest.mock import patch

import numpy as np

from bench.model_timings import Rigs, Row
from joulegate.chips import CHIPS
from joulegate.chips.chip import Chip

# Each cost that is fitted, as `PART.FIELD` of a `Chip`, with a round figure to start from.
GUESSES = {
    "bundled": {
        "bundled_pipeline.load": 0.5,
        "bundled_pipeline.store": 0.5,
        "bundled_pipeline.compare": 2,
        "bundled_pipeline.multiply_high": 2,
        "bundled_pipeline.load_use": 1,
        "bundled_pipeline.branch": 1,
        "bundled_pipeline.taken": 2,
        "bundled_pipeline.call": 5,
        "drivers.heap_call": 300,
        "drivers.rsa_call": 2000,
        "drivers.rsa_word": 30,
        "drivers.rsa_word_call": 30,
        "drivers.aes_block": 300,
        "drivers.sha_word": 60,
    },
    "esp-idf": {
        "pipeline.multiply_high": 1,
        "pipeline.call": 3,
        "engines.register_read": 15,
        "engines.register_write": 5,
    },
}
PULL = 0.1
"""How hard the fit is pulled towards the guesses."""


def fit(rigs: Rigs, rows: Sequence[Row]) -> None:
    """Prints each cost that a row depends on."""
    guesses = GUESSES[rigs.toolchain]
    if rigs.images:  # the ciphers were timed with the drivers of 2019, which an image does not have
        rows = [row for row in rows if not row.is_cipher]
    for target in dict.fromkeys(row.chip for row in rows):
        own = [row for row in rows if row.chip == target]
        rest, counts = measure(rigs, CHIPS[target], own, list(guesses))
        costs = solve(own, rest, counts, np.array(list(guesses.values())))
        for name, cycles, column in zip(guesses, costs, counts.T, strict=True):
            if column.any():
                print(f"{target}: {name} = {cycles:.3g}")


def measure(
    rigs: Rigs, chip: Chip, rows: Sequence[Row], names: Sequence[str]
) -> tuple[np.ndarray, np.ndarray]:
    """Each row's time with those costs at 0, and what a cycle of each adds. The model is linear."""

    def modelled_us(costs: Mapping[str, float]) -> np.ndarray:
        with patch.dict(CHIPS, {chip.target: _with_costs(chip, costs)}):
            return rigs.modelled_us(rows)

    free = dict.fromkeys(names, 0.0)
    rest = modelled_us(free)
    return rest, np.column_stack([modelled_us(free | {name: 1}) - rest for name in names])


def solve(
    rows: Sequence[Row], rest: np.ndarray, counts: np.ndarray, guesses: np.ndarray
) -> np.ndarray:
    """Least squares on relative error. What the rows cannot tell apart stays near its guess."""
    board = np.array([row.us for row in rows])
    system = np.vstack([counts * guesses / board[:, None], PULL * np.eye(len(guesses))])
    wanted = np.concatenate([1 - rest / board, np.full(len(guesses), PULL)])
    while (factors := np.linalg.lstsq(system, wanted)[0]).min() < -1e-9:
        system[:, factors.argmin()] = 0  # nothing can cost less than nothing
    return factors.clip(0) * guesses


def _with_costs(chip: Chip, costs: Mapping[str, float]) -> Chip:
    for name, cycles in costs.items():
        part, field = name.split(".")
        chip = replace(chip, **{part: replace(getattr(chip, part), **{field: cycles})})
    return chip

"""The gate for two images that take turns on one rig. docs/searching.md has the method.

Each round takes a block of requests from both. What drifts more slowly than a round is in both
blocks, and leaves their difference. The rest shows in how the differences vary.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, fields
from datetime import UTC, datetime
from functools import cached_property
from itertools import chain, pairwise
from operator import sub
from statistics import fmean
from typing import NamedTuple

from joulegate.config.gating import Gating
from joulegate.gate.figures import cost, mean_and_deviation, summarise, summarise_cell
from joulegate.gate.judge import Gate, is_usable
from joulegate.gate.recording import Recording
from joulegate.gate.stalls import PairedStallTest
from joulegate.gate.threshold import (
    Z_EARLY_PASS,
    Z_INTERVAL,
    Z_RULED_OUT,
    Threshold,
    student,
    unseen,
)
from joulegate.gate.update import updated
from joulegate.records.baseline import Baseline, Calibration, Figure
from joulegate.records.cell import Cell
from joulegate.records.metrics import Metric, Samples, metric_named
from joulegate.records.setup import Setup, Source
from joulegate.verdict import Verdict

BLOCK_REQUESTS = 10
"""The fewest that have a best tenth."""
_LOOKS = (4, 6, 9, 14, 20)
"""After so many rounds the gate looks. The last is the most that it takes."""
_LOOKS_OF_A_LONG_RUN = (4, 6, 8)
_SUITE_CELLS = 100
"""A suite of this size shares the false alarms, so that `-k` changes no cell's verdict."""
_WIDEST_DEVIATION = 3


class Schedule(NamedTuple):
    requests: int
    """In a block."""
    looks: Sequence[int]

    def turns(self, first: int) -> Iterator[list[int]]:
        """Before each look, whose blocks to take: 0 is the reference's, and 1 the other's.

        In the order A B, B A, A B, a steady drift cancels, and a round needs one switch.
        """
        for done, look in pairwise([0, *self.looks]):
            yield [(first + number + n) % 2 for number in range(done, look) for n in (0, 1)]


def schedule(gating: Gating, requests: int | None, *, long_run: bool) -> Schedule:
    """A block begins with a reset, so only a long one meets a cost of every 20th request."""
    if requests:
        rounds = max(_LOOKS[0], requests // BLOCK_REQUESTS)
        return Schedule(math.ceil(requests / rounds), [rounds])
    if long_run:
        return Schedule(gating.long_run_requests, _LOOKS_OF_A_LONG_RUN)
    return Schedule(BLOCK_REQUESTS, _LOOKS)


def for_one_cell(gating: Gating, looks: int = 1) -> Gating:
    return gating.model_copy(update={"false_alarms": gating.false_alarms / _SUITE_CELLS / looks})


def joined(blocks: Sequence[Samples]) -> Samples:
    return {name: [*chain.from_iterable(each[name] for each in blocks)] for name in blocks[0]}


@dataclass(frozen=True)
class Reference:
    """A cell of the firmware that another is held to."""

    cell: Cell
    setup: Setup
    calibration: Calibration | None = None

    def baseline(self, blocks: Sequence[Samples], stalls: bool) -> Baseline:
        figures = {
            name: [_over_blocks(metric_named(name), figure, blocks, stalls)]
            for name, figure in summarise_cell(joined(blocks), stalls).items()
            if all(is_usable(each[name]) for each in blocks)
        }
        cells = {self.cell.id: self.cell}
        recording = Recording(Source(), self.setup, cells, {self.cell.id: figures})
        baseline = updated(None, recording, "", datetime.now(UTC))
        return baseline.model_copy(update={"calibration": self.calibration})


class PairedGate(Gate):
    """For one cell, after the rounds so far."""

    _stall_test = PairedStallTest

    def __init__(
        self,
        gating: Gating,
        reference: Reference,
        setup: Setup,
        blocks: tuple[Sequence[Samples], Sequence[Samples]],
        plan: Schedule,
        tolerance: float | None = None,
    ) -> None:
        """`blocks` are the reference's, and those of `setup`."""
        self._blocks, self._most_rounds = blocks, plan.looks[-1]
        self.baseline = reference.baseline(blocks[0], gating.stalls)
        self.samples = joined(blocks[1])
        gating = for_one_cell(gating, len(plan.looks))
        super().__init__(gating, self.baseline, setup, tolerance=tolerance)

    def is_settled(self, cell: Cell) -> bool:
        return all(
            not is_usable(values) or self._settled(cell, metric_named(name), values)
            for name, values in self.samples.items()
        )

    def _figure(self, metric: Metric, values: Sequence[float]) -> Figure:
        figure = super()._figure(metric, values)
        return _over_blocks(metric, figure, self._blocks[1], self._gating.stalls)

    def _last(self, metric: Metric) -> int:
        return len(self._blocks[1][0][metric.name]) * self._most_rounds

    def _make_threshold(self, cell: Cell, metric: Metric, base: Figure) -> Threshold:
        plain = super()._make_threshold(cell, metric, base)
        if metric.exact:
            return plain
        before, now = (_costs(metric, side, self._gating.stalls) for side in self._blocks)
        deviation = mean_and_deviation([*map(sub, now, before)])[1]
        if not plain.best_tenth:  # else a rare cost would excuse itself, as noise
            usual = math.sqrt(2) * mean_and_deviation(before)[1]
            deviation = min(deviation, _WIDEST_DEVIATION * usual)
        given = {each.name: getattr(plain, each.name) for each in fields(plain)}
        given["last"] = self._most_rounds
        return _PairedThreshold(**given, deviation=deviation, rounds=len(now))


@dataclass(frozen=True)
class _PairedThreshold(Threshold):
    """Student's paired test. Here `last` counts rounds."""

    deviation: float
    """Of the rounds' differences."""
    rounds: int

    @cached_property
    def noise_floor(self) -> float:
        return self._reach(self.z, self.last)

    @cached_property
    def detectable(self) -> float:
        return self.limit + self._reach(Z_RULED_OUT, self.last)

    def error(self, now: Figure) -> float:
        return self._reach(Z_INTERVAL, self.rounds) / Z_INTERVAL

    def verdict(self, now: Figure) -> Verdict:
        excess = self.excess(now)
        if abs(excess) <= max(self.allowed, self._reach(self.z, self.rounds)):
            return Verdict.PASS
        return Verdict.REGRESSION if excess > 0 else Verdict.IMPROVED

    def settled(self, now: Figure) -> bool:
        moves = unseen(self.deviation, self.rounds, self.last)
        room = abs(self.limit - abs(self.excess(now)))
        is_within = abs(self.excess(now)) <= self.limit
        is_decided = is_within == (self.verdict(now) is Verdict.PASS)
        return is_decided and room >= student(Z_EARLY_PASS, self.rounds - 1) * moves

    def _reach(self, z: float, rounds: int) -> float:
        return student(z, rounds - 1) * self.deviation / math.sqrt(rounds)


def _costs(metric: Metric, blocks: Sequence[Samples], stalls: bool) -> list[float]:
    return [cost(metric, summarise(metric, each[metric.name], stalls).value) for each in blocks]


def _over_blocks(metric: Metric, whole: Figure, blocks: Sequence[Samples], stalls: bool) -> Figure:
    """The figure of all the samples, but with each block's best tenth and not that of all."""
    if metric.peak:
        return whole
    return whole.model_copy(update={"value": cost(metric, fmean(_costs(metric, blocks, stalls)))})

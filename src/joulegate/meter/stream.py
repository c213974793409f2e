"""Turning a fast stream of samples into a trace, in memory that does not grow.

The meter keeps its own time, and its samples arrive late by an amount that varies. A sample cannot
arrive before it was taken, so the least delay over the next second ties the meter's clock to the
host's. If even that least delay jumps, samples were lost, whether or not the meter can tell.
"""

from collections import deque
from collections.abc import Callable, Iterator
from itertools import accumulate, pairwise, repeat
from operator import sub
from typing import NamedTuple

from joulegate.errors import RigFault
from joulegate.meter.guard import Guard, hidden_wake_ma
from joulegate.meter.spec import Spec
from joulegate.meter.trace import Integrator

_BLOCK = 100
_STEADY = 0.01
"""An edge that moves less than this share of a block's charge, or a peak as slight, is smoothed."""
_LOOK_AHEAD_S = 1
_JITTER_S = 0.002
"""USB delivers something this promptly at least once a second."""
_MAX_DRIFT = 0.001
"""Between the two clocks. That is many times a crystal's tolerance."""
_CHECK_EVERY_S = 0.3


class Piece(NamedTuple):
    """Samples that become one row of the trace."""

    samples: int
    mean_ma: float
    doubt_ma: float = 0


def pieces(currents_ma: list[float]) -> Iterator[Piece]:
    """At most five for each 100 samples, with all of their charge, their edges and their peak."""
    blocks = max(1, len(currents_ma) // _BLOCK)
    for start, end in pairwise(len(currents_ma) * n // blocks for n in range(blocks + 1)):
        block = currents_ma[start:end]
        for first, last in pairwise(_cuts(block)):
            yield Piece(last - first, sum(block[first:last]) / (last - first))


def _cuts(block: list[float]) -> list[int]:
    cuts, mean_ma, peak_ma = {0, len(block)}, sum(block) / len(block), max(block)
    slack_ma = abs(mean_ma) * _STEADY
    if peak_ma - mean_ma > slack_ma:
        peak = block.index(peak_ma)
        # The charge is furthest ahead of its mean at a falling edge, and behind it at a rising one.
        ahead = list(accumulate(map(sub, block, repeat(mean_ma)), initial=0))
        edges = (each for each in (max(ahead), min(ahead)) if abs(each) > slack_ma * len(block))
        cuts |= {peak, peak + 1, *map(ahead.index, edges)}
    return sorted(cuts)


class _Batch(NamedTuple):
    """What one read brought. Its times are those of its last sample."""

    meter_s: float
    lag_s: float
    """The host's clock at its arrival, less the meter's."""
    pieces: list[Piece]

    def most_lag_s(self, at_meter_s: float) -> float:
        """What it shows of how far the meter's clock was behind at an earlier time."""
        return self.lag_s + (self.meter_s - at_meter_s) * _MAX_DRIFT


class Timeline:
    """Holds each batch back for a second, and then writes it at the time when it was sampled."""

    _totals: Integrator
    _guard: Guard

    def __init__(
        self, spec: Spec, volts: float, write: Callable[[bytes], object], *, may_sleep: bool
    ) -> None:
        assert spec.samples_per_s
        self._spec, self._volts, self._write, self._may_sleep = spec, volts, write, may_sleep
        self._period_s = 1 / spec.samples_per_s
        self._samples = 0
        self._held: deque[_Batch] = deque()
        self._promptest: deque[_Batch] = deque()
        """Those of them that no later one beats."""
        self._lag_s: float | None = None
        self._written_s = self._checked_s = 0.0

    def add(self, arrived_s: float, pieces: list[Piece]) -> None:
        self._samples += sum(piece.samples for piece in pieces)
        meter_s = self._samples * self._period_s
        batch = _Batch(meter_s, arrived_s - meter_s, pieces)
        while self._promptest and self._promptest[-1].most_lag_s(0) >= batch.most_lag_s(0):
            self._promptest.pop()
        self._promptest.append(batch)
        self._held.append(batch)
        while self._held and self._held[0].meter_s < meter_s - _LOOK_AHEAD_S:
            self._write_oldest()

    def covers(self, time_s: float) -> bool:
        """Whether the samples reach this time of the host's, and no later ones would move them."""
        if not self._held:
            return False
        last = self._held[-1]
        lag_s = self._promptest[0].lag_s if self._lag_s is None else self._lag_s
        if last.lag_s - lag_s > _JITTER_S:
            return last.meter_s + last.lag_s > time_s + _LOOK_AHEAD_S
        return last.meter_s + min(lag_s, last.lag_s) > time_s + _JITTER_S

    def finish(self) -> None:
        while self._held:
            self._write_oldest()
        if self._checked_s < self._written_s:
            self._guard.check()
        self._guard.check_whole()

    def _write_oldest(self) -> None:
        oldest = self._held[0]
        most_s = self._promptest[0].most_lag_s(oldest.meter_s)
        if self._lag_s is None:
            self._lag_s = most_s
            self._totals = Integrator(most_s, self._write)
            self._guard = Guard(self._spec, self._totals, may_sleep=self._may_sleep)
        lost_s = most_s - self._lag_s
        if lost_s < -_JITTER_S:
            raise RigFault(
                f"the meter's samples came over {_LOOK_AHEAD_S} s late, so their times are"
                " unknown; check what else loads the meter's host or its USB"
            )
        if lost_s <= _JITTER_S:
            drift_s = (oldest.meter_s - self._written_s) * _MAX_DRIFT
            self._write_through([self._take()], self._lag_s + max(-drift_s, min(lost_s, drift_s)))
        else:
            # The gap is somewhere before the next batch that came promptly.
            batches = [self._take()]
            while batches[-1].lag_s > most_s + _JITTER_S:
                batches.append(self._take())
            highest_ma = max(abs(piece.mean_ma) for batch in batches for piece in batch.pieces)
            self._write_through(batches, most_s, max(highest_ma, hidden_wake_ma(lost_s)))

    def _take(self) -> _Batch:
        if self._promptest[0] is self._held[0]:
            self._promptest.popleft()
        return self._held.popleft()

    def _write_through(self, batches: list[_Batch], lag_s: float, doubt_ma: float = 0) -> None:
        totals, until_s = self._totals, batches[-1].meter_s
        stretch = (until_s + lag_s - totals.time_s) / (until_s - self._written_s)
        for batch in batches:
            for piece in batch.pieces:
                end_s = totals.time_s + piece.samples * self._period_s * stretch
                totals.add(end_s, piece.mean_ma, self._volts, max(piece.doubt_ma, doubt_ma))
                totals.write_row()
        self._lag_s, self._written_s = lag_s, until_s
        if until_s > self._checked_s + _CHECK_EVERY_S:
            self._checked_s = until_s
            self._guard.check()

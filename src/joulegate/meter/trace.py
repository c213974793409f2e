"""The energy integrator, and the trace that it writes.

A trace is a table of running totals, so any window is the difference of two rows: cutting one
takes two binary searches, however long the capture.
"""

import struct
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterator
from itertools import chain, pairwise
from operator import sub, truediv
from typing import NamedTuple

from joulegate.errors import RigFault
from joulegate.meter.spec import MAX_GAP_ERROR

ROW = struct.Struct("4d")
"""The time in seconds; then the charge (mC), energy (mJ) and charge in doubt (mC) up to it."""


class Integrator:
    def __init__(self, start_s: float, write: Callable[[bytes], object]) -> None:
        self.time_s = start_s
        self.charge_mc = self._energy_mj = self._doubt_mc = 0.0
        self._write = write
        self.write_row()

    def add(self, until_s: float, current_ma: float, volts: float, doubt_ma: float = 0) -> None:
        """Account for the time since the last call. `doubt_ma` is how wrong the current may be."""
        seconds = until_s - self.time_s
        self.time_s = until_s
        self.charge_mc += current_ma * seconds
        self._energy_mj += current_ma * volts * seconds
        self._doubt_mc += doubt_ma * seconds

    def write_row(self) -> None:
        self._write(ROW.pack(self.time_s, self.charge_mc, self._energy_mj, self._doubt_mc))


class Step(NamedTuple):
    """A stretch that the trace holds one current for."""

    start_s: float
    end_s: float
    current_ma: float


class Trace:
    """One capture. `to_meter_s` turns the caller's times into the meter's, if its clock differs."""

    def __init__(
        self,
        rows: bytes | memoryview,
        max_gap_error: float = MAX_GAP_ERROR,
        to_meter_s: Callable[[float], float] = float,
        floor_a: float = 0,
    ) -> None:
        self.rows = rows
        self._max_gap_error = max_gap_error
        self._to_meter_s = to_meter_s
        self._floor_ma = floor_a * 1000
        table = memoryview(rows).cast("d")
        self._times, self._charge, self._energy, self._doubt = (table[n::4] for n in range(4))

    @property
    def span_s(self) -> tuple[float, float]:
        """The first and last time, on the meter's clock."""
        return self._times[0], self._times[-1]

    @property
    def samples_per_s(self) -> float:
        """Its rows. An INA chip's sampler writes one for each conversion that it has read."""
        return (len(self._times) - 1) / (self._times[-1] - self._times[0])

    @property
    def longest_gap_s(self) -> float:
        return max(after - before for before, after in pairwise(self._times))

    def charge_mc(self, start_s: float, end_s: float) -> float:
        return self.mean_current_ma(start_s, end_s) * (end_s - start_s)

    def energy_mj(self, start_s: float, end_s: float) -> float:
        return self.mean_power_mw(start_s, end_s) * (end_s - start_s)

    def mean_power_mw(self, start_s: float, end_s: float) -> float:
        return self._mean(self._energy, *self._window(start_s, end_s))

    def mean_current_ma(self, start_s: float, end_s: float) -> float:
        return self._mean(self._charge, *self._window(start_s, end_s))

    def peak_current_ma(self, start_s: float, end_s: float) -> float:
        """The highest of the steps that the window touches."""
        return max(self._currents_ma(self._rows_around(*self._window(start_s, end_s))))

    def steps(self, start_s: float, end_s: float) -> Iterator[Step]:
        """The current against the caller's time, at full detail. Gaps are not judged."""
        from_s, until_s = self._inside(start_s, end_s)
        rate = (end_s - start_s) / (until_s - from_s)
        rows = self._rows_around(from_s, until_s)
        inner_s = (start_s + (time_s - from_s) * rate for time_s in self._times[rows][1:-1])
        edges_s = pairwise(chain([start_s], inner_s, [end_s]))
        return (
            Step(*edges, ma) for edges, ma in zip(edges_s, self._currents_ma(rows), strict=True)
        )

    def outline_ma(self, start_s: float, end_s: float, points: int) -> list[float]:
        """The mean current in each of `points` even bins."""
        start_s, end_s = self._window(start_s, end_s)
        bin_s = (end_s - start_s) / points
        totals = [self._at(self._charge, start_s + n * bin_s) for n in range(points + 1)]
        return [(after - before) / bin_s for before, after in pairwise(totals)]

    def _rows_around(self, start_s: float, end_s: float) -> slice:
        return slice(bisect_right(self._times, start_s) - 1, bisect_left(self._times, end_s) + 1)

    def _currents_ma(self, rows: slice) -> Iterator[float]:
        charge, times = self._charge[rows], self._times[rows]
        return map(truediv, map(sub, charge[1:], charge), map(sub, times[1:], times))

    def _inside(self, start_s: float, end_s: float) -> tuple[float, float]:
        """The window on the meter's clock, if the capture covers it."""
        start_s, end_s = self._to_meter_s(start_s), self._to_meter_s(end_s)
        first_s, last_s = self.span_s
        if not first_s <= start_s < end_s <= last_s:
            raise RigFault(
                f"the meter's capture of {last_s - first_s:.4f} s has no window from"
                f" {start_s - first_s:.4f} s to {end_s - first_s:.4f} s"
            )
        return start_s, end_s

    def _window(self, start_s: float, end_s: float) -> tuple[float, float]:
        """The same, if its gaps leave little in doubt."""
        start_s, end_s = self._inside(start_s, end_s)
        doubt_ma = self._mean(self._doubt, start_s, end_s)
        current_ma = abs(self._mean(self._charge, start_s, end_s))
        if doubt_ma > self._max_gap_error * max(current_ma, self._floor_ma):
            raise RigFault(
                f"gaps in the meter's samples leave {doubt_ma:.3g} of the {current_ma:.3g} mA in"
                f" a window of {(end_s - start_s) * 1000:.0f} ms in doubt, and the limit is"
                f" {self._max_gap_error * 100:g}%; check what else loads the meter's host or its"
                " bus"
            )
        return start_s, end_s

    def _mean(self, totals: "memoryview[float]", start_s: float, end_s: float) -> float:
        return (self._at(totals, end_s) - self._at(totals, start_s)) / (end_s - start_s)

    def _at(self, totals: "memoryview[float]", time_s: float) -> float:
        times = self._times
        row = bisect_right(times, time_s, 1, len(times) - 1)
        share = (time_s - times[row - 1]) / (times[row] - times[row - 1])
        return totals[row - 1] + share * (totals[row] - totals[row - 1])

"""The statistical test of one metric in one cell. docs/gate.md derives it."""

import math
from dataclasses import dataclass
from functools import cached_property

from joulegate.gate.figures import by_best_tenth, change, cost, cost_spread
from joulegate.records.baseline import Drift, Figure
from joulegate.records.metrics import Metric
from joulegate.verdict import Verdict

Z_INTERVAL = 1.96
Z_RULED_OUT = 2.0
"""A pass puts the detectable size this many standard errors above the estimate."""
Z_EARLY_PASS = 2.6
Z_EARLY_EXTRA = 1.0
"""What an early regression needs on top of the z of the last look."""

_NETWORK_SKEW = 1.7
"""A slow day is further from the usual than a fast one. This is about how much further a
log-normal delay (sigma 0.25) reaches at four standard deviations than a normal one."""
_SLOW_DAY_SPREAD = 2.5
"""On a slow day the delays spread more too. The stated detectable size leaves room for that."""
_WIDEST_SPREAD = 3
"""Samples that spread more than this many times the baseline's are no noise but a rare cost."""


def student(z: float, dof: int) -> float:
    """The t that is as rare as `z`, by Wallace's approximation."""
    return math.sqrt(dof * math.expm1((z * (8 * dof + 3) / (8 * dof + 1)) ** 2 / dof))


def deviation(drift: Drift, level: float, z: float) -> float:
    """A drift as a cost, widened for the few runs that it may rest on."""
    size = math.hypot(drift.relative * level, drift.absolute * _NETWORK_SKEW)
    return size * student(z, drift.dof) / z if drift.dof else size


def unseen(spread: float, n: int, last: int) -> float:
    """The standard deviation of how far a figure of `n` samples will move by the `last`."""
    return spread * math.sqrt(max(1 / n - 1 / last, 0))


@dataclass(frozen=True)
class Threshold:
    """Every size here is a cost, counted from the baseline's."""

    metric: Metric
    base: Figure
    drift: Drift
    tolerance: float
    layout: float
    """How far code placement may have moved this image from the baseline's."""
    z: float
    """How many standard errors make a change real, given all the tests of a run."""
    last: int
    """The most samples that the rig takes."""
    stalls: bool
    """The rig itself delays some requests."""

    @property
    def best_tenth(self) -> bool:
        return by_best_tenth(self.metric, self.stalls)

    @cached_property
    def level(self) -> float:
        return cost(self.metric, self.base.value)

    @property
    def allowed(self) -> float:
        return max(self.tolerance, self.layout)

    @cached_property
    def noise_floor(self) -> float:
        """The smallest change that is beyond noise at the last look."""
        return self.z * self._error(self._spread * self._skew(self.last), self.last)

    @cached_property
    def limit(self) -> float:
        """At the last look, more than this is a regression."""
        return max(self.allowed, self.noise_floor)

    @cached_property
    def detectable(self) -> float:
        """A change of this size is caught at least 19 times in 20."""
        spread = self._spread * (_SLOW_DAY_SPREAD if self.best_tenth else 1)
        return self.limit + Z_RULED_OUT * self._error(spread, self.last)

    def change(self, excess: float) -> float | None:
        """An excess as a signed fraction of the baseline's value; None if that is zero."""
        return change(self.base.value, cost(self.metric, self.level + excess))

    def size(self, excess: float) -> float | None:
        fraction = self.change(excess)
        return None if fraction is None else abs(fraction)

    def excess(self, now: Figure) -> float:
        return cost(self.metric, now.value) - self.level

    def error(self, now: Figure) -> float:
        """The standard error of the excess."""
        return self._error(self._spread_of(now), now.n, now.runs)

    def verdict(self, now: Figure) -> Verdict:
        excess = self.excess(now)
        spread = self._noise_of(now) if excess > 0 else self._spread_of(now)
        noise = self.z * self._error(spread * self._skew(now.n), now.n, now.runs)
        if abs(excess) > max(self.allowed, noise):
            return Verdict.REGRESSION if excess > 0 else Verdict.IMPROVED
        if excess + Z_RULED_OUT * self.error(now) <= self.detectable:
            return Verdict.PASS
        return Verdict.INCONCLUSIVE

    def settled(self, now: Figure) -> bool:
        """Whether the samples not yet taken could hardly carry the excess across the limit.

        Stopping only then leaves the error rates those of one test at the last look.
        """
        room = self.limit - self.excess(now)
        spread, skew, verdict = self._spread_of(now), self._skew(now.n), self.verdict(now)
        if verdict is Verdict.REGRESSION:
            if not self.stalls:  # else one slow request may be the rig's, and more will dilute it
                spread = self._noise_of(now)
            return -room >= (self.z + Z_EARLY_EXTRA) * unseen(spread * skew, now.n, self.last)
        if self.best_tenth:  # more requests seldom make it worse, however these few are spread
            spread = self._spread / skew
        return verdict.green and room >= Z_EARLY_PASS * unseen(spread, now.n, self.last)

    @cached_property
    def _spread(self) -> float:
        """The baseline's spread, raised by two of its own standard errors."""
        spread = cost_spread(self.metric, self.base.value, self.base.spread)
        return spread * (1 + math.sqrt(2 / max(self.base.n - self.base.runs, 1)))

    @cached_property
    def _drift(self) -> float:
        return deviation(self.drift, self.level, self.z)

    def _spread_of(self, now: Figure) -> float:
        # A few samples can agree by luck, so they may widen the spread and never narrow it.
        return max(self._spread, cost_spread(self.metric, now.value, now.spread))

    def _noise_of(self, now: Figure) -> float:
        """The part of the spread that can excuse a worse figure."""
        spread = self._spread_of(now)
        return spread if self.best_tenth else min(spread, _WIDEST_SPREAD * self._spread)

    def _skew(self, n: int) -> float:
        """The best of a few requests is often far worse than the best tenth, and seldom better."""
        return 1 + 10 / n if self.best_tenth else 1

    def _error(self, spread: float, n: int, runs: int = 1) -> float:
        between = self._drift**2 * (1 / runs + 1 / self.base.runs)
        return math.sqrt(between + spread**2 / n + self._spread**2 / self.base.n)

"""Whether more requests stall, or stall for longer, than the rig's network explains.

The best tenth of a cell's requests leaves the stalled ones out, so they have a test of their own.
"""

import math
from bisect import bisect_left
from collections.abc import Sequence
from itertools import chain

from joulegate.gate.figures import STALL_S
from joulegate.records.baseline import Figure

_BAD_DAY = 2
"""The network may stall this many times as often as it did for the baseline."""
_ABOUT_AS_LONG = 0.8


class StallTest:
    def __init__(self, own: Figure, alike: Sequence[Figure]) -> None:
        """A cell's baseline, and those of all cells that use the network as it does.

        Together they hold enough requests to show how rare the network's stalls are.
        """
        self.base = own
        self._own = sorted(own.stalls_s or ())
        self._all = sorted(chain.from_iterable(each.stalls_s or () for each in alike))
        self._requests = sum(each.n for each in alike)

    def chance(self, now: Figure) -> float:
        """That unchanged firmware has as many stalls, as long: the least, over their lengths."""
        longest_first = sorted(now.stalls_s or (), reverse=True)
        tails = (self._tail(count, now.n, each) for count, each in enumerate(longest_first, 1))
        return min(tails, default=1)

    def added_s(self, now: Figure) -> float:
        """To a mean request."""
        return sum(now.stalls_s or ()) / now.n - sum(self._own) / self.base.n

    def _tail(self, count: int, requests: int, stall_s: float) -> float:
        return _binomial_tail(count, requests, self._rate(stall_s))

    def _rate(self, stall_s: float) -> float:
        """The share of requests that may stall for about so long, or longer."""
        # The next one may be longer than any so far; twice as long is taken to be half as likely.
        unseen = min(1, max(self._all, default=STALL_S) / stall_s)
        # The cell may stall more than the others do, but not on the evidence of one or two.
        own = (count := _as_long(self._own, stall_s)) - math.sqrt(count)
        shares = (_as_long(self._all, stall_s) + unseen) / self._requests, own / self.base.n
        return min(1, _BAD_DAY * max(shares))


class PairedStallTest(StallTest):
    """For two images that took as many requests by turns: a stall is as likely in either."""

    def _tail(self, count: int, requests: int, stall_s: float) -> float:
        return _binomial_tail(count, count + _as_long(self._own, stall_s), 0.5)


def _as_long(stalls_s: Sequence[float], stall_s: float) -> int:
    """How many of some sorted stalls are about so long, or longer."""
    return len(stalls_s) - bisect_left(stalls_s, _ABOUT_AS_LONG * stall_s)


def _binomial_tail(count: int, n: int, rate: float) -> float:
    """The chance of at least `count` in `n`."""
    if count <= n * rate:  # about a half or more, and so of no interest
        return 1
    ways = math.lgamma(n + 1) - math.lgamma(count + 1) - math.lgamma(n - count + 1)
    term = math.exp(ways + count * math.log(rate) + (n - count) * math.log1p(-rate))
    total = 0.0
    while term > total * 1e-6:
        total += term
        term *= (n - count) / (count + 1) * rate / (1 - rate)
        count += 1
    return total

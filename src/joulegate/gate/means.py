"""Whether an application's mean cycle is worse, though its best tenth is not.

A battery pays for every cycle, so a loss that falls on only some of them is a loss.
"""

from dataclasses import dataclass

from joulegate.gate.figures import of_all
from joulegate.gate.threshold import Threshold
from joulegate.records.baseline import Figure

_FURTHER = 2
"""A slow day moves the mean further than it moves the best tenth, if there are waits to slow."""


@dataclass(frozen=True)
class MeanThreshold(Threshold):
    @property
    def best_tenth(self) -> bool:
        return False

    def _noise_of(self, now: Figure) -> float:
        """One or two very slow cycles are the network's. The test of stalls judges those."""
        return self._spread_of(now)


def mean_threshold(best: Threshold, last: int) -> MeanThreshold | None:
    """The network may hold the mean twice as far behind the best tenth as in the baseline."""
    if not (base := of_all(best.base)):
        return None
    waiting = base.value - best.base.value
    tolerance = max(best.limit, waiting, _FURTHER * min(best.limit, waiting))
    return MeanThreshold(best.metric, base, best.drift, tolerance, 0, best.z, last, stalls=True)

"""The time that a rig's requests and its meter's samples are both stamped in."""

import time
from collections.abc import Iterator
from typing import Protocol

_SLICE_S = 0.1


class Clock(Protocol):
    def now(self) -> float:
        """Seconds since an arbitrary start."""

    def sleep(self, seconds: float) -> None: ...


class RealClock:
    """The host's monotonic clock, which all of its processes share."""

    now = staticmethod(time.monotonic)
    sleep = staticmethod(time.sleep)


def slices(seconds: float) -> Iterator[float]:
    """Short timeouts that add up to `seconds` of waiting, however long the process is paused."""
    left_s = seconds
    while left_s > 0:
        timeout_s, start_s = min(left_s, _SLICE_S), time.monotonic()
        yield timeout_s
        left_s -= min(time.monotonic() - start_s, timeout_s)

"""The time that a rig's requests and its meter's samples are both stamped in."""

import time
from typing import Protocol


class Clock(Protocol):
    def now(self) -> float:
        """Seconds since an arbitrary start."""

    def sleep(self, seconds: float) -> None: ...


class RealClock:
    """The host's monotonic clock, which all of its processes share."""

    now = staticmethod(time.monotonic)
    sleep = staticmethod(time.sleep)

"""What a rig asks of its meter."""

from typing import Protocol

from joulegate.meter.trace import Trace


class Meter(Protocol):
    identity: dict[str, str]
    """What must be equal for two meters' results to compare."""
    floor_a: float
    """A mean current under this cannot be told from zero."""
    resolution_a: float
    """The smallest step between two readings."""

    def start(self, *, may_sleep: bool = False) -> None:
        """Begin a capture, abandoning any that runs. Returns once sampling has begun.

        Unless the device `may_sleep`, too little current for a running board is a fault.
        """

    def stop(self) -> Trace:
        """End the capture. It covers the time from `start` returning to this call."""

    def close(self) -> None:
        """Abandon any capture, and free the meter for others."""

"""What a rig asks of its meter."""

from typing import Protocol

from joulegate.meter.trace import Trace


class Meter(Protocol):
    identity: dict[str, str]
    """What must be equal for two meters' results to compare."""

    def start(self) -> None:
        """Begin a capture, abandoning any that runs. Returns once sampling has begun."""

    def stop(self) -> Trace:
        """End the capture. It covers the time from `start` returning to this call."""

    def close(self) -> None:
        """Abandon any capture, and free the meter for others."""

"""A device's serial port, as lines with the time at which each arrived."""

from typing import Any, NamedTuple

import pexpect

from joulegate.device.console import Console, unplugged


class LogLine(NamedTuple):
    time_s: float
    """On the rig's clock."""
    text: bytes


class SerialLog:
    def __init__(self, dut: Any, console: Console) -> None:
        """`dut` is pytest-embedded's."""
        self.console = console
        self.dut = dut

    def read_line(self, timeout_s: float) -> LogLine | None:
        """None if there is none by then. A port that has gone is a `RigFault`."""
        if self.console.lost:
            raise self.console.lost
        try:
            text = self.dut.expect_exact(b"\n", timeout=timeout_s, return_what_before_match=True)
        except pexpect.TIMEOUT:
            return None
        return LogLine(self.console.line_times_s.popleft(), text)

    def write(self, data: bytes) -> None:
        try:
            self.dut.write(data)
        except OSError as error:
            raise unplugged(error) from error

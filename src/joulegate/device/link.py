"""Commands and replies over a `dut`, and telling a crash from a rig fault."""

import time
from typing import Any

import pexpect

from joulegate.device.console import Console
from joulegate.device.line import Line, decode, encode
from joulegate.errors import Crash, Fault, RigFault

# The core's own errors, from core.h. mbedTLS's are negative.
UNSUPPORTED, NETWORK = 3, 5
_ERRORS = {
    1: "a field is missing or out of range",
    2: "out of memory",
    UNSUPPORTED: "this firmware is built without it",
    4: "not configured",
    NETWORK: "the connection was lost",
    6: "malformed HTTP",
    7: "the body differs from the payload",
}
# Resets that come from outside the firmware, and what to check.
_RIG_RESETS = {
    "brownout": "its supply sagged; check the USB cable, the hub and the shunt's wiring",
    "poweron": "it lost power or its reset line was pulled; check the USB cable",
}
_GRACE_S = 2.0
_BUSY_SHARE = 0.9
"""A device that computed for this share of the deadline, and not its network, used the time up."""


def describe(code: int) -> str:
    return _ERRORS.get(code) or (f"error -0x{-code:04X}" if code < 0 else f"error {code}")


class Refusal(Crash):
    """The device answered a command with an error."""

    def __init__(self, message: str, verb: str, code: int) -> None:
        super().__init__(message)
        self.verb = verb
        self.code = code


class Link:
    def __init__(self, dut: Any, console: Console, deadline_s: float) -> None:
        self.dut = dut
        self.console = console
        self.deadline_s = deadline_s
        """The longest that the device may take over anything."""

    def ask(self, verb: str, **fields: int | str | bytes) -> Line:
        self.send(verb, **fields)
        return self.expect("ok", f"`{verb}`")

    def send(self, verb: str, **fields: int | str | bytes) -> None:
        try:
            self.dut.write(encode(verb, **fields))
        except OSError as error:
            raise _unplugged(error) from error

    def await_boot(self, within_s: float | None = None) -> Line | None:
        """Skip all that came before a reset. None if the firmware does not come up."""
        until = time.monotonic() + (within_s or self.deadline_s)
        while time.monotonic() < until:
            try:
                line = self._next_line(until - time.monotonic())
            except RigFault:  # the reset may have cut a line short
                if self.console.lost:
                    raise
            else:
                if line and line.verb == "ready":
                    return line
        return None

    def expect(self, verb: str, after: str) -> Line:
        """The next line, which must have this verb. `after` is what it answers, for messages."""
        line = self._whole_line(self.deadline_s)
        if not line:
            raise self._silence(RigFault(f"the device's answer to {after} got lost"), after)
        if line.verb != verb:
            raise surprise(line, after)
        return line

    def explain(self, fault: Fault, mhz: int) -> Fault:
        """What really happened, given how a connection failed at the host's end."""
        timed_out = isinstance(fault.__cause__, TimeoutError)
        line = self._whole_line(_GRACE_S)
        if not line and not timed_out:
            # The host knew at once. The device may wait on the dead connection for a while yet.
            self.send("hello")
            line = self._whole_line(self.deadline_s)
            if line and _is_hello(line):
                return fault
        if not line:
            return self._silence(fault, "a request")
        if not line.get("cycles"):
            return surprise(line, "a request")
        if (code := line.number("code")) not in (0, NETWORK):
            return Crash(f"the device ended the connection with {describe(code)} ({fault})")
        if timed_out and line.number("cycles") / (mhz * 1e6) > _BUSY_SHARE * self.deadline_s:
            return self._hung("a request")
        if code == 0 and isinstance(fault.__cause__, EOFError):  # TCP closes after all its data
            return Crash("the device closed the connection before the end of the body")
        return fault

    def _silence(self, if_alive: Fault, after: str) -> Fault:
        """Firmware that is well answers `hello` at once; a slow one answers what came before."""
        self.send("hello")
        line = self._whole_line(_GRACE_S)
        if line and _is_hello(line):
            return if_alive
        if line and line.verb not in ("ok", "served"):
            return surprise(line, after)
        return self._hung(after)

    def _hung(self, after: str) -> Crash:
        return Crash(f"the device hung: {after} took more than {self.deadline_s:g} s")

    def _whole_line(self, within_s: float) -> Line | None:
        """A panic can cut a line short just as a bad cable can. The restart tells which it was."""
        try:
            return self._next_line(within_s)
        except RigFault:
            if ready := self.await_boot(_GRACE_S):
                return ready
            raise

    def _next_line(self, within_s: float) -> Line | None:
        until = time.monotonic() + within_s
        while (left_s := until - time.monotonic()) > 0:
            if self.console.lost:
                raise _unplugged(self.console.lost)
            try:
                text = self.dut.expect_exact(b"\n", timeout=left_s, return_what_before_match=True)
            except pexpect.TIMEOUT:
                break
            if line := decode(text):
                return line
        return None


def _is_hello(line: Line) -> bool:
    return line.verb == "ok" and bool(line.get("mbedtls"))


def _unplugged(error: OSError) -> RigFault:
    return RigFault(f"the serial port went away ({error}); check the USB cable")


def surprise(line: Line, after: str) -> Fault:
    """Whose fault it is that this line came, and not the answer."""
    if line.verb == "ready":
        reset = line.get("reset")
        if reset in _RIG_RESETS:
            return RigFault(f"the device reset during {after}: {_RIG_RESETS[reset]}")
        return Crash(f"the device reset during {after} (reset reason: {reset})")
    if line.verb == "error" and line.get("reason").startswith("line-"):
        return RigFault(f"{after} reached the device damaged; check the USB cable")
    if (line.get("reason"), line.get("code")) == ("fetch", str(NETWORK)):
        return RigFault(
            "the device cannot reach this host; check the access point and the firewall"
        )
    if line.verb == "error":
        code = line.number("code")
        return Refusal(f"the device refused {after}: {describe(code)}", line.get("reason"), code)
    if line.verb == "served":
        return RigFault("another client is using the device; give it a network of its own")
    return Crash(f"the device answered {after} with `{line.verb}`")

"""Commands and replies over a serial port, and telling a crash from a rig fault."""

import re

from joulegate.clock import slices
from joulegate.device.line import Line, decode, encode
from joulegate.device.serial_log import SerialLog
from joulegate.errors import Crash, Fault, RigFault

# The core's own errors, from core.h. mbedTLS's are negative.
UNSUPPORTED, NETWORK = 3, 5
_BAD_INPUT = "bad input; one cause is a record longer than CONFIG_MBEDTLS_SSL_IN_CONTENT_LEN"
_ERRORS = {
    1: "a field is missing or out of range",
    2: "out of memory",
    UNSUPPORTED: "this firmware is built without it",
    4: "not configured",
    NETWORK: "the connection was lost",
    6: "malformed HTTP",
    7: "the body differs from the payload",
    -0x7100: f"error -0x7100, {_BAD_INPUT}",
    -135: f"error -135, {_BAD_INPUT}",  # the same, in Mbed TLS 4
}
# Resets that come from outside the firmware, and what to check.
_RIG_RESETS = {
    "brownout": "its supply sagged; check the USB cable, the hub and the shunt's wiring",
    "poweron": "it lost power or its reset line was pulled; check the USB cable",
}
# How the virtual device and ESP-IDF say why they panic.
_PANIC = re.compile(rb"(?:^panic: |\*\*\*ERROR\*\*\* |Guru Meditation Error: )([ -~]{1,300})")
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


class Disconnected(RigFault):
    """A connection ended too early. `Link.blame` says whose fault that is."""


class Link:
    def __init__(self, serial: SerialLog, deadline_s: float, simulated: bool = False) -> None:
        self.serial = serial
        self.deadline_s = deadline_s
        """The longest that the device may take over anything."""
        self._simulated = simulated
        """The device runs on this host. It loses no packet, and tells by itself when it hangs."""
        self._panic = ""

    def ask(self, verb: str, **fields: int | str | bytes) -> Line:
        self.send(verb, **fields)
        return self.expect("ok", f"`{verb}`")

    def send(self, verb: str, **fields: int | str | bytes) -> None:
        self.serial.write(encode(verb, **fields))

    def await_boot(self, within_s: float | None = None) -> Line | None:
        """Skip all that came before a reset. None if the firmware does not come up."""
        for timeout_s in slices(within_s or self.deadline_s):
            try:
                line = self._read_line(timeout_s)
            except RigFault:  # the reset may have cut a line short
                if self.serial.console.lost:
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
            raise self.unexpected(line, after)
        return line

    def explain(self, fault: Fault, mhz: int) -> Fault:
        """What really happened, given how a connection failed at the host's end."""
        timed_out = isinstance(fault.__cause__, TimeoutError)
        line = self._whole_line(_GRACE_S)
        if not line:
            # The device may wait on the dead connection for a while yet. After a pause of the
            # host, it may also be only just starting on its part.
            self.send("hello")
            line = self._whole_line(self.deadline_s)
        if not line:
            return self._hung("a request")
        if _is_hello(line):
            return self.blame(fault)
        if line.verb == "ready" or not line.get("cycles"):
            return self.unexpected(line, "a request")
        if (code := line.number("code")) not in (0, NETWORK):
            return Crash(f"the device ended the connection with {describe(code)} ({fault})")
        if timed_out and line.number("cycles") / (mhz * 1e6) > _BUSY_SHARE * self.deadline_s:
            return self._hung("a request")
        if code == 0 and isinstance(fault.__cause__, EOFError):  # TCP closes after all its data
            return Crash("the device closed the connection before the end of the body")
        return self.blame(fault)

    def blame(self, fault: Fault) -> Fault:
        """A lost connection is the network's fault, where there is a network."""
        if not isinstance(fault, Disconnected):
            return fault
        if not self._simulated:
            return RigFault(f"{fault}; check the access point")
        timed_out = isinstance(fault.__cause__, TimeoutError)
        return self._hung("a request") if timed_out else Crash(str(fault))

    def unexpected(self, line: Line, after: str) -> Fault:
        """Whose fault it is that this line came, and not the answer."""
        if line.verb == "ready":
            reset = line.get("reset")
            if reset in _RIG_RESETS:
                return RigFault(f"the device reset during {after}: {_RIG_RESETS[reset]}")
            why, self._panic = self._panic and f": {self._panic}", ""
            return Crash(f"the device reset during {after} (reset reason: {reset}){why}")
        if line.verb == "error" and line.get("reason").startswith("line-"):
            return RigFault(f"{after} reached the device damaged; check the USB cable")
        if (line.get("reason"), line.get("code")) == ("fetch", str(NETWORK)):
            advice = "" if self._simulated else "; check the access point and the firewall"
            return RigFault(f"the device cannot reach this host{advice}")
        if line.verb == "error":
            code, verb = line.number("code"), line.get("reason")
            return Refusal(f"the device refused {after}: {describe(code)}", verb, code)
        if line.verb == "served":
            return RigFault("another client is using the device; give it a network of its own")
        return Crash(f"the device answered {after} with `{line.verb}`")

    def _silence(self, if_alive: Fault, after: str) -> Fault:
        """Firmware that is well answers `hello` at once; a slow one answers what came before."""
        self.send("hello")
        line = self._whole_line(_GRACE_S)
        if line and _is_hello(line):
            return if_alive
        if line and line.verb not in ("ok", "served"):
            return self.unexpected(line, after)
        return self._hung(after)

    def _hung(self, after: str) -> Fault:
        took = f"{after} took more than {self.deadline_s:g} s"
        if self._simulated:
            return RigFault(f"this host was paused or overloaded: {took}")
        return Crash(f"the device hung: {took}")

    def _whole_line(self, within_s: float) -> Line | None:
        """A panic can cut a line short just as a bad cable can. The restart tells which it was."""
        try:
            return self._next_line(within_s)
        except RigFault:
            if ready := self.await_boot(_GRACE_S):
                return ready
            raise

    def _next_line(self, within_s: float) -> Line | None:
        return next(filter(None, map(self._read_line, slices(within_s))), None)

    def _read_line(self, timeout_s: float) -> Line | None:
        """None for silence, or for a line of the device's log."""
        if not (heard := self.serial.read_line(timeout_s)):
            return None
        if panic := _PANIC.search(heard.text):
            self._panic = panic[1].decode().strip()
        return decode(heard.text)


def _is_hello(line: Line) -> bool:
    return line.verb == "ok" and bool(line.get("mbedtls"))

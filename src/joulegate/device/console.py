"""A pytest-embedded `dut` that answers at once, with or without pytest.

pytest-embedded's fixtures poll the port every 50 ms and pass its output through a second process
and a file. The suite makes hundreds of round trips a cell, so the same classes are joined here by
a blocking read and a pipe. That also lets a rig make a new `dut` after a fault.
"""

import contextlib
import fcntl
import os
import termios
import threading
from collections import deque
from collections.abc import Sequence
from typing import Any

import serial
from pytest_embedded.log import PexpectProcess

from joulegate.clock import Clock
from joulegate.device.secrets import hide
from joulegate.errors import Fault, RigFault

_LOG_CHUNKS = 2000
_LOG_BYTES = 16 * 1024
_PIPE_BYTES = 1 << 20
_REOPEN_EVERY_S = 0.01
_BITS_A_BYTE = 10


def unplugged(error: OSError) -> RigFault:
    return RigFault(f"the serial port went away ({error}); check the USB cable")


class Console:
    """Stands where pytest-embedded expects its message queue."""

    def __init__(self, clock: Clock) -> None:
        self.line_times_s: deque[float] = deque()
        """When each line that is still to be read arrived."""
        self._clock = clock
        output, self._input = os.pipe()
        self.pexpect_proc = PexpectProcess(output)
        self.pexpect_proc.delayafterread = None
        self.lost: Fault | None = None
        """Why the device can no longer be heard."""
        self._log: deque[bytes] = deque(maxlen=_LOG_CHUNKS)
        self.byte_s = 0.0
        """How long a byte takes to send, where lines are timed closely."""
        self.transcript: bytearray | None = None
        """All that an application has printed since `clear_log`, whoever has read it."""
        self.port_is_there = threading.Event()
        self.port_is_there.set()
        self.port_has_vanished = False
        self._secrets: Sequence[str] = ()

    def attend_application(self, baud: int | None, secrets: Sequence[str]) -> None:
        """It may print anything at any time, and its port may vanish while it sleeps."""
        self.byte_s = _BITS_A_BYTE / baud if baud else 0
        self.transcript, self._secrets = bytearray(), secrets
        fcntl.fcntl(self._input, fcntl.F_SETPIPE_SZ, _PIPE_BYTES)

    @property
    def log(self) -> str:
        """The end of what the device and esptool have printed."""
        if self.transcript:  # twice as much, so that no secret is cut before it is hidden
            text = self.transcript[-2 * _LOG_BYTES :].decode(errors="replace")
            return hide(text, self._secrets)[-_LOG_BYTES:]
        return b"".join(self._log.copy())[-_LOG_BYTES:].decode(errors="replace")

    def clear_log(self) -> None:
        self._log.clear()
        if self.transcript is not None:
            self.transcript.clear()
            self.line_times_s.clear()  # a test's `expect` reads lines without their times

    def dut_arguments(self) -> dict[str, Any]:
        return {
            "pexpect_proc": self.pexpect_proc,
            "msg_queue": self,
            "pexpect_logfile": os.devnull,
            "test_case_name": "joulegate",
        }

    def relay(self, port: serial.SerialBase, stop: threading.Event) -> None:
        """Pass the port's output to `dut.expect` until told to stop."""
        with contextlib.suppress(BrokenPipeError):  # closed while the device was talking
            while not stop.is_set():
                try:
                    data = port.read(port.in_waiting or 1)  # type: ignore[attr-defined]
                except OSError as error:
                    if self.transcript is None:
                        self.lose(unplugged(error))
                        return
                    self._reopen(port, stop)
                    continue
                if data:
                    self._log.append(data)
                    if self.transcript is not None:
                        self.transcript += data
                    self._pass_on(data)

    def _reopen(self, port: serial.SerialBase, stop: threading.Event) -> None:
        """The order of the modem lines is esp-idf-monitor's, which does not reset the chip."""
        self.port_is_there.clear()
        self.port_has_vanished = True
        while True:
            with contextlib.suppress(OSError, termios.error):
                port.close()
                port.rts = port.dtr = True
                port.open()  # type: ignore[attr-defined]
                port.rts = False
                port.dtr = False
                self.port_is_there.set()
                return
            if stop.wait(_REOPEN_EVERY_S):
                return

    def lose(self, fault: Fault) -> None:
        self.lost = fault
        self._pass_on(b"\n")  # which wakes whoever waits

    def _pass_on(self, data: bytes) -> None:
        now_s, end = self._clock.now(), -1
        while (end := data.find(b"\n", end + 1)) >= 0:
            self.line_times_s.append(now_s - (len(data) - 1 - end) * self.byte_s)
        os.write(self._input, data)

    def close(self, dut_serial: Any = None) -> None:
        """The pipe's far end goes first, since the port's reader may be blocked on it."""
        self.pexpect_proc.close()
        if dut_serial:
            dut_serial.close()
        os.close(self._input)

    # esptool prints to this as to a file.

    def write(self, text: str) -> None:
        self._log.append(text.encode(errors="replace"))

    def flush(self) -> None:
        pass

    def isatty(self) -> bool:
        return False


class PromptSerial:
    """Mixed in ahead of one of pytest-embedded's serial classes, whose `msg_queue` is a Console."""

    _q: Console
    proc: serial.SerialBase
    _reader: tuple[threading.Thread, threading.Event] | None = None

    def start_redirect_thread(self) -> None:
        if not self._reader:
            stop = threading.Event()
            thread = threading.Thread(target=self._q.relay, args=(self.proc, stop), daemon=True)
            thread.start()
            self._reader = thread, stop

    def stop_redirect_thread(self) -> bool:
        if not self._reader:
            return False
        (thread, stop), self._reader = self._reader, None
        stop.set()
        thread.join(timeout=1)
        return True

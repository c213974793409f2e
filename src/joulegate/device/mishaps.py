"""What in the log of any ESP-IDF application shows that it has crashed, or lost its supply."""

import re

from joulegate.errors import Crash, Fault, RigFault

# From ESP-IDF 5.5: panic.c, abort.c, assert.c, stack_check.c, task_wdt.c and FreeRTOS's ports.
_LAST_WORDS = {
    b"Guru Meditation Error": "the application panicked",
    b"abort() was called at PC": "the application aborted",
    b"assert failed: ": "an assertion of the application failed",
    b"***ERROR*** A stack overflow in task": "a task overflowed its stack",
    b"Stack smashing protect failure": "a function overran its stack frame",
    b"CORRUPT HEAP: ": "the application corrupted its heap",
    b"Task watchdog got triggered": "the task watchdog fired",
    b"No bootable app partitions": "the bootloader finds no application that it can start",
}
_BROWNOUT_WORDS = b"Brownout detector was triggered"

# The ROM prints the number, which soc/reset_reasons.h gives alike for each chip that has it.
_RESET = re.compile(rb"rst:0x([0-9a-f]+) \(")
_DEEP_SLEEP, _BROWNOUT, _RTC_WATCHDOG = 0x5, 0xF, 0x10
_SOFTWARE = {0x3, 0xC}
_WATCHDOGS = {0x7, 0x8, 0x9, 0xB, 0xD, _RTC_WATCHDOG, 0x11, 0x12}
_FROM_OUTSIDE = {0x1, 0x15, 0x16}
"""Power-on, which the EN pin looks like, and the USB port's two."""
_ERROR = re.compile(rb"(^|\x1b\[0;31m)E \([\d:.]+\) ")
"""ESP_LOGE, with either kind of timestamp."""


def is_error(line: bytes) -> bool:
    return bool(_ERROR.search(line))


def is_reset(line: bytes) -> bool:
    return bool(_RESET.search(line))


class Mishaps:
    """Reads each line since the rig reset the chip. A wake from deep sleep is none."""

    def __init__(self, *, may_restart: bool = False) -> None:
        """A test that drives the device `may_restart` it, by a command or by its reset line."""
        self._may_restart = may_restart
        self._has_booted = False
        self._is_powering_on = True

    def of(self, line: bytes) -> Fault | None:
        if _BROWNOUT_WORDS in line:
            return _brownout()
        if what := next((what for words, what in _LAST_WORDS.items() if words in line), None):
            return Crash(what)
        if match := _RESET.search(line):
            return self._of_reset(int(match[1], 16))
        if line.startswith((b"entry 0x", b"I (", b"\x1b[0;32mI (")):
            self._has_booted, self._is_powering_on = True, False
        return None

    def _of_reset(self, reason: int) -> Fault | None:
        is_ours, self._has_booted = not self._has_booted, True
        # Early revisions of the ESP32 need their watchdog to get through power-on.
        excused = self._is_powering_on and reason == _RTC_WATCHDOG
        self._is_powering_on = is_ours and reason in _FROM_OUTSIDE
        if reason == _DEEP_SLEEP or excused or self._is_powering_on:
            return None
        if reason == _BROWNOUT:
            return _brownout()
        if reason in _WATCHDOGS:
            return Crash(f"a watchdog reset the chip (rst:{reason:#x})")
        if self._may_restart and reason in _SOFTWARE | _FROM_OUTSIDE:
            return None
        if reason in _FROM_OUTSIDE:
            return RigFault(
                f"the board was reset from outside or lost its supply (rst:{reason:#x}); check the "
                "supply, and that no other program has the port"
            )
        return Crash(f"the application restarted without having slept (rst:{reason:#x})")


def _brownout() -> RigFault:
    return RigFault("the board browned out; check its supply, and the drop across the shunt")

"""Starts Joulegate's own firmware on a rig, and brings it onto the network."""

from contextlib import suppress

from joulegate.device.device import Device
from joulegate.device.line import Line, decode
from joulegate.device.link import Link, Refusal
from joulegate.device.wifi import PASSWORD_VARIABLE, SSID_VARIABLE
from joulegate.errors import Crash, RigFault
from joulegate.rigs.base import DeviceRig

_NOT_RATED = -1  # firmware/main's answer to `clock`
# ESP-IDF's wifi_err_reason_t, and the two of firmware/main.
_REASONS = {
    (201, 212): f"no such network is in range; check {SSID_VARIABLE}, and that it is on 2.4 GHz",
    (14, 15, 202, 204, 1001): f"the password was refused; check {PASSWORD_VARIABLE}",
    (210, 211): f"the network's security does not match {PASSWORD_VARIABLE}; use WPA2 or WPA3",
    (1000,): "it was given no address; check the network's DHCP server",
}


class _NoStart(RigFault):
    """The rig has kept the firmware from starting."""


def boot(rig: DeviceRig, mhz: int) -> Device:
    _check_last_words(rig.reset())
    try:
        link, ready = _await_ready(rig)
    except _NoStart:
        rig.reset()  # which now repairs the rig, as by a power cycle
        link, ready = _await_ready(rig)
    try:
        device = Device(link, ready, mhz, *rig.network())
    except Refusal as refusal:
        if refusal.verb == "join":
            raise join_fault(refusal.code) from None
        if (refusal.verb, refusal.code) == ("clock", _NOT_RATED):
            raise RigFault(f"this chip is not rated for {mhz} MHz; leave that clock out") from None
        raise
    if not rig.modelled:
        rig.setup.conditions["RSSI"] = f"{device.check_online()} dBm"
    return device


def join_fault(code: int) -> RigFault:
    known = (words for reasons, words in _REASONS.items() if -code in reasons)
    why = next(known, f"ESP-IDF's reason {-code}; check the access point")
    return RigFault(f"the board could not join Wi-Fi: {why}")


def _check_last_words(unread: str) -> None:
    for text in unread.splitlines():
        with suppress(RigFault):  # the reset may have cut it short
            line = decode(text.encode())
            if line and line.verb == "ready" and line.get("reset") in ("panic", "watchdog"):
                why = line.get("reset")
                raise Crash(f"the device reset by itself before this cell ({why})", unread)


def _await_ready(rig: DeviceRig) -> tuple[Link, Line]:
    link = Link(rig.serial, rig.pacing.deadline_s, simulated=rig.modelled)
    if not (ready := link.await_boot(rig.pacing.boot_s)):
        fault = rig.boot_fault()
        raise _NoStart(str(fault), fault.log) if fault else Crash("the firmware does not boot")
    # Not `watchdog`: early revisions of the ESP32 need one to get through power-on.
    if ready.get("reset") in ("panic", "brownout"):
        raise link.unexpected(ready, "booting")
    if not (running := ready.get("elf")).startswith(rig.setup.image):
        raise RigFault(
            f"the board runs image {running[:16]}, not {rig.setup.image}, which this run flashed; "
            "check what else flashes it"
        )
    return link, ready

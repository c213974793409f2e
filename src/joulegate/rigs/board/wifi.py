"""The network's credentials, and why a board could not join it."""

import os

from joulegate.errors import RigFault

SSID_VARIABLE, PASSWORD_VARIABLE = "JOULEGATE_WIFI_SSID", "JOULEGATE_WIFI_PASSWORD"

# ESP-IDF's wifi_err_reason_t, and the two of firmware/main/esp32/wifi.c.
_REASONS = {
    (201, 212): f"no such network is in range; check {SSID_VARIABLE}, and that it is on 2.4 GHz",
    (14, 15, 202, 204, 1001): f"the password was refused; check {PASSWORD_VARIABLE}",
    (210, 211): f"the network's security does not match {PASSWORD_VARIABLE}; use WPA2 or WPA3",
    (1000,): "it was given no address; check the network's DHCP server",
}


class _Secret(bytes):
    def __repr__(self) -> str:
        """pytest prints each function's arguments in the traceback of an unexpected error."""
        return "<secret>"


def credentials() -> tuple[bytes, bytes]:
    """No message quotes them. An open network has no password."""
    ssid, password = (
        _Secret(os.fsencode(os.environ.get(name, "")))
        for name in (SSID_VARIABLE, PASSWORD_VARIABLE)
    )
    if not ssid:
        raise RigFault(f"no Wi-Fi network is given; set {SSID_VARIABLE} and {PASSWORD_VARIABLE}")
    for name, text, most in ((SSID_VARIABLE, ssid, 32), (PASSWORD_VARIABLE, password, 64)):
        if len(text) > most:
            raise RigFault(f"{name} is longer than Wi-Fi's limit of {most} bytes")
        if set(text) & set(b"\r\n"):
            raise RigFault(f"{name} holds a line end; set it again without")
    return ssid, password


def join_fault(code: int) -> RigFault:
    known = (words for reasons, words in _REASONS.items() if -code in reasons)
    why = next(known, f"ESP-IDF's reason {-code}; check the access point")
    return RigFault(f"the board could not join Wi-Fi: {why}")

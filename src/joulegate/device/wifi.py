"""The network's credentials."""

import os

from joulegate.errors import RigFault

SSID_VARIABLE, PASSWORD_VARIABLE = "JOULEGATE_WIFI_SSID", "JOULEGATE_WIFI_PASSWORD"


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

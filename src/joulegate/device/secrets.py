"""Keeps credentials out of an application's log, which reports and comments quote."""

import os
import re
from collections.abc import Iterable

from joulegate.device.wifi import PASSWORD_VARIABLE, SSID_VARIABLE

_SHORTEST = 4
"""Hiding anything shorter would shred the log."""
_LABELLED = re.compile(
    r"""(?i)((?:password|passwd|passphrase|psk|secret|token|api[_-]?key|authorization)"""
    r"""["']?[ \t]*[:=][ \t]*)[^\r\n]+"""
)


def hide(text: str, secrets: Iterable[str]) -> str:
    """Without these, the rig's Wi-Fi credentials, and whatever follows a label like `password:`."""
    known = {*secrets, *(os.environ.get(name, "") for name in (SSID_VARIABLE, PASSWORD_VARIABLE))}
    for secret in sorted(known, key=len, reverse=True):
        if len(secret) >= _SHORTEST:
            text = text.replace(secret, "<secret>")
    return _LABELLED.sub(r"\1<secret>", text)

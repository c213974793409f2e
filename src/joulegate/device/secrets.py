"""Keeps credentials out of an application's log, which reports and comments quote."""

import os
import re
from collections.abc import Iterable

from joulegate.device.wifi import PASSWORD_VARIABLE, SSID_VARIABLE

_SHORTEST = 4
"""Hiding anything shorter would shred the log."""
_PART = 8
"""pexpect and pytest cut what they quote, so this much of a secret is hidden too."""
_LABELLED = re.compile(
    r"""(?i)((?:password|passwd|passphrase|psk|secret|token|api[_-]?key|authorization)"""
    r"""["']?[ \t]*[:=][ \t]*)[^\r\n]+"""
)


def hide(text: str, secrets: Iterable[str]) -> str:
    """Without these, the rig's Wi-Fi credentials, and whatever follows a label like `password:`."""
    known = {*secrets, *(os.environ.get(name, "") for name in (SSID_VARIABLE, PASSWORD_VARIABLE))}
    known |= {repr(each.encode(errors="replace"))[2:-1] for each in known}  # as bytes are quoted
    parts = {
        secret[at : at + _PART]
        for secret in known
        if len(secret) >= _SHORTEST
        for at in range(max(len(secret) - _PART, 0) + 1)
    }
    is_secret = bytearray(len(text))
    for part in parts:
        for found in re.finditer(f"(?={re.escape(part)})", text) if part in text else ():
            is_secret[found.start() : found.start() + len(part)] = b"\1" * len(part)
    shown = (text[slice(*run.span())] for run in re.finditer(b"\0+", is_secret))
    first, last = ([""] * end for end in (is_secret.startswith(b"\1"), is_secret.endswith(b"\1")))
    return _LABELLED.sub(r"\1<secret>", "<secret>".join([*first, *shown, *last]))

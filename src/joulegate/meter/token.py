"""The secret that a meter service and its clients share."""

import os
import re

from joulegate.errors import UsageError

TOKEN_VARIABLE = "JOULEGATE_METER_TOKEN"


def authorization() -> str:
    """The Authorization header. The token is in no file or argument, where others could read it."""
    token = os.environ.get(TOKEN_VARIABLE, "").strip()
    if not re.fullmatch(r"[!-~]{16,256}", token):
        raise UsageError(
            f"set {TOKEN_VARIABLE} to the meter service's token: 16 to 256 ASCII characters with"
            " no space, such as `openssl rand -hex 16` prints"
        )
    return f"Bearer {token}"

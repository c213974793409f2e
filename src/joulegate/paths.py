"""Where Joulegate finds what it ships, and keeps what it builds."""

import os
from pathlib import Path

import platformdirs

_PACKAGE = Path(__file__).parent

# A wheel carries firmware/, certs/ and the rest inside the package; a checkout, at its root.
ASSETS = _PACKAGE / "assets" if (_PACKAGE / "assets").is_dir() else _PACKAGE.parents[1]


def cache_dir() -> Path:
    chosen = os.environ.get("JOULEGATE_CACHE") or platformdirs.user_cache_dir("joulegate")
    return Path(chosen).absolute()

"""Where a project is. The plugin asks this on every pytest run, so it imports nothing of ours."""

from pathlib import Path

SETTINGS_FILE = "joulegate.toml"
OWN_PYTEST_FILE = "joulegate-pytest.ini"
"""The suite's pytest settings, in a project whose pytest.ini is for other tests."""


def find_root(start: Path) -> Path | None:
    return next((root for root in (start, *start.parents) if (root / SETTINGS_FILE).exists()), None)

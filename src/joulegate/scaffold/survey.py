"""What a folder holds already, which decides where `joulegate init` puts things."""

import os
import re
from collections.abc import Iterator
from pathlib import Path

from joulegate.config.root import OWN_PYTEST_FILE
from joulegate.options.scripts import NOT_THE_PROJECTS

PYTEST_MARK = "# Joulegate's regression suite."

_PYTEST_FILES = ("pytest.ini", ".pytest.ini", "pytest.toml", ".pytest.toml")
_SHARED_FILES = ("pyproject.toml", "tox.ini", "setup.cfg")
_TEST_FILE = re.compile(r"(conftest|(py)?test_.*|.*_test)\.py")


def has_its_own_pytest(root: Path) -> bool:
    """Whether a pytest.ini of ours would change what the project's `pytest` does."""
    if _holds(root / "pytest.ini", PYTEST_MARK):
        return False
    return (
        any((root / name).exists() for name in (OWN_PYTEST_FILE, *_PYTEST_FILES))
        or any(_holds(root / name, "pytest") for name in _SHARED_FILES)
        or any(map(_TEST_FILE.fullmatch, _file_names(root)))
    )


def has_its_own_ansible(root: Path) -> bool:
    folder = root / "ansible"
    return folder.exists() and not any(folder.glob("roles/runner/templates/joulegate-*"))


def _holds(path: Path, text: str) -> bool:
    return path.is_file() and text.encode() in path.read_bytes()


def _file_names(root: Path) -> Iterator[str]:
    for _, folders, files in os.walk(root):
        if "pyvenv.cfg" in files:
            folders.clear()
            continue
        folders[:] = [name for name in folders if name[0] != "." and name not in NOT_THE_PROJECTS]
        yield from files

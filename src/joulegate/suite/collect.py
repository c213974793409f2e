"""Asks pytest which tests a rig runs, without running them."""

import os
import subprocess
import tempfile
from collections.abc import Sequence
from pathlib import Path

from joulegate.config.project import Project
from joulegate.errors import UsageError
from joulegate.records.base import Record, load
from joulegate.records.cell import Cell
from joulegate.verdict import NO_TESTS_EXIT_CODE

QUIET = {"PYTHONDONTWRITEBYTECODE": "1", "PY_COLORS": "0"}
"""For a pytest that no one watches, and that should leave the project as it is."""


class Selection(Record):
    tests: dict[str, Cell]
    """By node id, the cell that each test's name and parameters suggest."""


def elsewhere(scratch: Path) -> list[str]:
    """Keeps pytest's cache out of the project."""
    return [f"--override-ini=cache_dir={scratch / 'cache'}"]


def folder_for(project: Project, pytest_args: Sequence[str]) -> Path | None:
    """Where to start pytest. Paths among the user's arguments are relative to where they are."""
    paths = any(os.path.exists(each.split("::")[0]) for each in pytest_args)  # noqa: PTH110
    return None if paths else project.root


def selected_tests(project: Project, *pytest_args: str) -> dict[str, Cell]:
    with tempfile.TemporaryDirectory(prefix="joulegate-") as folder:
        path = Path(folder, "plan.json")
        ours = ["--collect-only", "-qq", f"--joulegate-plan={path}", *elsewhere(Path(folder))]
        done = subprocess.run(
            [*project.pytest_command, *pytest_args, *ours],
            cwd=folder_for(project, pytest_args),
            env=os.environ | QUIET,
            capture_output=True,
            errors="replace",
            check=False,
        )
        if done.returncode not in (0, NO_TESTS_EXIT_CODE):
            said = (done.stdout + done.stderr).strip()
            raise UsageError(f"pytest cannot collect the tests of rig {project.rig_name}:\n{said}")
        return load(path, Selection).tests if path.exists() else {}

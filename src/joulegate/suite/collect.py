"""Asks pytest which tests a rig runs, without running them."""

import subprocess
import tempfile
from pathlib import Path

from joulegate.config.project import Project
from joulegate.errors import UsageError
from joulegate.records.base import Record, load
from joulegate.records.cell import Cell
from joulegate.verdict import NO_TESTS_EXIT_CODE


class Selection(Record):
    tests: dict[str, Cell]
    """By node id, the cell that each test's name and parameters suggest."""


def selected_tests(project: Project) -> dict[str, Cell]:
    with tempfile.TemporaryDirectory(prefix="joulegate-") as folder:
        path = Path(folder, "plan.json")
        command = [*project.pytest_command, "--collect-only", "-qq", f"--joulegate-plan={path}"]
        done = subprocess.run(
            command, cwd=project.root, capture_output=True, errors="replace", check=False
        )
        if done.returncode not in (0, NO_TESTS_EXIT_CODE):
            said = (done.stdout + done.stderr).strip()
            raise UsageError(f"pytest cannot collect the tests of rig {project.rig_name}:\n{said}")
        return load(path, Selection).tests if path.exists() else {}

"""Measures a build with the project's own tests."""

import os
import subprocess
import tempfile
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from joulegate.config.project import Project
from joulegate.errors import NoResults
from joulegate.records.results import Results, load_results
from joulegate.records.run import RUN_FILE
from joulegate.report.folder import clear_results
from joulegate.signals import interrupt_on_sigterm

_GRACE_S = 3


def measure(
    project: Project, *pytest_args: str, record: bool = False, out: Path | None = None
) -> Results:
    """Run the tests that `pytest_args` select, against the baseline, and leave the files in `out`.

    With `record` nothing is compared: a cell that was measured whole is `no-baseline`.
    """
    with interrupt_on_sigterm(), tempfile.TemporaryDirectory(prefix="joulegate-") as scratch:
        folder = (out or Path(scratch)).absolute()
        clear_results(folder)
        ours = [
            *project.options.gate_arguments(),
            *["--record"] * record,
            f"--results-dir={folder}",
        ]
        # Paths among the user's arguments are relative to where they are.
        paths = any(os.path.exists(each.split("::")[0]) for each in pytest_args)  # noqa: PTH110
        command = [*project.pytest_command, *pytest_args, *ours]
        status = _run(command, None if paths else project.root)
        if not (folder / RUN_FILE).exists():
            raise NoResults(status)
        return replace(load_results(folder), status=status)


def _run(command: Sequence[str], folder: Path | None) -> int:
    """If interrupted, have pytest let go of the rig. `subprocess.run` would kill it first."""
    with subprocess.Popen(command, cwd=folder) as pytest:
        try:
            return pytest.wait()
        except KeyboardInterrupt:
            with suppress(subprocess.TimeoutExpired):  # Ctrl-C has reached it too
                pytest.wait(_GRACE_S)
            pytest.terminate()
            pytest.wait()
            raise

"""What the commands that use a rig share: their options, and running the suite."""

import os
import subprocess
import tempfile
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import wraps
from pathlib import Path
from typing import Any

import click

from joulegate.config.options import RIG_OPTIONS, Options
from joulegate.config.project import Project, load_project
from joulegate.records.detail import Detail, load_details
from joulegate.records.run import RUN_FILE, Run, load_run
from joulegate.suite.signals import interrupt_on_sigterm
from joulegate.verdict import Verdict

_GRACE_S = 3


def with_project(command: Callable[..., None]) -> Callable[..., None]:
    """Give a command the suite's rig options, and pass it the `project` that they make."""

    @wraps(command)
    def run(**given: Any) -> None:
        options = Options(**{option.field: given.pop(option.field) for option in RIG_OPTIONS})
        command(project=load_project(options), **given)

    for option in reversed(RIG_OPTIONS):
        run = click.option(
            option.flag,
            type=option.parse,
            metavar=option.metavar,
            multiple=option.repeats,
            help=option.help,
        )(run)
    return run


def record_suite(
    project: Project, requests: int, pytest_args: Sequence[str] = ()
) -> tuple[Run, dict[str, Detail]]:
    """Take `requests` samples of each selected cell, and compare them with nothing.

    A cell that was measured whole comes back as `no-baseline`; any other verdict is a fault.
    """
    with interrupt_on_sigterm(), tempfile.TemporaryDirectory(prefix="joulegate-") as folder:
        ours = ["--record", f"--requests={requests}", f"--results-dir={folder}"]
        # Paths among the user's arguments are relative to where they are.
        paths = any(os.path.exists(each.split("::")[0]) for each in pytest_args)  # noqa: PTH110
        command = [*project.pytest_command, *pytest_args, *ours]
        status = _run(command, None if paths else project.root)
        path = Path(folder, RUN_FILE)
        if not path.exists():  # pytest has said why
            raise click.exceptions.Exit(status if status > 0 else Verdict.INCONCLUSIVE.exit_code)
        return load_run(path), load_details(path)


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

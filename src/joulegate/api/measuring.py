"""Measures a build with the project's own tests."""

import os
import subprocess
import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import replace
from pathlib import Path

from joulegate.config.project import Project
from joulegate.errors import NoResults
from joulegate.records.results import Results, load_results
from joulegate.records.run import RUN_FILE
from joulegate.report.folder import clear_results
from joulegate.signals import interrupt_on_sigterm
from joulegate.suite.collect import QUIET, elsewhere, folder_for

_GRACE_S = 3
_CELLS_A_WORKER = 3
"""Fewer take less time than a worker does to start."""
_LAST_LINES = 15


def measure(
    project: Project, *pytest_args: str, record: bool = False, out: Path | None = None
) -> Results:
    """Run the tests that `pytest_args` select, against the baseline, and leave the files in `out`.

    With `record` nothing is compared: a cell that was measured whole is `no-baseline`.
    """
    with interrupt_on_sigterm(), _started(project, pytest_args, record=record, out=out) as finish:
        return finish()


def measure_each(
    projects: Sequence[Project], *pytest_args: str, record: bool = False, cells: int = 0
) -> Iterator[Results | NoResults]:
    """Quietly, and on all cores if the rig allows. `cells` is how many a run has, if known."""
    cores = (os.cpu_count() or 1) if projects and projects[0].rig.parallel else 1
    for first in range(0, len(projects), cores):
        batch = projects[first : first + cores]
        workers = min(cores // len(batch), cells // _CELLS_A_WORKER)
        arguments = [*pytest_args, *[f"-n{workers}"] * (workers > 1)]
        done: list[Results | NoResults] = []
        with interrupt_on_sigterm(), ExitStack() as running:
            starts = (_started(each, arguments, record=record, quiet=True) for each in batch)
            for finish in [*map(running.enter_context, starts)]:
                try:
                    done.append(finish())
                except NoResults as none:
                    done.append(none)
        yield from done


@contextmanager
def _started(
    project: Project,
    pytest_args: Sequence[str],
    *,
    record: bool,
    out: Path | None = None,
    quiet: bool = False,
) -> Iterator[Callable[[], Results]]:
    """Gives what waits for pytest. If `quiet`, it prints nothing and leaves the project alone."""
    with tempfile.TemporaryDirectory(prefix="joulegate-") as scratch:
        folder, log = (out or Path(scratch)).absolute(), Path(scratch, "log")
        clear_results(folder)
        ours = [*project.options.gate_arguments(), *["--record"] * record]
        ours += [f"--results-dir={folder}", *elsewhere(Path(scratch)) * quiet]
        with log.open("wb") as file:
            pytest = subprocess.Popen(
                [*project.pytest_command, *pytest_args, *ours],
                cwd=folder_for(project, pytest_args),
                env=os.environ | QUIET if quiet else None,
                stdout=file if quiet else None,
                stderr=file if quiet else None,
            )

        def finish() -> Results:
            status = pytest.wait()
            if not (folder / RUN_FILE).exists():
                raise NoResults(status, _last_words(log.read_text(errors="replace")))
            return replace(load_results(folder), status=status)

        try:
            yield finish
        finally:
            _end(pytest)


def _end(pytest: subprocess.Popen[bytes]) -> None:
    """If it still runs, have it let go of the rig. `subprocess.run` would kill it first."""
    with suppress(subprocess.TimeoutExpired):  # Ctrl-C may have reached it too
        pytest.wait(_GRACE_S)
    pytest.terminate()
    pytest.wait()


def _last_words(output: str) -> str:
    """Joulegate's own message if there is one, which comes last."""
    _, ours, message = output.rpartition("\njoulegate: ")
    lines = message.strip().splitlines()
    return "\n".join(lines if ours else lines[-_LAST_LINES:])

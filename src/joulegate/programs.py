"""Runs other programs: with a deadline, with no secrets, and leaving no child behind."""

import contextlib
import os
import signal
import subprocess
from collections.abc import Mapping, Sequence
from pathlib import Path

from joulegate.errors import RigFault

_SHOWN_LINES = 30


def run(command: Sequence[str], deadline_s: float, **variables: str) -> str | None:
    """None if it succeeds, or else the end of what it printed."""
    inherited = {
        name: text for name, text in os.environ.items() if not name.startswith("JOULEGATE_")
    }
    try:
        with subprocess.Popen(
            command,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            env=inherited | variables,
            encoding="utf-8",
            errors="replace",
            process_group=0,
        ) as process:
            try:
                output = process.communicate(timeout=deadline_s)[0]
            except BaseException:
                _end_group(process)
                raise
    except (OSError, subprocess.TimeoutExpired) as error:
        raise RigFault(f"cannot run {command[0]}: {error}") from error
    return "\n".join(output.splitlines()[-_SHOWN_LINES:]) if process.returncode else None


def output_of(
    command: Sequence[str | Path],
    folder: Path,
    deadline_s: float,
    stdin: str = "",
    environment: Mapping[str, str] | None = None,
) -> str:
    """For tools such as git, which answer on stdout. A failure is a `RigFault` with their words."""
    try:
        return subprocess.run(
            command,
            cwd=folder,
            env={**(environment or os.environ), "GIT_TERMINAL_PROMPT": "0"},
            input=stdin,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            timeout=deadline_s,
            check=True,
        ).stdout
    except subprocess.CalledProcessError as error:
        raise RigFault(error.stderr.strip()) from error
    except (OSError, subprocess.TimeoutExpired) as error:
        raise RigFault(str(error)) from error


def without_repository() -> dict[str, str]:
    """The environment, but for what git gives its hooks: that would aim git at their repository."""
    inherited = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE")
    return {name: value for name, value in os.environ.items() if name not in inherited}


def _end_group(process: subprocess.Popen[str]) -> None:
    for number in (signal.SIGTERM, signal.SIGKILL):  # on the first, ninja ends its compilers
        with contextlib.suppress(ProcessLookupError, subprocess.TimeoutExpired):
            os.killpg(process.pid, number)
            process.wait(2)

"""The programs that the rig runs: finding them, and seeing that none outlives the run."""

import os
import re
import shutil
import signal
import subprocess
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import IO, Any

from joulegate.errors import RigFault

_PACKAGES = {"ab": "apache2-utils", "apache2": "apache2", "nginx": "nginx", "setpriv": "util-linux"}
# An ordinary user's PATH leaves out the folder that Debian keeps servers in.
SERVER_FOLDER = "/usr/sbin"
_GRACE_S = 5


def find(program: str) -> str:
    folders = os.pathsep.join([*os.get_exec_path(), SERVER_FOLDER])
    if not (path := shutil.which(program, path=folders)):
        raise RigFault(
            f"{program} is not installed; on Debian or Ubuntu, install the package"
            f" {_PACKAGES[program]}"
        )
    return path


def version(program: str) -> str:
    flag = "-V" if program == "ab" else "-v"
    said = subprocess.run([find(program), flag], capture_output=True, text=True, check=False)
    number = re.search(r"\d+(\.\d+)+", said.stdout + said.stderr)
    return number[0] if number else "unknown"


@contextmanager
def running(
    command: Sequence[str], output: IO[bytes], **options: Any
) -> Iterator[subprocess.Popen[bytes]]:
    """The kernel ends the program if this process is killed before it can."""
    process = subprocess.Popen(
        [find("setpriv"), "--pdeathsig", "TERM", *command],
        stdin=subprocess.DEVNULL,
        stdout=output,
        stderr=output,
        env={},  # A token in ours is no business of a server's.
        start_new_session=True,  # Apache stops by signalling its whole process group.
        **options,
    )
    try:
        yield process
    finally:
        process.terminate()
        with suppress(subprocess.TimeoutExpired):
            process.wait(_GRACE_S)
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)  # the workers of a server that crashed
        process.wait()

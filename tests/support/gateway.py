"""Gateway projects for tests, and a look at the processes that they start."""

import shutil
import time
from contextlib import suppress
from pathlib import Path

from joulegate.config.options import Options
from joulegate.config.project import load_project
from tests.support.system import REPO


def gateway_project(folder, table="", requests=1):
    """A project in `folder` with the users' gateway tests, and a rig `g` with short rounds."""
    shutil.copytree(REPO / "tests/gateway", folder / "tests/gateway", dirs_exist_ok=True)
    (folder / "pytest.ini").write_text("[pytest]\ntestpaths = tests/regression\n")
    rigs = '[rigs.virtual]\nkind = "virtual"\n[rigs.g]\nkind = "gateway"\nround_s = 0.1\n'
    (folder / "joulegate.toml").write_text(rigs + table)
    return load_project(Options(rig="g", requests=requests), folder)


def session_members(leader_pid):
    """The /proc folders of the living processes in a server's session."""
    members = []
    for path in Path("/proc").glob("[0-9]*/stat"):
        with suppress(OSError):
            state, _, _, session = path.read_text().rpartition(")")[2].split()[:4]
            if int(session) == leader_pid and state != "Z":
                members.append(path.parent)
    return members


def wait_until(condition, seconds=30):
    deadline_s = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline_s, "it never happened"
        time.sleep(0.02)

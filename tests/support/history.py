"""A user's project with one workload, and a git history of its cost."""

import hashlib
import subprocess

from tests.support.checkout import Checkout
from tests.support.github_api import git

ROUNDS = 20_000
CELL = "work[240mhz]"
SETTINGS = '[firmware]\nsdkconfig = ["sdkconfig.defaults"]\nworkloads = ["work.c"]\n'
TEST = """
def test_work(bench):
    bench.workload("work", expect=b"").assert_within_baseline()
"""
_WORK = """
#include "joulegate.h"
#include "mbedtls/build_info.h"

__attribute__((noinline)) static void spin(unsigned rounds)
{
    for (volatile unsigned i = 0; i < rounds; i++) {
    }
}

JG_WORKLOAD(work)
{
    volatile unsigned rounds = %d; // or the compiler would shape the loop to suit the number
    spin(rounds);
    %s
    return 0;
}
"""


def work(factor=1, statement=""):
    """The file of a workload that costs so many times the first one."""
    return {"work.c": _WORK % (round(ROUNDS * factor), statement)}


BROKEN = work(statement="this is not C")
FIRST = work() | {
    ".gitignore": "results/\n__pycache__/\n",
    "joulegate.toml": SETTINGS,
    "pytest.ini": "[pytest]\n",
    "sdkconfig.defaults": "",
    "test_work.py": TEST,
}


class History(Checkout):
    def __init__(self, root):
        self.root = root
        root.mkdir(parents=True)
        git(root, "init", "--initial-branch=main")

    def write(self, files):
        for name, text in files.items():
            (self.root / name).parent.mkdir(parents=True, exist_ok=True)
            (self.root / name).write_text(text)

    def commit(self, files, subject="A change"):
        self.write(files)
        git(self.root, "add", "--all")
        git(self.root, "commit", "--allow-empty", "--message", subject)
        return git(self.root, "rev-parse", "HEAD")

    def import_line(self, length, changes):
        """So many commits at once. `changes` has the files of those that change any, by place."""
        stream = ""
        for place in range(length):
            files = {**(FIRST if place == 0 else {}), **changes.get(place, {}), "n": str(place)}
            stream += "commit refs/heads/main\ncommitter Test <test@example.com> 0 +0000\n"
            stream += _data(f"Commit {place}")
            stream += "".join(f"M 644 inline {name}\n{_data(text)}" for name, text in files.items())
        command = ["git", "fast-import", "--quiet"]
        subprocess.run(command, cwd=self.root, input=stream.encode(), check=True)
        git(self.root, "reset", "--hard")
        return git(self.root, "rev-list", "--reverse", "HEAD").split()

    def state(self):
        """Every file of the working tree and of .git, but for the results."""
        files = (path for path in self.root.rglob("*") if path.is_file())
        return {
            path: hashlib.sha256(path.read_bytes()).digest()
            for path in files
            if path.relative_to(self.root).parts[0] != "results"
        }


def _data(text):
    return f"data {len(text.encode())}\n{text}\n"

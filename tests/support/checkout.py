"""A copy of the repository's firmware and suite, to change and run as a user would."""

import os
import shutil
import signal
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

from joulegate.build.mbedtls import project_tree
from joulegate.config.project import load_project
from joulegate.records.run import Run, load_run

ROOT = Path(__file__).parents[2]
CORE = "firmware/components/joulegate/src"
_FILES = ("joulegate.toml", "pytest.ini", "conftest.py")
_FOLDERS = ("firmware", "examples", "tests/regression", "tests/baselines")

# Useless work, in a function with a name to look for.
WASTE = """
__attribute__((noinline)) static void planted(unsigned rounds)
{
    for (volatile unsigned i = 0; i < rounds; i++) {
    }
}
"""


@dataclass
class Outcome:
    status: int
    output: str
    run: Run | None

    def cells(self, verdict):
        return {result.cell.id for result in self.run.cells if result.verdict == verdict}

    def __getitem__(self, cell_id):
        return next(result for result in self.run.cells if result.cell.id == cell_id)

    def cause(self, cell_id):
        return "\n".join(self[cell_id].cause)

    def failed_metrics(self, cell_id):
        return {each.metric for each in self[cell_id].comparisons if each.verdict == "regression"}


class Checkout:
    def __init__(self, root):
        self.root = root
        for folder in _FOLDERS:
            shutil.copytree(ROOT / folder, root / folder, ignore=shutil.ignore_patterns("build"))
        for file in _FILES:
            shutil.copy(ROOT / file, root / file)

    def edit(self, path, old, new):
        file = self.root / path
        text = file.read_text()
        assert old in text
        file.write_text(text.replace(old, new, 1))

    def plant(self, path, function, statement):
        """Put a statement at the start of a C function, and `planted` ahead of it."""
        file = self.root / path
        text = file.read_text()
        start = text.rindex("\n", 0, text.rindex(function))
        body = text.index("\n{", start) + 2
        file.write_text(text[:start] + WASTE + text[start:body] + statement + text[body:])

    def copy_mbedtls(self):
        """Into `mbedtls/`, for `--mbedtls-src`."""
        tree = project_tree(load_project(start=self.root))
        for folder in ("include", "library"):
            shutil.copytree(tree.root / folder, self.root / "mbedtls" / folder)
        return self.root / "mbedtls"

    def own_mbedtls(self):
        """Build with a copy of mbedTLS from now on, and return its folder of C files."""
        library = self.copy_mbedtls() / "library"
        self.edit("joulegate.toml", "[firmware]", '[firmware]\nmbedtls = "mbedtls"')
        return library

    def add_settings(self, text):
        with (self.root / "joulegate.toml").open("a") as settings:
            settings.write(f"\n{text}\n")

    def start(self, *arguments, module="pytest", **environ):
        inherited = {k: v for k, v in os.environ.items() if not k.startswith("PYTEST_")}
        return subprocess.Popen(
            [sys.executable, "-m", module, *map(str, arguments)],
            cwd=self.root,
            env=inherited | {"COLUMNS": "200", **environ},
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            # A job in the background of a shell inherits Ctrl-C as ignored.
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
        )

    def finish(self, process):
        output = process.communicate(timeout=900)[0]
        record = self.root / "results" / "run.json"
        return Outcome(process.returncode, output, load_run(record) if record.exists() else None)

    def pytest(self, *arguments, **environ):
        return self.finish(self.start(*arguments, **environ))

    def joulegate(self, *arguments):
        return self.finish(self.start(*arguments, module="joulegate"))

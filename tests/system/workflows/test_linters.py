import os
import re
import subprocess

import pytest

from tests.support.system import PATH, REPO

SCRIPTS = [
    *REPO.glob("ansible/roles/*/files/*.sh"),
    *REPO.glob(".github/actions/*/*.sh"),
    REPO / "tests/system/install.sh",
    REPO / "src/joulegate/scaffold/templates/with-joulegate",
]


def run(*command, folder=REPO, **variables):
    environment = os.environ | {"PATH": PATH, "NO_COLOR": "1", "LC_ALL": "C.UTF-8", **variables}
    done = subprocess.run(
        command, cwd=folder, env=environment, input="", capture_output=True, text=True
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout + done.stderr


@pytest.mark.parametrize(
    "command",
    [["actionlint"], ["zizmor", "--offline", ".github"], ["shellcheck", *SCRIPTS]],
    ids=lambda command: command[0],
)
def test_clean(command):
    run(*command)


def test_ansible_lint_is_clean(tmp_path):
    said = run("ansible-lint", "--strict", folder=REPO / "ansible", ANSIBLE_HOME=str(tmp_path))
    assert "'production'" in said


def test_every_job_has_a_time_limit_and_no_shell_line_an_expression():
    for path in REPO.glob(".github/workflows/*"):
        text = path.read_text()
        assert len(re.findall("(?m)^    runs-on:", text)) == text.count("timeout-minutes:")
        scripts = re.findall(r"(?m)^ {6}[- ] run:.*(?:\n {10}.*)*", text)
        assert scripts
        assert not [script for script in scripts if "${{" in script]


@pytest.mark.parametrize("python", ["3.11", "3.13"])  # those of Debian 12 and 13
def test_the_rigs_dependencies_have_wheels_for_arm64(tmp_path, python):
    """esptool has no wheel, but is pure Python."""
    said = run(
        *("uv", "pip", "install", "--dry-run", f"--target={tmp_path}", "--require-hashes"),
        *("--python-platform=aarch64-manylinux_2_36", f"--python-version={python}"),
        *("--only-binary=:all:", "--no-binary=esptool", "--requirements=requirements/board.txt"),
    )
    assert "+ cryptography" in said
    assert not re.search("ziglang|wasmtime", said)

"""An earlier run's files are never taken for this one's, and go only when they must."""

import signal

import pytest

KILL = "import os, signal; os.kill(os.getpid(), signal.SIGKILL)"
THEIRS = {"notes.md": "pass", "unit.xml": '<testsuite failures="0"/>', "run.csv": "pass"}


@pytest.fixture
def results(project):
    """What is in the folder besides the user's own files, which must all still be there."""
    folder = project.root / "results"
    for name, text in THEIRS.items():
        (folder / name).write_text(text)

    def ours():
        assert {name: (folder / name).read_text() for name in THEIRS} == THEIRS
        return {
            file.name: file.stat().st_mtime_ns
            for file in folder.iterdir()
            if file.name not in THEIRS
        }

    return ours


@pytest.mark.parametrize(
    ("arguments", "status"),
    [
        (["--rig", "nope"], 4),
        (["--no-such-option"], 4),
        (["--requests", "many"], 4),
        (["-n", "many"], 4),
        (["-k", "and and"], 4),
        (["tests/regression/test_nope.py"], 4),
        (["-k", "nope", "--junitxml=results/new.xml"], 5),
        (["-k", "nope", "-n1"], 5),
        (["--mbedtls-src", "firmware"], 4),
    ],
)
def test_a_bad_command_line_leaves_no_verdict(project, results, arguments, status):
    assert project.pytest(*arguments).status == status
    assert not results()


@pytest.mark.parametrize("path", ["joulegate.toml", "conftest.py", "tests/baselines/virtual.json"])
def test_nor_does_a_broken_file(project, results, path):
    (project.root / path).write_text("(")
    assert project.pytest("-k", "hash").status == 4
    assert not results()


@pytest.mark.parametrize(
    ("path", "text", "arguments"),
    [
        ("conftest.py", KILL, ()),
        ("conftest.py", KILL, ("-k", "hash")),
        ("tests/regression/test_z.py", KILL, ("tests/regression",)),
        ("tests/unit/test_z.py", f"def test_z(bench): {KILL}", ("tests", "-k", "test_z")),
    ],
)
def test_nor_does_sigkill(project, results, path, text, arguments):
    (project.root / path).write_text(text)
    assert project.pytest(*arguments).status == -signal.SIGKILL
    assert not results()


def test_only_the_folder_that_is_named_is_cleared(project, results):
    before = results()
    assert project.pytest("--results-dir=other", "--rig=nope").status == 4
    assert results() == before
    (project.root / "results").rename(other := project.root / "other")
    assert project.pytest("--results-dir", other, "--no-such-option").status == 4
    assert {file.name for file in other.iterdir()} == set(THEIRS)


@pytest.mark.parametrize(
    ("arguments", "status"),
    [
        (["--collect-only"], 0),
        (["--collect-only", "--rig=nope"], 4),
        (["--help"], 0),
        (["--fixtures"], 0),
        (["tests/unit"], 0),
        (["tests/unit", "-k", "nope"], 5),
        (["tests/unit", "--no-such-option"], 4),
        (["tests", "-k", "test_own"], 0),
    ],
)
def test_a_run_that_is_not_of_the_suite_leaves_them(project, results, arguments, status):
    before = results()
    assert project.pytest(*arguments).status == status
    assert results() == before


def test_so_does_a_projects_own_pytest_beside_the_suites(project, results):
    before = results()
    (project.root / "pytest.ini").rename(project.root / "joulegate-pytest.ini")
    (project.root / "pytest.ini").write_text("[pytest]\ntestpaths = tests/unit\n")
    assert project.pytest().status == 0
    assert results() == before


@pytest.mark.parametrize(("keyword", "status"), [("hash", 0), ("nope", 5)])
def test_and_a_baseline_update(project, results, keyword, status):
    before = results()
    assert project.joulegate("baseline", "update", "--reason=why", "-k", keyword).status == status
    assert results() == before


@pytest.mark.parametrize(
    "arguments",
    [
        ("compare", "nope", "nope"),
        ("compare", "nope", "nope", "--tolerance=5"),
        ("merge", "nope"),
        ("merge", "--rig="),
        ("merge", "--no-such-option"),
    ],
)
def test_a_command_that_fails_leaves_no_verdict_in_its_folder(project, results, arguments):
    assert project.joulegate(*arguments, "--out", "results").status == 4
    assert not results()


@pytest.mark.parametrize("given", ["results", "results/run.json", "--help"])
def test_unless_it_was_to_read_it(project, results, given):
    before = results()
    project.joulegate("merge", given, "--out", "results")
    assert results() == before


@pytest.mark.parametrize("call", ["fsync", "replace"])
def test_an_update_that_is_killed_in_mid_write_leaves_no_file_behind(project, tmp_path, call):
    (project.root / "killed.py").write_text(
        "import os, signal\nfrom joulegate.cli import main\n"
        f"os.{call} = lambda *_: os.kill(os.getpid(), signal.SIGKILL)\nmain()"
    )
    folder = project.root / "tests/baselines"
    before = {file: file.read_bytes() for file in folder.iterdir()}
    update = ("baseline", "update", "--reason=why", "--from", "results")
    outcome = project.finish(project.start(*update, module="killed", TMPDIR=str(tmp_path)))
    assert outcome.status == -signal.SIGKILL
    assert {file: file.read_bytes() for file in folder.iterdir()} == before

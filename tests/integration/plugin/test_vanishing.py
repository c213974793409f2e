"""A check cannot vanish, and a selection or a limit cannot miss, without the run saying so."""

import json
import re
import shutil
from pathlib import Path
from xml.etree import ElementTree

import pytest

from joulegate.config.project import load_project
from joulegate.github.annotations import annotations
from joulegate.records.run import load_run
from tests.support.checkout import Checkout

IDLE = {"idle[80mhz]", "idle[240mhz]"}
UPDATE = ("baseline", "update", "--reason=why")
RIG = 'kind = "virtual"'


def add_limit(project, text):
    with (project.root / "joulegate.toml").open("a") as settings:
        settings.write(f"[[rigs.virtual.limits]]\n{text}\n")


def test_a_deleted_test_is_inconclusive_everywhere_until_it_is_pruned(project):
    (project.root / "tests/regression/test_idle.py").unlink()
    outcome = project.pytest("--junitxml=results/tests.xml")
    assert (outcome.status, outcome.cells("inconclusive")) == (10, IDLE)
    pages = [
        (project.root / "results" / name).read_text() for name in ("summary.md", "report.html")
    ]
    (annotation,) = annotations(load_project(start=project.root), outcome.run)
    for text in (outcome.output, *pages, str(annotation)):
        assert "2 of 5 cells inconclusive" in text
        assert "--prune" in text
    assert project.joulegate("export").output.count('"inconclusive"') == 2
    assert "run is inconclusive" in project.joulegate("export", "--format=bencher").output
    junit = ElementTree.parse(project.root / "results/tests.xml")
    assert {case.get("name") for case in junit.findall(".//testcase[failure]")} == IDLE

    assert project.joulegate(*UPDATE).status == 0
    assert project.pytest().status == 10
    assert project.joulegate(*UPDATE, "--prune", "--from", "results").status == 0
    assert project.pytest().status == 0


@pytest.mark.parametrize(
    ("path", "old", "new", "gone"),
    [
        ("joulegate.toml", '"secp192r1", ', "", {"primitive[ecdsa_sign-secp192r1-240mhz]"}),
        ("joulegate.toml", RIG, f'{RIG}\ncells = ["test_hash", "test_sign*"]', IDLE),
        ("pytest.ini", "addopts =", "addopts = -k 'not idle'", IDLE),
        ("pytest.ini", "addopts =", "addopts = --ignore=tests/regression/test_idle.py", IDLE),
        ("pytest.ini", "addopts =", "addopts = --deselect tests/regression/test_idle.py", IDLE),
        ("pytest.ini", "addopts =", "addopts = tests/regression/test_work.py", IDLE),
        ("pytest.ini", "tests/regression", "tests/regression/test_work.py", IDLE),
        ("conftest.py", "pytest_plugins", "collect_ignore_glob = ['*idle*']\npytest_plugins", IDLE),
    ],
)
def test_narrowing_that_is_not_on_the_command_line_is_inconclusive(project, path, old, new, gone):
    project.edit(path, old, new)
    outcome = project.pytest()
    assert (outcome.status, outcome.cells("inconclusive")) == (10, gone), outcome.output


def test_the_same_holds_for_the_environment_for_workers_and_for_a_rigs_own_tests(project):
    assert project.pytest("-n2", PYTEST_ADDOPTS="-k 'not idle'").cells("inconclusive") == IDLE
    project.edit("joulegate.toml", RIG, f'{RIG}\ntests = ["tests/regression/test_work.py"]')
    assert project.pytest("--rig", "virtual").cells("inconclusive") == IDLE


@pytest.mark.parametrize("workers", [(), ("-n1",)])
@pytest.mark.parametrize("others", ["", " tests/unit"])
def test_a_suite_with_no_test_left_is_inconclusive(project, workers, others):
    for file in (project.root / "tests/regression").iterdir():
        file.unlink()
    project.edit("pytest.ini", "tests/regression", f"tests/regression{others}")
    outcome = project.pytest(*workers)
    assert (outcome.status, len(outcome.cells("inconclusive"))) == (10, 5), outcome.output
    assert "restore the tests" in outcome.output


def test_an_option_that_rules_a_cell_out_is_not_green(project):
    (project.root / "tests/regression/test_protocols.py").write_text(
        "def test_protocol(bench, protocol): bench.protocol(**protocol)"
    )
    project.edit("joulegate.toml", RIG, f'{RIG}\ncells = ["test_hash", "test_protocol[resume*"]')
    assert project.joulegate(*UPDATE, "--prune").status == 0
    outcome = project.pytest("--sdkconfig-set=CONFIG_MBEDTLS_SERVER_SSL_SESSION_TICKETS=n")
    assert outcome.status == 10
    assert outcome.cells("inconclusive") == {"protocol[resume-secp256r1-240mhz]"}
    assert "CONFIG_MBEDTLS_SERVER_SSL_SESSION_TICKETS (y -> n)" in outcome.output


@pytest.mark.parametrize(
    "arguments",
    [
        ("-k", "hash"),
        ("-m", "not slow"),
        ("--deselect", "tests/regression/test_work.py::test_sign"),
        ("tests/regression",),
    ],
)
def test_a_selection_on_the_command_line_answers_only_for_itself(project, arguments):
    (project.root / "tests/regression/test_idle.py").unlink()
    add_limit(project, 'workload = "idle"\ntolerance = "2%"')
    assert project.pytest(*arguments).status == 0


def test_parts_that_merge_must_cover_the_baseline_and_the_limits(project):
    def merge():
        return project.joulegate("merge", "hash", "sign", "--out=results")

    (project.root / "tests/regression/test_idle.py").unlink()
    for part in ("hash", "sign"):
        assert project.pytest("-k", part, f"--results-dir={part}").status == 0
    outcome = merge()
    assert (outcome.status, outcome.cells("inconclusive")) == (10, IDLE)

    project.joulegate(*UPDATE, "--prune", "--from", "hash", "sign")
    assert merge().status == 0
    add_limit(project, 'workload = "idle"\ntolerance = "2%"')
    outcome = merge()
    assert (outcome.status, outcome.run) == (4, None)


def test_compare_tells_a_whole_run_from_a_part(project):
    shutil.move(project.root / "results", project.root / "before")
    (project.root / "tests/regression/test_idle.py").unlink()
    project.pytest("-k", "hash")
    assert project.joulegate("compare", "before", "results").status == 0
    project.joulegate(*UPDATE, "--prune")
    assert project.pytest().status == 0
    assert project.joulegate("compare", "before", "results", "--out=out").status == 10
    assert {each.cell.id for each in load_run(project.root / "out").cells if each.vanished} == IDLE


def test_a_run_of_format_1_that_left_cells_out_stays_green(project):
    record = project.root / "results/run.json"
    run = json.loads(record.read_text()) | {"format": 1, "left_out": {"virtual": ["gone"]}}
    del run["whole"]
    record.write_text(json.dumps(run))
    assert project.joulegate("report").run.verdict == "pass"
    assert "in the baseline: gone" in (project.root / "results/report.html").read_text()


@pytest.mark.parametrize(
    ("limit", "named"),
    [
        ('workload = "primitives"\ntolerance = "2%"', 'workload = "primitives"'),
        ('key = "rsa2048"\ntolerance = "2%"', 'key = "rsa2048"'),
        ('workload = "idle"\nmetric = "cycles"\nat_most = 9', 'metric = "cycles"'),
        ('workload = "idle"\nunder_s = 2', "under_s = 2"),
    ],
)
def test_a_limit_that_selects_nothing_is_an_error(project, limit, named):
    add_limit(project, 'key = "P-256"\nunder_s = 2')
    add_limit(project, limit)
    outcome = project.pytest("--junitxml=results/tests.xml")
    assert outcome.status == 4
    assert "limit 2 of rig virtual" in outcome.output
    assert named in outcome.output
    assert "limit 1" not in outcome.output
    assert not list((project.root / "results").iterdir())
    kept = Path(outcome.output.partition("the samples are in ")[2].strip())
    assert len(load_run(kept).cells) == 5
    shutil.rmtree(kept.parent)


def test_an_update_keeps_its_measurements_before_it_fails_for_such_a_limit(project):
    add_limit(project, 'workload = "primitives"\ntolerance = "2%"')
    assert project.joulegate(*UPDATE).status == 4
    assert '"reason": "why"' in (project.root / "tests/baselines/virtual.json").read_text()


@pytest.mark.parametrize(
    ("keyword", "count"),
    [("filter", 0), ("warn", 0), ("prime", 0), ("v1", 0), ("PRIME256v1", 1), ("(prime192v1)", 1)],
)
def test_nothing_that_we_add_widens_a_selection(project, keyword, count):
    listed = project.pytest("--collect-only", "-q", "-k", keyword).output
    assert listed.count("::test_") == count


@pytest.mark.parametrize(
    "arguments",
    [("--rig=",), ("--rig", ""), ("--baseline=",), ("--mbedtls-src=",), ("--results-dir", "")],
)
def test_an_empty_value_is_not_the_default(project, arguments):
    outcome = project.pytest(*arguments)
    assert (outcome.status, outcome.run) == (4, None)
    assert f"{arguments[0].rstrip('=')} is empty" in outcome.output


def test_small_accepted_losses_add_up_in_sight(project):
    baseline = project.root / "tests/baselines/virtual.json"
    stored = json.loads(baseline.read_text())
    cycles = stored["cells"]["primitive[sha256-64b-240mhz]"]["metrics"]["cycles"]
    cycles["value"] /= 1.05
    baseline.write_text(json.dumps(stored))
    assert project.pytest("-k", "hash").status == 1
    project.joulegate(*UPDATE, "-k", "hash")
    outcome = project.pytest()
    assert outcome.status == 0
    pages = [
        (project.root / "results" / name).read_text() for name in ("summary.md", "report.html")
    ]
    for text in (outcome.output, *pages):
        assert re.search(r"Total drift.*sha256-64b.*\+(5\.0|4\.9)\d%", text, re.DOTALL)


@pytest.mark.parametrize("workers", ["0", "2"])
def test_a_selected_cell_that_an_option_rules_out_is_not_green(tmp_path, workers):
    checkout = Checkout(tmp_path)
    without = "--sdkconfig-set=CONFIG_MBEDTLS_ECP_DP_SECP384R1_ENABLED=n"
    outcome = checkout.pytest("-k", "https_request and secp384r1-160", without, "-n", workers)
    assert outcome.status == 10
    assert "SECP384R1_ENABLED is off" in outcome["https_request[secp384r1-160mhz]"].reason

"""`joulegate ci`, in a git repository, against a stand-in for GitHub's API."""

import json
import os
import shutil
from pathlib import Path
from urllib.parse import unquote

import pytest
from click.testing import CliRunner

from joulegate.cli import main
from joulegate.github import verdict
from joulegate.records.baseline import save_baseline
from joulegate.records.detail import save_details
from joulegate.records.run import load_run, save_run
from joulegate.verdict import Verdict
from tests.support import report_runs
from tests.support.gate_runs import BOARD, CELL, OTHER, VIRTUAL, baseline_of, noisy, run_of, worse
from tests.support.github_api import git, github, publish  # noqa: F401
from tests.support.system import REPO

pytestmark = pytest.mark.usefixtures("origin")

SETTINGS = """
matrix = {keys = ["secp256r1"], mhz = [240]}
rigs.virtual = {kind = "virtual", tolerance = "1%"}
rigs.bench = {kind = "board", runs_on = ["joulegate-bench"]}
rigs.desk = {kind = "board"}
"""
SETUPS = {"virtual": VIRTUAL, "bench": BOARD}
OLD = {rig: baseline_of((CELL, noisy()), setup=setup) for rig, setup in SETUPS.items()}


@pytest.fixture
def origin(tmp_path, github, monkeypatch):  # noqa: F811
    (root := tmp_path / "my project").mkdir()
    monkeypatch.chdir(root)
    Path("joulegate.toml").write_text(SETTINGS)
    Path("firmware").mkdir()
    Path("firmware/sdkconfig.defaults").touch()
    Path("test_https.py").write_text((REPO / "tests/regression/test_https.py").read_text())
    for rig, baseline in OLD.items():
        save_baseline(Path(f"tests/baselines/{rig}.json"), baseline)
    return publish(root)


@pytest.fixture
def api(github, origin):  # noqa: F811
    return github


def ci(*arguments):
    return CliRunner().invoke(main, ["ci", *arguments], catch_exceptions=False)


def written(variable):
    return Path(os.environ[variable]).read_text()


def edit_settings(old, new):
    Path("joulegate.toml").write_text(SETTINGS.replace(old, new))


def states(api, commit):
    return [each["state"] for each in api.statuses.get(commit, []) if each["context"] == "verdict"]


def virtual_passes(api):
    api.add_job("rig virtual", "completed", "success")
    save_run(Path("results/virtual/run.json"), run_of((CELL, noisy()), verdict=Verdict.PASS))


def test_the_plan_has_the_rigs_with_a_runner():
    ci("plan")
    edit_settings(', runs_on = ["joulegate-bench"]', "")
    ci("plan")
    assert written("GITHUB_OUTPUT").splitlines() == [
        'rigs=[{"name": "bench", "labels": ["self-hosted", "joulegate-bench"]}]',
        "builds=true",
        "esp_idf=v5.5.4",
        "rigs=[]",
        "builds=false",
        "esp_idf=v5.5.4",
    ]


def test_a_pull_request_builds_firmware_only_for_a_virtual_rig_that_runs_it(monkeypatch):
    monkeypatch.setenv("GITHUB_EVENT_NAME", "pull_request")
    ci("plan")
    edit_settings('tolerance = "1%"', 'toolchain = "esp-idf"')
    ci("plan")
    builds = [line for line in written("GITHUB_OUTPUT").splitlines() if "builds" in line]
    assert builds == ["builds=false", "builds=true"]


def test_firmware_that_does_not_build_is_a_crash_of_the_virtual_rig_that_runs_it(api):
    Path("joulegate.toml").write_text('rigs.virtual = {kind = "virtual", toolchain = "esp-idf"}')
    api.add_job("firmware / firmware", "completed", "failure")
    api.add_job("rig virtual", "completed", "failure")
    result = ci("verdict")
    assert result.exit_code == Verdict.CRASH.exit_code
    assert "The firmware did not build, so rig virtual measured nothing" in result.output


def test_a_virtual_rig_for_another_chip_is_measured_and_needed(api):
    further = 'rigs.c3 = {kind = "virtual", target = "esp32c3"}'
    Path("joulegate.toml").write_text(
        f'matrix.keys = ["secp256r1"]\nrigs.virtual.kind = "virtual"\n{further}'
    )
    assert ci("measure").exit_code == Verdict.NO_BASELINE.exit_code
    chips = [
        load_run(Path("results", rig)).setups[rig].identity["chip"] for rig in ("virtual", "c3")
    ]
    assert chips == ["ESP32", "ESP32-C3"]

    shutil.rmtree("results")
    virtual_passes(api)
    result = ci("verdict")
    assert (result.exit_code, "Rig c3 left no results" in result.output) == (10, True)


def test_outside_a_workflow_it_says_so(monkeypatch):
    monkeypatch.delenv("GITHUB_API_URL")
    result = ci("verdict")
    assert (result.exit_code, "GITHUB_API_URL is not set" in result.output) == (4, True)


def test_an_offline_rig_ends_the_run_as_a_rig_fault(api):
    virtual_passes(api)
    api.add_pull("main", "c0ffee")
    job = api.add_job("rigs / rig bench", "queued", labels=["self-hosted", "joulegate-bench"])
    assert ci("watch", "--minutes=0").exit_code == 12
    assert api.cancelled

    job.update(status="completed", conclusion="cancelled")
    result = ci("verdict")
    assert result.exit_code == 12
    assert "::error title=rig-fault on bench::Rig bench is offline" in result.output
    cells = {each.rig: each.verdict for each in load_run(Path("results")).cells}
    assert cells == {"virtual": Verdict.PASS, "bench": Verdict.RIG_FAULT}
    assert written("GITHUB_OUTPUT") == "verdict=rig-fault\nkeep=true\n"
    assert states(api, "c0ffee") == ["failure"]
    for text in (written("GITHUB_STEP_SUMMARY"), api.comments[0]["body"]):
        assert "**rig-fault:** Rig bench is offline" in text


def test_the_verdict_needs_every_cell_of_a_baseline_whatever_the_job_ran(api):
    edit_settings(', runs_on = ["joulegate-bench"]', "")
    baseline = baseline_of((CELL, noisy()), (OTHER, noisy()))
    save_baseline(Path("tests/baselines/virtual.json"), baseline)
    virtual_passes(api)
    assert ci("verdict").exit_code == 10
    assert states(api, "c0ffee") == ["failure"]
    assert "--prune" in written("GITHUB_STEP_SUMMARY")


def start_by(pull):
    Path(os.environ["GITHUB_EVENT_PATH"]).write_text(json.dumps({"pull_request": pull}))


@pytest.fixture
def pull_request(api, monkeypatch):
    """The run of a pull request whose virtual rig passes. A merge of one run is that run."""
    virtual_passes(api)
    monkeypatch.setattr(verdict, "merge", lambda project, parts, rigs: parts[0])
    start_by(api.add_pull("topic", "beef"))
    monkeypatch.setenv("GITHUB_EVENT_NAME", "pull_request")
    monkeypatch.setenv("GITHUB_REF", "refs/pull/1/merge")


@pytest.mark.usefixtures("pull_request")
@pytest.mark.parametrize(
    ("old", "new", "finding"),
    [
        ('"1%"', '"5%"', "virtual: the tolerance widens from 1% to 5%"),
        ('"1%"', '"0.5%"', None),
        (", mhz = [240]", "", None),
        ("rigs.desk", "primitives.mhz = [80]\nrigs.desk", "mhz no longer has 240"),
        ("rigs.desk", "client.record_bytes = 999\nrigs.desk", "falls from 16384 to 999"),
        (', runs_on = ["joulegate-bench"]', "", "bench: runs_on is removed"),
        ("rigs.bench =", "# ", "bench: the rig is removed"),
        ('"1%"', '"1%", cells = ["test_h*"]', "virtual: cells no longer covers"),
        ("[240]", "[160]", "mhz no longer has 240"),
    ],
)
def test_looser_settings_are_flagged(api, old, new, finding):
    edit_settings(old, new)
    result = ci("verdict")
    assert result.exit_code == 0, result.output
    assert written("GITHUB_OUTPUT") == "verdict=pass\nkeep=false\n"
    for text in (api.comments[0]["body"], unquote(result.output)):
        assert ("loosens the gate" in text) == bool(finding)
        assert (finding or "") in text


@pytest.mark.usefixtures("pull_request")
def test_a_pull_request_is_held_until_its_push_has_been_measured(api, monkeypatch):
    assert (ci("verdict").exit_code, states(api, "beef")) == (0, ["pending"])
    with monkeypatch.context() as push:
        push.setenv("GITHUB_EVENT_NAME", "push")
        push.setenv("GITHUB_SHA", "beef")
        api.add_job("rigs / rig bench", "completed", "success")
        shutil.copytree("results/virtual", "results/bench")
        assert ci("verdict").exit_code == 0
    ci("verdict")  # a later run of the pull request leaves that result alone
    assert states(api, "beef") == ["success", "pending"]


@pytest.mark.usefixtures("pull_request")
def test_with_no_rig_a_pull_request_waits_for_nothing(api):
    edit_settings(', runs_on = ["joulegate-bench"]', "")
    assert (ci("verdict").exit_code, api.statuses) == (0, {})


@pytest.mark.usefixtures("pull_request")
def test_with_a_forks_read_only_token_the_summary_has_the_flag(api):
    start_by(api.add_pull("topic", "beef", repository="stranger/product"))
    api.read_only = True
    slower = baseline_of((CELL, noisy(worse("cycles", 0.2))), old=OLD["virtual"])
    save_baseline(Path("tests/baselines/virtual.json"), slower)
    git(".", "commit", "--all", "--message=Hide a slowdown")
    result = ci("verdict")
    assert (result.exit_code, api.comments) == (0, [])
    assert "::notice title=No comment::This run's token is read-only" in result.output
    assert "the baseline of cycles is worse" in written("GITHUB_STEP_SUMMARY")


def deliver_baselines(*rigs):
    for rig in rigs:
        baseline = OLD[rig]
        for loss in (0.1, 0.21):
            cells = (CELL, noisy(worse("cycles", loss)))
            baseline = baseline_of(cells, setup=SETUPS[rig], old=baseline)
            if loss == 0.1:
                save_baseline(Path(f"tests/baselines/{rig}.json"), baseline)
        save_baseline(Path(f"results/{rig}/baseline.json"), baseline)
        save_details(Path(f"results/{rig}/baseline.json"), {})
    git(".", "commit", "--all", "--message=An earlier update")


def test_a_baseline_pull_request_covers_every_rig_and_is_renewed(api, origin, monkeypatch):
    monkeypatch.setenv("GITHUB_REF_NAME", "feature/tls")
    deliver_baselines("virtual", "bench")
    measured = git(".", "rev-parse", "HEAD")
    assert ci("propose", "--reason=A first try").exit_code == 0
    git(".", "switch", "--detach", measured)
    assert ci("propose", f"--reason={report_runs.HOSTILE}").exit_code == 0

    (pull,), branch = api.pulls, "joulegate/baseline/feature/tls"
    assert (pull["head"]["ref"], pull["base"]["ref"]) == (branch, "feature/tls")
    assert api.dispatched == [("joulegate.yml", branch)] * 2
    assert git(origin, "diff", "--name-only", measured, branch).split() == [
        f"tests/baselines/{rig}.{kind}"
        for rig in ("bench", "virtual")
        for kind in ("details.json.gz", "json")
    ]
    body = pull["body"]
    assert body.count("| +10.0% | +21.0% |") == 2
    assert "loosens the gate" in body
    assert "=1+1 \\<script" in body
    assert "@octocat" not in body


def test_nothing_is_proposed_while_a_rig_is_missing(api, origin):
    deliver_baselines("virtual")
    result = ci("propose", "--reason=first")
    assert (result.exit_code, api.pulls, git(origin, "branch")) == (12, [], "* main")
    assert "rig bench delivered no baseline" in result.output


def test_a_repository_that_forbids_pull_requests_is_told_the_setting(api):
    api.read_only = True
    deliver_baselines("virtual", "bench")
    assert "Allow GitHub Actions to create" in ci("propose", "--reason=first").output


def test_history_keeps_each_run_once_and_survives_a_refused_push(origin, tmp_path):
    hook = origin / "hooks/pre-receive"
    hook.write_text('#!/bin/sh\nrm "$0"; exit 1\n')
    hook.chmod(0o755)
    for attempt, number in enumerate([1, 2, 2]):
        save_run(Path("results/run.json"), report_runs.run_of([report_runs.request()], number))
        assert ci("keep", str(tmp_path / f"runs{attempt}")).exit_code == 0
    assert len(list((tmp_path / "runs2").rglob("*.json"))) == 2
    assert git(origin, "rev-list", "--count", "joulegate-history") == "2"
    assert git(".", "status", "--porcelain") == "?? results/"


@pytest.fixture
def only_an_application(origin):
    Path("joulegate.toml").write_text('rigs.bench = {kind = "board", runs_on = ["lab"]}')
    Path("test_https.py").write_text("def test_cycle(bench): bench.app('build', {'a': 'b'})")
    for name in ("firmware/sdkconfig.defaults", "tests/baselines/virtual.json"):
        Path(name).unlink()


@pytest.mark.usefixtures("only_an_application")
@pytest.mark.parametrize("virtual", ["", 'rigs.virtual.kind = "virtual"'])
def test_a_project_with_only_an_application_gets_its_boards_comment(api, virtual):
    Path("joulegate.toml").write_text(f"{Path('joulegate.toml').read_text()}\n{virtual}")
    Path("firmware/sdkconfig.defaults").touch() if virtual else ci("build", "--out=built")
    api.add_pull("main", "c0ffee")
    assert ci("measure").exit_code == 0
    api.add_job("rigs / rig bench", "completed", "success")
    run = run_of((CELL, noisy()), setup=BOARD, verdict=Verdict.PASS)
    save_run(Path("results/bench/run.json"), run.model_copy(update={"whole": ["bench"]}))

    assert (ci("verdict").exit_code, states(api, "c0ffee")) == (0, ["success"])
    assert "bench" in api.comments[0]["body"]


@pytest.mark.usefixtures("only_an_application")
def test_its_pull_request_waits_for_the_board_and_a_forks_is_not_green(api, monkeypatch):
    monkeypatch.setenv("GITHUB_EVENT_NAME", "pull_request")
    start_by(pull := api.add_pull("topic", "beef"))
    assert (ci("verdict").exit_code, states(api, "beef")) == (0, ["pending"])
    assert "only a board can run these tests" in api.comments[0]["body"]

    start_by(pull | {"head": pull["head"] | {"repo": None}})
    assert ci("verdict").exit_code == Verdict.INCONCLUSIVE.exit_code

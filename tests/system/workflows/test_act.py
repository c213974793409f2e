"""The workflows' own steps, under act."""

import shutil
import subprocess
import sys

import pytest

from joulegate.records.run import load_run
from tests.support.act import act
from tests.support.github_api import GitHub, copy_repository, git, publish
from tests.support.system import REPO

NIST = "CONFIG_MBEDTLS_ECP_NIST_OPTIM"
ONE_CELL = 'kind = "virtual"\ncells = ["test_https_request[secp224r1-240mhz]"]'


@pytest.fixture
def api():
    with GitHub() as service:
        yield service


@pytest.fixture
def project(tmp_path):
    return copy_repository(tmp_path / "project")


def edit(path, old, new):
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))


def virtual_job(project, api):
    done = act(project, api, "push", "joulegate.yml", "virtual")
    results = project.parent / "artifacts/joulegate-rig-virtual/virtual"
    assert (results / "run.json").exists(), done.stdout
    assert (results / "junit.xml").exists()
    assert (results / "report.html").exists()
    return done, load_run(results)


def test_the_virtual_job_is_green_as_committed(project, api):
    publish(project)
    done, run = virtual_job(project, api)
    assert done.returncode == 0, done.stdout
    assert run.verdict.green
    assert len(run.cells) > 21
    assert f"**Joulegate: {run.verdict}.**" in done.stdout  # the job's summary


def test_nist_off_is_red_until_its_baseline_pull_request_is_merged(project, api):
    edit(project / "joulegate.toml", 'kind = "virtual"', ONE_CELL)
    edit(project / "joulegate.toml", "baseline_requests = ", "baseline_requests = 20 # ")
    sdkconfig = project / "firmware/sdkconfig.defaults"
    edit(sdkconfig, f"{NIST}=y", f"{NIST}=n")
    origin = publish(project)
    git(project, "switch", "--create", "smaller")

    done, run = virtual_job(project, api)
    assert (done.returncode, run.verdict) == (1, "regression")
    line = sdkconfig.read_text().splitlines().index(f"{NIST}=n") + 1
    assert f"file=firmware/sdkconfig.defaults,line={line}::{NIST} (y -> n)" in done.stdout

    reason = 'Saves "flash"; $(touch injected)'
    inputs = f"--input=reason={reason}"
    shutil.rmtree(project.parent / "artifacts")
    done = act(project, api, "workflow_dispatch", "joulegate-baseline.yml", "baseline", inputs)
    assert done.returncode == 0, done.stdout
    (pull,), branch = api.pulls, "joulegate/baseline/smaller"
    assert (pull["title"], pull["base"]["ref"]) == (f"Update the baselines: {reason}", "smaller")
    assert "loosens the gate" in pull["body"]
    assert api.dispatched == [("joulegate.yml", branch), ("checks.yml", branch)]

    git(project, "pull", "--ff-only", origin, branch)
    done, run = virtual_job(project, api)
    assert (done.returncode, run.verdict) == (0, "pass")


def test_an_adopting_projects_virtual_job_asks_for_a_first_baseline(tmp_path, api):
    build = [
        sys.executable,
        "-m",
        "hatchling",
        "build",
        "--target=wheel",
        f"--directory={tmp_path}",
    ]
    subprocess.run(build, cwd=REPO, check=True)
    (project := tmp_path / "product").mkdir()
    (project / "conftest.py").write_text("raise SystemExit('the product has its own pytest')\n")
    init = [sys.executable, "-m", "joulegate", "init", f"--source={next(tmp_path.glob('*.whl'))}"]
    subprocess.run(init, cwd=project, check=True)
    edit(project / "joulegate.toml", 'kind = "virtual"', ONE_CELL)
    publish(project)
    done, run = virtual_job(project, api)
    assert (done.returncode, run.verdict) == (1, "no-baseline")

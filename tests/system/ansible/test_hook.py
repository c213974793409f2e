"""The job hooks, under a stand-in for the runner's worker."""

import os
import signal
import subprocess

import pytest

from tests.support.runner_release import RUNNER
from tests.support.system import REPO

HOOKS = REPO / "ansible/roles/runner/files"


def run_job(folder, event, *steps, **environment):
    (folder / ".env").write_text(
        f"ACTIONS_RUNNER_HOOK_JOB_STARTED={HOOKS}/job-started.sh\n"
        f"ACTIONS_RUNNER_HOOK_JOB_COMPLETED={HOOKS}/job-completed.sh\n"
    )
    (folder / "bin").mkdir()
    (folder / "bin/logger").symlink_to("/bin/false")  # keeps refusals out of this host's journal
    return subprocess.run(
        [RUNNER / "bin/Runner.Worker", event, *steps],
        cwd=folder,
        env={"PATH": f"{folder}/bin:{os.environ['PATH']}", **environment},
        capture_output=True,
        text=True,
    )


@pytest.mark.parametrize("event", ["push", "schedule", "workflow_dispatch"])
def test_events_that_need_write_access_run(tmp_path, event):
    job = run_job(tmp_path, event, "echo step ran")
    assert (job.returncode, job.stdout) == (0, "step ran\n")


@pytest.mark.parametrize(
    "event",
    ["pull_request", "pull_request_target", "workflow_run", "issue_comment", "merge_group", ""],
)
def test_after_a_refusal_not_even_an_always_step_runs(tmp_path, event):
    job = run_job(tmp_path, event, "echo step ran")
    assert job.returncode == -signal.SIGKILL
    assert "::error title=Job refused::" in job.stdout
    assert "step ran" not in job.stdout


def test_the_stand_in_does_run_steps_after_a_failure(tmp_path):
    assert run_job(tmp_path, "push", "false", "echo step ran").stdout == "step ran\n"


def test_github_is_told_to_hide_the_password(tmp_path):
    job = run_job(tmp_path, "push", JOULEGATE_WIFI_PASSWORD="100%0A safe")
    assert job.stdout == "::add-mask::100%250A safe\n"


def test_the_workspace_is_emptied_and_nothing_else(tmp_path):
    (tmp_path / "kept").mkdir(0o500)
    litter = f"mkdir -p .git/a; touch .git/a/b; chmod 0 .git/a; ln -s {tmp_path}/kept link"
    assert run_job(tmp_path, "push", litter).returncode == 0
    assert list((tmp_path / "_work/project/project").iterdir()) == []
    assert (tmp_path / "kept").stat().st_mode & 0o777 == 0o500

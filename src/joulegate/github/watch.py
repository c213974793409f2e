"""Notices a rig that is offline. Left alone, its job would wait for 24 hours.

A workflow's token may not list runners. But a job that nothing takes, while no runner with its
labels is at work either, has no runner.
"""

import time
from collections.abc import Collection
from typing import Any

from joulegate.github.api import Api

_POLL_S = 60  # a repository's workflows share 1,000 requests an hour
JobRecord = dict[str, Any]


def jobs_of(api: Api, run_id: str) -> dict[str, JobRecord]:
    """A run's jobs by name, without the `caller / ` that a called workflow's have in front."""
    jobs = api.each(f"actions/runs/{run_id}/jobs", "jobs")
    return {job["name"].rpartition(" / ")[2]: job for job in jobs}


def job_name(rig: str) -> str:
    return f"rig {rig}"


def has_started(job: JobRecord) -> bool:
    return bool(job["runner_name"])


def wait_for_rigs(api: Api, run_id: str, rigs: Collection[str], patience_s: float) -> list[str]:
    """Return the rigs that are offline, as soon as nothing else in the run would be lost."""
    alive_at = dict.fromkeys(rigs, time.monotonic())
    while True:
        jobs = jobs_of(api, run_id)
        waiting = {
            rig: job
            for rig in rigs
            if not (job := jobs.get(job_name(rig)))
            or not (has_started(job) or job["status"] == "completed")
        }
        if not waiting:
            return []
        busy = _labels_at_work(api)
        for rig, job in waiting.items():
            if job and _labels(job) in busy:
                alive_at[rig] = time.monotonic()
        others = (job for name, job in jobs.items() if name != "watch")
        at_work = any(job["status"] == "in_progress" for job in others)
        if not at_work and all(time.monotonic() - alive_at[rig] >= patience_s for rig in waiting):
            return list(waiting)
        time.sleep(_POLL_S)


def _labels(job: JobRecord) -> set[str]:
    return {label.lower() for label in job["labels"]}


def _labels_at_work(api: Api) -> list[set[str]]:
    """The labels of each job that is running, in any run of the repository."""
    return [
        _labels(job)
        for status in ("in_progress", "queued")  # a run with a job of each kind may be either
        for run in api.each("actions/runs", "workflow_runs", status=status)
        for job in api.each(f"actions/runs/{run['id']}/jobs", "jobs")
        if job["status"] == "in_progress"
    ]

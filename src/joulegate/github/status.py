"""The commit status that holds a pull request until the rigs have measured it.

A pull request's own run has only the virtual rig. Its check `verdict` passes in minutes, while the
push's check of that name does not exist before the boards have finished. But where a check and a
status have one name, GitHub requires both.
"""

from joulegate.config.project import Project
from joulegate.github.api import Api
from joulegate.github.job import Job
from joulegate.github.plan import self_hosted_rigs
from joulegate.verdict import Verdict

_CONTEXT = "verdict"


def waits_for_rigs(project: Project, job: Job) -> bool:
    if job.event_name != "pull_request" or not self_hosted_rigs(project):
        return False
    # No rig measures a fork. Its `repo` is null once it is deleted.
    origin = job.event["pull_request"]["head"]["repo"] or {}
    return bool(origin.get("full_name") == job.repository)


def set_status(project: Project, api: Api, job: Job, verdict: Verdict) -> None:
    if job.event_name != "pull_request":
        state, said = "success" if verdict.green else "failure", f"Every rig together: {verdict}"
        _post(api, job.commit, state=state, description=said, target_url=job.url)
        return
    if waits_for_rigs(project, job):
        head = job.event["pull_request"]["head"]
        statuses = api.each(f"commits/{head['sha']}/statuses")
        if not any(status["context"] == _CONTEXT for status in statuses):
            _post(api, head["sha"], state="pending", description="Waiting for the rigs")


def _post(api: Api, commit: str, **status: str) -> None:
    api.call("POST", f"statuses/{commit}", context=_CONTEXT, **status)

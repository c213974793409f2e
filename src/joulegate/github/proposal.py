"""The pull request that changes a branch's baselines."""

import os

from joulegate.config.project import Project
from joulegate.errors import RigFault, UsageError
from joulegate.gate.update import Change, changes
from joulegate.github.api import Api, GitHubError
from joulegate.github.comment import LIMIT_CHARACTERS, open_pull
from joulegate.github.git import git
from joulegate.github.job import Job, variable
from joulegate.github.measure import copy_baseline, new_baseline_path
from joulegate.github.plan import busy_rigs, self_hosted_rigs
from joulegate.github.review import baseline_at, flag, looser_than
from joulegate.records.base import load
from joulegate.records.baseline import Baseline
from joulegate.records.detail import details_path
from joulegate.records.metrics import metric_named
from joulegate.report import words
from joulegate.report.markdown import code, escape, table
from joulegate.text import without_controls

_MOST_ROWS = 40
_TITLE_CHARACTERS = 100
_REASON_CHARACTERS = 2000
_NOT_ALLOWED = (
    'the branch {} is pushed, but this repository must turn on "Allow GitHub Actions to create and '
    'approve pull requests", under Settings > Actions > General'
)


def propose(project: Project, api: Api, job: Job, reason: str) -> str:
    """Open the pull request, or renew the open one, start its checks, and return its address."""
    if variable("GITHUB_REF_TYPE") != "branch":
        raise UsageError(f"{job.branch} is not a branch, so no pull request can target it")
    rigs = [project.on_rig(name) for name in (*busy_rigs(project), *self_hosted_rigs(project))]
    for rig in rigs:
        if not new_baseline_path(rig).exists():
            raise RigFault(f"rig {rig.rig_name} delivered no baseline, so none is proposed")
        copy_baseline(new_baseline_path(rig), rig.baseline_path)

    line = " ".join(without_controls(reason).split())
    text = {
        "title": f"Update the baselines: {line}"[:_TITLE_CHARACTERS],
        "body": _body(project, rigs, job, line),
    }
    branch = f"joulegate/baseline/{job.branch}"
    files = [path for rig in rigs for path in (rig.baseline_path, details_path(rig.baseline_path))]
    git(project.root, "add", "--force", "--", *files)
    git(project.root, "commit", "--message=Update the baselines", f"--message={line}", "--", *files)
    git(project.root, "push", "--force", "origin", f"HEAD:refs/heads/{branch}")
    try:
        if pull := open_pull(api, job, branch):
            api.call("PATCH", f"pulls/{pull['number']}", **text)
        else:
            pull = api.call("POST", "pulls", head=branch, base=job.branch, **text)
    except GitHubError as error:
        raise UsageError(_NOT_ALLOWED.format(branch)) if error.forbidden else error from None

    # What a workflow's token pushes or opens starts no run, but a dispatch does.
    for workflow in ("joulegate.yml", *os.environ.get("JOULEGATE_MORE_CHECKS", "").split()):
        api.call("POST", f"actions/workflows/{workflow}/dispatches", ref=branch)
    return str(pull["html_url"])


def _body(project: Project, rigs: list[Project], job: Job, reason: str) -> str:
    blocks = [
        f"**Reason:** {escape(reason[:_REASON_CHARACTERS])}",
        f"Measured at {job.commit} in [this run]({job.url}).",
        flag(looser_than(project, "HEAD"), job.branch),
    ]
    sections = []
    for rig in rigs:
        new = load(rig.baseline_path, Baseline)
        title = f"### {escape(rig.rig_name)}{' (modelled)' if new.setup.modelled else ''}"
        sections.append((title, sorted(changes(baseline_at(rig, "HEAD"), new), key=_unimportance)))
    rows = _MOST_ROWS
    while True:  # with many rigs, each gets fewer rows
        tables = (f"{title}\n\n{_table(found, rows)}" for title, found in sections)
        body = "\n\n".join(filter(None, [*blocks, *tables]))
        if len(body.encode()) <= LIMIT_CHARACTERS or not rows:
            return body
        rows //= 2


def _unimportance(change: Change) -> tuple[bool, float]:
    """What is dropped comes first, then what moved furthest."""
    return change.after is not None, -max(abs(change.change or 0), abs(change.total_drift or 0))


def _table(found: list[Change], most_rows: int) -> str:
    rows = [
        (
            code(each.cell.id),
            escape(metric_named(each.metric).title),
            words.amount(each.metric, each.before) or "none",
            words.amount(each.metric, each.after) or "dropped",
            words.percent(each.change),
            words.percent(each.total_drift),
        )
        for each in found[:most_rows]
    ]
    text = table(("Cell", "Metric", "Before", "After", "Change", "Total drift"), rows, 2)
    hidden = len(found) - len(rows)
    return f"{text}\n\n{words.count(hidden, 'more figure')}: see the diff." if hidden else text

"""A whole run of the workflow: every rig's results, and why any are missing."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

from rich.console import Console

from joulegate.api.comparing import merge
from joulegate.config.project import Project
from joulegate.errors import UsageError
from joulegate.github.api import Api, GitHubError
from joulegate.github.comment import Pull, update_comment
from joulegate.github.git import fetch
from joulegate.github.job import Annotation, Job, add_to_summary
from joulegate.github.plan import (
    HOSTED_RIG,
    awaiting_firmware,
    busy_rigs,
    hosted_rigs,
    reached_rigs,
    results_folder,
)
from joulegate.github.review import flag, looser_than
from joulegate.github.status import waits_for_rigs
from joulegate.github.watch import JobRecord, has_started, job_name, jobs_of
from joulegate.records.results import Results, load_results
from joulegate.records.run import RUN_FILE, Run
from joulegate.report.files import write_results
from joulegate.report.folder import clear_results
from joulegate.report.markdown import escape, summary
from joulegate.report.terminal import print_run
from joulegate.report.words import SYMBOLS
from joulegate.verdict import Verdict, worst


class Trouble(NamedTuple):
    """Something that went wrong with a job, which no cell shows."""

    rig: str
    verdict: Verdict
    message: str


@dataclass(frozen=True)
class Outcome:
    project: Project
    rigs: list[str]
    run: Run | None
    troubles: list[Trouble]
    is_left_to_rigs: bool = False
    """A pull request has nothing to measure, and a commit status holds it for the boards."""

    @property
    def verdict(self) -> Verdict:
        if self.is_left_to_rigs:
            return Verdict.PASS
        of_cells = self.run.verdict if self.run else Verdict.INCONCLUSIVE
        return worst([of_cells, *(trouble.verdict for trouble in self.troubles)])

    def markdown(self, rigs: list[str]) -> str:
        if not set(rigs) & set(self.rigs):
            return "Nothing was measured on GitHub's runners: only a board can run these tests."
        blocks = [
            f"{SYMBOLS[each.verdict]} **{each.verdict}:** {escape(each.message)}"
            for each in self.troubles
            if each.rig in rigs
        ]
        if self.run and (cells := [each for each in self.run.cells if each.rig in rigs]):
            setups = {rig: setup for rig, setup in self.run.setups.items() if rig in rigs}
            part = self.run.model_copy(update={"cells": cells, "setups": setups})
            blocks.append(summary(part, self.project.settings.battery))
        return "\n\n".join(blocks) or "The results could not be merged: see the run's log."


def conclude(project: Project, api: Api, job: Job) -> Outcome:
    """Merge the rigs' runs into the results folder."""
    hosted = busy_rigs(project)
    rigs = [*hosted, *reached_rigs(project, job.event_name)]
    folder, jobs = results_folder(project), jobs_of(api, job.run_id)
    parts = {rig: load_results(folder / rig) for rig in rigs if (folder / rig / RUN_FILE).exists()}
    runs = {rig: part.run for rig, part in parts.items()}
    waiting = awaiting_firmware(project, job.event_name)
    troubles = [each for rig in rigs for each in troubles_of(rig, runs, jobs, hosted, waiting)]
    # The merge calls each missing cell a rig fault, which a broken build's are not.
    faulty = [trouble.rig for trouble in troubles if trouble.verdict is Verdict.RIG_FAULT]
    clear_results(folder)
    run = _merge(project, list(parts.values()), [*parts, *faulty]) if parts or faulty else None
    return Outcome(project, rigs, run, troubles, not rigs and waits_for_rigs(project, job))


def _merge(project: Project, parts: list[Results], rigs: list[str]) -> Run | None:
    try:
        whole = merge(project, parts, rigs)
    except UsageError as error:  # the verdict is still to be told
        print(Annotation("error", "The results could not be merged", str(error)))
        return None
    folder, battery = results_folder(project), project.settings.battery
    write_results(folder, whole.run, whole.details, whole.baseline_details, battery)
    print_run(whole.run, Console())
    return whole.run


def troubles_of(
    rig: str,
    runs: dict[str, Run],
    jobs: dict[str, JobRecord],
    all_hosted: list[str],
    awaiting_image: list[str],
) -> Iterator[Trouble]:
    hosted = rig in all_hosted
    job = jobs.get(job_name(HOSTED_RIG if hosted else rig))
    ended = job["conclusion"] if job else "skipped"
    if rig in runs:
        of_job = [runs.get(each) for each in (all_hosted if hosted else [rig])]
        if all(run and run.verdict.green for run in of_job) and ended != "success":
            message = f"Every cell of rig {rig} passed, but its job did not ({ended}): see its log."
            yield Trouble(rig, Verdict.INCONCLUSIVE, message)
    elif rig in awaiting_image and jobs.get("firmware", {}).get("conclusion") == "failure":
        message = f"The firmware did not build, so rig {rig} measured nothing: see its job."
        yield Trouble(rig, Verdict.CRASH, message)
    elif hosted or not job or ended == "skipped":
        message = f"Rig {rig} left no results ({ended}): see the log of the first job that failed."
        yield Trouble(rig, Verdict.INCONCLUSIVE, message)
    elif has_started(job):
        message = f"The job of rig {rig} ended with no results ({ended}): see its log."
        yield Trouble(rig, Verdict.RIG_FAULT, message)
    else:
        message = (
            f"Rig {rig} is offline: no runner labelled {', '.join(job['labels'])} took its job. "
            "This says nothing about the firmware."
        )
        yield Trouble(rig, Verdict.RIG_FAULT, message)


def tell(outcome: Outcome, api: Api, job: Job, pull: Pull | None) -> None:
    """Add what no rig's own job could to the run's page, and bring the comment up to date."""
    for trouble in outcome.troubles:
        print(Annotation("error", f"{trouble.verdict} on {trouble.rig}", trouble.message))
    hosted = hosted_rigs(outcome.project)
    self_hosted = [rig for rig in outcome.rigs if rig not in hosted]
    vanished = outcome.run and any(each.vanished for each in outcome.run.cells)
    if self_hosted or outcome.troubles or vanished or not outcome.rigs:
        add_to_summary(outcome.markdown(outcome.rigs))
    if not pull:
        return

    origin = f"\n\n<sub>[{pull.commit[:7]}: the run and its report]({job.url})</sub>"
    sections = {"rigs": outcome.markdown(self_hosted).rstrip() + origin} if self_hosted else {}
    if job.event_name != "push":  # a push has a pull_request run beside it, which writes these
        project = outcome.project
        findings = looser_than(project, fetch(project.root, pull.base))
        sections["looser"] = flag(findings, pull.base)
        sections["virtual"] = outcome.markdown(hosted).rstrip() + origin
        if findings:
            add_to_summary(sections["looser"])
            print(Annotation("warning", "This loosens the gate", "\n".join(findings)))
    try:
        if sections:
            update_comment(api, pull, sections)
    except GitHubError as error:  # the verdict stands without its comment
        read_only = "This run's token is read-only, as a fork's is; its summary has the results."
        print(Annotation("notice", "No comment", read_only if error.forbidden else str(error)))

"""`joulegate ci`."""

from pathlib import Path

import click

from joulegate.cli.baseline import show_update
from joulegate.config.project import load_project
from joulegate.errors import RigFault
from joulegate.github import history
from joulegate.github.api import Api
from joulegate.github.comment import find_pull
from joulegate.github.esp_idf import provide_esp_idf
from joulegate.github.firmware import build_for
from joulegate.github.job import Job, add_to_summary, set_outputs, variable
from joulegate.github.measure import measure, take_baseline
from joulegate.github.plan import (
    awaiting_firmware,
    busy_rigs,
    results_folder,
    self_hosted_rigs,
)
from joulegate.github.proposal import propose
from joulegate.github.status import set_status
from joulegate.github.verdict import conclude, tell
from joulegate.github.watch import wait_for_rigs
from joulegate.records.run import load_run


@click.group()
def command() -> None:
    """The steps of the GitHub workflows. They read the variables that GitHub gives a job."""


@command.command("plan")
def plan_command() -> None:
    """Give the workflow its matrix of rigs, whether to build firmware, and with which ESP-IDF."""
    project = load_project()
    rigs = [{"name": name, "labels": labels} for name, labels in self_hosted_rigs(project).items()]
    builds = bool(awaiting_firmware(project, variable("GITHUB_EVENT_NAME")))
    set_outputs(rigs=rigs, builds=builds, esp_idf=project.settings.firmware.esp_idf)


@command.command("build")
@click.option("--out", required=True, metavar="DIR", type=Path)
def build_command(out: Path) -> None:
    """Build the image of each rig in this run that takes one of ESP-IDF's, into DIR/NAME."""
    project = load_project()
    build_for(project, awaiting_firmware(project, variable("GITHUB_EVENT_NAME")), out)


@command.command("measure")
@click.option("--rig", metavar="NAME", help="By default each rig that runs on GitHub's runners.")
@click.option("--firmware", metavar="DIR", type=Path, help="The build to run, or `ci build`'s.")
@click.option("--reason", metavar="TEXT", help="If it is not empty, take a new baseline instead.")
def measure_command(rig: str | None, firmware: Path | None, reason: str | None) -> None:
    """Run the suite on a rig, into results/NAME."""
    whole, status = load_project(), 0
    for project in map(whole.on_rig, [rig] if rig else busy_rigs(whole)):
        if firmware and project.rig.runs_esp_idf_image:
            own = firmware / project.rig_name
            project = project.with_options(firmware=(own if own.is_dir() else firmware).absolute())
        elif project.rig.hosted:
            provide_esp_idf(project)
        if reason:
            show_update(project, take_baseline(project, reason))
        else:
            status = max(status, measure(project))
    raise click.exceptions.Exit(status)


@command.command("watch")
@click.option("--minutes", type=click.FloatRange(0), default=5, help="How long a job may wait.")
def watch_command(minutes: float) -> None:
    """Cancel the run if a rig's job has no runner."""
    api, job = Api(), Job.current()
    if offline := wait_for_rigs(api, job.run_id, self_hosted_rigs(load_project()), minutes * 60):
        api.call("POST", f"actions/runs/{job.run_id}/cancel")
        raise RigFault(f"rig fault: in {minutes:g} minutes no runner came for {', '.join(offline)}")


@command.command("verdict")
def verdict_command() -> None:
    """Merge every rig's results, report them, and exit as one run of them all would."""
    api, job = Api(), Job.current()
    outcome = conclude(load_project(), api, job)
    set_outputs(verdict=str(outcome.verdict), keep=bool(outcome.run and job.on_default_branch))
    tell(outcome, api, job, find_pull(api, job))
    set_status(outcome.project, api, job, outcome.verdict)
    raise click.exceptions.Exit(outcome.verdict.exit_code)


@command.command("propose")
@click.option("--reason", required=True, metavar="TEXT")
def propose_command(reason: str) -> None:
    """Open a pull request with the baselines that `measure --reason` took."""
    url = propose(load_project(), Api(), Job.current(), reason)
    add_to_summary(f"The new baselines are in {url}")
    click.echo(url)


@command.command("keep")
@click.argument("folder", type=click.Path(path_type=Path))
def keep_command(folder: Path) -> None:
    """Add the merged run to the history branch, and bring all of its runs into a new FOLDER."""
    if folder.exists():
        raise click.BadParameter("it exists already", param_hint="FOLDER")
    project = load_project()
    history.keep(project.root, load_run(results_folder(project)), folder)

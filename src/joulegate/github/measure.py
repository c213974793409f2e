"""A rig's job: the suite against its baseline, or a new baseline."""

import shutil
from pathlib import Path

from joulegate import api
from joulegate.api.baselines import Update
from joulegate.config.project import Project
from joulegate.errors import NoResults
from joulegate.github.annotations import annotations
from joulegate.github.job import add_to_summary
from joulegate.github.plan import results_folder
from joulegate.records.detail import details_path
from joulegate.report.markdown import summary


def measure(project: Project) -> int:
    """Run the suite, show its result on the run's page, and return its exit code."""
    folder = results_folder(project) / project.rig_name
    junit = f"--junitxml={folder / 'junit.xml'}"
    try:
        results = api.measure(project, junit, *_workers(project), out=folder)
    except NoResults as error:  # other rigs may still be measured
        return error.exit_code
    add_to_summary(summary(results.run, project.settings.battery))
    for annotation in annotations(project, results.run):
        print(annotation)
    return results.exit_code


def take_baseline(project: Project, reason: str) -> Update:
    """Update the rig's baseline, and leave a copy for the job that proposes it."""
    done = api.update_baseline(project, reason, *_workers(project), prune=True)
    if not done.is_error:
        copy_baseline(project.baseline_path, new_baseline_path(project))
    return done


def new_baseline_path(project: Project) -> Path:
    return results_folder(project) / project.rig_name / "baseline.json"


def copy_baseline(source: Path, destination: Path) -> None:
    destination.parent.mkdir(parents=True, exist_ok=True)
    shutil.copyfile(source, destination)
    shutil.copyfile(details_path(source), details_path(destination))


def _workers(project: Project) -> list[str]:
    return ["--numprocesses=auto"] if project.rig.parallel else []

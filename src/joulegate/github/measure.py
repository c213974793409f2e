"""A rig's job: the suite against its baseline, or a new baseline."""

import shutil
import subprocess
import sys
from pathlib import Path

from joulegate.config.project import Project
from joulegate.github.annotations import annotations
from joulegate.github.job import add_to_summary
from joulegate.github.plan import results_folder
from joulegate.records.detail import details_path
from joulegate.records.run import RUN_FILE, load_run
from joulegate.report.folder import clear_results
from joulegate.report.markdown import summary


def run_module(project: Project, *arguments: str | Path) -> int:
    command = [sys.executable, "-P", "-m", *arguments]
    return subprocess.run(command, cwd=project.root, check=False).returncode


def measure(project: Project) -> int:
    """Run the suite, show its result on the run's page, and return its exit code."""
    folder = results_folder(project) / project.rig_name
    clear_results(folder)
    files = [f"--results-dir={folder}", f"--junitxml={folder / 'junit.xml'}"]
    status = run_module(project, "pytest", *files, *_arguments(project))
    if (folder / RUN_FILE).exists():
        run = load_run(folder)
        add_to_summary(summary(run, project.settings.battery))
        for annotation in annotations(project, run):
            print(annotation)
    return status


def take_baseline(project: Project, reason: str) -> int:
    """Update the rig's baseline, and leave a copy for the job that proposes it."""
    update = ["joulegate", "baseline", "update", "--prune", f"--reason={reason}"]
    status = run_module(project, *update, *_arguments(project))
    if not status:
        copy_baseline(project.baseline_path, new_baseline_path(project))
    return status


def new_baseline_path(project: Project) -> Path:
    return results_folder(project) / project.rig_name / "baseline.json"


def copy_baseline(source: Path, destination: Path) -> None:
    destination.parent.mkdir(parents=True, exist_ok=True)
    shutil.copyfile(source, destination)
    shutil.copyfile(details_path(source), details_path(destination))


def _arguments(project: Project) -> list[str]:
    workers = ["--numprocesses=auto"] if project.rig.parallel else []
    return [*project.options.as_arguments(), *workers]

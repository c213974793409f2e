"""Which rigs CI measures on, and where each leaves its files."""

from dataclasses import replace
from pathlib import Path

from joulegate.config.options import Options
from joulegate.config.project import Project

HOSTED_RIG = "virtual"
"""The rig that runs on GitHub's own runners."""


def self_hosted_rigs(project: Project) -> dict[str, list[str]]:
    """Each rig that has a runner, with the labels that ask for it."""
    return {
        name: list(dict.fromkeys(["self-hosted", *rig.runs_on]))
        for name, rig in project.settings.rigs.items()
        if rig.runs_on and name != HOSTED_RIG
    }


def on_rig(project: Project, rig: str) -> Project:
    return replace(project, options=Options(rig=rig))


def results_folder(project: Project) -> Path:
    """Each rig's job fills a folder of its name in here, so that their artifacts merge."""
    return project.root / "results"

"""Which rigs CI measures on, and where each leaves its files."""

from pathlib import Path

from joulegate.config.project import Project

HOSTED_RIG = "virtual"
"""The first of the rigs that run on GitHub's own runners, and the name of their one job."""


def hosted_rigs(project: Project) -> list[str]:
    """With a rig for each further chip."""
    further = (
        name
        for name, rig in project.settings.rigs.items()
        if rig.hosted and rig.target and not rig.runs_on
    )
    return list(dict.fromkeys([HOSTED_RIG, *further]))


def self_hosted_rigs(project: Project) -> dict[str, list[str]]:
    """Each rig that has a runner, with the labels that ask for it."""
    return {
        name: list(dict.fromkeys(["self-hosted", *rig.runs_on]))
        for name, rig in project.settings.rigs.items()
        if rig.runs_on and name != HOSTED_RIG
    }


def results_folder(project: Project) -> Path:
    """Each rig's job fills a folder of its name in here, so that their artifacts merge."""
    return project.root / "results"

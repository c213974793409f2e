"""Which rigs CI measures on, and where each leaves its files."""

from contextlib import suppress
from pathlib import Path

from joulegate.config.project import Project
from joulegate.errors import UsageError
from joulegate.suite.collect import selected_tests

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


def busy_rigs(project: Project) -> list[str]:
    """The hosted rigs, but for any with no test and no baseline: only a board runs applications."""

    def is_idle(rig: Project) -> bool:
        if rig.rig_name not in rig.settings.rigs:
            return True
        with suppress(UsageError):  # its job will say why
            return not rig.baseline_path.exists() and not selected_tests(rig)
        return False

    may_idle = bool(self_hosted_rigs(project))
    return [n for n in hosted_rigs(project) if not (may_idle and is_idle(project.on_rig(n)))]


def self_hosted_rigs(project: Project) -> dict[str, list[str]]:
    """Each rig that has a runner, with the labels that ask for it."""
    return {
        name: list(dict.fromkeys(["self-hosted", *rig.runs_on]))
        for name, rig in project.settings.rigs.items()
        if rig.runs_on and name != HOSTED_RIG
    }


def reached_rigs(project: Project, event_name: str) -> list[str]:
    """The self-hosted rigs of a run. No pull request reaches one."""
    return [] if event_name == "pull_request" else [*self_hosted_rigs(project)]


def awaiting_firmware(project: Project, event_name: str) -> list[str]:
    """The rigs that have no results if the job `firmware` fails. With none, it does not run."""
    hosted = (name for name in hosted_rigs(project) if runs_esp_idf_image(project, name))
    return [*hosted, *reached_rigs(project, event_name)]


def runs_esp_idf_image(project: Project, rig: str) -> bool:
    return rig in project.settings.rigs and project.settings.rigs[rig].runs_esp_idf_image


def results_folder(project: Project) -> Path:
    """Each rig's job fills a folder of its name in here, so that their artifacts merge."""
    return project.root / "results"

"""Which C sources a project's firmware is built from."""

from pathlib import Path

from joulegate.config.project import Project
from joulegate.paths import ASSETS

PACKAGED_FIRMWARE = ASSETS / "firmware"
_CORE = Path("components", "joulegate")


def firmware_dir(project: Project) -> Path:
    """The project's own copy of Joulegate's firmware if it has one, else the packaged one."""
    own = project.settings.firmware.directory
    return own if (own / _CORE).is_dir() else PACKAGED_FIRMWARE


def core_dir(project: Project) -> Path:
    return firmware_dir(project) / _CORE

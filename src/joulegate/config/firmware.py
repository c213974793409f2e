"""Which C sources a project's firmware is built from."""

from pathlib import Path

from joulegate.config.project import Project
from joulegate.errors import UsageError
from joulegate.paths import ASSETS

PACKAGED_FIRMWARE = ASSETS / "firmware"
_CORE = Path("components", "joulegate")


def firmware_dir(project: Project) -> Path:
    """The project's own copy of Joulegate's firmware if it has one, else the packaged one."""
    firmware = project.settings.firmware
    own = firmware.directory
    if "directory" in firmware.model_fields_set and not own.is_dir():
        raise UsageError(f"{own}: no such folder, though `directory` under [firmware] names it")
    return own if (own / _CORE).is_dir() else PACKAGED_FIRMWARE


def core_dir(project: Project) -> Path:
    return firmware_dir(project) / _CORE

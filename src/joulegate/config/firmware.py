"""The [firmware] table of joulegate.toml."""

import re
from pathlib import Path
from typing import Annotated

from pydantic import AfterValidator, Field

from joulegate.config.base import ProjectPath, Table, Target


def release_name(version: str) -> str:
    """As ESP-IDF's tag has it: 5.5.4 is `v5.5.4`, and 6.0.0 is `v6.0`."""
    if not (match := re.fullmatch(r"[vV]?(\d+\.\d+)(\.0|(\.\d+))?", version.strip())):
        raise ValueError(f'{version!r} is not an ESP-IDF release, such as "v5.5.4"')
    return f"v{match[1]}{match[3] or ''}"


def _component(folder: Path) -> Path:
    if folder.name in ("main", "joulegate", "mbedtls"):
        raise ValueError(
            f"Joulegate's firmware has a component called {folder.name} already; list the files "
            "that you need in `workloads`"
        )
    return folder


class Firmware(Table):
    target: Target | None = None
    """The chip, if the sdkconfig files do not say."""
    esp_idf: Annotated[str, AfterValidator(release_name)] = "v5.5.4"
    allow_other_esp_idf: bool = False
    """Measure `esp_idf` even if the project's own files show another release."""
    directory: ProjectPath = Field("firmware", validate_default=True)
    sdkconfig: list[ProjectPath] = []
    """Read in order, later files winning. By default sdkconfig.defaults in `directory`."""
    sdkconfig_defaults: list[ProjectPath] = []
    """SDKCONFIG_DEFAULTS, where CMake's logic or idf.py's command line chooses it."""
    sdkconfig_saved: ProjectPath | None = None
    """SDKCONFIG, likewise: the file that `idf.py menuconfig` saves."""
    mbedtls: ProjectPath | None = None
    patches: list[ProjectPath] = []
    workloads: list[ProjectPath] = []
    """Files of C or C++ with the user's own workloads, for every device rig."""
    include_dirs: list[ProjectPath] = []
    components: list[Annotated[ProjectPath, AfterValidator(_component)]] = []
    """Folders of the project's ESP-IDF components that the workloads use."""

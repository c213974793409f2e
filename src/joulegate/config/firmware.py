"""The [firmware] table of joulegate.toml."""

import re
from typing import Annotated

from pydantic import AfterValidator, Field

from joulegate.config.base import ProjectPath, Table, Target


def _release(version: str) -> str:
    if not (match := re.fullmatch(r"[vV]?(\d+\.\d+(\.\d+)?)", version.strip())):
        raise ValueError(f'{version!r} is not an ESP-IDF release, such as "v5.5.4"')
    return f"v{match[1]}"


class Firmware(Table):
    target: Target | None = None
    """The chip, if the sdkconfig files do not say."""
    esp_idf: Annotated[str, AfterValidator(_release)] = "v5.5.4"
    directory: ProjectPath = Field("firmware", validate_default=True)
    sdkconfig: list[ProjectPath] = []
    """Read in order, later files winning. By default sdkconfig.defaults in `directory`."""
    mbedtls: ProjectPath | None = None
    patches: list[ProjectPath] = []
    workloads: list[ProjectPath] = []
    """Portable C files with the user's own workloads, for every device rig."""
    include_dirs: list[ProjectPath] = []

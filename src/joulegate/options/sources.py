"""Which files a project's options come from. The rules are those of tools/cmake/kconfig.cmake."""

import re
from pathlib import Path

from joulegate.errors import RigFault
from joulegate.programs import output_of

_GIT_DEADLINE_S = 60
DEFAULTS = "sdkconfig.defaults"
SAVED = "sdkconfig"
"""What `idf.py menuconfig` saves. It wins over all defaults."""
BOARD = "sdkconfig.board"
TARGET = r"esp32(?:[a-z]\d+)?|esp8266|linux"
"""The form of a name that `idf.py set-target` takes."""


def is_esp_idf_project(folder: Path) -> bool:
    path = folder / "CMakeLists.txt"
    return path.is_file() and b"project.cmake" in path.read_bytes()


def application_folder(listed: list[Path], root: Path) -> Path:
    """The ESP-IDF project that the option files belong to."""
    inside = (folder for folder in listed[0].parents if folder.is_relative_to(root))
    return next(filter(is_esp_idf_project, inside), listed[0].parent)


def common_files(listed: list[Path]) -> tuple[list[Path], Path | None]:
    """The files for any chip, in order; and an `sdkconfig` that is left out as git ignores it."""
    paths = [path for path in listed if not (target_of(path) and path.with_suffix("") in listed)]
    if paths[0].name == SAVED and (defaults := paths[0].with_name(DEFAULTS)).is_file():
        paths = paths if defaults in paths else [defaults, *paths]
    saved = next((path.with_name(SAVED) for path in paths if path.name == DEFAULTS), None)
    if not saved or saved in paths or not saved.is_file():
        return paths, None
    return (paths, saved) if git_ignores(saved) else ([*paths, saved], None)


def chip_file(path: Path, target: str) -> Path | None:
    """The file that is read straight after `path`, for this chip alone."""
    own = path.with_name(f"{path.name}.{target}")
    return own if path.name != SAVED and own.is_file() else None


def target_of(path: Path) -> str | None:
    """The chip that a file is named after, as sdkconfig.defaults.esp32c3 is."""
    return path.suffix[1:] if re.fullmatch(TARGET, path.suffix[1:]) else None


def board_files(folder: Path, target: str) -> list[Path]:
    """The options that a firmware folder adds for a board."""
    return [path for name in (BOARD, f"{BOARD}.{target}") if (path := folder / name).is_file()]


def git_ignores(path: Path) -> bool:
    """Never so for a tracked file, or outside a repository."""
    try:
        return bool(output_of(["git", "check-ignore", path.name], path.parent, _GIT_DEADLINE_S))
    except RigFault:  # which is also how git says no
        return False

"""Which files a project's options come from. The rules are those of tools/cmake/kconfig.cmake."""

import os
import re
from dataclasses import dataclass
from pathlib import Path

from joulegate.options.clues import TARGET
from joulegate.options.cmake import Variables
from joulegate.options.ignored import git_ignores
from joulegate.options.scripts import Scripts

DEFAULTS = "sdkconfig.defaults"
SAVED = "sdkconfig"
"""What `idf.py menuconfig` saves, unless SDKCONFIG names another. It wins over all defaults."""
BOARD = "sdkconfig.board"


@dataclass(frozen=True)
class App:
    """The folder that the option files belong to."""

    folder: Path
    is_product: bool
    cmake: Variables
    scripts: Scripts
    saved: Path

    def is_saved(self, path: Path) -> bool:
        return path.name == SAVED or path == self.saved

    @property
    def named_defaults(self) -> list[Path] | None:
        """The files of SDKCONFIG_DEFAULTS in CMakeLists.txt. None if only CMake can tell."""
        variable = self.cmake["SDKCONFIG_DEFAULTS"]
        named = [inside(self.folder, name) for name in (variable.value or "").split(";") if name]
        return named if variable.is_certain and all(map(Path.is_file, named)) else None


def read_app(folder: Path, root: Path, saved: Path | None = None) -> App:
    """`saved` is the SDKCONFIG that joulegate.toml states."""
    product = is_product(folder)
    cmake = Variables(folder / "CMakeLists.txt" if product else None)
    named = cmake["SDKCONFIG"].value
    saved = inside(folder, named) if named else saved or folder / SAVED
    return App(folder, product, cmake, Scripts(root, folder), saved)


def inside(folder: Path, name: str) -> Path:
    return Path(os.path.normpath(folder / name))


def is_esp_idf_project(folder: Path) -> bool:
    return b"project.cmake" in _lists(folder)


def is_product(folder: Path) -> bool:
    """Any ESP-IDF project but Joulegate's own firmware, which is built as joulegate.toml says."""
    lists = _lists(folder)
    return b"project.cmake" in lists and b"project(joulegate)" not in lists


def _lists(folder: Path) -> bytes:
    path = folder / "CMakeLists.txt"
    return path.read_bytes() if path.is_file() else b""


def application_folder(listed: list[Path], root: Path) -> Path:
    """The ESP-IDF project that the option files belong to."""
    around = (folder for folder in listed[0].parents if folder.is_relative_to(root))
    return next(filter(is_esp_idf_project, around), listed[0].parent)


def common_files(listed: list[Path], named: list[Path], app: App) -> tuple[list[Path], Path | None]:
    """The files for any chip, in order; and an `sdkconfig` that is left out as git ignores it.

    `named` are those of SDKCONFIG_DEFAULTS, which take the place of sdkconfig.defaults.
    """
    usual = app.folder / SAVED
    listed = [app.saved if path == usual else path for path in listed]
    if named:
        listed = [*named, *(path for path in listed if path not in (*named, app.folder / DEFAULTS))]
    paths = [path for path in listed if not (target_of(path) and path.with_suffix("") in listed)]
    defaults = app.folder / DEFAULTS if paths[0] == app.saved else paths[0].with_name(DEFAULTS)
    if app.is_saved(paths[0]) and defaults.is_file() and defaults not in paths:
        paths = [defaults, *paths]
    beside = (path.with_name(SAVED) for path in paths if path.name == DEFAULTS)
    saved = app.saved if is_esp_idf_project(app.folder) else next(beside, None)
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


def is_board_file(path: Path) -> bool:
    return path.name.startswith(BOARD)


def board_files(folder: Path, target: str) -> list[Path]:
    """The options that a firmware folder adds for a board."""
    return [path for name in (BOARD, f"{BOARD}.{target}") if (path := folder / name).is_file()]

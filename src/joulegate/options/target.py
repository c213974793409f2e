"""Which chip a rig measures."""

import os
import re
from pathlib import Path

from joulegate.chips import CHIPS, DEFAULT_CHIP, chip_named
from joulegate.chips.chip import Chip
from joulegate.config.project import SETTINGS_FILE, Project
from joulegate.errors import UsageError
from joulegate.options.clues import TARGET, Clue
from joulegate.options.evidence import (
    built_targets,
    locked_targets,
    named_targets,
    stated_targets,
    targets_with_files,
)
from joulegate.options.ignored import git_ignores
from joulegate.options.sources import App, chip_file
from joulegate.options.syntax import OptionFile, read_options


def choose_chip(project: Project, files: list[OptionFile], ignored: Path | None, app: App) -> Chip:
    """From joulegate.toml or the files, which must agree."""
    saved = stated_targets([file for file in files if app.is_saved(file.path)])
    stated = (
        cmake_targets(app)
        or saved
        or stated_targets(files)
        or named_targets([file.path for file in files])
    )
    for_all, for_rig = project.settings.firmware.target, project.rig.target
    if for_all:
        shown = stated or _committed(locked_targets(app.folder))
        _check_agreed(for_all, "under [firmware]", shown)
    if for_rig and not _is_one_of_several(project, for_rig, stated, files):
        _check_agreed(for_rig, f"under [rigs.{project.rig_name}]", stated)
    if target := for_rig or for_all:
        return chip_named(target)
    if other := next((clue for clue in stated if clue.value != stated[0].value), None):
        raise UsageError(f"{stated[0]}, but {other}; set `target` under [firmware] to choose")
    if not stated:
        _check_default(stated_targets([read_options(ignored)] if ignored else []), app.folder)
        _check_has_options([file.path for file in files], app.folder)
    chip = supported(stated[0]) if stated else DEFAULT_CHIP
    if doubt := _doubt(chip.target, app, is_stated=bool(stated)):
        likely = doubt.value if doubt.value in CHIPS else chip.target
        raise UsageError(
            f"{doubt}, but the {chip.title} would be measured; under [firmware] in "
            f'{SETTINGS_FILE}, name the chip that you ship, as in `target = "{likely}"`'
        )
    return chip


def cmake_targets(app: App) -> list[Clue]:
    """Outside any condition. ESP-IDF takes this before the sdkconfig files."""
    variable = app.cmake["IDF_TARGET"]
    return variable.clues if variable.value else []


def _doubt(target: str, app: App, *, is_stated: bool) -> Clue | None:
    """What gives a build another chip than the option files do."""
    if not app.is_product:
        return None
    if other := next(
        (clue for clue in app.cmake["IDF_TARGET"].clues if clue.value != target), None
    ):
        return other
    exported = os.environ.get("IDF_TARGET")
    in_shell = [Clue(exported, Path("IDF_TARGET in the environment"))] if exported else []
    scripted = [*app.scripts.targets(), *app.scripts.open_targets()]
    for clues in (scripted, in_shell):
        # Linux is for tests. A variable counts only against ESP-IDF's default.
        chips = [x for x in clues if x.value != "linux" and (is_chip(x) or not is_stated)]
        others = [clue for clue in chips if clue.value != target]
        if others and (others == chips or not is_stated):
            return others[0]
    return None


def is_chip(clue: Clue) -> bool:
    return bool(re.fullmatch(TARGET, clue.value))


def supported(clue: Clue) -> Chip:
    try:
        return chip_named(clue.value)
    except ValueError as error:
        raise UsageError(f"{clue.origin}: {error}") from error


def _committed(clues: list[Clue]) -> list[Clue]:
    return [clue for clue in clues if not git_ignores(clue.path)]


def _check_agreed(target: str, place: str, stated: list[Clue]) -> None:
    if stated and all(clue.value != target for clue in stated):
        raise UsageError(
            f"{stated[0]}, but `target` {place} in {SETTINGS_FILE} is {target}; correct one of "
            "them, or give each chip a rig with its own `target`"
        )


def _is_one_of_several(
    project: Project, target: str, stated: list[Clue], files: list[OptionFile]
) -> bool:
    """Whether the project builds for this chip as well, after `idf.py set-target`."""
    of_rigs = {
        rig.target
        for rig in project.settings.rigs.values()
        if rig.kind == project.rig.kind  # a rig with no target follows the files
    }
    covered = None in of_rigs or any(clue.value in of_rigs for clue in stated)
    return covered or any(chip_file(file.path, target) for file in files)


def _check_default(hints: list[Clue], app: Path) -> None:
    """ESP-IDF falls back on the ESP32, but not in a project that was last built for another."""
    hints = hints or locked_targets(app) or built_targets(app)
    if hints and all(clue.value != DEFAULT_CHIP.target for clue in hints):
        raise UsageError(
            f"{hints[0]}, but no file that CI reads names a chip; add "
            f'`target = "{supported(hints[0]).target}"` under [firmware] in {SETTINGS_FILE}'
        )


def _check_has_options(paths: list[Path], app: Path) -> None:
    """Nor is it plain that a project with files for other chips only ships the ESP32."""
    clues = targets_with_files(paths)
    targets = [clue.value for clue in (*clues, *_committed(locked_targets(app)))]
    if clues and DEFAULT_CHIP.target not in targets:
        answers = dict.fromkeys(each for each in (*targets, DEFAULT_CHIP.target) if each in CHIPS)
        lines = " or ".join(f'`target = "{each}"`' for each in answers)
        raise UsageError(
            f"nothing names a chip, and {clues[0].path} is for another than ESP-IDF's default; "
            f"add {lines} under [firmware] in {SETTINGS_FILE}"
        )

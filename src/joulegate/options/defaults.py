"""What SDKCONFIG_DEFAULTS and SDKCONFIG are in a build, or why joulegate.toml must say."""

import json
import os
from pathlib import Path
from typing import NamedTuple

from joulegate.config.project import SETTINGS_FILE, Project
from joulegate.errors import UsageError
from joulegate.options import evidence
from joulegate.options.ignored import git_ignores, is_committed
from joulegate.options.sources import (
    DEFAULTS,
    SAVED,
    App,
    application_folder,
    common_files,
    inside,
    read_app,
    target_of,
)
from joulegate.options.syntax import read_options


class Doubt(NamedTuple):
    why: str
    likely: list[Path]


def app_of(project: Project) -> App:
    stated = project.rig.sdkconfig_saved or project.settings.firmware.sdkconfig_saved
    app = read_app(application_folder(project.sdkconfig_paths, project.root), project.root, stated)
    if stated and stated.resolve() != app.saved.resolve():
        raise _overruled(app, "SDKCONFIG", as_name(app.saved, project.root), "sdkconfig_saved")
    if stated and not (stated.is_file() or stated.name == SAVED or git_ignores(stated)):
        raise UsageError(f"{stated}: no such file, and git does not ignore it")
    if not stated and (doubt := doubt_of_saved(app)):
        raise UsageError(
            f"{doubt.why}; under [firmware] in {SETTINGS_FILE}, name the file that menuconfig "
            "saves for the build that you ship, even if git ignores it, as in "
            f"`sdkconfig_saved = {as_name(doubt.likely[0], project.root)}`"
        )
    return app


def doubt_of_saved(app: App) -> Doubt | None:
    """None if nothing shows that a build reads another `sdkconfig`, or CI has neither."""
    variable = app.cmake["SDKCONFIG"]
    if not app.is_product or variable.value:
        return None
    for clue in (*variable.clues, *app.scripts.values_of("SDKCONFIG")):
        other = inside(app.folder, clue.value.replace("${sourceDir}", "."))
        is_known = not set("$%{ ") & set(os.path.relpath(other, app.folder))
        if other != app.saved and (not is_known or is_committed(other) or is_committed(app.saved)):
            return Doubt(f"{clue.origin} sets SDKCONFIG", [other if is_known else app.saved])
    return None


def doubt_of(listed: list[Path], app: App) -> Doubt | None:
    """None if nothing shows that a build reads other defaults than Joulegate would."""
    if not app.is_product or (named := app.named_defaults):
        return None
    builds, read = evidence.built_with(app.folder), {path.resolve() for path in listed}
    likely = next(iter(builds.values()), listed)
    if named is None:
        place = app.cmake["SDKCONFIG_DEFAULTS"].clues[-1].path
        return Doubt(f"only CMake can tell what SDKCONFIG_DEFAULTS is in {place}", likely)
    for folder, paths in builds.items():
        if unread := [path for path in paths if not _is_read(path.resolve(), read)]:
            return Doubt(f"{folder} was built with {unread[0]}, which would not be read", paths)
    for clue in app.scripts.values_of("SDKCONFIG_DEFAULTS"):
        if clue.value != DEFAULTS:
            return Doubt(f"{clue.origin} sets SDKCONFIG_DEFAULTS", likely)
    for clue in app.scripts.copied_into_place():
        if clue.value not in (DEFAULTS, SAVED):
            copied = inside(app.folder, clue.value)
            why = f"{clue.origin} copies {clue.value} into place"
            return Doubt(why, [copied] if copied.is_file() else likely)
    if os.environ.get("SDKCONFIG_DEFAULTS", DEFAULTS) not in ("", DEFAULTS):
        return Doubt("SDKCONFIG_DEFAULTS is set in the environment", likely)
    spare = [path for path in evidence.spare_option_files(app.folder) if path != app.saved]
    if spare and not _sets_an_option(listed, app):
        return Doubt(
            f"no file that would be read sets an option, but there is {spare[0]}", spare[:1]
        )
    return None


def defaults_of(project: Project, app: App) -> list[Path]:
    """Empty if nothing sets it."""
    stated = project.rig.sdkconfig_defaults or project.settings.firmware.sdkconfig_defaults
    named = app.named_defaults
    if not stated and (doubt := doubt_of(project.sdkconfig_paths, app)):
        raise UsageError(
            f"{doubt.why}; under [firmware] in {SETTINGS_FILE}, list the files that you ship with, "
            f"in order, as in `sdkconfig_defaults = {as_setting(doubt.likely, project.root)}`"
        )
    if stated and named and [*map(Path.resolve, stated)] != [*map(Path.resolve, named)]:
        value = as_setting(named, project.root)
        raise _overruled(app, "SDKCONFIG_DEFAULTS", value, "sdkconfig_defaults")
    return named or stated


def as_name(path: Path, root: Path) -> str:
    """As joulegate.toml names a file."""
    return json.dumps(Path(os.path.relpath(path, root)).as_posix(), ensure_ascii=False)


def as_setting(paths: list[Path], root: Path) -> str:
    return f"[{', '.join(as_name(path, root) for path in paths)}]"


def _overruled(app: App, variable: str, value: str, setting: str) -> UsageError:
    return UsageError(
        f"{app.cmake[variable].clues[0].path} sets {variable} in every build, to {value}; "
        f"remove `{setting}` from {SETTINGS_FILE}"
    )


def _sets_an_option(listed: list[Path], app: App) -> bool:
    paths, _ = common_files(listed, [], app)
    paths += [clue.path for clue in evidence.targets_with_files(paths)]
    return any(read_options(path).assignments for path in filter(Path.is_file, paths))


def _is_read(path: Path, listed: set[Path]) -> bool:
    """A chip's file is found beside the one that it is named after."""
    return path in listed or bool(target_of(path) and path.with_suffix("") in listed)

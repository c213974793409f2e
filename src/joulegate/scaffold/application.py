"""The ESP-IDF project that `joulegate init` finds: its option files, chips and release."""

import os
import re
from dataclasses import dataclass
from pathlib import Path

from joulegate.chips import CHIPS, DEFAULT_CHIP
from joulegate.config.firmware import Firmware, release_name
from joulegate.errors import UsageError
from joulegate.options import evidence, sources, table
from joulegate.options.clues import VERSION, Clue, numbers, releases
from joulegate.options.defaults import as_name, as_setting, doubt_of, doubt_of_saved
from joulegate.options.ignored import is_committed
from joulegate.options.release import exported_esp_idf, release_in
from joulegate.options.scripts import NOT_THE_PROJECTS
from joulegate.options.sources import App
from joulegate.options.syntax import read_options
from joulegate.options.target import cmake_targets, is_chip, supported

DEFAULT_RELEASE: str = Firmware.model_fields["esp_idf"].default

_OLDEST = [5, 3]


@dataclass(frozen=True)
class Application:
    settings: dict[str, str]
    """For [firmware], as TOML: what the project's files show."""
    guesses: dict[str, str]
    """The same for what they do not. A run stops until the user has set each."""
    sdkconfig: list[Path]
    """For joulegate.toml to list."""
    rigs: list[str | None]
    """The `target` of each virtual rig, the main one first. None if it needs none."""
    notes: list[str]
    """What was found, and where."""


def find_application(root: Path) -> Application | None:
    """None if there is no ESP-IDF project in `root`, or in a folder of it."""
    if not (folder := _folder(root)):
        return None
    app = sources.read_app(folder, root)
    listed = _option_files(app)
    paths, ignored = sources.common_files(listed, [], app)
    paths = [*filter(Path.is_file, paths)]
    local = [ignored] if ignored else []

    stated = cmake_targets(app)
    stated += evidence.stated_targets([read_options(path) for path in reversed(paths)])
    main = stated or evidence.stated_targets([*map(read_options, local)])
    main = main[:1] or evidence.locked_targets(folder)
    maybe = filter(is_chip, app.cmake["IDF_TARGET"].clues)
    named = [*main, *maybe, *app.scripts.targets()]
    undecided = [] if named else app.scripts.open_targets()
    clues = [*named, *evidence.targets_with_files(listed), *undecided]
    if not main:
        clues.sort(key=lambda clue: clue.value != DEFAULT_CHIP.target)

    settings, guesses = {}, {}
    rigs: list[str | None] = [None]
    if named or not clues or (clues[0].value == DEFAULT_CHIP.target and not undecided):
        targets, notes = _chips(clues, root)
        if len(targets) > 1:
            rigs = [*targets]
        # Where the files decide, a `target` would only silence what they show later.
        elif clues and not (stated and stated[0].value == targets[0]):
            settings["target"] = f'"{targets[0]}"'
    else:
        targets = [*dict.fromkeys(clue.value for clue in clues if clue.value in CHIPS)]
        guesses["target"] = f'"{next(iter(targets), DEFAULT_CHIP.target)}"'
        rigs += targets if len(targets) > 1 else []
        files = ", ".join(dict.fromkeys(_where(clue, root) for clue in clues))
        notes = [f"Chip: not known (no file names one; there is {files})"]

    release, where, is_known = _release(app, [*paths, *local], root)
    (settings if is_known else guesses)["esp_idf"] = f'"{release}"'
    note = f"ESP-IDF: {release} ({where})" if is_known else f"ESP-IDF: not known ({where})"
    if numbers(release) < _OLDEST or evidence.saved_long_ago(paths):
        note += "; Joulegate needs v5.3 or later, and this project's is older"

    if doubt := doubt_of_saved(app):
        guesses["sdkconfig_saved"] = as_name(doubt.likely[0], root)
        notes.append(f"Saved options: not known ({doubt.why})")
    if doubt := doubt_of(listed, app):
        guesses["sdkconfig_defaults"] = as_setting(doubt.likely, root)
        notes.append(f"Options: not known ({doubt.why})")
    elif not paths:
        notes.append("Options: ESP-IDF's defaults; list any files of yours in `sdkconfig`")
    return Application(settings, guesses, listed, rigs, [*notes, note])


def _folder(root: Path) -> Path | None:
    if sources.is_product(root):
        return root
    folders = (each for each in sorted(root.glob("[!.]*/")) if each.name not in NOT_THE_PROJECTS)
    found = [folder for folder in folders if sources.is_product(folder)]
    if len(found) > 1:
        names = ", ".join(folder.name for folder in found)
        raise UsageError(f"{root} has several ESP-IDF projects ({names}); give `init` one of them")
    return next(iter(found), None)


def _option_files(app: App) -> list[Path]:
    if named := app.named_defaults:
        return named
    defaults = app.folder / sources.DEFAULTS
    return [app.saved if not defaults.is_file() and is_committed(app.saved) else defaults]


def _chips(clues: list[Clue], root: Path) -> tuple[list[str], list[str]]:
    if not clues:
        why = "ESP-IDF's default; no file names a chip, so set `target` if yours is another"
        return [DEFAULT_CHIP.target], [f"Chip: {DEFAULT_CHIP.title} ({why})"]
    first: dict[str, Clue] = {}
    for clue in clues:
        first.setdefault(clue.value, clue)
    if not (targets := [target for target in first if target in CHIPS]):
        supported(clues[0])
    notes = [f"Chip: {CHIPS[each].title} ({_where(first[each], root)})" for each in targets]
    if len(targets) > 1 and DEFAULT_CHIP.target not in targets:
        notes.append(f"If you ship the {DEFAULT_CHIP.title} too, add a rig for it")
    if others := [target for target in first if target not in CHIPS]:
        notes.append(f"Not measured, since Joulegate has no such chip: {', '.join(others)}")
    return targets, notes


def _release(app: App, paths: list[Path], root: Path) -> tuple[str, str, bool]:
    """By the strongest evidence that the manifest's range allows: which, why, and if it is sure."""
    required = evidence.required_releases(app.folder)
    clues = [
        *evidence.locked_releases(app.folder),
        *evidence.saved_releases(paths),
        *_pinned(required),
        *app.scripts.releases(),
    ]
    found = [(clue.value, _where(clue, root), True) for clue in clues]
    if (exported := exported_esp_idf()) and (release := release_in(exported)):
        found.append((release, "IDF_PATH", True))
    # These can stay as they are through an upgrade.
    weak = evidence.saved_releases(paths, "Minimal Configuration")
    weak += releases(rf"(?i)ESP-IDF v({VERSION})(?![\w+]|\.\w)", [app.folder / "README.md"])
    weak += releases(rf'^CONFIG_IDF_INIT_VERSION="({VERSION})"', paths)
    found += [
        (clue.value, f"{_where(clue, root)} has {clue.value}, which may be out of date", False)
        for clue in weak
    ]
    bounds = map(release_name, re.findall(VERSION, required.value)) if required else ()
    others = (DEFAULT_RELEASE, *reversed(table.RELEASES), *bounds)
    found += [(release, "no file names a release", False) for release in others]
    allowed = (each for each in found if not required or evidence.allows(required.value, each[0]))
    return next(allowed, found[0])


def _pinned(required: Clue | None) -> list[Clue]:
    match = required and re.fullmatch(r"=*\s*(\d+\.\d+\.\d+)\s*", required.value)
    return [required._replace(value=release_name(match[1]))] if required and match else []


def _where(clue: Clue, root: Path) -> str:
    return Path(os.path.relpath(clue.path, root)).as_posix()

"""The ESP-IDF project that `joulegate init` finds: its option files, chips and release."""

import re
from dataclasses import dataclass
from pathlib import Path

from joulegate.chips import CHIPS, DEFAULT_CHIP
from joulegate.config.firmware import Firmware, release_name
from joulegate.errors import UsageError
from joulegate.options import evidence, sources, table
from joulegate.options.evidence import VERSION, Clue
from joulegate.options.release import exported_esp_idf, release_in
from joulegate.options.syntax import read_options
from joulegate.options.target import supported
from joulegate.scaffold.survey import NOT_THE_PROJECTS

DEFAULT_RELEASE: str = Firmware.model_fields["esp_idf"].default

_OLDEST = [5, 3]
_CI_FILES = (
    ".github/workflows/*.y*ml",
    ".github/actions/*/action.y*ml",
    ".gitlab-ci.yml",
    "Dockerfile*",
    "*/Dockerfile*",
)
# Such as `espressif/idf:v5.4.1`, `IDF_VERSION=5.3.2`, or `esp_idf_version:` and a list.
_CI_RELEASES = (
    r"""(?i)(?:espressif/idf:|idf[-_]ver(?:sion)?s? *[:=])"""
    r"""((?:[\s"',\[-]*(?:latest|(?:release.)?v?\d[\w.-]*))+)"""
)
_NOT_A_BRANCH = rf"(?<![\w.])(?<!release.)v?({VERSION})(?![\w.-])"
_CI_TARGET = r"(?i)(?:targets?\s*[:=]|set-target) *((?:[^\w\n]*(?:\n *- *)?[\"']?esp32\w*)+)"


@dataclass(frozen=True)
class Application:
    sdkconfig: list[Path]
    """For joulegate.toml to list."""
    targets: list[str]
    """The main one first."""
    target_follows_files: bool
    """It needs no `target`. A guess written there would silence what the files show later."""
    release: str
    notes: list[str]
    """What was found, and where."""


def find_application(root: Path) -> Application | None:
    """None if there is no ESP-IDF project in `root`, or in a folder of it."""
    if not (app := _folder(root)):
        return None
    listed = _option_files(app)
    paths, ignored = sources.common_files(listed, app)
    paths = [*filter(Path.is_file, paths)]
    local = [ignored] if ignored else []
    ci = [
        path
        for pattern in _CI_FILES
        for path in sorted(root.glob(pattern))
        if "joulegate" not in path.relative_to(root).as_posix()
    ]

    stated = evidence.cmake_targets(app)
    stated += evidence.stated_targets([read_options(path) for path in reversed(paths)])
    main = stated or evidence.stated_targets([*map(read_options, local)])
    main = main[:1] or evidence.locked_targets(app)
    clues = [*main, *_other_targets(listed, ci, has_main=bool(main))]
    targets, notes = _chips(clues, root)
    release, note = _release(app, [*paths, *local], ci, root)
    if evidence.numbers(release) < _OLDEST or evidence.saved_long_ago(paths):
        note += "; Joulegate needs v5.3 or later, and this project's is older"
    if not paths:
        notes.append("Options: ESP-IDF's defaults; list any files of yours in `sdkconfig`")
    follows = not clues or (bool(stated) and stated[0].value == targets[0])
    return Application(listed, targets, follows, release, [*notes, note])


def _folder(root: Path) -> Path | None:
    if sources.is_esp_idf_project(root):
        return root
    folders = (each for each in sorted(root.glob("[!.]*/")) if each.name not in NOT_THE_PROJECTS)
    found = [folder for folder in folders if sources.is_esp_idf_project(folder)]
    if len(found) > 1:
        names = ", ".join(folder.name for folder in found)
        raise UsageError(f"{root} has several ESP-IDF projects ({names}); give `init` one of them")
    return next(iter(found), None)


def _option_files(app: Path) -> list[Path]:
    if named := sources.named_by_cmake(app):
        return named
    defaults, saved = app / sources.DEFAULTS, app / sources.SAVED
    only_saved = not defaults.is_file() and saved.is_file() and not sources.git_ignores(saved)
    return [saved if only_saved else defaults]


def _other_targets(listed: list[Path], ci: list[Path], *, has_main: bool) -> list[Clue]:
    built = [
        clue._replace(value=target.lower())
        for clue in evidence.search(_CI_TARGET, ci)
        for target in re.findall(rf"(?i)\b(?:{sources.TARGET})\b", clue.value)
    ]
    clues = [*built, *evidence.targets_with_files(listed)]
    return clues if has_main else sorted(clues, key=lambda c: c.value != DEFAULT_CHIP.target)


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


def _release(app: Path, paths: list[Path], ci: list[Path], root: Path) -> tuple[str, str]:
    """By the strongest evidence that the manifest's range allows."""
    required = evidence.required_releases(app)
    clues = [
        *evidence.locked_releases(app),
        *evidence.saved_releases(paths),
        *_pinned(required),
        *_built_in_ci(ci),
    ]
    found = [(clue.value, _where(clue, root)) for clue in clues]
    if (exported := exported_esp_idf()) and (release := release_in(exported)):
        found.append((release, "IDF_PATH"))
    # These can stay as they are through an upgrade.
    weak = evidence.saved_releases(paths, "Minimal Configuration")
    weak += evidence.releases(rf"(?i)ESP-IDF v({VERSION})(?![\w+]|\.\w)", [app / "README.md"])
    weak += evidence.releases(rf'^CONFIG_IDF_INIT_VERSION="({VERSION})"', paths)
    found += [(clue.value, f"{_where(clue, root)}, which may be out of date") for clue in weak]
    guess = "a guess; no file names a release, so set `esp_idf` to yours"
    found += [(release, guess) for release in (DEFAULT_RELEASE, *reversed(table.RELEASES))]
    if required:
        bounds = re.findall(VERSION, required.value)
        found += [(release_name(each), f"{guess}; the least allowed") for each in bounds]
    allowed = (each for each in found if not required or evidence.allows(required.value, each[0]))
    release, where = next(allowed, found[0])
    return release, f"ESP-IDF: {release} ({where})"


def _built_in_ci(ci: list[Path]) -> list[Clue]:
    """The newest first."""
    clues = [
        clue._replace(value=release_name(version))
        for clue in evidence.search(_CI_RELEASES, ci)
        for version in re.findall(_NOT_A_BRANCH, clue.value)
    ]
    return sorted(clues, key=lambda clue: evidence.numbers(clue.value), reverse=True)


def _pinned(required: Clue | None) -> list[Clue]:
    match = required and re.fullmatch(r"=*\s*(\d+\.\d+\.\d+)\s*", required.value)
    return [required._replace(value=release_name(match[1]))] if required and match else []


def _where(clue: Clue, root: Path) -> str:
    return clue.path.relative_to(root).as_posix()

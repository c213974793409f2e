"""What an ESP-IDF project's own files show of its chip, release and option files."""

import os
import re
from pathlib import Path

from joulegate.options.clues import VERSION, Clue, numbers, releases, search
from joulegate.options.sources import DEFAULTS, target_of
from joulegate.options.syntax import OptionFile

MANIFEST = Path("main", "idf_component.yml")
_NOT_THE_PRODUCTS = re.compile(r"\.(old|ci|rename|board)\b")


def stated_targets(files: list[OptionFile]) -> list[Clue]:
    return [
        Clue(each.value.strip('"'), file.path, each.line)
        for file in files
        for each in file.assignments
        if each.name == "CONFIG_IDF_TARGET" and each.value not in ('""', "n")
    ]


def named_targets(paths: list[Path]) -> list[Clue]:
    return [Clue(target, path, 1) for path in paths if (target := target_of(path))]


def targets_with_files(paths: list[Path]) -> list[Clue]:
    """The chips that have a file of their own beside one of these."""
    return named_targets(
        [own for path in paths for own in sorted(path.parent.glob(f"{path.name}.*"))]
    )


def locked_targets(app: Path) -> list[Clue]:
    return search(r"^target: (\w+)", _lock_files(app))


def built_targets(app: Path) -> list[Clue]:
    return search(r"^IDF_TARGET:\w+=(\w+)", sorted(app.glob("*/CMakeCache.txt")))


def locked_releases(app: Path) -> list[Clue]:
    """The component manager writes the release of the last build into its lock file."""
    return releases(rf"^  idf:\n(?:    .*\n)*?    version: '?({VERSION})", _lock_files(app))


def saved_releases(paths: list[Path], kind: str = "Configuration") -> list[Clue]:
    """From the header that each build writes, or `save-defconfig`'s "Minimal Configuration"."""
    return releases(rf"^# Espressif .*\(ESP-IDF\) v?({VERSION})\S* Project {kind}", paths)


def saved_long_ago(paths: list[Path]) -> list[Clue]:
    """The header had no version in it until some time before v5.3."""
    clues = search(r"^# Espressif .*\((ESP-IDF)\) Project Configuration", paths)
    return [clue._replace(value="older than v5.3") for clue in clues]


def required_releases(app: Path) -> Clue | None:
    """The range in the main component's manifest, such as `>=5.3,<6`."""
    skipped = r"(?:\s|#.*$)*"
    pattern = rf"""^ +idf:{skipped}(?:version:{skipped})?["']?([<>=!~^]*[ \t]*\d[^"'#\n]*)"""
    return next(iter(search(pattern, [app / MANIFEST])), None)


def spare_option_files(app: Path) -> list[Path]:
    """Such as one for each board, for the user to copy into place or to name."""
    found = [*sorted(app.glob("sdkconfig?*")), *sorted(app.glob("config*/**/sdkconfig*"))]
    return [
        path
        for path in filter(Path.is_file, found)
        if not (path == app / DEFAULTS or target_of(path) or _NOT_THE_PRODUCTS.search(path.name))
    ]


def built_with(app: Path) -> dict[Path, list[Path]]:
    """By build folder, its SDKCONFIG_DEFAULTS, if those files are still in the project."""
    builds = {}
    for folder in sorted(cache.parent for cache in app.glob("*/CMakeCache.txt")):
        description = [folder / "project_description.json"]
        place, names = (
            search(rf'^\s*"{field}":\s*"([^"]+)"', description)
            for field in ("project_path", "config_defaults")
        )
        if place and names:  # the project was somewhere else if a container built it
            given = filter(None, names[0].value.split(";"))
            relative = (os.path.relpath(name, place[0].value) for name in given)
            builds[folder] = [Path(os.path.normpath(app / name)) for name in relative]
    return {folder: paths for folder, paths in builds.items() if all(map(Path.is_file, paths))}


def allows(required: str, release: str) -> bool:
    """Whether a release is in a range of the component manager's."""
    ours = numbers(release)
    for operator, version in re.findall(r"([<>=!~^]*)\s*(\d+(?:\.\d+){0,2})[^,]*", required):
        bound = numbers(version)
        same = ours[: len(bound)] == bound
        at_least = ours >= bound
        holds = {
            ">=": at_least,
            ">": at_least and not same,
            "<=": same or not at_least,
            "<": not at_least,
            "!=": not same,
            "^": at_least and ours[0] == bound[0],
            "~": at_least and ours[: len(bound[:2])] == bound[:2],
            "~=": at_least and ours[: len(bound) - 1] == bound[:-1],
        }
        if not holds.get(operator, same):
            return False
    return True


def _lock_files(app: Path) -> list[Path]:
    """A project for several chips may keep one for each."""
    return sorted(path for path in app.glob("dependencies.lock*") if path.suffix != ".old")

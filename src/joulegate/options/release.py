"""Holds joulegate.toml's ESP-IDF release to the project's, and finds it on this machine."""

import os
import re
from pathlib import Path

from joulegate.config.firmware import release_name
from joulegate.config.project import SETTINGS_FILE, Project
from joulegate.errors import UsageError
from joulegate.files import read_text
from joulegate.options import evidence, table
from joulegate.options.ignored import git_ignores
from joulegate.options.sources import App


def release_in(folder: Path) -> str | None:
    """None if the folder is not an ESP-IDF."""
    if not (path := folder / "tools" / "cmake" / "version.cmake").is_file():
        return None
    numbers = re.findall(r"set\(IDF_VERSION_(?:MAJOR|MINOR|PATCH) (\d+)\)", read_text(path))
    return release_name(".".join(numbers)) if len(numbers) == 3 else None


def exported_esp_idf() -> Path | None:
    return Path(folder).absolute() if (folder := os.environ.get("IDF_PATH")) else None


def find_release(project: Project) -> Path | None:
    """The project's ESP-IDF: at IDF_PATH, or around the mbedTLS tree that it names."""
    firmware = project.settings.firmware
    tree = project.options.mbedtls_src or firmware.mbedtls
    around = tree.parents[2:3] if tree else ()  # of components/mbedtls/mbedtls
    folders = filter(None, [exported_esp_idf(), *around])
    return next((folder for folder in folders if release_in(folder) == firmware.esp_idf), None)


def not_at_hand(release: str) -> UsageError:
    message = (
        f"this project uses ESP-IDF {release}, which is not on this machine; run its export.sh, or "
        f"set IDF_PATH to a checkout of it. Without ESP-IDF, Joulegate can build only "
        f"{', '.join(table.RELEASES)} (`esp_idf` in {SETTINGS_FILE})"
    )
    if near := table.of_same_line(release):
        message += (
            f". To build a tree in `mbedtls` or --mbedtls-src with the default options of {near}, "
            "add `allow_other_esp_idf = true` under [firmware]"
        )
    return UsageError(message)


def check_release(project: Project, paths: list[Path], app: App) -> list[str]:
    """Refuses a release that nothing names, or that the files contradict. Returns warnings."""
    firmware = project.settings.firmware
    release = firmware.esp_idf
    saved = [path for path in paths if app.is_saved(path)]
    locked = evidence.locked_releases(app.folder)  # there may be a lock file for each chip
    against = [] if any(clue.value == release for clue in locked) else locked
    headers = evidence.saved_releases(saved) + evidence.saved_long_ago(saved)
    against += [clue for clue in headers if clue.value != release]
    required = evidence.required_releases(app.folder)
    if required and not evidence.allows(required.value, release):
        against = [*against, required]
    if app.is_product and all(git_ignores(clue.path) for clue in locked + headers):
        if "esp_idf" not in firmware.model_fields_set:
            raise _not_named(release)
        against += filter(None, [app.scripts.other_release(release)])

    warnings = []
    for clue in against:
        conflict = f"{clue.origin} has ESP-IDF {clue.value}, but {SETTINGS_FILE} has {release}"
        # CI never sees a file that git ignores, and must come to the same verdict.
        if not (firmware.allow_other_esp_idf or git_ignores(clue.path)):
            raise UsageError(
                f"{conflict}; set `esp_idf` under [firmware] to the release that you ship, or "
                f"add `allow_other_esp_idf = true` to measure {release} on purpose"
            )
        warnings.append(f"{conflict}, which is the one measured")
    exported = exported_esp_idf()
    if exported and (other := release_in(exported)) and other != release:
        warnings.append(f"IDF_PATH is ESP-IDF {other}, but {SETTINGS_FILE} has {release}")
    return warnings


def _not_named(release: str) -> UsageError:
    """The default stands only in a project with a file to hold it to, which CI reads too."""
    return UsageError(
        f"{SETTINGS_FILE} does not say which ESP-IDF this project is built with; under "
        "[firmware], add the release that `idf.py --version` prints, as in "
        f'`esp_idf = "{release}"`'
    )

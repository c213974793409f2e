"""What a project's CI files, scripts and presets give to `idf.py`."""

import os
import re
from functools import cached_property
from pathlib import Path

from joulegate.config.firmware import release_name
from joulegate.options.clues import TARGET, VERSION, Clue, numbers, search

NOT_THE_PROJECTS = ("build", "managed_components", "node_modules")

_CI_FILES = (
    ".github/workflows/*.y*ml",
    ".github/actions/*/action.y*ml",
    ".gitlab-ci.yml",
    "Dockerfile*",
    "*/Dockerfile*",
)
_SCRIPT = re.compile(
    r"(?i).*\.(sh|bash|bat|cmd|ps1|py|mk)|(gnu)?makefile|\.?justfile|jenkinsfile|taskfile\.ya?ml"
    r"|platformio\.ini|cmakepresets\.json|esp_idf_project_configuration\.json"
)
# Such as `espressif/idf:v5.4.1`, `IDF_VERSION=5.3.2`, or `esp_idf_version:` and a list.
_RELEASES = (
    r"""(?i)(?:espressif/idf:|idf[-_]ver(?:sion)?s? *[:=])"""
    r"""((?:[\s"',\[-]*(?:latest|(?:release.)?v?\d[\w.-]*))+)"""
)
_TAG = rf"(?<![\w.])(?<!release.)v?({VERSION})(?![\w.-])"
_BRANCH = rf"release.v({VERSION})"
_LIST_OF_CHIPS = r""" *((?:[^\w\n]*(?:\n *- *)?["']?esp32\w*)+)"""
_CODE = r"^[^#\n]*?"


class Scripts:
    """Joulegate's own are left out. Each may be for another build than the one that ships."""

    def __init__(self, root: Path, app: Path) -> None:
        self._root, self._app = root, app

    def targets(self) -> list[Clue]:
        lists = search(rf"(?i)(?:targets?\s*[:=]|set-target){_LIST_OF_CHIPS}", self._ci)
        given = rf"""{_CODE}(?:IDF_TARGET(?::[A-Z]+)?"?\s*[:=?]+|set-target){_LIST_OF_CHIPS}"""
        return [
            clue._replace(value=target.lower())
            for clue in (*lists, *search(given, self._scripts))
            for target in re.findall(rf"(?i)\b(?:{TARGET})\b", clue.value)
        ]

    def releases(self) -> list[Clue]:
        """The tags that CI builds with, the newest first."""
        clues = [
            clue._replace(value=release_name(version))
            for clue in self._versions
            for version in re.findall(_TAG, clue.value)
        ]
        return sorted(clues, key=lambda clue: numbers(clue.value), reverse=True)

    def other_release(self, release: str) -> Clue | None:
        """What CI builds with, if that is never `release` or a branch that has it."""
        branches = [
            clue._replace(value=f"release/v{line}")
            for clue in self._versions
            for line in re.findall(_BRANCH, clue.value)
        ]
        ours = (release, "release/v{}.{}".format(*numbers(release)))
        clues = [*self.releases(), *branches]
        return None if any(clue.value in ours for clue in clues) else next(iter(clues), None)

    def values_of(self, variable: str) -> list[Clue]:
        """Given with `-D`, in the environment or in a preset. A value may be a variable."""
        in_vs_code = {"SDKCONFIG": "sdkconfigFilePath", "SDKCONFIG_DEFAULTS": "sdkconfigDefaults"}
        name = rf"(?:(?<=-D)|(?<![\w${{]))(?:{variable}|{in_vs_code[variable]})(?::[A-Z]+)?"
        setting = rf"""{_CODE}{name}(?:["']?[=:]| +[:?]=)[ \t]*(?:\[\s*)?["']?([^"'\s\[\]]+)"""
        return search(setting, [*self._ci, *self._scripts])

    def copied_into_place(self) -> list[Clue]:
        """The files that become `sdkconfig` or `sdkconfig.defaults` before a build."""
        source = r"""\b(?:cp|copy|copy-item|mv|ln|cat)(?: +[-/]\w+(?= ))* +["']?([^"'\s]+)["']?"""
        place = r"""[ >]+["']?(?:\S*/)?sdkconfig(?:\.defaults)?(?![\w.-])"""
        return search(f"(?i){_CODE}{source}{place}", [*self._ci, *self._scripts])

    @cached_property
    def _versions(self) -> list[Clue]:
        return search(_RELEASES, self._ci)

    @cached_property
    def _ci(self) -> list[Path]:
        return self._theirs([path for each in _CI_FILES for path in sorted(self._root.glob(each))])

    @cached_property
    def _scripts(self) -> list[Path]:
        """At the top of the repository or of the ESP-IDF project, or one folder down."""
        tops = dict.fromkeys([self._root, self._app])
        below = [each for top in tops for each in sorted(top.glob("[!.]*/")) if _is_own(each)]
        folders = dict.fromkeys([*tops, *below])
        paths = [path for folder in folders for path in sorted(folder.iterdir())]
        return self._theirs([path for path in paths if _SCRIPT.fullmatch(path.name)])

    def _theirs(self, paths: list[Path]) -> list[Path]:
        return [path for path in paths if "joulegate" not in os.path.relpath(path, self._root)]


def _is_own(folder: Path) -> bool:
    """Not a submodule or a copy of ESP-IDF, nor a test application, whose builds are others."""
    is_another = any((folder / name).exists() for name in (".git", "export.sh", "CMakeCache.txt"))
    is_left_out = folder.name in (*NOT_THE_PROJECTS, "test", "tests")
    return os.access(folder, os.R_OK) and not (is_another or is_left_out)

"""What a project's CI files, scripts and presets give to `idf.py`."""

import os
import re
from functools import cached_property
from pathlib import Path

from joulegate.config.firmware import release_name
from joulegate.options.clues import VERSION, Clue, numbers, search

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
_CODE = r"^[^#\n]*?"
_CHIP = r"(?i)(?<![a-z\d])(?:esp32-?[a-z]\d+|esp32(?=dev\b|[^\w-]|$)|esp8266)"
_LIST_OF_CHIPS = r""" *((?:[^\w\n$]*(?:\n *- *)?["']?esp32[\w-]*)+)"""
_GIVES_TARGET = rf"""{_CODE}(?:(?:IDF_TARGET|idfTarget)(?::[A-Z]+)?"?\s*[:=?]+|set-target)"""
_IN_VS_CODE = {"SDKCONFIG": "sdkconfigFilePath", "SDKCONFIG_DEFAULTS": "sdkconfigDefaults"}


class Scripts:
    """Joulegate's own are left out. Each may be for another build than the one that ships."""

    def __init__(self, root: Path, app: Path) -> None:
        around = [root, *root.resolve().parents]
        self._top = next((each for each in around if (each / ".git").exists()), root)
        self._roots, self._app = list(dict.fromkeys([root, self._top])), app

    def targets(self) -> list[Clue]:
        """Where a build is given a chip by name."""
        lists = search(rf"(?i)(?:targets?\s*[:=]|set-target){_LIST_OF_CHIPS}", self._ci)
        return _chips_in([*lists, *search(rf"(?i){_GIVES_TARGET}{_LIST_OF_CHIPS}", self._scripts)])

    def open_targets(self) -> list[Clue]:
        """Where it is given a variable or a board: the chips in that file, or else that value."""
        given = search(rf"""{_GIVES_TARGET}[ "']*([$%{{][^\s"']*)""", [*self._ci, *self._scripts])
        given += search(r"""^ +target: *["']?(\$[^\n"']*)""", self._ci)
        given += search(r"^board *= *(\S+)", (x for x in self._scripts if x.suffix == ".ini"))
        firsts = {clue.path: clue for clue in reversed(given)}
        return [
            each
            for path, clue in firsts.items()
            for each in _chips_in(search(r"(?i)^([^#\n]*esp32[^#\n]*)", [path])) or [clue]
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
        files = [*self._ci, *self._scripts]
        name = rf"(?:(?<=-D)|(?<![\w${{])){variable}(?::[A-Z]+)?"
        setting = rf"""{_CODE}{name}(?:["']?[=:]| +[:?]=)[ \t]*["']?([^"'\s]+)"""
        in_vs_code = [
            clue._replace(value=";".join(names))
            for clue in search(rf"""\b{_IN_VS_CODE[variable]}": *(\[[^\]]*|"[^"]*")""", files)
            if (names := re.findall(r'"([^"]+)"', clue.value))
        ]
        return [*search(setting, files), *in_vs_code]

    def copied_into_place(self) -> list[Clue]:
        """The files that become `sdkconfig` or `sdkconfig.defaults` before a build."""
        sources = r"""\b(?:cp|copy|copy-item|mv|ln|cat)(?: +[-/]\w+(?= ))* +([^>|;&\n]+?)"""
        place = r"""(?: +| *>+ *)["']?(?:\S*/)?sdkconfig(?:\.defaults)?["']? *(?:$|[;&|#])"""
        return [
            clue._replace(value=name.strip("\"'"))
            for clue in search(f"(?i){_CODE}{sources}{place}", [*self._ci, *self._scripts])
            for name in clue.value.split()
        ]

    @cached_property
    def _versions(self) -> list[Clue]:
        return search(_RELEASES, self._ci)

    @cached_property
    def _ci(self) -> list[Path]:
        found = (root.glob(pattern) for root in self._roots for pattern in _CI_FILES)
        return self._theirs([path for paths in found for path in sorted(paths)])

    @cached_property
    def _scripts(self) -> list[Path]:
        """At the top of the repository or of the ESP-IDF project, or one folder down."""
        tops = dict.fromkeys([*self._roots, self._app])
        below = [each for top in tops for each in sorted(top.glob("[!.]*/")) if _is_own(each)]
        folders = dict.fromkeys([*tops, *below])
        paths = [path for folder in folders for path in sorted(folder.iterdir())]
        scripts = self._theirs([path for path in paths if _SCRIPT.fullmatch(path.name)])
        named = search(r"""idf\.py\b.*? ["']?@([\w./-]+)""", [*self._ci, *scripts])
        arguments = [self._app / clue.value for clue in named]  # which idf.py reads from a file
        return [*scripts, *arguments, *sorted(self._app.glob("profiles/*"))]

    def _theirs(self, paths: list[Path]) -> list[Path]:
        return [path for path in paths if "joulegate" not in os.path.relpath(path, self._top)]


def _chips_in(clues: list[Clue]) -> list[Clue]:
    """idf.py takes ESP32-C3 for esp32c3."""
    return [
        clue._replace(value=name.replace("-", "").lower())
        for clue in clues
        for name in re.findall(_CHIP, clue.value)
    ]


def _is_own(folder: Path) -> bool:
    """Not a submodule or a copy of ESP-IDF, nor a test application, whose builds are others."""
    is_another = any((folder / name).exists() for name in (".git", "export.sh", "CMakeCache.txt"))
    is_left_out = folder.name in (*NOT_THE_PROJECTS, "test", "tests")
    return os.access(folder, os.R_OK) and not (is_another or is_left_out)

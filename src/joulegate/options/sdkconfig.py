"""Reads sdkconfig files and `--sdkconfig-set`, and resolves them as Kconfig would.

Kconfig drops a misspelt symbol, a malformed line and an option whose dependency is unmet, and
exits 0. Here each is an error, since the run would measure something other than what was asked for.
"""

import difflib
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from joulegate.chips import DEFAULT_CHIP, chip_named
from joulegate.chips.chip import Chip
from joulegate.config.project import Project
from joulegate.errors import UsageError, suggestion
from joulegate.files import read_text
from joulegate.options import symbols
from joulegate.options.symbols import MODELLED, OPTIMISATION, PREFIX

_SET = re.compile(r'(CONFIG_[A-Za-z0-9_]+)=("(?:[^"\\]|\\.)*"|[^\s"#]*)(\s*#.*)?')
_NOT_SET = re.compile(r"# (CONFIG_[A-Za-z0-9_]+) is not set")
_KNOWN = symbols.MBEDTLS_SYMBOLS | OPTIMISATION.keys()


@dataclass(frozen=True)
class Assignment:
    name: str
    value: str
    path: Path | None = None
    """None if it came from the command line."""
    line: int = 0

    @property
    def origin(self) -> str:
        return f"{self.path}:{self.line}" if self.path else "--sdkconfig-set"


@dataclass(frozen=True)
class Sdkconfig:
    asked: dict[str, Assignment]
    """The last word on each symbol, in the order given. Of the optimisation levels, the winner."""
    modelled: dict[str, str]
    """Every symbol that the virtual rig models, resolved."""
    chip: Chip = DEFAULT_CHIP
    release: str = "v5.5.4"
    """Of ESP-IDF."""
    esp_idf: Path | None = None
    """That release's folder, if it is on this machine."""

    @property
    def recorded(self) -> dict[str, str]:
        """All of it, fit to be stored. Strings are left out: projects keep passwords in them."""
        given = {name: each.value for name, each in self.asked.items() if each.value[0] != '"'}
        return dict(sorted((given | self.modelled).items()))

    @property
    def unmodelled(self) -> dict[str, str]:
        return {
            name: value
            for name, value in self.recorded.items()
            if name.startswith(symbols.BEAR_ON_SPEED) and name not in self.modelled
        }


def load_sdkconfig(project: Project) -> Sdkconfig:
    assignments = [
        assignment
        for path in project.sdkconfig_paths
        for assignment in parse(read_text(path), path)
    ]
    for text in project.options.sdkconfig_set:
        if not (match := _SET.fullmatch(text.strip())):
            raise UsageError("--sdkconfig-set: expected CONFIG_NAME=value")
        assignments.append(Assignment(match[1], match[2] or "n"))
    firmware = project.settings.firmware
    chip = chip_named(project.rig.target or firmware.target or DEFAULT_CHIP.target)
    return replace(resolve(assignments), chip=chip, release=firmware.esp_idf)


def parse(text: str, path: Path) -> Iterator[Assignment]:
    for number, raw in enumerate(text.splitlines(), 1):
        line = raw.strip()
        if match := _SET.fullmatch(line):
            yield Assignment(match[1], match[2] or "n", path, number)
        elif match := _NOT_SET.match(line):
            yield Assignment(match[1], "n", path, number)
        elif re.match(r"(?i)#\s*CONFIG_\w+\s+is\s+not\s+set", line):
            raise UsageError(f"{path}:{number}: Kconfig reads only `# CONFIG_NAME is not set`")
        elif line and not line.startswith("#"):
            # The line is not quoted, since it may hold a password.
            hint = "in capitals, with no space around the `=`"
            raise UsageError(f"{path}:{number}: expected CONFIG_NAME=value, {hint}")


def resolve(assignments: list[Assignment]) -> Sdkconfig:
    asked: dict[str, Assignment] = {}
    for assignment in assignments:
        _check(assignment)
        displaced = assignment.name in OPTIMISATION and assignment.value == "y"
        for name in OPTIMISATION if displaced else [assignment.name]:
            asked.pop(name, None)
        asked[assignment.name] = assignment

    chosen = [name for name in OPTIMISATION if name in asked and asked[name].value == "y"]
    level = next(iter(chosen or OPTIMISATION))
    modelled = {name: "y" if name == level else "n" for name in OPTIMISATION}
    for name, symbol in MODELLED.items():
        given = asked.get(PREFIX + name)
        value, why = (given.value if given else symbol.default), ""
        for need in symbol.needs:
            other, must_be = PREFIX + need.lstrip("!"), "n" if need[0] == "!" else "y"
            if modelled[other] != must_be:
                value, why = "n", f"it needs {other}={must_be}"
        if symbol.selected_by and modelled.get(symbol.selected_by, "y") == "y":
            value, why = "y", f"{symbol.selected_by} turns it on"
        if given and given.value != value:
            raise UsageError(f"{given.origin}: {given.name}={given.value} has no effect: {why}")
        modelled[PREFIX + name] = value
    return Sdkconfig(asked, modelled)


def _check(assignment: Assignment) -> None:
    name, value = assignment.name, assignment.value
    if name not in _KNOWN and _is_meant_for_us(name):
        raise UsageError(f"{assignment.origin}: unknown option {name}{suggestion(name, _KNOWN)}")
    symbol = MODELLED.get(name.removeprefix(PREFIX))
    if symbol and symbol.default.isdigit():
        allowed = symbols.CONTENT_LEN_RANGE
        if not (value.isdecimal() and int(value) in allowed):
            raise UsageError(f"{assignment.origin}: {name} takes {allowed[0]} to {allowed[-1]}")
    elif (symbol or name in OPTIMISATION) and value not in ("y", "n"):
        raise UsageError(f"{assignment.origin}: {name} takes y or n, not {value}")


def _is_meant_for_us(name: str) -> bool:
    """Whether a symbol that we do not know is a slip, rather than another component's."""
    name = name.upper()
    if name.startswith(PREFIX) or name.replace("CONFIG_", PREFIX, 1) in _KNOWN:
        return True
    # Other components' symbols begin otherwise, so only near misses need the slow comparison.
    near = name.startswith(("CONFIG_M", "CONFIG_COMP"))
    return near and bool(difflib.get_close_matches(name, _KNOWN, n=1, cutoff=0.93))

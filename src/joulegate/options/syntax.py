"""The lines of an sdkconfig file, read as Kconfig reads them."""

import re
from dataclasses import dataclass, field
from pathlib import Path

from joulegate.errors import UsageError
from joulegate.files import read_text

_SET = re.compile(r'(CONFIG_[A-Za-z0-9_]+)=("(?:[^"\\]|\\.)*"|[^\s"#]*)(\s*#.*)?')
_NOT_SET = re.compile(r"# (CONFIG_[A-Za-z0-9_]+) is not set")
_NEARLY_NOT_SET = re.compile(r"(?i)#\s*CONFIG_\w+\s+is\s+not\s+set")
_OLD_NAMES = ("# Deprecated options for backward compatibility", "# End of deprecated options")
_DEFAULT_MARK = "# default:"


@dataclass(frozen=True)
class Assignment:
    name: str
    value: str
    path: Path | None = None
    """None if it came from the command line."""
    line: int = 0
    is_default: bool = False
    """ESP-IDF 6 marks the values that nobody chose. Any other assignment wins over them."""

    @property
    def origin(self) -> str:
        return f"{self.path}:{self.line}" if self.path else "--sdkconfig-set"

    @property
    def is_string(self) -> bool:
        return self.value.startswith('"')


@dataclass
class OptionFile:
    path: Path
    assignments: list[Assignment] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    """About the lines that Kconfig skips. They are not quoted, since one may hold a password."""


def read_options(path: Path) -> OptionFile:
    file, among_old_names, previous = OptionFile(path), False, ""
    for number, raw in enumerate(re.split(r"\r\n?|\n", read_text(path)), 1):
        line = raw.strip()
        if among_old_names or line == _OLD_NAMES[0]:  # written for old code, and never read back
            among_old_names = line != _OLD_NAMES[1]
        elif match := _SET.fullmatch(line) or _NOT_SET.match(line):
            value = match[2] if match.re is _SET and match[2] else "n"
            marked = previous == _DEFAULT_MARK
            file.assignments.append(Assignment(match[1], value, path, number, marked))
        elif _NEARLY_NOT_SET.match(line):
            hint = "Kconfig reads only `# CONFIG_NAME is not set`"
            file.warnings.append(f"{path}:{number}: the line is ignored; {hint}")
        elif line and not line.startswith("#"):
            hint = "expected CONFIG_NAME=value, in capitals, with no space around the `=`"
            file.warnings.append(f"{path}:{number}: the line is ignored; {hint}")
        previous = line
    return file


def parse_argument(text: str) -> Assignment:
    if not (match := _SET.fullmatch(text.strip())):
        raise UsageError("--sdkconfig-set: expected CONFIG_NAME=value")
    return Assignment(match[1], match[2] or "n")


def last_words(assignments: list[Assignment]) -> dict[str, Assignment]:
    """The winner for each symbol. They stay in order, which decides within a choice."""
    winners: dict[str, Assignment] = {}
    for each in sorted(assignments, key=lambda each: not each.is_default):
        winners.pop(each.name, None)
        winners[each.name] = each
    return winners

"""A fact that one of a project's files shows, with where it stands."""

import re
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from joulegate.config.firmware import release_name
from joulegate.files import MIB, read_bytes

VERSION = r"\d+\.\d+(?:\.\d+)?"
TARGET = r"esp32(?:[a-z]\d+)?|esp8266|linux"
"""The form of a name that `idf.py set-target` takes."""


class Clue(NamedTuple):
    value: str
    path: Path
    line: int | None = None

    @property
    def origin(self) -> str:
        return f"{self.path}:{self.line}" if self.line else str(self.path)

    def __str__(self) -> str:
        return f"{self.origin} says {self.value}"


def text_of(path: Path) -> str:
    """Clues are ASCII, so the encoding of the comments around them does not matter."""
    data = read_bytes(path, 16 * MIB).replace(b"\0", b"")  # UTF-16 has one with each letter
    return b"\n".join([*data.splitlines(), b""]).decode("utf-8-sig", errors="ignore")


def line_at(text: str, position: int) -> int:
    return text.count("\n", 0, position) + 1


def search(pattern: str, paths: Iterable[Path]) -> list[Clue]:
    """The first group of each match."""
    clues = []
    for path in filter(Path.is_file, paths):
        text = text_of(path)
        for match in re.finditer(pattern, text, re.MULTILINE):
            clues.append(Clue(match[1], path, line_at(text, match.start(1))))
    return clues


def releases(pattern: str, paths: Iterable[Path]) -> list[Clue]:
    return [clue._replace(value=release_name(clue.value)) for clue in search(pattern, paths)]


def numbers(version: str) -> list[int]:
    """A release has all three, and a bound only those that it gives."""
    parts = [int(part) for part in version.removeprefix("v").split(".")]
    return [*parts, 0][:3] if version.startswith("v") else parts

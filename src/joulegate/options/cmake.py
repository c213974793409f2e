"""What a project's CMakeLists.txt sets before `project()`, as far as that shows without CMake."""

import glob
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from joulegate.options.clues import Clue, line_at, text_of
from joulegate.options.ignored import git_ignores

_TOKEN = re.compile(
    r"""\#\[(=*)\[.*?\]\1\] | \#[^\n]* | (?P<bracket>[()])
    | "(?P<quoted>(?:\\.|[^"\\])*)" | (?P<word>[^\s()"\#]+)""",
    re.DOTALL | re.VERBOSE,
)
_BLOCKS = ("if", "foreach", "while", "function", "macro", "block")
_ENDS = tuple(f"end{block}" for block in _BLOCKS)
_ONLY_READ = ("message", "if", "elseif", "else", "while", *_ENDS)
_THE_PROJECTS_FOLDER = ("CMAKE_SOURCE_DIR", "CMAKE_CURRENT_SOURCE_DIR", "PROJECT_DIR")
_THE_BUILD_FOLDER = ("CMAKE_BINARY_DIR", "CMAKE_CURRENT_BINARY_DIR")


@dataclass
class Variable:
    clues: list[Clue] = field(default_factory=list)
    """What it may be. A list has `;` between its items, as in CMake."""
    is_certain: bool = True

    @property
    def value(self) -> str | None:
        """None if it is not set, or only CMake can tell."""
        return self.clues[0].value if self.clues and self.is_certain else None


class Variables:
    def __init__(self, lists: Path | None = None) -> None:
        self._known: dict[str, Variable] = {}
        self._included: set[Path] = set()
        self._has_begun = False
        """ESP-IDF's project.cmake reads SDKCONFIG as it is included."""
        if lists:
            self._folder = lists.parent
            self._follow(lists, 0)

    def __getitem__(self, name: str) -> Variable:
        """ESP-IDF takes some from the environment too, which CMake calls `ENV{NAME}`."""
        plain, exported = (self._known.get(each) for each in (name, f"ENV{{{name}}}"))
        if plain and exported and plain.value != exported.value:
            return Variable([*plain.clues, *exported.clues], is_certain=False)
        return plain or exported or Variable()

    def _follow(self, path: Path, depth: int) -> None:
        """`depth` counts the blocks around a command. Inside one it may run, or not."""
        self._included.add(path.resolve())
        for command, given, line in _commands(text_of(path)):
            arguments = [self._expanded(each, path) for each in given]
            depth += (command in _BLOCKS) - (command in _ENDS)
            if command in ("project", "return") and not depth:
                return
            if command == "return":
                depth += 1  # so all that follows may not run
            elif command == "include" and arguments:
                self._has_begun |= arguments[0].endswith("/project.cmake")
                self._include(arguments[0], depth)
            elif command == "set" and arguments:
                name, *values = arguments
                is_certain = not depth and "CACHE" not in values  # which `-D` overrides
                is_certain &= not (name == "SDKCONFIG" and self._has_begun)
                values = values[: values.index("CACHE")] if "CACHE" in values else values
                self._set(name, Clue(";".join(values), path, line), is_certain=is_certain)
            elif command not in _ONLY_READ:
                for name in given:  # such as list(APPEND NAME ...), which may change it
                    self._set(name, Clue(" ".join(arguments), path, line), is_certain=False)

    def _include(self, name: str, depth: int) -> None:
        """A name with a variable in it, or a module's, may be any file that it fits."""
        if (self._folder / name).is_file():
            paths = [self._folder / name]
        elif name.startswith("$ENV"):
            return
        else:
            pattern = re.sub(r"(\$\w*\{[^}]*\})+", "*", glob.escape(name))
            pattern = pattern if pattern.endswith(".cmake") else f"*/{pattern}.cmake"
            found = glob.glob(pattern, root_dir=self._folder)  # noqa: PTH207 (it may be absolute)
            paths, depth = [self._folder / each for each in sorted(found)], depth + 1
        for path in paths:
            if path.resolve() not in self._included:
                self._follow(path, depth + git_ignores(path))

    def _set(self, name: str, clue: Clue, *, is_certain: bool) -> None:
        if is_certain and "$" not in clue.value:
            self._known[name] = Variable([clue])
        else:
            earlier = self._known.get(name, Variable()).clues
            self._known[name] = Variable([*earlier, clue], is_certain=False)

    def _expanded(self, text: str, path: Path) -> str:
        folder = self._folder.absolute()
        given = {
            **dict.fromkeys(_THE_PROJECTS_FOLDER, folder),
            **dict.fromkeys(_THE_BUILD_FOLDER, folder / "build"),
            "CMAKE_CURRENT_LIST_DIR": path.parent.absolute(),
        }

        def value(use: re.Match[str]) -> str:
            if use[1] in given:
                return given[use[1]].as_posix()
            return self._known.get(use[1], Variable()).value or use[0]

        return re.sub(r"\$\{(\w+)\}", value, text)


def _commands(text: str) -> Iterator[tuple[str, list[str], int]]:
    """Each one's name in lower case, its arguments and its line."""
    name, start, open_brackets = "", 0, 0
    arguments: list[str] = []
    for token in _TOKEN.finditer(text):
        if token["bracket"]:
            open_brackets += 1 if token["bracket"] == "(" else -1
            if not open_brackets:
                yield name.lower(), arguments, line_at(text, start)
        elif (word := token["word"] or token["quoted"]) is None:
            continue
        elif open_brackets:
            arguments.append(word)
        else:
            name, start, arguments = word, token.start(), []

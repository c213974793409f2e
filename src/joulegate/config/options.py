"""What the command line can choose, for pytest and `joulegate` alike."""

import json
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple


class Option(NamedTuple):
    flag: str
    metavar: str
    help: str
    parse: Callable[[str], object] = str
    repeats: bool = False

    @property
    def field(self) -> str:
        return self.flag.removeprefix("--").replace("-", "_")


def _path(text: str) -> Path:
    return Path(text).expanduser().absolute()


RIG_OPTIONS = (
    Option("--rig", "NAME", "The rig in joulegate.toml to use."),
    Option("--sdkconfig-set", "CONFIG_X=n", "Set one option; may be repeated.", repeats=True),
    Option("--mbedtls-src", "DIR", "Build with this Mbed TLS 3.6 or 4 tree.", _path),
    Option("--firmware", "DIR", "Run this ESP-IDF build folder, not a new build.", _path),
    Option("--baseline", "FILE", "Use this baseline, not the rig's own.", _path),
)


class Variant(NamedTuple):
    """Other firmware than the working tree and the command line give."""

    commit: str = ""
    of_mbedtls: bool = False
    """The commit is in the history of `--mbedtls-src`, and not in the project's."""
    sdkconfig_set: tuple[str, ...] = ()
    as_committed: bool = False
    """The command line's options, library and build folder are left out."""

    @classmethod
    def parse(cls, text: str) -> "Variant":
        variant = cls(*json.loads(text))
        return variant._replace(sdkconfig_set=tuple(variant.sdkconfig_set))


AS_IT_IS = Variant()


def as_committed(revision: str) -> Variant:
    return Variant(revision, as_committed=True)


@dataclass(frozen=True)
class Options:
    rig: str | None = None
    sdkconfig_set: Sequence[str] = ()
    mbedtls_src: Path | None = None
    firmware: Path | None = None
    baseline: Path | None = None
    tolerance: float | None = None
    requests: int | None = None
    variant: Variant = AS_IT_IS
    """What is measured."""
    against: Variant | None = None
    """What it is held to, in place of the baseline."""

    def gate_arguments(self) -> list[str]:
        """Those that only pytest takes."""
        tolerance = None if self.tolerance is None else f"{self.tolerance * 100:.12g}%"
        given = {"tolerance": tolerance, "requests": self.requests}
        if self.variant != AS_IT_IS:
            given["joulegate-variant"] = json.dumps(self.variant)
        if self.against and self.against.as_committed:
            given["against"] = self.against.commit
        elif self.against:
            given["joulegate-against"] = json.dumps(self.against)
        return [f"--{name}={value}" for name, value in given.items() if value is not None]

    def as_arguments(self) -> list[str]:
        """The arguments that make pytest choose the same rig, firmware and baseline."""
        arguments = []
        for option in RIG_OPTIONS:
            given = getattr(self, option.field)
            values = given if option.repeats else [given] if given else []
            arguments += [f"{option.flag}={value}" for value in values]
        return arguments


def raw_values(arguments: Sequence[str]) -> Iterator[tuple[str, str]]:
    """Each flag, with what may be its value, from a command line that may not parse."""
    for argument, following in pairwise([*arguments, "-"]):
        flag, equals, value = argument.partition("=")
        if flag.startswith("-") and (equals or not following.startswith("-")):
            yield flag, value if equals else following


def empty_flags(arguments: Sequence[str]) -> list[str]:
    """An empty value, as of a shell variable that is not set, must not pass for the default."""
    return [flag for flag, value in raw_values(arguments) if not value.strip()]

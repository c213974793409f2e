"""The options that `joulegate tune` may change. None of these changes what TLS accepts or hides.

Curves, ciphers, protocols and checks of certificates are not here, nor the size of the receive
buffer, which decides whose records the device can take.
"""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field

from joulegate.config.project import Project
from joulegate.errors import UsageError
from joulegate.options.bearing import bearing_on
from joulegate.options.sdkconfig import Sdkconfig, load_sdkconfig
from joulegate.options.symbols import LIBRARY_OPTIMISATION, OPTIMISATION, PREFIX
from joulegate.records.cell import Cell


@dataclass(frozen=True)
class Option:
    title: str
    lines: Sequence[str] = field(compare=False)
    """Each value that may be proposed, as sdkconfig has it."""
    model_flatters: str = field(default="", compare=False)
    """What to say if a modelled rig chooses to have it on."""

    @property
    def names(self) -> set[str]:
        """Its own symbols. A level of optimisation is one of several."""
        own = {line.partition("=")[0] for line in self.lines}
        return own.union(*(each for each in (OPTIMISATION, LIBRARY_OPTIMISATION) if own & {*each}))


@dataclass(frozen=True)
class Change:
    option: Option
    line: str


def _switch(title: str, name: str, values: str = "yn", model_flatters: str = "") -> Option:
    return Option(title, [f"{PREFIX}{name}={value}" for value in values], model_flatters)


def _levels(flags: dict[str, str] | dict[str, str | None]) -> list[str]:
    return [f"{name}=y" for name, flag in flags.items() if flag in ("-Os", "-O2")]


OPTIONS = (
    Option("optimisation", _levels(OPTIMISATION)),
    Option("Mbed TLS's optimisation", _levels(LIBRARY_OPTIMISATION)),
    _switch(
        "RSA accelerator",
        "HARDWARE_MPI",
        model_flatters=(
            "The model flatters the RSA accelerator, since its cycles leave out misses of the "
            "flash cache. smolbase timed a P-256 verification with it at 367 ms in a bare "
            "benchmark, and at 704 ms in Wi-Fi firmware. Try it off as well, on a board."
        ),
    ),
    # Never off: the software's tables are read at places that depend on the key.
    _switch("AES accelerator", "HARDWARE_AES", "y"),
    _switch("SHA accelerator", "HARDWARE_SHA"),
    # Never off: it may have been chosen for its constant time.
    _switch("ECC accelerator", "HARDWARE_ECC", "y"),
    _switch("RSA interrupt", "MPI_USE_INTERRUPT"),
    _switch("AES interrupt", "AES_USE_INTERRUPT"),
    _switch("NIST reduction", "ECP_NIST_OPTIM"),
    _switch("fixed-point tables", "ECP_FIXED_POINT_OPTIM"),
    Option("send buffer", [f"{PREFIX}SSL_OUT_CONTENT_LEN={n}" for n in (2048, 4096, 16384)]),
    _switch("buffers that shrink", "SSL_VARIABLE_BUFFER_LENGTH"),
    _switch("dynamic buffers", "DYNAMIC_BUFFER"),
)


def with_changes(project: Project, changes: Collection[Change]) -> Project:
    return project.with_options(sdkconfig_set=[*project.options.sdkconfig_set, *lines_of(changes)])


def lines_of(changes: Collection[Change]) -> tuple[str, ...]:
    return tuple(sorted(each.line for each in changes))


def resolved(project: Project, changes: Collection[Change]) -> Sdkconfig | None:
    """None if the chip or release lacks one, or if it would undo a line of the project's."""
    try:
        changed = load_sdkconfig(with_changes(project, changes))
    except UsageError:
        return None
    dropped = (each for each in changed.warnings if " was asked for, but " in each)
    return changed if set(dropped) <= set(load_sdkconfig(project).warnings) else None


def possible_changes(project: Project, cells: Sequence[Cell]) -> Iterator[Change]:
    """Those that the project can make, one at a time, and that bear on any of the cells."""
    now = load_sdkconfig(project).values
    for option in OPTIONS:
        for line in option.lines:
            name, _, value = line.partition("=")
            bears = any(bearing_on(cell, {name: "y"}, networked=False) for cell in cells)
            is_new = now.get(name, value) != value
            if bears and is_new and resolved(project, [change := Change(option, line)]):
                yield change

"""The linked files that make up a program: their bytes, functions and variables."""

import re
import struct
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from elftools.elf.constants import SH_FLAGS
from elftools.elf.elffile import ELFFile

from joulegate.emulator.instruction import InstructionSet
from joulegate.emulator.rv32 import RV32
from joulegate.emulator.xtensa import XTENSA

_SYMBOL = struct.Struct("<IIIBBH")  # pyelftools would take a second over ESP-IDF's 20,000
_OBJECT, _FUNCTION, _FILE = 1, 2, 4
_UNDEFINED, _ABSOLUTE = 0, 0xFFF1
REPLACES = "replace_"
_OF_A_CLONE = re.compile(r"[.$](constprop|isra|part)[.$].*")
"""What GCC adds to the name of a function that it has specialised or split."""
_OF_THE_PORT = "jg_port_"


@dataclass(frozen=True)
class Section:
    place: range
    data: bytes
    """Empty if it starts as zeros."""
    is_writable: bool
    instruction_set: InstructionSet | None
    """None unless it holds code."""


class Symbol(NamedTuple):
    address: int
    size: int
    name: str
    kind: int
    is_global: bool
    is_absolute: bool


class Program:
    """The first file is the firmware. A second one is a port, which stands in for parts of it.

    A global function of the port takes the place of the firmware's of the same name if that is in
    ROM or is a `jg_port_*`. Its `replace_F` takes the place of `F`. A global constant of the
    port takes the place of the one of that name in ROM.
    """

    def __init__(self, paths: Sequence[Path]) -> None:
        self.sections: list[Section] = []
        firmware, *ports = map(self._load, paths)
        self.sections.sort(key=lambda section: section.place.start)
        self._starts = [section.place.start for section in self.sections]
        port = [each for symbols in ports for each in symbols if not each.is_absolute]
        # Of two with one name or one address, the later wins.
        symbols = sorted([*firmware, *port], key=lambda each: each.is_global)
        self._addresses = {each.name: each.address for each in symbols}
        placed = [each for each in symbols if not each.is_absolute]
        self.functions = {each.address: each for each in placed if each.kind == _FUNCTION}
        self.variables = sorted(each for each in placed if each.kind == _OBJECT and each.size)
        self.absolute_names = {each.address: each.name for each in firmware if each.is_absolute}
        own = {each.name: each.address for each in port if each.is_global}
        self.replacements = dict(_replacements(firmware, own))
        """By the address of what is replaced."""
        in_rom = {each.name: each.address for each in firmware if each.is_absolute}
        self.rom_constants = {
            range(start, start + each.size): each.address
            for each in port
            if each.is_global and each.kind == _OBJECT and (start := in_rom.get(each.name))
        }
        """For the place of each in ROM, where the port has it."""

    def address(self, name: str) -> int | None:
        return self._addresses.get(name)

    def name(self, address: int) -> str:
        """Of a function."""
        if function := self.functions.get(address):
            return _OF_A_CLONE.sub("", function.name.removeprefix(REPLACES))
        return self.absolute_names.get(address, f"{address:#x}")

    def section(self, address: int) -> Section | None:
        found = self.sections[bisect_right(self._starts, address) - 1]
        return found if address in found.place else None

    def instruction_set(self, address: int) -> InstructionSet | None:
        """None if there is no code there."""
        section = self.section(address)
        return section.instruction_set if section else None

    def read(self, address: int, size: int) -> int:
        section = self.sections[bisect_right(self._starts, address) - 1]
        at = address - section.place.start
        return int.from_bytes(section.data[at : at + size], "little") if at >= 0 else 0

    def words(self, place: range) -> list[int]:
        """The one that starts at each byte of a part of a section."""
        section = self.section(place.start)
        assert section
        data = section.data[place.start - section.place.start :][: len(place)].ljust(
            len(place) + 3, b"\0"
        )
        words = [0] * len(place)
        for shift in range(4):
            words[shift::4] = struct.unpack_from(f"<{len(place[shift::4])}I", data, shift)
        return words

    def _load(self, path: Path) -> list[Symbol]:
        with path.open("rb") as file:
            elf = ELFFile(file)
            self.sections += _sections(elf)
            table, strings = map(elf.get_section_by_name, (".symtab", ".strtab"))
            return list(_symbols(table.data(), strings.data())) if table and strings else []


def _sections(elf: ELFFile) -> Iterator[Section]:
    instruction_set = XTENSA if elf["e_machine"] == "EM_XTENSA" else RV32
    for each in elf.iter_sections():
        start, size, flags = each["sh_addr"], each["sh_size"], each["sh_flags"]
        is_empty = each["sh_type"] == "SHT_NOBITS"
        # ESP-IDF marks its flash as writable, and has sections that only keep addresses free.
        in_flash = each.name.startswith(".flash")
        is_unused = is_empty and (in_flash or "dummy" in each.name or flags & SH_FLAGS.SHF_TLS)
        if flags & SH_FLAGS.SHF_ALLOC and size and not is_unused:
            yield Section(
                range(start, start + size),
                b"" if is_empty else each.data(),
                bool(flags & SH_FLAGS.SHF_WRITE) and not in_flash,
                instruction_set if flags & SH_FLAGS.SHF_EXECINSTR else None,
            )


def _symbols(table: bytes, strings: bytes) -> Iterator[Symbol]:
    for at, address, size, info, _, section in _SYMBOL.iter_unpack(table):
        name = strings[at : strings.index(0, at)].decode(errors="replace")
        if name and info & 15 != _FILE and section != _UNDEFINED:
            yield Symbol(address, size, name, info & 15, info >> 4 != 0, section == _ABSOLUTE)


def _replacements(firmware: list[Symbol], port: dict[str, int]) -> Iterator[tuple[int, int]]:
    for each in firmware:
        by_name = (each.is_absolute or each.name.startswith(_OF_THE_PORT)) and port.get(each.name)
        if address := port.get(REPLACES + each.name) or by_name:
            yield each.address, address

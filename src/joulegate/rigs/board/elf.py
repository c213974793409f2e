"""What the functions and variables of an ESP-IDF image take."""

from collections import Counter
from pathlib import Path

from elftools.elf.constants import SH_FLAGS
from elftools.elf.elffile import ELFFile
from elftools.elf.sections import SymbolTableSection

from joulegate.rigs.base import Sizes

# By name, since ESP-IDF's constants in flash are marked as writable too.
_STATIC_RAM = (".dram0.", ".noinit")


def elf_sizes(path: Path) -> Sizes:
    """Flash goes by its symbols alone, since hot_code.lf makes its sections jump by 16 KiB."""
    flash: Counter[str] = Counter()
    ram: Counter[str] = Counter()
    with path.open("rb") as file:
        elf = ELFFile(file)
        loaded = {
            index: section
            for index, section in enumerate(elf.iter_sections())
            if section["sh_flags"] & SH_FLAGS.SHF_ALLOC
        }
        places = {  # aliases count once
            (symbol["st_shndx"], symbol["st_value"], symbol["st_size"]): symbol.name
            for table in elf.iter_sections()
            if isinstance(table, SymbolTableSection)
            for symbol in table.iter_symbols()
        }
    for (index, _, size), name in places.items():
        if size and index in loaded:
            if loaded[index]["sh_type"] == "SHT_PROGBITS":
                flash[name] += size
            if loaded[index].name.startswith(_STATIC_RAM):
                ram[name] += size
    in_ram = (each["sh_size"] for each in loaded.values() if each.name.startswith(_STATIC_RAM))
    ram["data with no name"] = sum(in_ram) - ram.total()
    return Sizes(flash=flash, ram=ram)

"""What each function and variable of the virtual firmware takes, by wasm-ld's map."""

import re
from collections import Counter
from pathlib import Path

from joulegate.build.sizes import Sizes

# Address, offset and size. A section's name follows at once, and that of a piece of it indented.
_ROW = re.compile(
    r"^ *\S+ +\S+ +(?P<size>[0-9a-f]+) (?:(?P<section>\S+)| {8}(\S.*):\((.*)\))$", re.M
)
_PREFIX = re.compile(r"^\.(rodata|data|bss)\.")


def read_map(text: str, port: Path) -> Sizes:
    """The port stands for the chip and the rig, so it is left out."""
    flash: Counter[str] = Counter()
    ram: Counter[str] = Counter()
    section = ""
    for size, heading, source, piece in _ROW.findall(text):
        if heading:
            section = heading
        elif Path(source).parent == port:
            continue
        elif section == "CODE":
            flash[piece] += int(size, 16)
        else:
            name = f"{_PREFIX.sub('', piece)} ({Path(source).name})"
            if section != ".bss":
                flash[name] += int(size, 16)
            if section != ".rodata":
                ram[name] += int(size, 16)
    return Sizes(flash=flash, ram=ram)

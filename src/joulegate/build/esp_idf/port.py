"""The port that lets the emulator run an image of ESP-IDF's: firmware/virtual/esp_idf."""

from collections.abc import Iterable, Iterator
from pathlib import Path

from elftools.elf.elffile import ELFFile
from elftools.elf.sections import SymbolTableSection

from joulegate import zig
from joulegate.build.bundled.compiler import Compiler, Unit
from joulegate.build.bundled.linker import link
from joulegate.build.bundled.port import PORT_DIR, PORT_PATHS, port_digest, port_units
from joulegate.build.esp_idf.port_facts import facts_in_c, is_in_rom
from joulegate.build.runnable import Runnable
from joulegate.build.sizes import Sizes
from joulegate.cache import cached, digest, digest_files
from joulegate.chips.chip import Chip
from joulegate.chips.pipeline import TICKS_PER_CYCLE
from joulegate.emulator.program import REPLACES, Program
from joulegate.emulator.target import Target
from joulegate.emulator.xtensa import XTENSA
from joulegate.errors import UsageError

_SOURCES = PORT_DIR / "esp_idf"
_PORT = "port.elf"
_TOOLS = ("build/esp_idf/port*.py", "build/bundled/*.py", "emulator/layout.py", "chips/pipeline.py")

# The routines in ROM for which the bundled toolchain's libraries stand in. Each gives the same
# result in every C library, shares no data with the image, and is called alike on Xtensa and RV32.
_LIBGCC = """
    __adddf3 __addsf3 __ashldi3 __ashrdi3 __bswapdi2 __bswapsi2 __clzdi2 __clzsi2 __cmpdi2 __ctzdi2
    __ctzsi2 __divdf3 __divdi3 __divsf3 __eqdf2 __eqsf2 __extendsfdf2 __ffsdi2 __ffssi2 __fixdfdi
    __fixdfsi __fixsfdi __fixsfsi __fixunsdfdi __fixunsdfsi __fixunssfdi __fixunssfsi __floatdidf
    __floatdisf __floatsidf __floatsisf __floatundidf __floatundisf __floatunsidf __floatunsisf
    __gedf2 __gesf2 __gtdf2 __gtsf2 __ledf2 __lesf2 __lshrdi3 __ltdf2 __ltsf2 __moddi3 __muldf3
    __muldi3 __mulsf3 __nedf2 __negdf2 __negdi2 __negsf2 __nesf2 __paritysi2 __popcountdi2
    __popcountsi2 __powidf2 __powisf2 __subdf3 __subsf3 __truncdfsf2 __ucmpdi2 __udivmoddi4
    __unorddf2 __unordsf2
"""
_LIBC = """
    abs atoi atol bzero div isalnum isalpha isascii isblank iscntrl isdigit isgraph islower isprint
    ispunct isspace isupper labs ldiv memccpy memrchr qsort strcasecmp strcasestr strcat strcpy
    strcspn strdup strlcat strlcpy strncasecmp strncat strncpy strndup strnlen strrchr strsep strspn
    strtok_r strtol strtoul toascii tolower toupper
"""
# Xtensa passes a variable list of arguments in another way.
_LIBC_ON_RV32 = "snprintf sprintf vsnprintf vsprintf"


def runnable(elf: Path, chip: Chip, sizes: Sizes) -> Runnable:
    package = Path(__file__).parents[2]
    tools = digest_files(package, (file for each in _TOOLS for file in package.glob(each)))
    key = digest(elf.read_bytes(), chip.target, port_digest(), tools, zig.VERSION)
    port = cached("ports", key, lambda folder: _build(elf, chip, folder)) / _PORT
    target = Target(chip.pipeline, chip.memory, chip.target, chip.definitions(), chip.flash_caches)
    return Runnable([elf, port], target, chip, sizes)


def _build(elf: Path, chip: Chip, folder: Path) -> None:
    image = Program([elf])
    if (start := image.address("jg_start")) is None:
        raise UsageError(f"{elf} is not Joulegate's firmware, or its symbols have been stripped")
    is_xtensa = image.instruction_set(start) is XTENSA
    with elf.open("rb") as file:
        facts = facts_in_c(image, ELFFile(file), chip, is_xtensa)
    libraries = f"{_LIBGCC} {_LIBC} {'' if is_xtensa else _LIBC_ON_RV32}".split()

    folder.mkdir()
    (folder / "facts.c").write_text(facts)
    flags = [f"-DJG_IS_XTENSA={is_xtensa:d}", f"-DTICKS_PER_CYCLE={TICKS_PER_CYCLE}"]
    compiler, units = Compiler(), port_units(sorted(_SOURCES.glob("*.c")), flags)
    units.append(Unit(folder / "facts.c", (), PORT_PATHS, digest(port_digest(), facts)))
    defined, wanted = _symbols(compiler.compile(units))

    in_rom = {name for name in (*defined, *wanted, *libraries) if is_in_rom(name, image, chip)}
    script = folder / "image.ld"
    script.write_text("".join(_assignments(image, sorted(wanted - defined - in_rom))))
    # The linker drops a stand-in unless the image has something for it to stand in for.
    keep = in_rom & {*defined, *libraries}
    keep |= {
        name
        for name in defined
        if name.startswith((REPLACES, "jg_port_")) and image.address(name.removeprefix(REPLACES))
    }
    link(compiler, units, folder / _PORT, sorted(keep), [script])


def _symbols(objects: Iterable[Path]) -> tuple[set[str], set[str]]:
    """The global names that they define, and those that they refer to."""
    defined: set[str] = set()
    wanted: set[str] = set()
    for path in objects:
        with path.open("rb") as file:
            table = ELFFile(file).get_section_by_name(".symtab")
            for symbol in table.iter_symbols() if isinstance(table, SymbolTableSection) else ():
                if symbol["st_info"]["bind"] != "STB_LOCAL":
                    (wanted if symbol["st_shndx"] == "SHN_UNDEF" else defined).add(symbol.name)
    return defined, wanted


def _assignments(image: Program, names: Iterable[str]) -> Iterator[str]:
    for name in names:
        if (address := image.address(name)) is not None:
            yield f"{name} = {address:#x};\n"

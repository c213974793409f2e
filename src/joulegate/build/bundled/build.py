"""Builds the virtual firmware: the core, the port, mbedTLS and the user's workloads."""

from collections import Counter
from collections.abc import Callable, Iterator
from pathlib import Path

from joulegate.build.bundled import macros
from joulegate.build.bundled.compiler import Compiler, Unit
from joulegate.build.bundled.link_map import read_map
from joulegate.build.bundled.linker import link
from joulegate.build.bundled.port import PORT_DIR, port_digest, port_files, port_units
from joulegate.build.firmware import core_dir
from joulegate.build.mbedtls import Tree
from joulegate.build.runnable import Runnable
from joulegate.build.sizes import Sizes
from joulegate.cache import cached, digest, digest_files, included_by
from joulegate.chips.chip import Chip
from joulegate.config.project import Project
from joulegate.emulator.target import Target
from joulegate.errors import UsageError
from joulegate.options.sdkconfig import Sdkconfig
from joulegate.records.base import load

_ELF, _SIZES = "joulegate.elf", "sizes.json"
_CHANGED = "the firmware's sources changed while they were being built; run again"
# At -Os GCC gives the word `inline` no weight, and Clang would raise its limit from 50 to 325.
# Mbed TLS 4's big numbers are a third slower for the calls that stay.
_AS_GCC = {"-Os": ["-mllvm=-inlinehint-threshold=50"]}


def build(project: Project, sdkconfig: Sdkconfig, tree: Tree) -> Runnable:
    chip, sources = sdkconfig.chip, list(units(project, sdkconfig, tree))
    compiler = Compiler(chip.has_fpu)

    def make(folder: Path) -> None:
        check = _watch(project, tree)
        # The keys were made before the watch began.
        if list(units(project, sdkconfig, Tree(tree.root))) != sources:
            raise UsageError(_CHANGED)
        folder.mkdir()
        sizes = read_map(link(compiler, sources, folder / _ELF, check=check), PORT_DIR)
        (folder / _SIZES).write_bytes(sizes.model_dump_json().encode())

    here = Path(__file__).parent
    tools = digest_files(here, here.glob("*.py"))
    folder = cached("images", digest(tools, *map(compiler.key, sources)), make)
    sizes = load(folder / _SIZES, Sizes)
    _check_ram(sizes, chip)
    target = Target(
        chip.bundled_pipeline,
        definitions=chip.definitions(),
        zero_divisor_traps=chip.instruction_set == "Xtensa",
    )
    return Runnable([folder / _ELF], target, chip, sizes)


def _check_ram(sizes: Sizes, chip: Chip) -> None:
    """ESP-IDF's linker would refuse it too."""
    room = chip.ram.linkable - chip.ram.system
    if (needed := sum(sizes.ram.values())) > room:
        largest = ", ".join(
            f"{name} {size:,} B" for name, size in Counter(sizes.ram).most_common(3)
        )
        raise UsageError(
            f"the firmware does not fit the chip's RAM: it has {needed:,} B of static data, and "
            f"the {chip.title} has room for {room:,} B beside ESP-IDF's. The largest: {largest}"
        )


def _watch(project: Project, tree: Tree) -> Callable[[], None]:
    """A check that no source has been saved since. Its object would be cached as the old text's."""
    firmware = project.settings.firmware
    files = [*tree.sources, *tree.headers, *_files_of(core_dir(project)), *port_files()]
    files += [*firmware.workloads, *included_by(firmware.workloads, firmware.include_dirs)]

    def stamps() -> list[int]:
        return [file.stat().st_ctime_ns for file in files if file.exists()]

    before = stamps()

    def check() -> None:
        if stamps() != before:
            raise UsageError(_CHANGED)

    return check


def _files_of(folder: Path) -> set[Path]:
    """Its C files and all that they include."""
    files = set(folder.rglob("*.[ch]"))
    return files | included_by(files, [folder / "include"])


def _flags_for(level: str) -> list[str]:
    return [level, *_AS_GCC.get(level, ())]


def units(project: Project, sdkconfig: Sdkconfig, tree: Tree) -> Iterator[Unit]:
    header = macros.config_header(sdkconfig, tree.major)
    header_path = cached("headers", digest(header), lambda path: path.write_text(header))
    level = _flags_for(sdkconfig.optimisation)
    core = core_dir(project)
    paths = [*macros.config_flags(header_path), *(f"-I{each}" for each in tree.header_folders)]
    library = digest(header, tree.headers_digest)

    private = [f"-I{folder}" for folder in tree.source_folders]
    own_level = _flags_for(sdkconfig.library_optimisation)
    for source, content in tree.sources.items():
        if hooks := macros.hook_flags(sdkconfig, source):
            named = [hook.replace(str(PORT_DIR), "") for hook in hooks]
            inputs = digest(library, content, port_digest(), *named)
            yield Unit(source, own_level, [*paths, *private, *hooks], inputs)
        else:
            yield Unit(source, own_level, [*paths, *private], digest(library, content))

    paths = [*paths, f"-I{core / 'include'}"]
    inputs = digest(library, digest_files(core, _files_of(core)))
    for source in sorted(core.glob("src/*.c")):
        yield Unit(source, level, paths, inputs)

    firmware, compiler = project.settings.firmware, Compiler(sdkconfig.chip.has_fpu)
    own_paths = [*paths, *(f"-I{folder}" for folder in firmware.include_dirs)]
    own_paths.append(f"-fmacro-prefix-map={project.root}=.")
    for source in firmware.workloads:
        # Only the preprocessor knows what a user's file reads.
        text = compiler.preprocess(source, [*level, *own_paths])
        yield Unit(source, level, own_paths, digest(text))

    own = [*sorted(PORT_DIR.glob("bundled/*.c")), *sorted(PORT_DIR.glob("drivers/*.c"))]
    yield from port_units(own, macros.driver_definitions(sdkconfig), [*paths, *private], inputs)

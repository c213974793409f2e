"""Builds the virtual firmware: the core, the port, mbedTLS and the user's workloads."""

from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import asdict, dataclass
from functools import cached_property
from pathlib import Path

from joulegate.build.bundled import compiler, wasm
from joulegate.build.bundled.compiler import Unit
from joulegate.build.bundled.costs import COSTS, TICKS_PER_CYCLE, Costs, opcode_ticks, ticks
from joulegate.build.bundled.instrument import instrument
from joulegate.build.bundled.link_map import read_map
from joulegate.build.bundled.macros import config_flags, config_header, is_accelerated
from joulegate.build.firmware import PACKAGED_FIRMWARE, core_dir
from joulegate.build.mbedtls import Tree
from joulegate.build.sizes import Sizes
from joulegate.cache import cached, digest, digest_files, included_by
from joulegate.chips.chip import Chip
from joulegate.config.project import Project
from joulegate.errors import UsageError
from joulegate.options.sdkconfig import Sdkconfig
from joulegate.records.base import load

PORT_DIR = PACKAGED_FIRMWARE / "virtual"
SHARED_VARIABLES = (
    "jg_ticks",
    "jg_waited_cycles",
    "jg_identity",
    "jg_inbox",
    "jg_paths",
    "jg_last_path",
    "jg_stack_of_callers",
    "jg_deepest",
    "jg_fault",
    "jg_holdings",
    "jg_peak_count",
    "jg_highest_peak",
    "jg_heap_limit",
)
_LINK_FLAGS = (
    "--no-entry",
    "--stack-first",
    "-zstack-size=16777216",  # far more than the task's, so that probe.c sees an overflow first
    "--no-growable-memory",
    "--compress-relocations",
    "--strip-debug",
    *(f"--export={name}" for name in SHARED_VARIABLES),
)
# The port is the same at every optimisation level, and is the C library that builtins would call.
_PORT_FLAGS = ("-O2", "-fno-builtin")
_CHANGED = "the firmware's sources changed while they were being built; run again"


@dataclass(frozen=True)
class Image:
    folder: Path
    chip: Chip

    @property
    def counted_path(self) -> Path:
        return self.folder / "counted.wasm"

    @property
    def plain_path(self) -> Path:
        return self.folder / "plain.wasm"

    @property
    def sizes_path(self) -> Path:
        return self.folder / "sizes.json"

    @cached_property
    def sizes(self) -> Sizes:
        return load(self.sizes_path, Sizes)

    @cached_property
    def plain(self) -> wasm.Module:
        return wasm.Module(self.plain_path.read_bytes())

    @cached_property
    def loaded(self) -> bytes:
        """Code and constant data, as a chip's flash would hold them."""
        return self.plain.section(wasm.CODE).data + self.plain.section(wasm.DATA).data


def build(project: Project, sdkconfig: Sdkconfig, tree: Tree, costs: Costs = COSTS) -> Image:
    sources = list(units(project, sdkconfig, tree, costs))

    def make(folder: Path) -> None:
        check = _watch(project, tree)
        # The keys were made before the watch began.
        if list(units(project, sdkconfig, Tree(tree.root), costs)) != sources:
            raise UsageError(_CHANGED)
        folder.mkdir()
        image = Image(folder, sdkconfig.chip)
        sizes = read_map(compiler.link(sources, _LINK_FLAGS, image.plain_path, check), PORT_DIR)
        _check_ram(sizes, sdkconfig.chip)
        image.sizes_path.write_bytes(sizes.model_dump_json().encode())
        image.counted_path.write_bytes(instrument(image.plain, opcode_ticks(costs)))

    here = Path(__file__).parent
    tools = digest_files(here, here.glob("*.py"))
    key = digest(tools, repr(costs), repr(sdkconfig.chip), *(each.key for each in sources))
    return Image(cached("images", key, make), sdkconfig.chip)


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
    files = [*tree.sources, *tree.headers, *_files_of(core_dir(project)), *_files_of(PORT_DIR)]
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


def units(project: Project, sdkconfig: Sdkconfig, tree: Tree, costs: Costs) -> Iterator[Unit]:
    header = config_header(sdkconfig, tree.major)
    header_path = cached("headers", digest(header), lambda path: path.write_text(header))
    level = sdkconfig.optimisation
    core = core_dir(project)
    paths = [*config_flags(header_path), *(f"-I{folder}" for folder in tree.header_folders)]
    library = digest(header, tree.headers_digest)

    hooks = PORT_DIR / "hooks.h"
    own_paths = [*paths, *(f"-I{folder}" for folder in tree.source_folders)]
    own_level = sdkconfig.library_optimisation
    for source, content in tree.sources.items():
        if is_accelerated(sdkconfig) and source.name == "bignum.c":
            inputs = digest(library, content, hooks.read_bytes())
            yield Unit(source, [own_level], [*own_paths, f"-include{hooks}"], inputs)
        else:
            yield Unit(source, [own_level], own_paths, digest(library, content))

    paths = [*paths, f"-I{core / 'include'}"]
    inputs = digest(library, digest_files(core, _files_of(core)))
    for source in sorted(core.glob("src/*.c")):
        yield Unit(source, [level], paths, inputs)

    inputs = digest(inputs, digest_files(PORT_DIR, _files_of(PORT_DIR)))
    for source in sorted(PORT_DIR.glob("*.c")):
        yield Unit(source, [*_PORT_FLAGS, *port_definitions(sdkconfig.chip, costs)], paths, inputs)

    firmware = project.settings.firmware
    paths = [*paths, *(f"-I{folder}" for folder in firmware.include_dirs)]
    paths.append(f"-fmacro-prefix-map={project.root}=.")
    for source in firmware.workloads:
        # Only the preprocessor knows what a user's file reads.
        yield Unit(source, [level], paths, digest(compiler.preprocess(source, [level, *paths])))


def port_definitions(chip: Chip, costs: Costs) -> list[str]:
    charged = ("heap_", "engine_")
    return [
        f"-DJG_TICKS_PER_CYCLE={TICKS_PER_CYCLE}",
        f"-DJG_RAM_BYTES={chip.ram.total}",
        f"-DJG_CALL_BYTES={chip.ram.per_call}",
        *(
            f"-DJG_COST_{name.upper()}={ticks(cycles)}"
            for name, cycles in asdict(costs).items()
            if name.startswith(charged)
        ),
    ]

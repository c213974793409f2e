"""The bundled Clang as a `Toolchain`."""

from pathlib import Path

from elftools.elf.elffile import ELFFile

from joulegate import zig
from joulegate.build.bundled.build import build as build_image
from joulegate.build.mbedtls import project_tree
from joulegate.build.runnable import Runnable
from joulegate.build.toolchain import Build
from joulegate.cache import digest
from joulegate.config.project import SETTINGS_FILE, Project
from joulegate.errors import UsageError
from joulegate.options.clues import numbers
from joulegate.options.sdkconfig import load_sdkconfig
from joulegate.records.setup import Setup


def build(project: Project) -> Build[Runnable]:
    if project.settings.firmware.components:
        raise UsageError(
            f'only ESP-IDF can build `components`; set `toolchain = "esp-idf"` under '
            f"[rigs.{project.rig_name}] in {SETTINGS_FILE}, or list their portable sources in "
            "`workloads` and `include_dirs` instead"
        )
    sdkconfig, tree = load_sdkconfig(project), project_tree(project)
    if tree.major < 4 and numbers(sdkconfig.release)[0] >= 6:
        raise UsageError(
            f"{tree.root} is Mbed TLS {tree.version}, but ESP-IDF {sdkconfig.release} is written "
            "for Mbed TLS 4"
        )
    image = build_image(project, sdkconfig, tree)
    return Build(
        image,
        _digest(image.elfs[0]),
        sdkconfig,
        versions={"ESP-IDF": sdkconfig.release, "mbedTLS": tree.label},
        options=sdkconfig.recorded,
        identity={"toolchain": "bundled", "compiler": zig.VERSION},
        unmodelled=sdkconfig.unmodelled,
    )


def is_current(project: Project, setup: Setup) -> bool:
    built = build(project)
    return (setup.image, setup.options) == (built.digest, built.options)


def describe(project: Project) -> str:
    return f"bundled, {zig.VERSION} with mbedTLS {project_tree(project).label}"


def _digest(elf: Path) -> str:
    """Of what a chip would load, which no name of a function or a file is part of."""
    with elf.open("rb") as file:
        segments = list(ELFFile(file).iter_segments("PT_LOAD"))
        return digest(*(each.data() + each["p_memsz"].to_bytes(4) for each in segments))[:16]

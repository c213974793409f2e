"""The bundled Clang as a `Toolchain`."""

from joulegate.build.bundled import compiler
from joulegate.build.bundled.build import Image
from joulegate.build.bundled.build import build as build_image
from joulegate.build.bundled.costs import COSTS, Costs
from joulegate.build.mbedtls import project_tree
from joulegate.build.toolchain import Build
from joulegate.cache import digest
from joulegate.config.project import Project
from joulegate.errors import UsageError
from joulegate.options.evidence import numbers
from joulegate.options.sdkconfig import load_sdkconfig
from joulegate.records.setup import Setup


def build(project: Project, costs: Costs = COSTS) -> Build[Image]:
    if project.options.firmware:
        raise UsageError("--firmware takes a board's build; choose the board with --rig")
    sdkconfig, tree = load_sdkconfig(project), project_tree(project)
    if tree.major < 4 and numbers(sdkconfig.release)[0] >= 6:
        raise UsageError(
            f"{tree.root} is Mbed TLS {tree.version}, but ESP-IDF {sdkconfig.release} is written "
            "for Mbed TLS 4"
        )
    image = build_image(project, sdkconfig, tree, costs)
    return Build(
        image,
        digest(image.loaded, str(sum(image.sizes.ram.values())))[:16],
        sdkconfig,
        versions={"ESP-IDF": sdkconfig.release, "mbedTLS": tree.label},
        options=sdkconfig.recorded,
        identity={"compiler": compiler.VERSION},
        unmodelled=sdkconfig.unmodelled,
    )


def is_current(project: Project, setup: Setup) -> bool:
    built = build(project)
    return (setup.image, setup.options) == (built.digest, built.options)

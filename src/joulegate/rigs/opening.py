"""Opens the rig that a project names. Only that kind's libraries are imported."""

from typing import Any

from joulegate import plugins
from joulegate.build.toolchain import Build
from joulegate.build.variant import varied
from joulegate.config.options import Variant
from joulegate.config.project import Project
from joulegate.rigs.base import DeviceRig, Rig


def rig_type(project: Project) -> type[Rig]:
    found: type[Rig] = plugins.load(project.rig.rig_class)
    return found


def build_for(rig: DeviceRig, variant: Variant) -> Build[Any]:
    with varied(rig.project, variant) as project:
        return rig.toolchain.build(project)


def open_rig(project: Project) -> Rig:
    """With the project's firmware on it, if it has a device."""
    rig = rig_type(project)(project)
    try:
        if isinstance(rig, DeviceRig):
            rig.load(build_for(rig, project.options.variant))
    except BaseException:
        rig.close()
        raise
    return rig

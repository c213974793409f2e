"""Opens the rig that a project names. Only that kind's libraries are imported."""

from joulegate import plugins
from joulegate.config.project import Project
from joulegate.rigs.base import DeviceRig, Rig


def rig_type(project: Project) -> type[Rig]:
    found: type[Rig] = plugins.load(project.rig.rig_class)
    return found


def open_rig(project: Project) -> Rig:
    """With the project's firmware on it, if it has a device."""
    rig = rig_type(project)(project)
    try:
        if isinstance(rig, DeviceRig):
            rig.load(rig.toolchain.build(project))
    except BaseException:
        rig.close()
        raise
    return rig

"""Opens the rig that a project names. Only that kind's libraries are imported."""

from joulegate import plugins
from joulegate.config.project import Project
from joulegate.rigs.base import ApplicationRig, DeviceRig, Rig


def rig_type(project: Project) -> type[Rig]:
    found: type[Rig] = plugins.load(project.rig.rig_class)
    return found


def open_rig(project: Project) -> Rig:
    """With the project's firmware on it, if it has a device."""
    rig = rig_type(project)(project)
    try:
        if isinstance(rig, DeviceRig):
            rig.load(rig.build_of(project.options.variant))
    except BaseException:
        rig.close()
        raise
    return rig


def runs_applications(project: Project) -> bool:
    return issubclass(rig_type(project), ApplicationRig)


def open_for_applications(project: Project) -> Rig:
    """With nothing built or flashed, of a rig that `runs_applications`."""
    kind = rig_type(project)
    assert issubclass(kind, ApplicationRig)
    return kind.without_firmware(project)

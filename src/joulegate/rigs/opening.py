"""Opens the rig that a project names. Only that kind's libraries are imported."""

from joulegate.config.project import Project
from joulegate.errors import UsageError
from joulegate.rigs.base import Rig


def open_rig(project: Project) -> Rig:
    return rig_type(project)(project)


def rig_type(project: Project) -> type[Rig]:
    try:
        match project.rig.kind:
            case "virtual":
                from joulegate.rigs.virtual.rig import VirtualRig

                return VirtualRig
            case "board":
                from joulegate.rigs.board.rig import BoardRig

                return BoardRig
            case "gateway":
                from joulegate.rigs.gateway.rig import GatewayRig

                return GatewayRig
    except ModuleNotFoundError as error:
        needs = f"rig {project.rig_name} needs the Python package {error.name}"
        raise UsageError(f"{needs}, which is not installed") from error

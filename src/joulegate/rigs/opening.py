"""Opens the rig that a project names. Only that kind's libraries are imported."""

from joulegate.config.project import Project
from joulegate.errors import UsageError
from joulegate.rigs.base import Rig


def open_rig(project: Project) -> Rig:
    try:
        match project.rig.kind:
            case "virtual":
                from joulegate.rigs.virtual.rig import VirtualRig

                return VirtualRig(project)
            case "board":
                from joulegate.rigs.board.rig import BoardRig

                return BoardRig(project)
            case "gateway":
                from joulegate.rigs.gateway.rig import GatewayRig

                return GatewayRig(project)
    except ModuleNotFoundError as error:
        needs = f"rig {project.rig_name} needs the Python package {error.name}"
        raise UsageError(f"{needs}, which is not installed") from error

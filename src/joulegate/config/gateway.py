"""A gateway rig's table in joulegate.toml."""

from typing import Literal

from joulegate.config.gating import GatewayGating
from joulegate.config.rig import RigTable


class GatewaySettings(RigTable, GatewayGating):
    kind: Literal["gateway"]

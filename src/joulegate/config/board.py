"""A board rig's table in joulegate.toml."""

from typing import Literal

from joulegate.config.gating import BoardGating
from joulegate.config.meter import MeterSettings
from joulegate.config.rig import RigTable


class BoardSettings(RigTable, BoardGating):
    kind: Literal["board"]
    port: str = "/dev/joulegate-esp32"
    meter: MeterSettings = MeterSettings()

"""Where a rig's INA219 is."""

from pydantic import PositiveFloat

from joulegate.config.base import Table


class MeterSettings(Table):
    bus: str = "/dev/joulegate-i2c"
    address: int = 0x40
    shunt_ohms: PositiveFloat = 0.1

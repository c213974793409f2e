"""The table of an INA219, and of its successors, which are wired in the same way."""

from typing import Annotated

from pydantic import BeforeValidator

from joulegate.meter.ina import Ina
from joulegate.meter.ina219 import Ina219
from joulegate.meter.ina226 import Ina226
from joulegate.meter.ina228 import Ina228
from joulegate.meter.served_settings import ServedSettings


def _any_base(number: object) -> object:
    return int(number, 0) if isinstance(number, str) else number


class Ina219Settings(ServedSettings):
    kind: str = Ina219.kind
    bus: str = Ina.bus
    address: Annotated[int, BeforeValidator(_any_base)] = Ina.address
    shunt_ohms: float = Ina.shunt_ohms
    range_ma: float = Ina.range_ma
    min_volts: float = Ina.min_volts

    finest_floor_a = Ina219().floor_a


class Ina226Settings(Ina219Settings):
    kind: str = Ina226.kind
    zero_ua: float | None = None

    finest_floor_a = Ina226(zero_ua=0).floor_a


class Ina228Settings(Ina219Settings):
    kind: str = Ina228.kind
    zero_ua: float | None = None

    finest_floor_a = Ina228(zero_ua=0).floor_a

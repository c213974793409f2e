"""The INA219's registers, and a driver for them. Figures are from TI's datasheet, SBOS448."""

from enum import IntEnum
from typing import NamedTuple, Protocol, Self

from joulegate.config.meter_spec import RANGES_MV

CONFIG, SHUNT, BUS, POWER, CURRENT, CALIBRATION = range(6)

SHUNT_LSB_MV = 0.01
BUS_LSB_V = 0.004

ADC_11_BITS, ADC_12_BITS = 2, 3
CONVERSION_S = (
    *(84e-6, 148e-6, 276e-6, 532e-6) * 2,
    *(532e-6, 1.06e-3, 2.13e-3, 4.26e-3, 8.51e-3, 17.02e-3, 34.05e-3, 68.1e-3),
)
"""By ADC code: 9 to 12 bits, twice over, then means of 1 to 128 conversions of 12 bits."""
SLOWEST = 1.11
"""A chip may take this many times as long."""


class Mode(IntEnum):
    """The continuous modes."""

    SHUNT = 5
    BUS = 6
    BOTH = 7


class Config(NamedTuple):
    gain: int
    """An index into RANGES_MV."""
    shunt_adc: int
    mode: int
    bus_adc: int = ADC_12_BITS
    bus_32_volts: bool = True
    """More than the chip survives, so the bus voltage cannot clip."""

    @property
    def word(self) -> int:
        ranges = self.bus_32_volts << 13 | self.gain << 11
        return ranges | self.bus_adc << 7 | self.shunt_adc << 3 | self.mode

    @classmethod
    def from_word(cls, word: int) -> Self:
        return cls(word >> 11 & 3, word >> 3 & 15, word & 7, word >> 7 & 15, bool(word >> 13 & 1))

    @property
    def full_scale(self) -> int:
        """The shunt reading at which this gain clips."""
        return round(RANGES_MV[self.gain] / SHUNT_LSB_MV)


class Link(Protocol):
    """Plain I2C transfers to one chip."""

    def write(self, data: bytes) -> None: ...

    def read(self) -> bytes:
        """Two bytes."""


class Ina219:
    """Reads the two ADCs. The chip's own current and power registers only add rounding."""

    def __init__(self, link: Link) -> None:
        self._link = link
        self._pointer: int | None = None

    def configure(self, config: Config) -> None:
        """This abandons the conversion in progress, and starts one."""
        self._pointer = None
        self._link.write(bytes([CONFIG]) + config.word.to_bytes(2))

    def holds(self, config: Config) -> bool:
        return int.from_bytes(self._read(CONFIG)) == config.word

    def shunt(self) -> int:
        """In steps of SHUNT_LSB_MV."""
        return int.from_bytes(self._read(SHUNT), signed=True)

    def bus_volts(self) -> float:
        return (int.from_bytes(self._read(BUS)) >> 3) * BUS_LSB_V

    def _read(self, register: int) -> bytes:
        # The chip keeps its pointer, which saves two fifths of the time of a repeated read.
        if register != self._pointer:
            self._link.write(bytes([register]))
            self._pointer = register
        return self._link.read()

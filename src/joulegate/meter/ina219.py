"""The INA219. Figures are from TI's datasheet, SBOS448G, for the cheaper grade A."""

from enum import IntEnum
from typing import NamedTuple, Self

from joulegate.meter.ina import CONFIG, Field, Ina, Range

SHUNT, BUS, POWER, CURRENT, CALIBRATION = range(1, 6)

SHUNT_LSB_MV = 0.01
BUS_LSB_V = 0.004

ADC_11_BITS, ADC_12_BITS = 2, 3
CONVERSION_S = (
    *(84e-6, 148e-6, 276e-6, 532e-6) * 2,
    *(532e-6, 1.06e-3, 2.13e-3, 4.26e-3, 8.51e-3, 17.02e-3, 34.05e-3, 68.1e-3),
)
"""By ADC code: 9 to 12 bits, twice over, then means of 1 to 128 conversions of 12 bits."""


class Mode(IntEnum):
    """The continuous modes."""

    SHUNT = 5
    BUS = 6
    BOTH = 7


class Config(NamedTuple):
    gain: int
    """An index into the ranges."""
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
        return round(Ina219.ranges[self.gain].full_scale_mv / SHUNT_LSB_MV)


class Ina219(Ina):
    kind = "ina219"
    # Zeroing would gain little: its steps are coarse, and its own inputs draw 20 uA or more.
    limits = ("range_ma", "min_ma", "min_volts")
    ids = {}
    ranges = (
        Range(40, SHUNT_LSB_MV, worst_offset_mv=0.1),
        Range(80, SHUNT_LSB_MV, worst_offset_mv=0.125),
        Range(160, SHUNT_LSB_MV, worst_offset_mv=0.15),
        Range(320, SHUNT_LSB_MV, worst_offset_mv=0.2),
    )
    shunt_field, shunt_s = Field(SHUNT, signed=True), CONVERSION_S[ADC_11_BITS]
    lsbs_per_step = 2
    bus_field, bus_s, bus_lsb_v = Field(BUS, shift=3), CONVERSION_S[ADC_12_BITS], BUS_LSB_V
    has_bus_pin = False

    def configuration(self, *, with_bus: bool) -> dict[Field, int]:
        mode = Mode.BOTH if with_bus else Mode.SHUNT
        return {Field(CONFIG): Config(self.ranges.index(self.range), ADC_11_BITS, mode).word}

"""The INA228. Figures are from TI's datasheet, SLYS021A.

Its charge and energy registers go unused: they cannot say when the current flowed, and whether
they add up fractions of a step, which is all that a sleeping board draws, is unconfirmed.
"""

from joulegate.meter.ina import CONFIG, TEXAS_INSTRUMENTS, Field, Ina, Range

_ADC_CONFIG, _SHUNT, _BUS, _MANUFACTURER, _DEVICE = 0x01, 0x04, 0x05, 0x3E, 0x3F
_FINE = Range(40.96, lsb_mv=78.125e-6, worst_offset_mv=0.001)
_WIDE = Range(163.84, lsb_mv=312.5e-6, worst_offset_mv=0.001)
_CODE_280_US = 3
_SHUNT_ONLY, _SHUNT_AND_BUS = 0xA, 0xB


class Ina228(Ina):
    kind = "ina228"
    ids = {Field(_MANUFACTURER): TEXAS_INSTRUMENTS, Field(_DEVICE, shift=4): 0x228}
    ranges = (_FINE, _WIDE)
    drift_mv_per_c = 0.00001
    shunt_field, shunt_s = Field(_SHUNT, size=3, shift=4, signed=True), 280e-6
    bus_field, bus_s, bus_lsb_v = Field(_BUS, size=3, shift=4, signed=True), 280e-6, 195.3125e-6

    def configuration(self, *, with_bus: bool) -> dict[Field, int]:
        mode = _SHUNT_AND_BUS if with_bus else _SHUNT_ONLY
        return {
            Field(CONFIG): (self.range == _FINE) << 4,
            Field(_ADC_CONFIG): mode << 12 | _CODE_280_US << 9 | _CODE_280_US << 6,
        }

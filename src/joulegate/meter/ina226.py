"""The INA226. Figures are from TI's datasheet, SBOS547B."""

from joulegate.meter.ina import CONFIG, TEXAS_INSTRUMENTS, Field, Ina, Range

_SHUNT, _BUS, _MANUFACTURER, _DIE = 0x01, 0x02, 0xFE, 0xFF
_ALWAYS_SET = 0x4000
_CODE_332_US = 2
_SHUNT_ONLY, _SHUNT_AND_BUS = 5, 7


class Ina226(Ina):
    kind = "ina226"
    ids = {Field(_MANUFACTURER): TEXAS_INSTRUMENTS, Field(_DIE, shift=4): 0x226}
    ranges = (Range(81.92, lsb_mv=0.0025, worst_offset_mv=0.01),)
    drift_mv_per_c = 0.0001
    shunt_field, shunt_s = Field(_SHUNT, signed=True), 332e-6
    bus_field, bus_s, bus_lsb_v = Field(_BUS), 332e-6, 0.00125

    def configuration(self, *, with_bus: bool) -> dict[Field, int]:
        mode = _SHUNT_AND_BUS if with_bus else _SHUNT_ONLY
        return {Field(CONFIG): _ALWAYS_SET | _CODE_332_US << 6 | _CODE_332_US << 3 | mode}

"""The virtual rig's meter: the real driver and integrator, on the chip model."""

from joulegate.errors import RigFault
from joulegate.meter.chip import Chip, Circuit
from joulegate.meter.ina import CONFIG, Registers
from joulegate.meter.ina219 import ADC_12_BITS, CONVERSION_S, SHUNT_LSB_MV, Config, Ina219, Mode
from joulegate.meter.load import Load
from joulegate.meter.trace import Integrator, Trace

# Steps of 0.02 mA, up to 640 mA. The supply makes up for the drop, as with sense wires.
_SHUNT_OHMS = 0.5
_CONFIG = Config(gain=3, shunt_adc=ADC_12_BITS, mode=Mode.SHUNT)
_PERIOD_S = CONVERSION_S[ADC_12_BITS]


class ModelledMeter:
    """Replays the load when a capture stops, in step with the chip's conversions.

    Of a run of conversions that all see one current it reads only the last, so the cost follows
    the number of steps in the load and not its length. A step is blurred over one conversion.
    """

    resolution_a = SHUNT_LSB_MV / 1000 / _SHUNT_OHMS
    floor_a = resolution_a / 2  # The model has no offset.

    def __init__(self, load: Load, supply_volts: float = 5.0) -> None:
        self.identity = {"meter": f"modelled INA219, {_SHUNT_OHMS:g} ohm, {supply_volts:g} V"}
        self._load = load
        self._now_s = load.now_s
        self._started_s: float | None = None
        circuit = Circuit(load.mean_ma, _SHUNT_OHMS, supply_volts)
        self._chip = Registers(Chip(circuit, lambda: self._now_s))
        self._chip.write(CONFIG, _CONFIG._replace(mode=Mode.BUS).word)
        self._now_s += 1.5 * _PERIOD_S
        self._volts = self._chip.read(Ina219.bus_field) * Ina219.bus_lsb_v
        self.close()

    def start(self, *, may_sleep: bool = False) -> None:
        self._load.forget(keep_from_now=True)
        self._started_s = self._now_s = self._load.now_s
        self._chip.write(CONFIG, _CONFIG.word)

    def stop(self) -> Trace:
        load, started_s = self._load, self._started_s
        if started_s is None:
            raise RigFault("the meter was stopped with no capture running")
        rows: list[bytes] = []
        totals = Integrator(started_s, rows.append)
        conversions = 0
        while totals.time_s <= load.now_s:
            steady = int((load.steady_until_s(totals.time_s) - started_s) / _PERIOD_S)
            conversions = max(steady, conversions + 1)
            converted_s = started_s + conversions * _PERIOD_S
            self._now_s = converted_s + _PERIOD_S / 2
            totals.add(converted_s, self._read_ma(), self._volts)
            totals.write_row()
        self.close()
        load.draw(totals.time_s - load.now_s, load.idle_ma)
        return Trace(b"".join(rows))

    def close(self) -> None:
        self._started_s = None
        self._load.forget(keep_from_now=False)

    def _read_ma(self) -> float:
        reading = self._chip.read(Ina219.shunt_field)
        current_ma = reading * SHUNT_LSB_MV / _SHUNT_OHMS
        if reading >= _CONFIG.full_scale:
            raise RigFault(f"the modelled current is beyond the meter's {current_ma:.0f} mA")
        return current_ma

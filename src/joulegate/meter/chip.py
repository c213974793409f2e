"""A register-level model of the INA219 in its continuous modes, after TI's datasheet SBOS448.

Each conversion is the mean of its input over the conversion time, rounded and clipped. The model
has no noise, offset or gain error.
"""

from collections.abc import Callable
from dataclasses import dataclass

from joulegate.meter import ina219
from joulegate.meter.ina219 import BUS_LSB_V, CONVERSION_S, SHUNT_LSB_MV, Config, Mode

RESET_CONFIG = 0x399F
_RESET_BIT = 0x8000


@dataclass
class Circuit:
    """A supply that feeds a load through the shunt."""

    mean_ma: Callable[[float, float], float]
    """The load's mean current between two times."""
    shunt_ohms: float = 0.1
    supply_volts: float = 5.0
    source_ohms: float = 0.0
    """All that lies between the supply and the load, with the shunt."""


class Chip:
    """A `Link` to a modelled chip. Conversions are worked out only when they are read."""

    _cycles: int
    _cycles_cleared: int

    def __init__(self, circuit: Circuit, now: Callable[[], float]) -> None:
        self._circuit = circuit
        self._now = now
        self.reset()

    def reset(self) -> None:
        self._pointer = ina219.CONFIG
        self._calibration = self._shunt = self._bus = 0
        self._begin(RESET_CONFIG)

    def write(self, data: bytes) -> None:
        self._pointer = data[0]
        if len(data) < 3:
            return
        word = int.from_bytes(data[1:3])
        if self._pointer == ina219.CALIBRATION:
            self._calibration = word & 0xFFFE
        elif self._pointer == ina219.CONFIG and word & _RESET_BIT:
            self.reset()
        elif self._pointer == ina219.CONFIG:
            self._convert()
            self._begin(word)

    def read(self) -> bytes:
        self._convert()
        word = self._shunt if self._pointer == ina219.SHUNT else self._other_register()
        return (word & 0xFFFF).to_bytes(2)

    @property
    def shunt_converted_s(self) -> float:
        """When the conversion ended that the last read saw: it tells fresh samples from repeats."""
        return self._began_s + (self._shunts - 1) * self._period_s + self._shunt_s

    def _other_register(self) -> int:
        current = int(self._shunt * self._calibration / 4096)
        power = abs(current) * self._bus // 5000
        if self._pointer == ina219.BUS:
            overflow = abs(current) > 0x7FFF or power > 0xFFFF
            return self._bus << 3 | (self._cycles > self._cycles_cleared) << 1 | overflow
        if self._pointer == ina219.POWER:
            self._cycles_cleared = self._cycles
            return power
        if self._pointer == ina219.CURRENT:
            return current
        return self._calibration if self._pointer == ina219.CALIBRATION else self._config.word

    def _begin(self, word: int) -> None:
        config = self._config = Config.from_word(word)
        self._shunt_s = CONVERSION_S[config.shunt_adc] * (config.mode in (Mode.SHUNT, Mode.BOTH))
        self._bus_s = CONVERSION_S[config.bus_adc] * (config.mode in (Mode.BUS, Mode.BOTH))
        self._period_s = self._shunt_s + self._bus_s
        self._full_scale = config.full_scale
        self._began_s = self._now()
        self._shunts = self._cycles = self._cycles_cleared = 0

    def _convert(self) -> None:
        """Bring the registers up to date. A cycle converts the shunt, then the bus."""
        if not self._period_s:
            return
        circuit = self._circuit
        elapsed_s = self._now() - self._began_s
        shunts = int((elapsed_s + self._bus_s) / self._period_s)
        if self._shunt_s and shunts > self._shunts:
            self._shunts = shunts
            end_s = self.shunt_converted_s
            shunt_mv = circuit.mean_ma(end_s - self._shunt_s, end_s) * circuit.shunt_ohms
            reading = _rounded(shunt_mv / SHUNT_LSB_MV, self._config.shunt_adc)
            self._shunt = max(-self._full_scale, min(reading, self._full_scale))
        cycles = int(elapsed_s / self._period_s)
        if self._bus_s and cycles > self._cycles:
            end_s = self._began_s + cycles * self._period_s
            droop_volts = circuit.mean_ma(end_s - self._bus_s, end_s) / 1000 * circuit.source_ohms
            volts = max(0, min(circuit.supply_volts - droop_volts, 16 << self._config.bus_32_volts))
            self._bus = _rounded(volts / BUS_LSB_V, self._config.bus_adc)
        self._cycles = cycles


def _rounded(counts: float, adc: int) -> int:
    step = 1 if adc >= 8 else 8 >> (adc & 3)
    return round(counts / step) * step

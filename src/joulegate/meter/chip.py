"""A register-level model of the INA219 in its continuous modes, after TI's datasheet SBOS448.

Each conversion is the mean of its input over the conversion time, rounded and clipped. The model
has no noise, offset or gain error.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass

from joulegate.meter import ina219
from joulegate.meter.ina import CONFIG, RESET_BIT
from joulegate.meter.ina219 import BUS_LSB_V, CONVERSION_S, SHUNT_LSB_MV, Config, Mode

RESET_CONFIG = 0x399F


@dataclass
class Circuit:
    """A supply that feeds a load through the shunt."""

    mean_ma: Callable[[float, float], float]
    """The load's mean current between two times."""
    shunt_ohms: float = 0.1
    supply_volts: float = 5.0
    source_ohms: float = 0.0
    """All that lies between the supply and the load, with the shunt."""


class Converter(ABC):
    """A `Link` to any modelled INA chip. Conversions are worked out only when they are read."""

    _cycles: int

    def __init__(self, circuit: Circuit, now: Callable[[], float]) -> None:
        self._circuit = circuit
        self._now = now
        self.reset()

    def reset(self) -> None:
        self._pointer = CONFIG
        self._shunt = self._bus = 0
        self._restore_defaults()

    def write(self, data: bytes) -> None:
        self._pointer = data[0]
        if len(data) < 3:
            return
        word = int.from_bytes(data[1:3])
        if self._pointer == CONFIG and word & RESET_BIT:
            self.reset()
        else:
            self._convert(self._now())
            self._store(self._pointer, word)

    def read(self, size: int) -> bytes:
        self._convert(self._now())
        return self._load(self._pointer).ljust(size, b"\xff")[:size]

    @property
    def shunt_converted_s(self) -> float:
        """When the conversion ended that the last read saw: it tells fresh samples from repeats."""
        return self._began_s + (self._shunts - 1) * self._period_s + self._shunt_s

    @abstractmethod
    def _restore_defaults(self) -> None: ...

    @abstractmethod
    def _store(self, register: int, word: int) -> None: ...

    @abstractmethod
    def _load(self, register: int) -> bytes: ...

    @abstractmethod
    def _shunt_reading(self, millivolts: float) -> int: ...

    @abstractmethod
    def _bus_reading(self, volts: float) -> int: ...

    def _begin(self, shunt_s: float, bus_s: float, at_s: float) -> None:
        """Start on cycles that convert the shunt, then the bus. A time of 0 leaves one out."""
        self._shunt_s, self._bus_s, self._period_s = shunt_s, bus_s, shunt_s + bus_s
        self._began_s = at_s
        self._shunts = self._cycles = 0

    def _convert(self, until_s: float) -> None:
        if not self._period_s:
            return
        circuit = self._circuit
        elapsed_s = until_s - self._began_s
        shunts = int((elapsed_s + self._bus_s) / self._period_s)
        if self._shunt_s and shunts > self._shunts:
            self._shunts = shunts
            end_s = self.shunt_converted_s
            shunt_mv = circuit.mean_ma(end_s - self._shunt_s, end_s) * circuit.shunt_ohms
            self._shunt = self._shunt_reading(shunt_mv)
        cycles = int(elapsed_s / self._period_s)
        if self._bus_s and cycles > self._cycles:
            end_s = self._began_s + cycles * self._period_s
            droop_volts = circuit.mean_ma(end_s - self._bus_s, end_s) / 1000 * circuit.source_ohms
            self._bus = self._bus_reading(max(0, circuit.supply_volts - droop_volts))
        self._cycles = cycles


class Chip(Converter):
    """An INA219 that abandons the conversion in progress when it is configured."""

    _cycles_cleared: int

    def _restore_defaults(self) -> None:
        self._calibration = 0
        self._configure(RESET_CONFIG, self._now())

    def _store(self, register: int, word: int) -> None:
        if register == ina219.CALIBRATION:
            self._calibration = word & 0xFFFE
        elif register == CONFIG:
            self._configure(word, self._now())

    def _load(self, register: int) -> bytes:
        word = self._shunt if register == ina219.SHUNT else self._other_register(register)
        return (word & 0xFFFF).to_bytes(2)

    def _other_register(self, register: int) -> int:
        current = int(self._shunt * self._calibration / 4096)
        power = abs(current) * self._bus // 5000
        if register == ina219.BUS:
            overflow = abs(current) > 0x7FFF or power > 0xFFFF
            return self._bus << 3 | (self._cycles > self._cycles_cleared) << 1 | overflow
        if register == ina219.POWER:
            self._cycles_cleared = self._cycles
            return power
        if register == ina219.CURRENT:
            return current
        return self._calibration if register == ina219.CALIBRATION else self._config.word

    def _configure(self, word: int, at_s: float) -> None:
        config = self._config = Config.from_word(word)
        self._full_scale = config.full_scale
        self._cycles_cleared = 0
        self._begin(
            CONVERSION_S[config.shunt_adc] * (config.mode in (Mode.SHUNT, Mode.BOTH)),
            CONVERSION_S[config.bus_adc] * (config.mode in (Mode.BUS, Mode.BOTH)),
            at_s,
        )

    def _shunt_reading(self, millivolts: float) -> int:
        reading = _rounded(millivolts / SHUNT_LSB_MV, self._config.shunt_adc)
        return max(-self._full_scale, min(reading, self._full_scale))

    def _bus_reading(self, volts: float) -> int:
        volts = min(volts, 16 << self._config.bus_32_volts)
        return _rounded(volts / BUS_LSB_V, self._config.bus_adc)


def _rounded(counts: float, adc: int) -> int:
    step = 1 if adc >= 8 else 8 >> (adc & 3)
    return round(counts / step) * step

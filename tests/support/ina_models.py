"""Register-level models of the INA226 and INA228, and of an INA219 that is slow to change mode.

They are written from the register maps (TI's SBOS547B and SLYS021A), share no constant with the
drivers, and are held to meter_vectors.csv. Only the continuous modes are modelled.
"""

import random

from joulegate.meter.chip import Chip, Converter

_AVERAGES = (1, 4, 16, 64, 128, 256, 512, 1024)


class FinishingIna219(Chip):
    """It finishes the conversion in progress before it obeys a new configuration."""

    def _restore_defaults(self):
        self._next = None
        super()._restore_defaults()

    def _store(self, register, word):
        if register != 0 or not self._period_s:
            return super()._store(register, word)
        into_s = (self._now() - self._began_s) % self._period_s
        left_s = (self._shunt_s if into_s < self._shunt_s else self._period_s) - into_s
        self._next = word, self._now() + left_s + 1e-9
        return None

    def _load(self, register):
        pending = register == 0 and self._next
        return self._next[0].to_bytes(2) if pending else super()._load(register)

    def _convert(self, until_s):
        if self._next and self._next[1] <= until_s:
            (word, at_s), self._next = self._next, None
            super()._convert(at_s)
            self._configure(word, at_s)
        super()._convert(until_s)


class _Imperfect(Converter):
    """A chip whose shunt readings have an offset and white noise, and are rounded and clipped.

    The offsets are typical of the datasheets. The noise, for a conversion of 300 us, is assumed.
    """

    def __init__(self, circuit, now, offset_uv=None, noise_uv=None):
        self.offset_uv = self.OFFSET_UV if offset_uv is None else offset_uv
        self.noise_uv = self.NOISE_UV if noise_uv is None else noise_uv
        self._gauss = random.Random(0).gauss
        super().__init__(circuit, now)

    def _restore_defaults(self):
        self._words = dict(self.DEFAULTS)
        self._restart()

    def _steps(self, millivolts, step_uv, bits):
        noise_uv = self._gauss(0, self.noise_uv * (300e-6 / self._shunt_s) ** 0.5)
        steps = round((millivolts * 1000 + self.offset_uv + noise_uv) / step_uv)
        return max(-(1 << bits - 1), min(steps, (1 << bits - 1) - 1))


def _wire(number, size):
    return (number % (1 << 8 * size)).to_bytes(size)


class Ina226Model(_Imperfect):
    OFFSET_UV, NOISE_UV = 2.5, 3
    DEFAULTS = {0x00: 0x4127, 0x05: 0, 0xFE: 0x5449, 0xFF: 0x2260}
    CONVERSION_US = (140, 204, 332, 588, 1100, 2116, 4156, 8244)

    def _store(self, register, word):
        if register == 0x00:
            self._words[0x00] = 0x4000 | word & 0x0FFF
            self._restart()
        elif register == 0x05:
            self._words[0x05] = word & 0x7FFF

    def _restart(self):
        word = self._words[0x00]
        scale_s = _AVERAGES[word >> 9 & 7] * (word >> 2 & 1) / 1e6
        shunt_us, bus_us = self.CONVERSION_US[word >> 3 & 7], self.CONVERSION_US[word >> 6 & 7]
        self._begin(
            shunt_us * scale_s * (word & 1), bus_us * scale_s * (word >> 1 & 1), self._now()
        )

    def _load(self, register):
        current = int(self._shunt * self._words[0x05] / 2048)
        results = {1: self._shunt, 2: self._bus, 3: abs(current) * self._bus // 20000, 4: current}
        return _wire((self._words | results).get(register, 0), 2)

    def _shunt_reading(self, millivolts):
        return self._steps(millivolts, 2.5, bits=16)

    def _bus_reading(self, volts):
        return min(round(volts / 0.00125), 0x7FFF)


class Ina228Model(_Imperfect):
    """Its temperature takes no time to convert, and its totals grow at the latest readings."""

    OFFSET_UV, NOISE_UV = 0.3, 5
    DEFAULTS = {0x00: 0, 0x01: 0xFB68, 0x02: 0x1000, 0x3E: 0x5449, 0x3F: 0x2281}
    CONVERSION_US = (50, 84, 150, 280, 540, 1052, 2074, 4120)

    def _restore_defaults(self):
        super()._restore_defaults()
        self._clear_totals()

    def _clear_totals(self):
        self._charge = self._energy = 0
        self._totalled_s = self._now()

    def _store(self, register, word):
        if register == 0x00:
            self._words[0x00] = word & 0x3FF0
            if word & 0x4000:
                self._clear_totals()
        elif register == 0x01:
            self._words[0x01] = word
            self._restart()
        elif register == 0x02:
            self._words[0x02] = word & 0x7FFF

    def _restart(self):
        word = self._words[0x01]
        scale_s = _AVERAGES[word & 7] * (word >> 15) / 1e6
        shunt_us, bus_us = self.CONVERSION_US[word >> 6 & 7], self.CONVERSION_US[word >> 9 & 7]
        self._begin(
            shunt_us * scale_s * (word >> 13 & 1), bus_us * scale_s * (word >> 12 & 1), self._now()
        )

    @property
    def _current(self):
        return int(self._shunt * 4096 / self._words[0x02]) if self._words[0x02] else 0

    @property
    def _power(self):
        return abs(self._current) * self._bus >> 14

    def _convert(self, until_s):
        super()._convert(until_s)
        seconds, self._totalled_s = until_s - self._totalled_s, until_s
        self._charge += self._current * seconds
        self._energy += self._power * seconds / 16

    def _load(self, register):
        match register:
            case 0x04 | 0x05 | 0x07:
                reading = {0x04: self._shunt, 0x05: self._bus, 0x07: self._current}[register]
                return _wire(reading << 4, 3)
            case 0x08:
                return _wire(self._power, 3)
            case 0x09 | 0x0A:
                return _wire(round(self._energy if register == 0x09 else self._charge), 5)
        return _wire(self._words.get(register, 0), 2)

    def _shunt_reading(self, millivolts):
        return self._steps(millivolts, 0.078125 if self._words[0x00] & 0x10 else 0.3125, bits=20)

    def _bus_reading(self, volts):
        return round(volts / 195.3125e-6)


MODELS = {"ina219": Chip, "ina226": Ina226Model, "ina228": Ina228Model}

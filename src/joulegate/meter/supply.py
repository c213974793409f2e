"""The supply's voltage at any current, from occasional probes."""

from collections import deque
from statistics import median
from typing import NamedTuple

_STEADY_MA = 5
"""If the current moves by more during a probe, nobody knows which one went with the voltage."""
_TELLING_MA = 15
"""A smaller change drops less than one step of the bus ADC across a usual cable and shunt."""
_KNOWN_MA = 60
"""The resistance is known once the fit has seen changes worth one of this size."""
_MEMORY = 0.995
"""Each steady probe leaves this share of the weight of the earlier ones."""
_EXTRA_PROBES = 12
_LASTING_S = 0.0022
"""A shorter change is a radio burst. Probes in step with those would bias the charge."""


class _Probe(NamedTuple):
    current_ma: float
    volts: float
    moved_ma: float


class Supply:
    """A source behind a resistance."""

    def __init__(self, least_ohms: float) -> None:
        """A chip that measures the voltage after its shunt has at least that behind it."""
        self._open_volts = 0.0
        self._ohms = self._least_ohms = least_ohms
        self._recent: deque[_Probe] = deque(maxlen=8)
        self._last_steady: _Probe | None = None
        self._squares = self._products = 0.0
        self._extra_probes = _EXTRA_PROBES
        self._unchanged_s = 0.0

    def volts(self, current_ma: float) -> float:
        return self._open_volts - self._ohms * current_ma / 1000

    def asks_for_probe(self, time_s: float, current_ma: float) -> bool:
        """True a few times, when a probe now would show the resistance, while that is unknown."""
        if not self._extra_probes or self._squares >= _KNOWN_MA**2:
            return False
        last = self._last_steady
        if last and abs(current_ma - last.current_ma) <= _TELLING_MA:
            self._unchanged_s = time_s
        if time_s < self._unchanged_s + _LASTING_S:
            return False
        self._unchanged_s = time_s
        self._extra_probes -= 1
        return True

    def learn(self, lowest_ma: float, volts: float, highest_ma: float) -> None:
        """Take in a voltage that was read while the current lay between these two."""
        probe = _Probe((lowest_ma + highest_ma) / 2, volts, highest_ma - lowest_ma)
        if probe.moved_ma <= _STEADY_MA:
            self._fit(self._last_steady or probe, probe)
            self._last_steady = probe
        self._recent.appendleft(probe)
        allowed_ma = max(_STEADY_MA, min(each.moved_ma for each in self._recent))
        best = [each for each in self._recent if each.moved_ma <= allowed_ma][:3]
        self._open_volts = median(each.volts + self._ohms * each.current_ma / 1000 for each in best)

    def _fit(self, last: _Probe, probe: _Probe) -> None:
        """Least squares on the changes between probes, which a drifting supply does not bias."""
        rise_ma = probe.current_ma - last.current_ma
        self._squares = self._squares * _MEMORY + rise_ma**2
        self._products = self._products * _MEMORY + rise_ma * (last.volts - probe.volts) * 1000
        prior = _TELLING_MA**2  # Until the current changes by that much, stay near the least.
        fitted = (self._products + prior * self._least_ohms) / (self._squares + prior)
        self._ohms = max(fitted, self._least_ohms)

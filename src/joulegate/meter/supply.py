"""The supply's voltage at any current, from occasional probes."""

from collections import deque
from statistics import median

_STEADY_MA = 5
_MEMORY = 0.995
"""Each new pair of probes leaves this share of the weight of the earlier ones."""
_PRIOR_MA = 15
"""The first guess at the resistance counts as much as one step of this size."""


class Supply:
    """A source behind a resistance: `open_volts - ohms * amps`."""

    def __init__(self, shunt_ohms: float) -> None:
        self.open_volts = 0.0
        # The chip measures after the shunt, so there is at least that much.
        self.ohms = self._shunt_ohms = shunt_ohms
        self._recent: deque[tuple[float, float, float]] = deque(maxlen=5)
        self._last_steady: tuple[float, float] | None = None
        self._squares = self._products = 0.0

    def learn(self, before_ma: float, volts: float, after_ma: float) -> None:
        """Take in a voltage that was read between two currents."""
        amps = (before_ma + after_ma) / 2000
        step_ma = abs(after_ma - before_ma)
        if step_ma <= _STEADY_MA:
            self._fit(amps, volts)
        # After a step, nobody knows which current went with the voltage: prefer the quiet probes.
        self._recent.appendleft((max(step_ma, _STEADY_MA), amps, volts))
        quietest = sorted(self._recent, key=lambda probe: probe[0])[:3]
        self.open_volts = median(volts + self.ohms * amps for _, amps, volts in quietest)

    def _fit(self, amps: float, volts: float) -> None:
        """Least squares on the changes between probes, which a drifting supply does not bias."""
        last_amps, last_volts = self._last_steady or (amps, volts)
        self._last_steady = amps, volts
        self._squares = self._squares * _MEMORY + (amps - last_amps) ** 2
        self._products = self._products * _MEMORY + (amps - last_amps) * (last_volts - volts)
        prior = (_PRIOR_MA / 1000) ** 2
        fitted = (self._products + prior * self._shunt_ohms) / (self._squares + prior)
        self.ohms = max(fitted, self._shunt_ohms)

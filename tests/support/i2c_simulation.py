"""The real sampler and the chip model on a simulated clock, with loads of known energy."""

import random
from bisect import bisect_right
from itertools import accumulate, cycle

from joulegate.meter.chip import Circuit
from joulegate.meter.ina219 import Ina219
from joulegate.meter.load import Load
from joulegate.meter.sampler import InaSampler
from joulegate.meter.trace import Trace
from tests.support.i2c_wire import transfer_s
from tests.support.ina_models import MODELS

WINDOW_S = 0.3


def _bursts():
    spacing = random.Random(1)
    while True:
        yield spacing.uniform(0.013, 0.023), 100
        yield 0.002, 240


WAVEFORMS = {
    "steady": lambda: cycle([(1, 100)]),
    "square": lambda: cycle([(0.005, 100), (0.005, 240)]),
    "bursts": _bursts,
}
"""Each gives endless steps of seconds and mA."""


class Capturing:
    """For a simulation that has a `spec`, its `sampler`, and a `time_s`."""

    def capture(self, seconds, meanwhile=None, may_sleep=False, write=None):
        """The trace, and when it began. `meanwhile` is called once, half way through."""
        rows, began_s, pending = bytearray(), [], [meanwhile] if meanwhile else []

        def ended():
            if pending and self.time_s > began_s[0] + seconds / 2:
                pending.pop()()
            return self.time_s >= began_s[0] + seconds

        self.sampler.capture(
            write or rows.extend, lambda: began_s.append(self.time_s), ended, may_sleep=may_sleep
        )
        return Trace(bytes(rows), floor_a=self.spec.floor_a), began_s[0]


class Simulation(Capturing):
    """Both the clock and the link of a sampler. The supply is 5 V behind 0.35 ohm."""

    def __init__(self, steps, hz=400_000, pause_share=0.0, spec=None, seed=0, model=None):
        self.spec = spec = spec or Ina219()
        self.time_s = 0.0
        self.load = Load(0)
        self.circuit = Circuit(self.load.mean_ma, source_ohms=0.35)
        self.chip = (model or MODELS[spec.kind])(self.circuit, self.now)
        self._steps, self._hz, self._pause_share = iter(steps), hz, pause_share
        self._random = random.Random(seed).random
        self._times_s, self._powers_mw = [0.0], []
        self._draw_until(1)
        self.sampler = InaSampler(self, self, spec)

    def now(self):
        return self.time_s

    def sleep(self, seconds):
        self.time_s += seconds + self._delay_s()

    def write(self, data):
        self.sleep(transfer_s(len(data), self._hz))
        self.chip.write(data)

    def read(self, size):
        self.time_s += self._delay_s()
        data = self.chip.read(size)
        self.time_s += transfer_s(size, self._hz)
        return data

    def capture(self, seconds, *arguments, **options):
        self._draw_until(self.time_s + seconds + 2)
        return super().capture(seconds, *arguments, **options)

    def errors(self, trace, starts_s, window_s=WINDOW_S):
        """Each window's error in energy, as a share of the exact energy."""
        times_s, powers_mw = self._times_s, self._powers_mw
        pieces_mj = (mw * (times_s[n + 1] - times_s[n]) for n, mw in enumerate(powers_mw))
        totals_mj = list(accumulate(pieces_mj, initial=0))

        def total_mj(time_s):
            step = bisect_right(times_s, time_s) - 1
            return totals_mj[step] + powers_mw[step] * (time_s - times_s[step])

        return [
            trace.energy_mj(s, s + window_s) / (total_mj(s + window_s) - total_mj(s)) - 1
            for s in starts_s
        ]

    def errors_in_a_row(self, windows):
        trace, began_s = self.capture(windows * WINDOW_S)
        return self.errors(trace, [began_s + n * WINDOW_S for n in range(windows)])

    def _delay_s(self):
        pause_s = 0.001 + 0.004 * self._random() if self._random() < self._pause_share else 0
        return 60e-6 * self._random() + pause_s

    def _draw_until(self, time_s):
        while self.load.now_s < time_s:
            seconds, current_ma = next(self._steps)
            self.load.draw(seconds, current_ma)
            self._times_s.append(self.load.now_s)
            self._powers_mw.append(current_ma * (5 - 0.35 * current_ma / 1000))

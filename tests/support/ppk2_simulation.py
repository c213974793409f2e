"""The real PPK2 driver and ppk2lab's simulator on a simulated clock, with loads of known charge."""

import random

from ppk2lab.transport import MockTransport

from joulegate.meter.load import Load
from joulegate.meter.ppk2 import Ppk2, Ppk2Sampler
from tests.support.i2c_simulation import Capturing
from tests.support.ppk2 import PACKET_S, packet


class Ppk2Simulation(Capturing, MockTransport):
    """Both the clock and the port of a sampler. Each read takes up to 0.5 ms more, at random."""

    def __init__(self, steps, drift=0.0, spec=None, simulator=None):
        """`drift` is how much slower the PPK2's clock runs."""
        super().__init__(simulator)
        self.time_s = self._sampled_s = 0.0
        self.load = Load(0)
        self.mangle = lambda time_s, data: data
        """What the cable makes of the packet that was sampled at a time."""
        self._steps, self._packet_s = iter(steps), PACKET_S * (1 + drift)
        self._random = random.Random(0).random
        self._backlog = bytearray()
        self.spec = spec or Ppk2()
        self.sampler = Ppk2Sampler(self, self, self.spec)

    def now(self):
        return self.time_s

    def sleep(self, seconds):
        self.time_s += seconds

    def write(self, data):
        super().write(data)
        self._sampled_s = self.time_s
        self._backlog.clear()

    def read(self, max_bytes, timeout_s=0.1):
        if not self.simulator.measuring:
            return super().read(max_bytes)
        self.time_s += 0.0005 * self._random()
        deadline_s = self.time_s + timeout_s
        while self._sampled_s + self._packet_s <= (self.time_s if self._backlog else deadline_s):
            self._backlog += self.mangle(self._sampled_s, self.packet(self._sampled_s))
            self._sampled_s += self._packet_s
        self.time_s = max(self.time_s, self._sampled_s)
        data, self._backlog[:max_bytes] = bytes(self._backlog[:max_bytes]), b""
        return data

    def packet(self, start_s):
        while self.load.now_s < start_s + 2 * PACKET_S:
            self.load.draw(*next(self._steps))
        steady = self.load.steady_until_s(start_s) > start_s + PACKET_S
        return packet(self.load.mean_ma, start_s, steady)

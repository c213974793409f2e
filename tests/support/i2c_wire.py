"""The stand-in bus as the sampler's process sees it. i2c_preload.c calls `transfer`."""

import ctypes
import errno
import mmap
import time
from bisect import bisect_right
from functools import cache

from joulegate.meter.chip import Chip, Circuit

STEPS = 1 << 16
INA_KINDS = ("ina219", "ina226", "ina228")


def transfer_s(data_bytes, hz):
    """A start, the address and each byte with its acknowledgement, and a stop."""
    return (2 + 9 * (1 + data_bytes)) / hz


def now():
    """Not `time.monotonic`, which a test may shift to stand for another host's clock."""
    return time.clock_gettime(time.CLOCK_MONOTONIC)


class Shared(ctypes.Structure):
    """The content of the bus file, which the test and the sampler both map."""

    _fields_ = [
        *((name, ctypes.c_int64) for name in ("hz", "address", "error", "resets", "steps")),
        *((name, ctypes.c_int64) for name in ("kind", "conversions_read")),
        *((name, ctypes.c_double) for name in ("shunt_ohms", "supply_volts", "source_ohms")),
        *((name, ctypes.c_double) for name in ("share", "stalled_until_s")),
        ("times_s", ctypes.c_double * STEPS),
        ("currents_ma", ctypes.c_double * STEPS),
    ]

    @classmethod
    def of(cls, fd):
        return cls.from_buffer(mmap.mmap(fd, ctypes.sizeof(cls)))

    def pieces(self, start_s, end_s):
        """Each steady current between two times, with its share of the time."""
        times_s, steps = self.times_s, range(max(0, self.steps - STEPS), self.steps)
        first = max(1, bisect_right(steps, start_s, key=lambda step: times_s[step % STEPS]))
        from_s = start_s
        for step in steps[first - 1 :]:
            until_s = min(times_s[(step + 1) % STEPS], end_s) if step < steps[-1] else end_s
            yield self.currents_ma[step % STEPS], (until_s - from_s) / (end_s - start_s)
            if (from_s := until_s) == end_s:
                return

    def mean_ma(self, start_s, end_s):
        """What passes the meter."""
        return self.share * sum(ma * share for ma, share in self.pieces(start_s, end_s))


def _model(kind):
    if kind == "ina219":
        return Chip
    from ina_models import MODELS  # A stand-in host is given only this file, and an INA219.

    return MODELS[kind]


class _Wire:
    def __init__(self, fd):
        self.shared = Shared.of(fd)
        self.circuit = Circuit(self.shared.mean_ma, self.shared.shunt_ohms)
        self.chip = _model(INA_KINDS[self.shared.kind])(self.circuit, now)
        self.resets = self.shared.resets
        self.pointer = self.converted_s = None

    def transfer(self, address, reading, buffer, length):
        shared = self.shared
        done_s = max(now(), shared.stalled_until_s) + transfer_s(length, shared.hz)
        if shared.error or address != shared.address:
            return shared.error or errno.ENXIO
        if self.resets != shared.resets:
            self.resets = shared.resets
            self.chip.reset()
        self.circuit.supply_volts = shared.supply_volts
        self.circuit.source_ohms = shared.source_ohms
        if reading:
            ctypes.memmove(buffer, self.chip.read(length), length)
            self.count_read()
        # A kernel driver sleeps until the controller's interrupt, so this uses no CPU either.
        time.sleep(max(0, done_s - now()))
        if not reading:
            data = ctypes.string_at(buffer, length)
            self.pointer = data[0]
            self.chip.write(data)
        return 0

    def count_read(self):
        if self.pointer in (1, 3, 4):  # the INA219's shunt, power and current
            self.shared.conversions_read += self.converted_s != self.chip.shunt_converted_s
            self.converted_s = self.chip.shunt_converted_s


_wire = cache(_Wire)


def transfer(fd, *message):
    """Carry out one message, and return its errno."""
    return _wire(fd).transfer(*message)

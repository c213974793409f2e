"""A stand-in PPK2: ppk2lab's own simulator behind a pseudo-terminal, in real time.

It runs as a process of its own, as it must keep time whatever the test is doing.
"""

import os
import select
import subprocess
import sys
import tty
from contextlib import contextmanager, suppress
from functools import lru_cache
from pathlib import Path

from ppk2lab import SAMPLE_RATE_HZ
from ppk2lab.testing.profiles import ArrayProfile, ConstantProfile
from ppk2lab.transport.mock import SimulatedPPK2

from tests.support.i2c import StandInLoad
from tests.support.i2c_wire import now

PACKET = 64
"""Samples. The simulator's counter comes round in as many, so packets can follow in any order."""
PACKET_S = PACKET / SAMPLE_RATE_HZ
_START = b"\x06"
_TICK_S = 0.001
_BACKLOG_BYTES = 1 << 17
"""More than a real one holds, since a test host is far busier than a rig's."""


def simulated_samples(profile, count):
    simulator = SimulatedPPK2(profile=profile, max_samples_per_read=count)
    simulator.handle_write(_START)
    return simulator.read(4 * count)


@lru_cache(maxsize=256)
def _steady_packet(current_ma):
    return simulated_samples(ConstantProfile(current_ma * 1000), PACKET)


def packet(mean_ma, start_s, steady):
    """The samples from this time on. `mean_ma` gives the current between two times."""
    if steady:
        return _steady_packet(mean_ma(start_s, start_s + PACKET_S))
    edges_s = [start_s + n / SAMPLE_RATE_HZ for n in range(PACKET + 1)]
    currents_ua = [1000 * mean_ma(*edges_s[n : n + 2]) for n in range(PACKET)]
    return simulated_samples(ArrayProfile(currents_ua), PACKET)


class StandInPpk2(StandInLoad):
    """`path` is its port. Of the faults, "i2c-error" and "reset" both unplug it for good."""

    def __init__(self, folder, current_ma=100):
        super().__init__(folder / "ppk2-load", current_ma, source_ohms=0)
        self.load_path, self.path = self.path, folder / "ppk2"
        self.settings = {"kind": "ppk2", "port": str(self.path), "volts": 5, "source": True}
        self.place = f"ppk2:{self.path},5,source"

    @contextmanager
    def plugged_in(self):
        command = [sys.executable, "-m", __name__, self.load_path, self.path]
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        with subprocess.Popen(command, cwd=Path(__file__).parents[2], **pipes) as self.process:
            try:
                assert self.process.stdout.readline()
                yield self
            finally:
                self.process.kill()
                self.path.unlink()


def _run(shared, device_end):
    simulator, backlog, sampled_s = SimulatedPPK2(), bytearray(), now()

    def mean_ma(start_s, end_s):
        return shared.mean_ma(start_s, end_s) * simulator.dut_power

    while not (shared.error or shared.resets):
        wait_s = _TICK_S if simulator.measuring or backlog else 0.1
        ready = select.select([device_end, sys.stdin], [], [], wait_s)[0]
        if sys.stdin in ready:
            return  # The test has gone.
        while simulator.measuring and sampled_s + PACKET_S <= now():
            if sampled_s > shared.stalled_until_s and len(backlog) < _BACKLOG_BYTES:
                steady = len(list(shared.pieces(sampled_s, sampled_s + PACKET_S))) == 1
                backlog += packet(mean_ma, sampled_s, steady)
            sampled_s += PACKET_S
        if ready:
            simulator.handle_write(os.read(device_end, 64))
            sampled_s = now()
            if not simulator.measuring:
                backlog += simulator.read(4096)
        with suppress(BlockingIOError):
            del backlog[: os.write(device_end, backlog)]


def main(load_path, port):
    with suppress(PermissionError):
        os.nice(-10)
    device_end, host_end = os.openpty()
    tty.setraw(host_end)
    os.set_blocking(device_end, False)
    Path(port).symlink_to(os.ttyname(host_end))
    print(flush=True)
    _run(StandInLoad(load_path).shared, device_end)


if __name__ == "__main__":
    main(*sys.argv[1:])

"""The sampler beside pi-ina219 on a stand-in bus; its memory; its accuracy; and a long capture.

An argument gives the seconds of the PPK2's capture in real time.
"""

import os
import random
import re
import subprocess
import sys
import tempfile
import time
import timeit
from contextlib import closing
from itertools import cycle, islice
from pathlib import Path
from statistics import mean

from ppk2lab import SAMPLE_RATE_HZ
from ppk2lab.testing.profiles import ArrayProfile

from joulegate.meter.ina219 import Ina219
from joulegate.meter.ina226 import Ina226
from joulegate.meter.ina228 import Ina228
from joulegate.meter.local import LocalMeter
from joulegate.meter.remote import RemoteMeter
from joulegate.meter.spool import spooled
from joulegate.meter.token import TOKEN_VARIABLE
from joulegate.meter.trace import Integrator, Trace
from tests.support.i2c import TOKEN, StandInBus, preload_environ, serving
from tests.support.i2c_simulation import WAVEFORMS, Simulation
from tests.support.ina_models import FinishingIna219
from tests.support.meters import stand_in_meter
from tests.support.ppk2 import PACKET, simulated_samples
from tests.support.ppk2_simulation import Ppk2Simulation

CAPTURE_S = 2
CHIPS = {
    "INA219": {},
    "INA219, finishing": {"model": FinishingIna219},
    "INA226": {"spec": Ina226()},
    "INA228": {"spec": Ina228()},
}
CYCLE = [(0.5, 0.01), (0.005, 45), (0.00003, 550), (0.49497, 120), (0.28, 0.01)]
"""Seconds and mA: sleep, a short phase, a spike of three samples, work, and sleep again."""
CYCLE_S = 1.28

# pi-ina219 at its defaults, flat out, in a process of its own too. Its I2C layer can open only
# /dev/i2c-N, so the three calls that it makes of that layer go to smbus2.
_RIVAL = """
import sys, time, types
from smbus2 import SMBus, i2c_msg

class Device:
    bus = SMBus(sys.argv[1])
    def writeList(self, register, data):
        self.bus.i2c_rdwr(i2c_msg.write(0x40, [register, *data]))
    def readU16BE(self, register, signed=False):
        reply = i2c_msg.read(0x40, 2)
        self.bus.i2c_rdwr(i2c_msg.write(0x40, [register]), reply)
        return int.from_bytes(bytes(reply), signed=signed)
    def readS16BE(self, register):
        return self.readU16BE(register, signed=True)

layer = types.SimpleNamespace(get_i2c_device=lambda **where: Device())
sys.modules |= {"Adafruit_GPIO": types.SimpleNamespace(I2C=layer), "Adafruit_GPIO.I2C": layer}
from ina219 import INA219

chip = INA219(0.1)
chip.configure()
print(flush=True)
times_s = [time.monotonic()]
while times_s[-1] < times_s[0] + float(sys.argv[2]):
    chip.power()
    times_s.append(time.monotonic())
print(max(after - before for before, after in zip(times_s, times_s[1:])))
"""


def cpu_s(pid: int) -> float:
    ticks = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[11:13]
    return sum(map(int, ticks)) / os.sysconf("SC_CLK_TCK")


def mib(pid: int, field: str = "RssAnon") -> float:
    return int(re.search(rf"{field}:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())[1]) / 1024


def while_busy(bus: StandInBus, pid: int) -> tuple[float, float]:
    """Distinct conversions read a second, and the reader's CPU use, while this process spins."""
    conversions, used_s, start_s = bus.shared.conversions_read, cpu_s(pid), time.monotonic()
    while (elapsed_s := time.monotonic() - start_s) < CAPTURE_S:
        pass
    per_s = (bus.shared.conversions_read - conversions) / elapsed_s
    return per_s, (cpu_s(pid) - used_s) / elapsed_s


def ours(bus: StandInBus) -> tuple[float, float, float]:
    with closing(LocalMeter(Ina219(bus=str(bus.path)))) as meter:
        meter.start()
        return *while_busy(bus, meter.pid), meter.stop().longest_gap_s


def rival(bus: StandInBus) -> tuple[float, float, float]:
    command = [sys.executable, "-c", _RIVAL, bus.path, str(CAPTURE_S + 0.1)]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
        process.stdout.readline()
        return *while_busy(bus, process.pid), float(process.stdout.read())


def rates(folder: Path) -> None:
    print("Bus      Reader     Fresh samples/s  Ratio   CPU  Longest gap")
    for khz in (400, 100):
        bus = StandInBus(folder / f"i2c-{khz}", hz=khz * 1000)
        rows = {"pi-ina219": rival(bus), "Joulegate": ours(bus)}
        for name, (per_s, cpu, gap_s) in rows.items():
            ratio = per_s / rows["pi-ina219"][0]
            print(f"{khz} kHz  {name} {per_s:16,.0f} {ratio:6.1f} {cpu:5.0%} {gap_s * 1e3:9.1f} ms")


def memory(folder: Path) -> None:
    print("\nCapture  Sampler's peak memory")
    with closing(LocalMeter(Ina219(bus=str(StandInBus(folder / "i2c").path)))) as meter:
        for seconds in (CAPTURE_S, 10 * CAPTURE_S):
            meter.start()
            time.sleep(seconds)
            meter.stop()
            print(f"{seconds:5} s {mib(meter.pid, 'VmHWM'):18.1f} MiB")


def cutting() -> None:
    print("\nCapture     Trace  One window  Its whole peak")
    for seconds in (6, 600):
        rows = bytearray()
        totals = Integrator(0, rows.extend)
        for row in range(1, seconds * 3600):
            totals.add(row / 3600, 100, 5)
            totals.write_row()
        names = {"trace": Trace(bytes(rows)), "start_s": seconds / 3}
        cut = timeit.Timer("trace.energy_mj(start_s, start_s + 0.3)", globals=names)
        cut_us = min(cut.repeat(number=1000)) * 1000
        peak = timeit.Timer("trace.peak_current_ma(*trace.span_s)", globals=names)
        peak_ms = min(peak.repeat(3, number=1)) * 1000
        print(f"{seconds:5} s {len(rows) / 1e6:6.1f} MB {cut_us:8.1f} us {peak_ms:13.0f} ms")


def accuracy() -> None:
    print("\nError in the energy of windows of 300 ms, on a simulated clock")
    print(f"{'Chip':18} Waveform  Worst of 1,000  Mean of 100, with pauses  At 100 kHz")
    for chip, options in CHIPS.items():
        for name, steps in WAVEFORMS.items():
            worst = max(Simulation(steps(), **options).errors_in_a_row(1000), key=abs)
            paused = mean(Simulation(steps(), pause_share=0.001, **options).errors_in_a_row(100))
            slow = mean(Simulation(steps(), hz=100_000, **options).errors_in_a_row(100))
            print(f"{chip:18} {name:8} {worst:+15.2%} {paused:+25.2%} {slow:+11.2%}")


def last_cycle(trace: Trace, near_s: float) -> str:
    """How the cycle that began at about this time came out. Its edge is found as a test would."""
    wake_s = next(s.start_s for s in trace.steps(near_s, near_s + 1) if s.current_ma > 1)
    short = trace.charge_mc(wake_s, wake_s + 0.005) / (0.005 * 45) - 1
    return (
        f"  Last cycle: its wake {(wake_s - near_s - 0.5) * 1000:+.2f} ms, its 5 ms phase"
        f" {short:+.2%}, its 30 us peak of 550 mA {trace.peak_current_ma(near_s, near_s + 1):.0f}"
        f" mA, its sleep at 10 uA {trace.mean_current_ma(near_s, near_s + 0.45) * 1000:.2f} uA"
    )


def long_capture() -> None:
    """Noise makes the most work and the most rows, so every sample has 2% of it."""
    print("\nPPK2 on a simulated clock, which runs 200 ppm slow; the CPU includes the replay")
    noise = random.Random(0).gauss
    currents_ua = [
        1000 * ma * noise(1, 0.02 * (ma < 500))
        for seconds, ma in CYCLE
        for _ in range(round(seconds * SAMPLE_RATE_HZ))
    ]
    wire = simulated_samples(ArrayProfile(currents_ua), len(currents_ua))
    packets = [wire[n : n + 4 * PACKET] for n in range(0, len(wire), 4 * PACKET)]
    simulation, replay, seconds = Ppk2Simulation([], drift=200e-6), cycle(packets), 600
    simulation.packet = lambda _: next(replay)
    used_s, held_mib = time.process_time(), []
    with tempfile.TemporaryFile() as file:

        def write(row: bytes) -> None:
            file.write(row)
            if simulation.time_s > 10 * (len(held_mib) + 1):
                held_mib.append(mib(os.getpid()))

        simulation.capture(seconds, may_sleep=True, write=write)
        used_s = time.process_time() - used_s
        file.seek(0)
        trace = Trace(spooled(file.read))
    cycles_s = (int(seconds / CYCLE_S) - 1) * CYCLE_S * (1 + 200e-6)
    window_s, exact_mc = (0.1, 0.1 + cycles_s), mean(currents_ua) / 1000 * cycles_s
    print(
        f"{seconds} s: {used_s / seconds:.1%} of a core, {max(held_mib) - held_mib[0]:+.1f} MiB"
        f" after the first 10 s, a trace of {len(trace.rows) / 1e6:.0f} MB\n"
        f"  Charge {trace.charge_mc(*window_s) / exact_mc - 1:+.4%},"
        f" energy {trace.energy_mj(*window_s) / exact_mc / 3.3 - 1:+.4%}"
    )
    print(last_cycle(trace, cycles_s))


def served_capture(folder: Path, seconds: float) -> None:
    print(f"\nPPK2 for {seconds:g} s in real time, through a serial port and the meter service")
    cycles = int(seconds / CYCLE_S)
    with (
        stand_in_meter("ppk2", folder, current_ma=0.01) as ppk2,
        serving({"board": ppk2}) as (url, service),
        closing(RemoteMeter(url, "board", {}, kind="ppk2")) as meter,
    ):
        children = Path(f"/proc/{service.pid}/task").glob("*/children")
        (sampler,) = (int(pid) for each in children for pid in each.read_text().split())
        meter.start(may_sleep=True)
        used_s = cpu_s(sampler)
        at_s = start_s = time.monotonic() + 0.1
        for step_s, current_ma in islice(cycle(CYCLE), cycles * len(CYCLE)):
            ppk2.draw(current_ma, at_s)
            at_s += step_s
        time.sleep(3)
        early_mib = mib(sampler)
        time.sleep(start_s + seconds - time.monotonic())
        used_s, stopped_s, client_mib = cpu_s(sampler) - used_s, time.monotonic(), mib(os.getpid())
        trace = meter.stop()
        print(
            f"Sampler: {used_s / seconds:.1%} of a core, {early_mib:.1f} MiB after 3 s and"
            f" {mib(sampler):.1f} at the end. Service: {mib(service.pid):.1f} MiB. Client:"
            f" {mib(os.getpid()) - client_mib:+.1f} MiB, and {time.monotonic() - stopped_s:.2f} s"
            f" to fetch {len(trace.rows) / 1e6:.1f} MB"
        )
        error = trace.charge_mc(start_s, at_s) / ppk2.charge_mc(start_s, at_s) - 1
        print(f"  Charge {error:+.4%}\n{last_cycle(trace, at_s - CYCLE_S)}")


def main(real_time_s: str = "20") -> None:
    os.environ |= preload_environ() | {TOKEN_VARIABLE: TOKEN}
    with tempfile.TemporaryDirectory() as folder:
        rates(Path(folder))
        memory(Path(folder))
        served_capture(Path(folder), float(real_time_s))
    long_capture()
    cutting()
    accuracy()


if __name__ == "__main__":
    main(*sys.argv[1:])

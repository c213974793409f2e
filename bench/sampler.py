"""The sampler beside pi-ina219 on a stand-in bus; its memory; and its accuracy, simulated."""

import os
import re
import subprocess
import sys
import tempfile
import time
import timeit
from contextlib import closing
from pathlib import Path
from statistics import mean

from joulegate.meter.local import LocalMeter
from joulegate.meter.spec import Spec
from joulegate.meter.trace import Integrator, Trace
from tests.support.i2c import StandInBus, preload_environ
from tests.support.i2c_simulation import WAVEFORMS, Simulation

CAPTURE_S = 2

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


def while_busy(bus: StandInBus, pid: int) -> tuple[float, float]:
    """Distinct conversions read a second, and the reader's CPU use, while this process spins."""
    conversions, used_s, start_s = bus.shared.conversions_read, cpu_s(pid), time.monotonic()
    while (elapsed_s := time.monotonic() - start_s) < CAPTURE_S:
        pass
    per_s = (bus.shared.conversions_read - conversions) / elapsed_s
    return per_s, (cpu_s(pid) - used_s) / elapsed_s


def ours(bus: StandInBus) -> tuple[float, float, float]:
    with closing(LocalMeter(Spec(str(bus.path)))) as meter:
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
    with closing(LocalMeter(Spec(str(StandInBus(folder / "i2c").path)))) as meter:
        for seconds in (CAPTURE_S, 10 * CAPTURE_S):
            meter.start()
            time.sleep(seconds)
            meter.stop()
            peak = re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{meter.pid}/status").read_text())
            print(f"{seconds:5} s {int(peak[1]) / 1024:18.1f} MiB")


def cutting() -> None:
    print("\nCapture     Trace  One window")
    for seconds in (6, 600):
        rows = bytearray()
        totals = Integrator(0, rows.extend)
        for row in range(1, seconds * 3600):
            totals.add(row / 3600, 100, 5)
            totals.write_row()
        names = {"trace": Trace(bytes(rows)), "start_s": seconds / 3}
        cut = timeit.Timer("trace.energy_mj(start_s, start_s + 0.3)", globals=names)
        cut_us = min(cut.repeat(number=1000)) * 1000
        print(f"{seconds:5} s {len(rows) / 1e6:6.1f} MB {cut_us:8.1f} us")


def accuracy() -> None:
    print("\nError in the energy of windows of 300 ms, on a simulated clock")
    print("Waveform  Worst of 1,000  Mean of 100, with pauses  Mean of 100, at 100 kHz")
    for name, steps in WAVEFORMS.items():
        worst = max(Simulation(steps()).errors_in_a_row(1000), key=abs)
        paused = mean(Simulation(steps(), pause_share=0.001).errors_in_a_row(100))
        slow = mean(Simulation(steps(), hz=100_000).errors_in_a_row(100))
        print(f"{name:8} {worst:+15.2%} {paused:+25.2%} {slow:+24.2%}")


def main() -> None:
    os.environ |= preload_environ()
    with tempfile.TemporaryDirectory() as folder:
        rates(Path(folder))
        memory(Path(folder))
    cutting()
    accuracy()


if __name__ == "__main__":
    main()

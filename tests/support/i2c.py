"""A stand-in I2C bus with an INA chip on it, behind smbus2's real ioctls and in real time.

    bus = StandInBus(tmp_path / "i2c")
    os.environ |= preload_environ()       # for whichever process opens the meter
    meter = Ina219Settings(bus=str(bus.path)).open()
    bus.draw(138)                         # mA, from now on
    bus.inject("reversed"); bus.mend()

The bus is a file, so any process can take control of it with `StandInBus(path)`. One at a time
may `draw`.
"""

import ctypes
import errno
import hashlib
import os
import subprocess
import sys
from contextlib import contextmanager
from functools import cache
from pathlib import Path

from filelock import FileLock

from joulegate.meter.token import TOKEN_VARIABLE
from joulegate.paths import cache_dir
from tests.support.i2c_wire import INA_KINDS, STEPS, Shared, now
from tests.support.ina_models import MODELS

TOKEN = "token-for-tests-only"

FAULTS = {
    "i2c-error": "I2C error",
    "reset": "was reset",
    "reversed": "wired in reverse",
    "clipping": "clipped",
    "sag": "sagged",
    "bypassed": "bypasses the shunt",
    "stall": "gaps in the meter's samples",
}
"""What `inject` takes, each with words from the RigFault that it leads to."""


class StandInLoad:
    def __init__(self, path, current_ma=100, source_ohms=0.35, **wiring):
        """Make a load on 5 V behind a resistance, or join the one at `path` as it is."""
        self.path = Path(path)
        with self.path.open("a+b") as file:
            file.truncate(ctypes.sizeof(Shared))
            self.shared = shared = Shared.of(file.fileno())
        if not shared.steps:
            for name, value in (wiring | {"source_ohms": source_ohms}).items():
                setattr(shared, name, value)
            self.mend()
            self.draw(current_ma, at_s=0)

    def draw(self, current_ma, at_s=None):
        """Draw this current from `at_s` on `time.monotonic` (by default now) until the next step.

        Steps come in order of time. Setting them ahead keeps a waveform exact on a busy host.
        """
        shared = self.shared
        last_s = shared.times_s[(shared.steps - 1) % STEPS]
        shared.times_s[shared.steps % STEPS] = max(last_s, now() if at_s is None else at_s)
        shared.currents_ma[shared.steps % STEPS] = current_ma
        shared.steps += 1

    def charge_mc(self, start_s, end_s):
        """What the load really took."""
        return (end_s - start_s) * sum(
            ma * share for ma, share in self.shared.pieces(start_s, end_s)
        )

    def energy_mj(self, start_s, end_s):
        """What the load really took."""
        shared = self.shared
        return (end_s - start_s) * sum(
            share * ma * (shared.supply_volts - shared.source_ohms * ma / 1000)
            for ma, share in shared.pieces(start_s, end_s)
        )

    def inject(self, fault, stall_s=0.5):
        """A reset happens once and a stall ends by itself. The others last until `mend`."""
        name, value = {
            "i2c-error": ("error", errno.EREMOTEIO),
            "reset": ("resets", self.shared.resets + 1),
            "reversed": ("share", -1),
            "clipping": ("share", 50),
            "sag": ("supply_volts", 4.3),
            "bypassed": ("share", 0.03),
            "stall": ("stalled_until_s", now() + stall_s),
        }[fault]
        setattr(self.shared, name, value)

    def mend(self):
        self.shared.error, self.shared.share, self.shared.supply_volts = 0, 1, 5


class StandInBus(StandInLoad):
    def __init__(
        self, path, hz=400_000, current_ma=100, address=0x40, shunt_ohms=0.1, kind="ina219"
    ):
        wiring = {"hz": hz, "address": address, "shunt_ohms": shunt_ohms}
        super().__init__(path, current_ma, kind=INA_KINDS.index(kind), **wiring)

    @property
    def settings(self):
        """Its table in joulegate.toml, zeroed if it can be."""
        shared, kind = self.shared, INA_KINDS[self.shared.kind]
        wiring = {"bus": str(self.path), "address": shared.address, "shunt_ohms": shared.shunt_ohms}
        if offset_uv := getattr(MODELS[kind], "OFFSET_UV", None):
            wiring["zero_ua"] = round(offset_uv / shared.shunt_ohms, 2)
        return {"kind": kind, **wiring}

    @property
    def place(self):
        """As `--meter` takes it."""
        return "{kind}:{bus},{address},{shunt_ohms}".format(**self.settings)


@cache
def preload_environ():
    """With these variables, a new process and its children see stand-in buses as real ones."""
    source = Path(__file__).with_name("i2c_preload.c")
    digest = hashlib.sha256(source.read_bytes()).hexdigest()[:16]
    library = cache_dir() / f"i2c-preload-{digest}.so"
    with FileLock(library.with_suffix(".lock")):
        if not library.exists():
            draft = library.with_suffix(".draft")
            flags = ["-shared", "-fPIC", "-O2", "-Wall", "-Wextra", "-Werror"]
            compiler = [sys.executable, "-m", "ziglang", "cc"]
            subprocess.run([*compiler, *flags, source, "-o", draft], check=True)
            draft.rename(library)
    return {"LD_PRELOAD": str(library), "I2C_WIRE_FOLDER": str(source.parent)}


@contextmanager
def serving(buses, *options, clock_offset_s=0):
    """Run `joulegate meter serve` on stand-in meters, by name. Gives its URL and its process.

    Clients need TOKEN in their environment. The offset makes it a host with a clock of its own.
    """
    environ = os.environ | preload_environ() | {TOKEN_VARIABLE: TOKEN}
    if clock_offset_s:
        folder = next(iter(buses.values())).path.with_suffix(".clock")
        folder.mkdir(exist_ok=True)
        (folder / "sitecustomize.py").write_text(
            f"import time\ntime.monotonic = lambda real=time.monotonic: real() + {clock_offset_s}\n"
        )
        environ["PYTHONPATH"] = str(folder)
    meters = [f"--meter={name}={bus.place}" for name, bus in buses.items()]
    command = [sys.executable, "-m", "joulegate", "meter", "serve", "--port=0", *meters, *options]
    with subprocess.Popen(command, env=environ, stdout=subprocess.PIPE, text=True) as process:
        try:
            yield f"http://127.0.0.1:{process.stdout.readline().split()[-1]}", process
        finally:
            process.terminate()

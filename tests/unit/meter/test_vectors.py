"""The models and the drivers, each against figures that were worked out without either."""

import csv
import re
from itertools import repeat
from pathlib import Path
from types import SimpleNamespace

import pytest
from ppk2lab.transport.mock import SimulatedPPK2

from joulegate.meter.chip import Circuit
from joulegate.meter.ina import Registers
from joulegate.meter.ppk2 import Ppk2
from joulegate.meter.spec import driver
from tests import support
from tests.support.ina_models import MODELS
from tests.support.ppk2 import PACKET
from tests.support.ppk2_simulation import Ppk2Simulation

LINES = Path(*support.__path__, "meter_vectors.csv").read_text().splitlines()
VECTORS = [SimpleNamespace(**row) for row in csv.DictReader(x for x in LINES if x[0] != "#")]
REGISTERS = {
    "ina226": {"shunt": 0x01, "bus": 0x02},
    "ina228": {"shunt": 4, "bus": 5, "current": 7, "power": 8, "energy": 9, "charge": 10},
}


def each(devices, *fields):
    chosen = [row for row in VECTORS if row.device.startswith(devices) and row.field in fields]
    return pytest.mark.parametrize("vector", chosen, ids=lambda row: row.wire_bytes_hex)


def read(chip, register, size):
    chip.write(bytes([register]))
    return chip.read(size)


def after_a_second(kind, circuit, writes=()):
    clock = SimpleNamespace(time_s=0)
    chip = MODELS[kind](circuit, lambda: clock.time_s, offset_uv=0, noise_uv=0)
    for data in writes:
        chip.write(data)
    clock.time_s = 1
    return chip


@each("ina", *REGISTERS["ina228"])
def test_the_model_gives_the_bytes(vector):
    value, wire = float(vector.value), bytes.fromhex(vector.wire_bytes_hex)
    current_ma = value * {"mV": 10, "mA": 1, "mC": 1, "mW": 1 / 5, "mJ": 1 / 5, "V": 0}[vector.unit]
    circuit = Circuit(lambda *_: current_ma, supply_volts=value if vector.unit == "V" else 5)
    chip = after_a_second(vector.device, circuit, [b"\0\0\x10"] * ("fine" in vector.conditions))
    assert read(chip, REGISTERS[vector.device][vector.field], len(wire)) == wire


@each("ina", "calibration")
def test_the_datasheets_calibration_scales_the_current(vector):
    calibration = b"\x02" + bytes.fromhex(vector.wire_bytes_hex)
    chip = after_a_second("ina228", Circuit(lambda *_: 6000, shunt_ohms=0.0162), [calibration])
    assert (int.from_bytes(read(chip, 7, 3)) >> 4) * 10 / 2**19 == pytest.approx(6, rel=1e-5)


@each("ina", "shunt", "bus")
def test_the_driver_reads_the_bytes(vector):
    wire, sent = bytes.fromhex(vector.wire_bytes_hex), []
    chip = Registers(SimpleNamespace(write=sent.append, read={len(wire): wire}.get))
    spec = driver(vector.device)(range_ma=400 if "fine" in vector.conditions else 800)
    if vector.field == "shunt":
        assert chip.read(spec.shunt_field) * spec.range.lsb_mv == pytest.approx(float(vector.value))
    else:
        assert chip.read(spec.bus_field) * spec.bus_lsb_v == pytest.approx(float(vector.value))
    assert sent == [bytes([REGISTERS[vector.device][vector.field]])]


@pytest.mark.parametrize(
    ("kind", "register", "highest", "lowest"),
    [("ina226", 1, "7FFF", "8000"), ("ina228", 4, "7FFFF0", "800000")],
)
def test_the_model_saturates(kind, register, highest, lowest):
    for current_ma, wire in ((5000, highest), (-5000, lowest)):
        chip = after_a_second(kind, Circuit(lambda *_, ma=current_ma: ma))
        assert read(chip, register, len(wire) // 2) == bytes.fromhex(wire)


@each("ppk2", "sample")
def test_a_ppk2s_sample_becomes_the_current(vector):
    constants = re.findall(r"(\w+)=(\S+)", vector.conditions)
    table = "".join(f"{name}{n}: {value}\n" for name, value in constants for n in range(5))

    class Calibrated(SimulatedPPK2):
        def metadata_text(self):
            return table + re.sub(r"(?m)^[A-Z]+\d:.*\n", "", super().metadata_text())

    word = int.from_bytes(bytes.fromhex(vector.wire_bytes_hex), "little") & ~(63 << 18)
    packet = b"".join((word | counter << 18).to_bytes(4, "little") for counter in range(PACKET))
    simulation = Ppk2Simulation(repeat((1, 0)), simulator=Calibrated())
    simulation.mangle = lambda *_: packet
    trace, _ = simulation.capture(0.01, may_sleep=True)
    assert trace.mean_current_ma(*trace.span_s) * 1000 == pytest.approx(
        float(vector.value), abs=1e-3
    )


@each("ppk2", "set voltage")
def test_a_ppk2_has_its_voltage_before_the_board_has_power(vector):
    spec = Ppk2(volts=int(vector.value) / 1000, source=True)
    log = Ppk2Simulation([], spec=spec).simulator.command_log
    changes = [bytes([opcode, *rest]) for opcode, rest in log if rest]
    assert changes == [bytes.fromhex(vector.wire_bytes_hex), b"\x11\x02", b"\x0c\x01"]

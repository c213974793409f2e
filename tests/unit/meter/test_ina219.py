"""The driver and the chip model, against the examples in TI's datasheet."""

from types import SimpleNamespace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from joulegate.meter import ina219
from joulegate.meter.chip import Chip, Circuit
from joulegate.meter.ina import CONFIG, Registers
from joulegate.meter.ina219 import Config, Ina219, Mode
from joulegate.meter.load import Load


class Bench:
    def __init__(self, current_ma, **circuit):
        self.time_s = 0
        self.load = Load(current_ma)
        self.chip = Chip(Circuit(self.load.mean_ma, **circuit), lambda: self.time_s)
        self.driver = Registers(self.chip)

    def read(self, register):
        self.chip.write(bytes([register]))
        return int.from_bytes(self.chip.read(2))

    def write(self, register, word):
        self.chip.write(bytes([register]) + word.to_bytes(2))


def reading(word):
    return Registers(SimpleNamespace(write=lambda data: None, read=lambda size: word.to_bytes(2)))


@pytest.mark.parametrize(("word", "volts"), [(0xFA00, 32), (0x7D00, 16), (0x2592, 4.808)])
def test_bus_voltage(word, volts):
    assert reading(word).read(Ina219.bus_field) * Ina219.bus_lsb_v == pytest.approx(volts)


@pytest.mark.parametrize(("word", "mv"), [(0x07D0, 20), (0xF060, -40), (0xFFFF, -0.01)])
def test_shunt_voltage(word, mv):
    assert reading(word).read(Ina219.shunt_field) * ina219.SHUNT_LSB_MV == pytest.approx(mv)


def test_the_worked_example():
    bench = Bench(10_000, shunt_ohms=0.002, supply_volts=12, source_ohms=0.002)
    bench.time_s = 0.01
    assert bench.read(ina219.CURRENT) == 0
    bench.write(ina219.CALIBRATION, 0x5000)
    words = [bench.read(register) for register in range(6)]
    assert words == [0x399F, 0x07D0, 0x5D98 | 2, 0x1766, 0x2710, 0x5000]
    assert bench.read(ina219.BUS) == 0x5D98, "reading the power clears the ready bit"


def test_the_reset_bit_restores_the_defaults():
    bench = Bench(100)
    config = Config(1, ina219.ADC_11_BITS, Mode.SHUNT)
    bench.write(CONFIG, config.word)
    bench.write(ina219.CALIBRATION, 0x1000)
    assert bench.read(CONFIG) == config.word
    bench.write(CONFIG, 0x8000)
    assert (bench.read(CONFIG), bench.read(ina219.CALIBRATION)) == (0x399F, 0)


def test_clipping_sets_no_overflow_bit():
    bench = Bench(500)
    bench.write(CONFIG, Config(0, ina219.ADC_12_BITS, Mode.BOTH).word)
    bench.time_s = 0.01
    assert (bench.read(ina219.SHUNT), bench.read(ina219.BUS) & 1) == (4000, 0)


@pytest.mark.parametrize(
    ("word", "per_s"), [(0x399F, 940), (0x081F, 1623), (0x099D, 1880), (0x0995, 3623)]
)
def test_fresh_samples_a_second(word, per_s):
    bench = Bench(100)
    bench.write(CONFIG, word)
    seen = set()
    for tick in range(10, 10_010):
        bench.time_s = tick / 10_000
        bench.driver.read(Ina219.shunt_field)
        seen.add(bench.chip.shunt_converted_s)
    assert len(seen) == pytest.approx(per_s, abs=1)


def test_a_conversion_is_the_mean_over_its_time():
    bench = Bench(100)
    bench.load.draw(133e-6, 300)
    bench.write(CONFIG, Config(3, ina219.ADC_12_BITS, Mode.SHUNT).word)
    bench.time_s = 530e-6
    assert bench.driver.read(Ina219.shunt_field) == 0
    bench.time_s = 534e-6
    assert bench.driver.read(Ina219.shunt_field) == 1500


@given(st.integers(0, 0x3FFF))
def test_any_configuration_survives_decoding(word):
    assert Config.from_word(word).word == word

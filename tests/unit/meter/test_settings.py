from pathlib import Path

import pytest

from joulegate.config.project import parse_settings
from joulegate.errors import UsageError
from joulegate.meter.settings import kinds_that_see


def meter(table):
    text = f'[rigs.bench]\nkind = "board"\n[rigs.bench.meter]\n{table}'
    return parse_settings(text, Path("joulegate.toml")).rigs["bench"].meter


@pytest.mark.parametrize("address", ["0x41", "65", '"0x41"'])
def test_an_address_in_any_base(address):
    assert meter(f"address = {address}").spec.address == 0x41


@pytest.mark.parametrize(("range_ma", "mv"), [(400, 40), (401, 80), (800, 80), (3200, 320)])
def test_the_narrowest_range_that_fits_is_chosen(range_ma, mv):
    identity = meter(f"range_ma = {range_ma}").spec.identity
    assert identity == {"meter": f"INA219, 0.1 ohm, {mv} mV"}


@pytest.mark.parametrize(
    ("table", "identity", "floor_ua", "resolution_ua"),
    [
        ("", "INA219, 0.1 ohm, 80 mV", 1350, 200),
        ('kind = "ina226"', "INA226, 0.1 ohm, 81.92 mV", 112.5, 25),
        ('kind = "ina228"', "INA228, 0.1 ohm, 163.84 mV", 11.5625, 3.125),
        ('kind = "ina228"\nrange_ma = 400', "INA228, 0.1 ohm, 40.96 mV", 10.390625, 0.78125),
        ('kind = "ina228"\nzero_ua = 0', "INA228, 0.1 ohm, 163.84 mV, zero at 0 uA", 2.5625, 3.125),
        ('kind = "ppk2"', "PPK2, ammeter at 3.3 V", 2, 0.2),
    ],
)
def test_each_meter_says_what_it_is_and_sees(table, identity, floor_ua, resolution_ua):
    spec = meter(table).spec
    assert spec.identity == {"meter": identity}
    assert (spec.floor_a * 1e6, spec.resolution_a * 1e6) == pytest.approx((floor_ua, resolution_ua))


def test_the_kinds_that_could_see_a_current():
    assert kinds_that_see(1.5e-3) == ["ina219", "ina226", "ina228", "ppk2"]
    assert kinds_that_see(10e-6) == ["ina228", "ppk2"]
    assert kinds_that_see(10e-9) == []


@pytest.mark.parametrize(
    ("table", "words"),
    [
        ("address = 40", "0x40 to 0x4f, not 0x28"),
        ("shunt_ohms = 0", "above 0"),
        ("min_ma = -1", "0 or above"),
        ("range_ma = 4000", "up to 3200 mA"),
        ('url = "pi:8219"', "give a URL"),
        ('url = "http://pi:99999"', "out of range"),
        ('url = "http://me:secret@pi"', "no password"),
        ('url = "http://pi"\nshunt_ohms = 0.01', "the service sets shunt_ohms"),
        ('name = "server"', "needs a url"),
        ("zero_ua = 3", "unknown setting zero_ua"),
        ('kind = "ina226"\nrange_ma = 900', "INA226 reads up to 819.2 mA"),
        ('kind = "ina228"\nzero_ua = 40', "within 11.6 of 0"),
        ('kind = "ppk2"\nbus = "/dev/i2c-0"', "unknown setting bus"),
        ('kind = "ppk2"\nsource = true', "give its volts"),
        ('kind = "ppk2"\nvolts = 3300', "0.8 to 5 volts"),
        ('kind = "ppk2"\nurl = "http://pi"\nvolts = 5', "the service sets volts"),
        ('token = "secret"', "unknown setting token"),
    ],
)
def test_bad_settings(table, words):
    with pytest.raises(UsageError, match=rf"joulegate\.toml:\d: .*{words}") as error:
        meter(table)
    assert "secret" not in str(error.value)

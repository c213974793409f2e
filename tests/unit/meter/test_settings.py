from pathlib import Path

import pytest

from joulegate.config.project import parse_settings
from joulegate.errors import UsageError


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
        ('token = "secret"', "unknown setting token"),
    ],
)
def test_bad_settings(table, words):
    with pytest.raises(UsageError, match=rf"joulegate\.toml:\d: .*{words}") as error:
        meter(table)
    assert "secret" not in str(error.value)

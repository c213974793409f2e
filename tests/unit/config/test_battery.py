from pathlib import Path

import pytest

from joulegate.config.project import parse_settings
from joulegate.errors import UsageError


def battery(text=""):
    table = "[battery]\ncapacity_mah = 1000\nsleep_ua = 0\nconnections_per_day = 100\n"
    return parse_settings(table + text, Path("joulegate.toml")).battery


@pytest.mark.parametrize("volts", [3.7, 7.4])
def test_a_linear_regulator_passes_the_charge_whatever_the_batterys_voltage(volts):
    # 500 mJ at 5 V is 100 mC, so 10 C a day of 3,600 C.
    assert battery(f"volts = {volts}").life_days(500, 5) == pytest.approx(360)


def test_the_same_charge_lasts_as_long_wherever_it_was_measured():
    assert battery().life_days(330, 3.3) == pytest.approx(battery().life_days(500, None))


def test_a_switching_regulator_passes_the_power():
    # 100 mC at 3.3 V is 330 mJ, or 412.5 mJ before a loss of 20%: 62.5 mC at 6.6 V.
    switching = battery('volts = 6.6\nregulator = "switching"\nefficiency = "80%"')
    assert switching.life_days(500, 5) == pytest.approx(576)


@pytest.mark.parametrize("text", ['efficiency = "80%"', 'regulator = "buck"'])
def test_a_regulator_that_makes_no_sense_is_refused(text):
    with pytest.raises(UsageError, match="switching"):
        battery(text)

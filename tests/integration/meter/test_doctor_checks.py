"""What `joulegate doctor` says of each kind of meter."""

import re
import time
from contextlib import closing

import pytest

from joulegate.meter.served_settings import settings_at
from joulegate.rigs.board import meter_checks
from joulegate.rigs.checkup import Checkup
from tests.integration.board.test_doctor import doctor
from tests.support.i2c import StandInBus
from tests.support.meters import stand_in_meter


@pytest.fixture(autouse=True)
def _quick_and_outside_any_project(bus, tmp_path, monkeypatch):
    monkeypatch.setattr(meter_checks, "_IDLE_S", 0.2)
    monkeypatch.setattr(meter_checks, "_ZERO_S", 2)
    monkeypatch.chdir(tmp_path)


def doctor_of(place, tmp_path):
    return doctor("--meter", place, "--port", tmp_path / "no-board")[1]


def test_it_names_the_chip_that_it_wanted_and_the_one_that_it_found(tmp_path):
    bus = StandInBus(tmp_path / "other", kind="ina226")
    assert re.match(
        "FAILED: found no INA228 .* is an INA226",
        doctor_of(f"ina228:{bus.path}", tmp_path)["meter"],
    )
    assert "found no PPK2 at" in doctor_of(f"ppk2:{tmp_path / 'none'}", tmp_path)["meter"]
    found = doctor_of(bus.place, tmp_path)
    assert (
        found["meter"] == "ok: INA226, 0.1 ohm, 81.92 mV; it sees 113 µA or more, in steps of 25 µA"
    )
    assert "doctor --zero" in found["zero"]


def test_it_reads_a_ppk2(tmp_path):
    with stand_in_meter("ppk2", tmp_path) as ppk2:
        found = doctor_of(ppk2.place, tmp_path)
        assert doctor("--meter", ppk2.place, "--bus", ppk2.path)[0] == 4
        assert doctor("--meter", ppk2.place, "--zero")[1]["zero"].endswith("takes none")
    assert found["meter"].startswith("ok: PPK2, source at 5 V")
    assert found["idle draw"] == "ok: 100.0 mA, 500 mW"
    assert not found.keys() & {"samples", "zero"}


def test_it_finds_the_offset_unless_current_flows(tmp_path):
    bus = StandInBus(tmp_path / "other", kind="ina228", current_ma=0.05)
    code, found = doctor("--meter", bus.place, "--zero")
    assert (code, "more than its offset can be" in found["zero"]) == (12, True)
    bus.draw(0)
    code, found = doctor("--meter", bus.place, "--zero")
    assert code == 0
    assert float(re.search(r"zero_ua = (\S+)", found["zero"])[1]) == pytest.approx(3, abs=2.5)


@pytest.mark.parametrize(
    ("asleep_ma", "awake_ma", "finding"),
    [
        (2, 45, "ok: 2 mA asleep, and up to 45 mA after a reset"),
        (0.01, 45, "ok: under 1.35 mA asleep"),
        (2, 3, "FAILED: the meter reads 3.0 mA, too little"),
    ],
)
def test_a_sleeping_board_is_told_from_a_bypassed_shunt(bus, asleep_ma, awake_ma, finding):
    def wake():
        bus.draw(awake_ma)
        bus.draw(asleep_ma, at_s=time.monotonic() + 0.07)

    bus.draw(asleep_ma)
    found = {}
    checkup = Checkup(lambda outcome, name, text: found.update({name: f"{outcome}: {text}"}))
    settings = settings_at(bus.place).model_copy(update={"max_gap_error": 0.9})
    with closing(settings.open()) as meter:
        meter_checks.check_draw(checkup, settings, meter, wake)
    assert found["idle draw"].startswith(finding)

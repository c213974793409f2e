"""Each fault is injected into the stand-in bench, and must get its verdict from the real rig."""

import os
import sys
import threading
import time

import pytest

from joulegate.suite.bench import Bench
from joulegate.suite.session import Session
from tests.support.i2c import FAULTS
from tests.support.stand_in_board import ELF_HASH

MEASURED = "no-baseline"
ALWAYS = 1000


@pytest.fixture
def lab(project, board, monkeypatch):
    """Opens the rig with these settings, and gives its `Bench`."""
    monkeypatch.setattr("joulegate.rigs.board.rig._IDLE_S", 0.1)
    monkeypatch.setattr("joulegate.rigs.board.rig._WINDOW_S", 0.02)
    monkeypatch.setattr("joulegate.rigs.board.rig._BOOT_S", 1)
    sessions = []

    def open_bench(**settings):
        project.rig |= settings
        sessions.append(session := Session(project.load(requests=3)))
        assert session.rig
        return Bench(session)

    yield open_bench
    for session in sessions:
        session.__exit__()
    assert board.times_flashed == 1


def request(bench):
    return bench.protocol("https", key="secp192r1").record


def digest(bench):
    return bench.primitive("sha256", size=64).record


def test_a_crash_is_never_retried_and_the_next_cell_is_measured(lab, board):
    bench = lab(deadline_s=2)
    for fault, reason, log in [
        ("panic", "reset reason: panic", "Guru Meditation"),
        ("watchdog", "reset reason: watchdog", "task_wdt"),
        ("panic-in-a-line", "reset reason: panic", "Guru Meditation"),
        ("hang", "the device hung", "ready"),
        ("wrong-body", "the body differs from the payload", "served"),
        ("bad-handshake", "TLS failed", "served"),
        ("no-boot", "the firmware does not boot", "invalid header"),
    ]:
        board.inject(fault)  # once, so a retry would succeed
        record = request(bench)
        assert (fault, record.verdict) == (fault, "crash"), record.reason
        assert reason in record.reason
        assert log in record.log
    board.inject("short-body")
    record = bench.protocol("plain").record
    assert (record.verdict, "before the end of the body" in record.reason) == ("crash", True)
    assert request(bench).verdict == MEASURED


def test_a_panic_that_no_request_saw_is_still_a_crash(lab, board):
    bench = lab()
    assert digest(bench).verdict == MEASURED
    board.restart("panic")
    while "reset=panic" not in bench.session.rig.log:
        time.sleep(0.01)
    record = digest(bench)
    assert record.verdict == "crash"
    assert "Guru Meditation" in record.log


@pytest.mark.parametrize(
    ("fault", "reason"),
    [
        ("brownout", "supply sagged"),
        ("no-access-point", "no such network is in range"),
        ("not-rated", "not rated for 240 MHz"),
    ],
)
def test_a_rig_fault_is_retried_a_bounded_number_of_times(lab, board, fault, reason):
    bench = lab(attempts=3)
    board.inject(fault, times=5)
    record = request(bench)
    assert (record.verdict, board.struck[fault]) == ("rig-fault", 3)
    assert reason in record.reason
    assert request(bench).verdict == MEASURED
    assert board.struck[fault] == 5


@pytest.mark.parametrize(
    ("fault", "deadline_s", "reason"),
    [
        ("lost-access-point", 2, "check the access point"),
        ("host-offline", 5, "check the access point"),
        ("noisy-cable", 5, "check the USB cable"),
        ("firewall", 1, "cannot reach this host"),
    ],
)
def test_a_failed_network_or_cable_is_not_blamed_on_the_firmware(
    lab, board, fault, deadline_s, reason
):
    bench = lab(attempts=1, deadline_s=deadline_s)
    board.inject(fault)
    record = bench.protocol("client" if fault == "firewall" else "https", key="secp192r1").record
    assert record.verdict == "rig-fault", record.reason
    assert reason in record.reason


def test_an_unplugged_board_is_a_rig_fault_and_is_taken_back(lab, board):
    bench = lab(deadline_s=2)
    board.inject("unplugged")
    record = request(bench)
    assert record.verdict == "rig-fault"
    assert f"there is no serial port {board.port}" in record.reason
    threading.Timer(0.3, board.plug_in).start()
    assert request(bench).verdict == MEASURED


def test_another_board_on_the_same_port_is_refused(lab, board):
    bench = lab(attempts=1)
    board.unplug()
    board.mac = bytes.fromhex("240ac4000002")
    board.plug_in()
    record = digest(bench)
    assert record.verdict == "rig-fault"
    assert "the board is now ESP32" in record.reason


def test_another_image_is_never_measured(lab, board):
    bench = lab()
    board.flash[ELF_HASH] = b"\xab" * 32
    record = digest(bench)
    assert (record.verdict, record.samples) == ("rig-fault", {})
    assert "runs image abababababababab, not" in record.reason


def test_a_wedged_board_is_power_cycled(lab, board, tmp_path):
    switch = tmp_path / "switch"
    os.mkfifo(switch)

    def hub():
        switch.read_text()
        board.unplug()
        board.plug_in()

    bench = lab(attempts=1, power_cycle=[sys.executable, "-c", f"open({str(switch)!r}, 'w')"])
    threading.Thread(target=hub, daemon=True).start()
    board.wedged = True
    assert digest(bench).verdict == MEASURED
    assert not board.wedged


def test_a_failed_power_cycle_shows_its_output(lab, board):
    bench = lab(attempts=1, power_cycle=[sys.executable, "-c", "exit('No compatible hub')"])
    board.unplug()
    record = digest(bench)
    assert record.verdict == "rig-fault"
    assert "No compatible hub" in record.reason


def test_each_fault_of_the_meter_says_what_to_check(lab, board, project, monkeypatch):
    project.meter["max_gap_error"] = "20%"
    bench = lab(attempts=1)
    clock = bench.session.rig.clock
    for fault, words in FAULTS.items():

        def in_mid_capture(seconds, fault=fault):
            time.sleep(0.02)
            board.bus.inject(fault)
            board.bus.draw(200)
            time.sleep(0.3)

        with monkeypatch.context() as patch:
            patch.setattr(clock, "sleep", in_mid_capture)
            record = bench.idle().record
        assert (fault, record.verdict) == (fault, "rig-fault")
        assert words in record.reason
        board.bus.mend()
        assert bench.code_size().record.verdict == MEASURED  # or the session would give up
    assert digest(bench).verdict == MEASURED

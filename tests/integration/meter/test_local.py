"""The sampler's process, through smbus2's ioctls."""

import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

from joulegate.errors import RigFault
from joulegate.meter import local
from tests.support.i2c import FAULTS, StandInBus

HOLDER = """
import os, sys, time
from joulegate.meter.ina219 import Ina219
from joulegate.meter.local import LocalMeter
meter = LocalMeter(Ina219(bus=sys.argv[1]))
meter.start()
if not os.fork():  # as pytest-embedded does: it keeps the sampler's pipes open
    sys.stdin.read()
    os._exit(0)
print(flush=True)
time.sleep(60)
"""


def current_ma(meter, meanwhile=lambda: None):
    meter.start()
    start_s = time.monotonic()
    meanwhile()
    time.sleep(0.02)
    end_s = time.monotonic()
    return meter.stop().mean_current_ma(start_s, end_s)


@pytest.mark.parametrize("hz", [100_000, 400_000])
def test_one_process_serves_capture_after_capture(opened, tmp_path, hz):
    bus = StandInBus(tmp_path / "other", hz=hz, address=0x45, shunt_ohms=0.05)
    meter = opened(bus=str(bus.path), address=0x45, shunt_ohms=0.05)
    pid = meter.pid
    for drawn_ma in (40, 240, 700):
        bus.draw(drawn_ma)
        assert current_ma(meter) == pytest.approx(drawn_ma)
    assert meter.pid == pid


@pytest.mark.parametrize("fault", sorted(FAULTS.keys() - {"stall"}))
def test_each_fault_is_named_and_the_meter_recovers(bus, opened, fault):
    meter = opened()

    def inject():
        bus.inject(fault)
        time.sleep(0.1)

    if fault == "reversed":  # Half a capture each way round would average to nothing.
        bus.inject(fault)

    with pytest.raises(RigFault, match=FAULTS[fault]):
        current_ma(meter, inject)
    bus.mend()
    assert current_ma(meter) == pytest.approx(100)


def test_a_stall_spoils_the_window_that_it_falls_in(bus, opened):
    meter = opened(max_gap_error="5%")
    with pytest.raises(RigFault, match=FAULTS["stall"]):
        current_ma(meter, lambda: bus.inject("stall"))


def test_a_fault_before_the_capture_is_raised_by_start(bus, opened):
    meter = opened()
    bus.inject("sag")
    with pytest.raises(RigFault, match="sagged"):
        meter.start()
    bus.mend()
    assert current_ma(meter) == pytest.approx(100)


def test_start_abandons_the_running_capture_and_its_fault(bus, opened):
    meter = opened()
    meter.start()
    bus.inject("reset")
    assert current_ma(meter) == pytest.approx(100)
    with pytest.raises(RigFault, match="no capture"):
        meter.stop()


def test_a_trace_outlives_later_captures_and_its_meter(bus, opened):
    meter = opened()
    meter.start()
    trace = meter.stop()
    bus.draw(50)
    assert current_ma(meter) == pytest.approx(50)
    meter.close()
    assert trace.peak_current_ma(*trace.span_s) == pytest.approx(100)


def test_what_is_missing_is_named(opened, tmp_path):
    with pytest.raises(RigFault, match=r"No such file.*overlay"):
        opened(bus=str(tmp_path / "nothing"))
    os.mkfifo(tmp_path / "pipe")
    with pytest.raises(RigFault, match="must be an I2C adapter"):
        opened(bus=str(tmp_path / "pipe"))


def test_the_lock_is_on_bus_and_address_under_any_name(bus, opened, tmp_path):
    first = opened()
    (tmp_path / "alias").symlink_to(bus.path)
    with pytest.raises(RigFault, match=f"in use by process {first.pid} of"):
        opened(bus=str(tmp_path / "alias"))
    with pytest.raises(RigFault, match="I2C error from the INA219 at 0x41"):
        opened(address=0x41)
    first.start()
    first.close()
    assert not Path(f"/proc/{first.pid}").exists()
    assert current_ma(opened()) == pytest.approx(100)


def test_the_sampler_and_its_lock_die_with_a_killed_parent(bus, opened):
    command = [sys.executable, "-c", HOLDER, bus.path]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as holder:
        assert holder.stdout.readline()
        holder.kill()
        holder.wait()
        assert current_ma(opened()) == pytest.approx(100)


def test_the_sampler_ignores_ctrl_c(opened):
    meter = opened()
    assert current_ma(meter, lambda: os.kill(meter.pid, signal.SIGINT)) == pytest.approx(100)


@pytest.mark.parametrize("blow", [signal.SIGKILL, signal.SIGSTOP])
def test_a_dead_or_hung_sampler_is_a_fault_and_is_replaced(opened, monkeypatch, blow):
    meter = opened()
    meter.start()
    os.kill(meter.pid, blow)
    with monkeypatch.context() as patch:
        patch.setattr(local, "_ANSWER_WAIT_S", 0.1)
        with pytest.raises(RigFault, match="died or hung"):
            meter.stop()
    assert current_ma(meter) == pytest.approx(100)

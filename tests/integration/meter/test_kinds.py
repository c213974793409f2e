"""Each kind of meter on its stand-in, in real time: on this host, and through the service."""

import os
import signal
import time
from contextlib import ExitStack

import pytest
from click.testing import CliRunner

from joulegate.cli import main
from joulegate.errors import RigFault, UsageError
from tests.integration.meter.test_local import current_ma
from tests.support.i2c import serving
from tests.support.meters import KINDS, stand_in_meter


@pytest.fixture
def plug_in(tmp_path, bus):
    with ExitStack() as stack:

        def plug_in(kind):
            (folder := tmp_path / kind).mkdir()
            return stack.enter_context(stand_in_meter(kind, folder))

        yield plug_in


def check_a_cycle(stand_in, meter):
    stand_in.draw(0.01)
    meter.start(may_sleep=True)
    wake_s = time.monotonic() + 0.1
    for after_s, drawn_ma in [(0, 45), (0.1, 300), (0.15, 120), (0.3, 0.01)]:
        stand_in.draw(drawn_ma, at_s=wake_s + after_s)
    time.sleep(1.5)
    trace = meter.stop()
    awake, asleep = (wake_s - 0.05, wake_s + 0.35), (wake_s + 0.35, wake_s + 1.35)
    paused_mc = 300 * trace.longest_gap_s
    assert trace.charge_mc(*awake) == pytest.approx(stand_in.charge_mc(*awake), abs=0.2 + paused_mc)
    assert trace.energy_mj(*awake) == pytest.approx(
        stand_in.energy_mj(*awake), abs=1 + 5 * paused_mc
    )
    assert trace.peak_current_ma(*awake) == pytest.approx(300, rel=0.01)
    assert trace.mean_current_ma(*asleep) == pytest.approx(0.01, abs=2000 * meter.floor_a)


@pytest.mark.parametrize("kind", KINDS)
def test_a_cycle_from_10_ua_to_300_ma(kind, plug_in, opened):
    stand_in = plug_in(kind)
    meter = opened(**stand_in.settings)
    assert meter.identity["meter"].startswith(kind.upper())
    check_a_cycle(stand_in, meter)
    with pytest.raises(RigFault, match="too little for a running board"):
        current_ma(meter)
    stand_in.draw(100)
    assert current_ma(meter) == pytest.approx(100, rel=0.001)


def test_one_service_lends_every_kind(plug_in, opened):
    stand_ins = {kind: plug_in(kind) for kind in KINDS}
    with serving(stand_ins) as (url, _):
        with pytest.raises(UsageError, match="of the kind ppk2, not ina219"):
            opened(url=url, name="ppk2")
        for kind in ("ina219", "ina226"):
            meter = opened(url=url, name=kind, kind=kind)
            assert current_ma(meter) == pytest.approx(100, rel=0.001)
        meter = opened(url=url, name="ina228", kind="ina228", zero_ua=3)
        assert meter.identity == {"meter": "INA228, 0.1 ohm, 163.84 mV, zero at 3 uA"}
        check_a_cycle(stand_ins["ina228"], meter)
        check_a_cycle(stand_ins["ppk2"], opened(url=url, name="ppk2", kind="ppk2"))


def test_watch_shows_microamps(plug_in):
    (stand_in := plug_in("ppk2")).draw(0.0123)
    arguments = ["meter", "watch", f"--meter={stand_in.place}", "--interval-s=0.05", "--lines=1"]
    words = CliRunner().invoke(main, arguments).output.split()
    assert (words[:2], words[-2:]) == (["0.0123", "mA"], ["100,000", "samples/s"])


def test_a_ppk2_has_one_user_and_survives_lost_samples_but_is_not_green(plug_in, opened):
    stand_in = plug_in("ppk2")
    meter = opened(**stand_in.settings, max_gap_error="5%")
    with pytest.raises(RigFault, match="in use by another process"):
        opened(**stand_in.settings)

    def pause_the_sampler():
        os.kill(meter.pid, signal.SIGSTOP)
        time.sleep(0.8)
        os.kill(meter.pid, signal.SIGCONT)

    with pytest.raises(RigFault, match="gaps in the meter's samples"):
        current_ma(meter, pause_the_sampler)
    assert current_ma(meter) == pytest.approx(100, rel=0.001)
    with pytest.raises(RigFault, match="lost the PPK2"):
        current_ma(meter, stand_in.process.kill)

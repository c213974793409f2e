"""The checks of a board rig that need no firmware."""

import time
from collections.abc import Sequence
from contextlib import closing, nullcontext
from operator import itemgetter

from joulegate.device import wifi
from joulegate.errors import RigFault
from joulegate.meter.base import Meter
from joulegate.meter.trace import Trace
from joulegate.rigs.board.connection import check_port, identify
from joulegate.rigs.board.settings import BoardSettings
from joulegate.rigs.checkup import Checkup

_CAPTURE_S = 1
_WANTED_SAMPLES_PER_S = 2000


def check_parts(checkup: Checkup, settings: BoardSettings, chips: Sequence[str]) -> None:
    port = checkup.check("port", lambda: _port(settings))
    meter = checkup.check("meter", settings.meter.open, lambda meter: meter.identity["meter"])
    with closing(meter) if meter else nullcontext():
        if port:
            checkup.check("chip", lambda: identify(settings, chips))
        if meter and (found := checkup.check("idle draw", lambda: _idle(meter), itemgetter(0))):
            _show_rate(checkup, found[1])
    try:
        wifi.credentials()
    except RigFault as fault:  # a runner may be given them only with each job
        checkup.show("note", "credentials", str(fault))


def _port(settings: BoardSettings) -> str:
    check_port(settings)
    return settings.port if settings.remote else f"{settings.port}, which this user may open"


def _idle(meter: Meter) -> tuple[str, Trace]:
    meter.start()
    start_s = time.monotonic()
    time.sleep(_CAPTURE_S)
    window_s = start_s, time.monotonic()
    trace = meter.stop()
    current_ma, power_mw = trace.mean_current_ma(*window_s), trace.mean_power_mw(*window_s)
    return f"{current_ma:.1f} mA, {power_mw:.0f} mW", trace


def _show_rate(checkup: Checkup, trace: Trace) -> None:
    rate = f"{trace.samples_per_s:,.0f} a second, longest gap {trace.longest_gap_s * 1000:.1f} ms"
    if trace.samples_per_s >= _WANTED_SAMPLES_PER_S:
        checkup.show("ok", "samples", rate)
    else:
        fix = f"for {_WANTED_SAMPLES_PER_S:,}, run the I2C bus at 400 kHz on an idle host"
        checkup.show("note", "samples", f"{rate}; {fix}")

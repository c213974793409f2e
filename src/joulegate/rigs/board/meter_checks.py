"""What `joulegate doctor` asks of a board's meter."""

import time
from collections.abc import Callable
from contextlib import closing, suppress
from functools import partial

from joulegate.errors import RigFault
from joulegate.meter.base import Meter
from joulegate.meter.guard import too_little
from joulegate.meter.served_settings import ServedSettings
from joulegate.meter.settings import MeterSettings
from joulegate.meter.spec import driver
from joulegate.meter.trace import Trace
from joulegate.rigs.checkup import Checkup

_IDLE_S = 1
_ZERO_S = 10
_AWAKE_S = 0.01
"""A board that draws `min_ma` for this long has been seen awake."""
_WANTED_SAMPLES_PER_S = 2000


def describe(meter: Meter) -> str:
    if not getattr(meter, "floor_a", 0):  # a plug-in need not say
        return meter.identity["meter"]
    floor, step = _current(meter.floor_a * 1000), _current(meter.resolution_a * 1000)
    return f"{meter.identity['meter']}; it sees {floor} or more, in steps of {step}"


def check_draw(
    checkup: Checkup, settings: MeterSettings, meter: Meter, wake: Callable[[], object]
) -> None:
    """The board runs whatever it was last given, which may sleep. `wake` resets it."""
    found = checkup.check("idle draw", lambda: _idle(settings, meter, wake), lambda each: each[0])
    is_ours = isinstance(settings, ServedSettings)
    if found and not (is_ours and driver(settings.kind).samples_per_s):
        _show_rate(checkup, found[1])
    if _can_be_zeroed(settings) and getattr(settings, "zero_ua", None) is None:
        checkup.show("note", "zero", "it would see less once zeroed: `joulegate doctor --zero`")


def zero(checkup: Checkup, settings: MeterSettings) -> None:
    if _can_be_zeroed(settings):
        settings = settings.model_copy(update={"zero_ua": None, "min_volts": 0})
    if meter := checkup.check("meter", settings.open, describe):
        with closing(meter):
            if _can_be_zeroed(settings):
                checkup.check("zero", lambda: _offset(meter))
            else:
                checkup.show("note", "zero", f"a meter of the kind {settings.kind} takes none")


def _can_be_zeroed(settings: MeterSettings) -> bool:
    return isinstance(settings, ServedSettings) and "zero_ua" in driver(settings.kind).limits


def _offset(meter: Meter) -> str:
    trace, window_s = _capture(meter, partial(time.sleep, _ZERO_S), may_sleep=True)
    offset_ma = trace.mean_current_ma(*window_s)
    if abs(offset_ma) > meter.floor_a * 1000:
        raise RigFault(
            f"the meter reads {_current(offset_ma)}, more than its offset can be; take the"
            " board's wire off VIN-, and leave the supply on VIN+"
        )
    return f"if the board was off VIN-, put zero_ua = {offset_ma * 1000:.1f} in the meter's table"


def _idle(settings: MeterSettings, meter: Meter, wake: Callable[[], object]) -> tuple[str, Trace]:
    is_ours = isinstance(settings, ServedSettings)
    trace, window_s = _capture(meter, partial(time.sleep, _IDLE_S), may_sleep=is_ours)
    current_ma, power_mw = trace.mean_current_ma(*window_s), trace.mean_power_mw(*window_s)
    if not isinstance(settings, ServedSettings) or current_ma >= settings.min_ma:
        return f"{current_ma:.1f} mA, {power_mw:.0f} mW", trace
    if (awake_ma := _highest_ma(meter, wake)) < settings.min_ma:
        raise too_little(awake_ma, settings.min_ma)
    floor_ma = meter.floor_a * 1000
    asleep = f"under {_current(floor_ma)}" if current_ma < floor_ma else _current(current_ma)
    return f"{asleep} asleep, and up to {_current(awake_ma)} after a reset", trace


def _highest_ma(meter: Meter, wake: Callable[[], object]) -> float:
    def wake_and_wait() -> None:
        with suppress(RigFault):  # The checks of the port and the chip have reported it.
            wake()
        time.sleep(_IDLE_S / 2)

    trace, (start_s, end_s) = _capture(meter, wake_and_wait, may_sleep=True)
    return max(trace.outline_ma(start_s, end_s, round((end_s - start_s) / _AWAKE_S)))


def _capture(
    meter: Meter, meanwhile: Callable[[], object], *, may_sleep: bool
) -> tuple[Trace, tuple[float, float]]:
    if may_sleep:
        meter.start(may_sleep=True)
    else:
        meter.start()  # A plug-in need not know of sleep.
    start_s = time.monotonic()
    meanwhile()
    window_s = start_s, time.monotonic()
    return meter.stop(), window_s


def _current(current_ma: float) -> str:
    return f"{current_ma:.4g} mA" if abs(current_ma) >= 1 else f"{current_ma * 1000:.3g} µA"


def _show_rate(checkup: Checkup, trace: Trace) -> None:
    rate = f"{trace.samples_per_s:,.0f} a second, longest gap {trace.longest_gap_s * 1000:.1f} ms"
    if trace.samples_per_s >= _WANTED_SAMPLES_PER_S:
        checkup.show("ok", "samples", rate)
    else:
        fix = f"for {_WANTED_SAMPLES_PER_S:,}, run the I2C bus at 400 kHz on an idle host"
        checkup.show("note", "samples", f"{rate}; {fix}")

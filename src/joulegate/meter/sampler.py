"""Sampling an INA219 against a clock, and the checks that say when not to believe it.

The chip has one ADC. It is left on the shunt and read flat out, which times each step in the
current to within one read; polling the ready bit would halve the rate. A few times a second the
ADC is lent to the bus voltage, and `Supply` fills in between.
"""

import random
from collections.abc import Callable

from joulegate.clock import Clock
from joulegate.config.meter_spec import Spec
from joulegate.errors import RigFault
from joulegate.meter.ina219 import (
    ADC_11_BITS,
    ADC_12_BITS,
    CONVERSION_S,
    SHUNT_LSB_MV,
    SLOWEST,
    Config,
    Ina219,
    Link,
    Mode,
)
from joulegate.meter.supply import Supply
from joulegate.meter.trace import Integrator

_PERIOD_S = CONVERSION_S[ADC_11_BITS]
_SHUNT_WAIT_S = _PERIOD_S * SLOWEST
_BUS_WAIT_S = CONVERSION_S[ADC_12_BITS] * SLOWEST
_PROBE_EVERY_S = (0.1, 0.5)
"""At random within this range, so that probes cannot fall into step with the load."""
_POLL_S = 0.00025
_GAP_S = 0.004
"""More than a probe takes on a 100 kHz bus."""
_OFFSET_MV = 0.3
"""More than the chip's offset error: below minus this, current does flow backwards."""


def doubt_ma(gap_s: float, before_ma: float, after_ma: float) -> float:
    """How far the mean current in a gap may be from the mean of the readings at its ends.

    A step between them may lie anywhere in the gap. A short gap may also hide a radio burst, which
    is put at a tenth of the current; one of 0.2 s may hide a whole request, so all is in doubt.
    """
    hidden_share = min(max(gap_s / 0.2, 0.1), 1)
    return (abs(after_ma - before_ma) + hidden_share * abs(after_ma + before_ma)) / 2


class Sampler:
    _totals: Integrator
    _last_ma: float
    _probe_due_s: float
    _checked: tuple[float, float]
    """The time and charge at the last probe."""

    def __init__(self, link: Link, clock: Clock, spec: Spec) -> None:
        self._chip = Ina219(link)
        self._clock = clock
        self._spec = spec
        self._config = Config(spec.gain, ADC_11_BITS, Mode.SHUNT)
        self._full_scale = self._config.full_scale
        self._lsb_ma = SHUNT_LSB_MV / spec.shunt_ohms
        self._supply = Supply(spec.shunt_ohms)
        self._random = random.Random(0)
        self._chip.configure(self._config)
        if not self._chip.holds(self._config):
            raise RigFault(f"the chip at {spec.place} is no INA219; check the meter's address")

    def capture(
        self,
        write: Callable[[bytes], object],
        began: Callable[[], object],
        ended: Callable[[], bool],
        *,
        may_sleep: bool = False,
    ) -> None:
        """Write a trace that covers the time from the call of `began` until `ended` says so."""
        now = self._clock.now
        self._may_sleep = may_sleep
        self._chip.configure(self._config)
        self._clock.sleep(_SHUNT_WAIT_S)
        time_s, self._last_ma = self._read()
        self._totals = Integrator(time_s, write)
        self._checked = time_s, 0.0
        self._probe()
        began()
        deadline_s = now() + self._spec.longest_capture_s
        while not ended():
            if now() > deadline_s:
                raise RigFault(
                    f"the capture passed its limit of {self._spec.longest_capture_s:g} s"
                )
            if now() > self._probe_due_s or self._supply.asks_for_probe(self._last_ma):
                self._probe()
            self._sample_until(now() + _POLL_S)
        self._sample_until(now())
        self._probe()

    def _sample_until(self, end_s: float) -> None:
        while self._totals.time_s < end_s:
            self._add(*self._read())

    def _read(self) -> tuple[float, float]:
        """A current, and the time at which it flowed."""
        before_s = self._clock.now()
        reading = self._chip.shunt()
        # The middle of the conversion was half a period before its end, which on average was
        # half a period before the read.
        time_s = (before_s + self._clock.now()) / 2 - _PERIOD_S
        if abs(reading) >= self._full_scale:
            self._check_not_reset()  # A reset moves the pointer, and the configuration looks huge.
            self._check_direction(reading * self._lsb_ma)
            raise RigFault(
                f"the current clipped at the meter's {self._full_scale * self._lsb_ma:g} mA;"
                " check for a short circuit and the meter's `shunt_ohms`, or raise its `range_ma`"
            )
        return time_s, reading * self._lsb_ma

    def _add(self, time_s: float, current_ma: float) -> None:
        totals, last_ma = self._totals, self._last_ma
        last_s = totals.time_s
        mean_ma = (last_ma + current_ma) / 2
        gap_s = time_s - last_s
        doubt = doubt_ma(gap_s, last_ma, current_ma) if gap_s > _GAP_S else 0
        totals.add(time_s, mean_ma, self._supply.volts(mean_ma), doubt)
        self._last_ma = current_ma
        if time_s // _PERIOD_S > last_s // _PERIOD_S:
            totals.write_row()

    def _probe(self) -> None:
        """Measure the voltage, and check all that was read since the last time."""
        chip, clock = self._chip, self._clock
        self._check_not_reset()
        chip.configure(self._config._replace(mode=Mode.BUS))
        switched_s = clock.now()
        # The shunt register keeps its last conversion, which narrows the gap in the current.
        _, before_ma = self._read()
        clock.sleep(max(0, switched_s + _BUS_WAIT_S - clock.now()))
        chip.configure(self._config)
        clock.sleep(_SHUNT_WAIT_S)
        after_s, after_ma = self._read()
        volts = chip.bus_volts()
        self._supply.learn(before_ma, volts, after_ma)
        self._add(switched_s - _PERIOD_S, before_ma)
        self._add(after_s, after_ma)
        self._check_plausible(volts)
        self._probe_due_s = after_s + self._random.uniform(*_PROBE_EVERY_S)

    def _check_plausible(self, volts: float) -> None:
        spec, (since_s, since_mc) = self._spec, self._checked
        self._checked = self._totals.time_s, self._totals.charge_mc
        mean_ma = (self._totals.charge_mc - since_mc) / (self._totals.time_s - since_s)
        self._check_direction(mean_ma)
        if abs(mean_ma) < spec.min_ma and not self._may_sleep:
            raise RigFault(
                f"the meter reads {mean_ma:.1f} mA at {volts:.2f} V, too little for a running"
                f" board (`min_ma` is {spec.min_ma:g}); check that the board is on and that no"
                " supply, such as USB, bypasses the shunt: it belongs in the cable's VBUS wire"
            )
        if volts < spec.min_volts:
            raise RigFault(
                f"the supply sagged to {volts:.2f} V at {self._last_ma:.0f} mA (`min_volts` is"
                f" {spec.min_volts:g}); check the supply, the cable, and that the meter shares"
                " the board's ground"
            )

    def _check_direction(self, current_ma: float) -> None:
        if current_ma * self._spec.shunt_ohms < -_OFFSET_MV:
            raise RigFault(
                f"the meter reads {current_ma:.0f} mA, so it is wired in reverse; VIN+ goes to"
                " the supply and VIN- to the board"
            )

    def _check_not_reset(self) -> None:
        if not self._chip.holds(self._config):
            raise RigFault(
                "the INA219 was reset during the capture; check its 3.3 V supply and ground,"
                " and that no other program uses it"
            )

"""Sampling an INA chip against a clock, and the checks that say when not to believe it.

The chip has one ADC. It is left on the shunt and read flat out, which times each step in the
current to within one read; polling the ready bit would halve the rate. A few times a second the
ADC also converts the bus voltage, and `Supply` fills in between. The chip's own current and power
registers would only add rounding.

Writing the configuration may abandon the conversion in progress, or let it finish. Every wait
here is long enough for either, and the shunt's register holds a true reading throughout.
"""

import random
from collections.abc import Callable
from contextlib import suppress

from joulegate.clock import Clock
from joulegate.errors import RigFault
from joulegate.meter.guard import Guard, check_direction, hidden_wake_ma
from joulegate.meter.ina import CONFIG, RESET_BIT, Ina, Link, Registers
from joulegate.meter.ina226 import Ina226
from joulegate.meter.ina228 import Ina228
from joulegate.meter.supply import Supply
from joulegate.meter.trace import Integrator

_SLOWEST = 1.11
"""A conversion may take this many times as long as the datasheet's typical figure."""
_RESET_S = 0.005
"""More than any of the chips takes to start, or to finish a round of its default conversions."""
_PROBE_EVERY_S = (0.1, 0.5)
"""At random within this range, so that probes cannot fall into step with the load."""
_POLL_S = 0.00025
_GAP_S = 0.004
"""More than a probe holds up the reads on a 100 kHz bus."""
_NOISE_MV = 0.03
"""Two readings may differ by this much with no change in the current."""

_Reading = tuple[float, float]
"""The time at which a current flowed, and that current in mA."""


def doubt_ma(gap_s: float, before_ma: float, after_ma: float, noise_ma: float) -> float:
    """How far the mean current in a gap may be from the mean of the readings at its ends.

    A step between them may lie anywhere in the gap. A short gap may also hide a radio burst, which
    is put at a tenth of the current; one of 0.2 s may hide a whole request, so all is in doubt.
    """
    hidden_share = min(max(gap_s / 0.2, 0.1), 1)
    step_ma = max(0, abs(after_ma - before_ma) - noise_ma)
    seen_ma = (step_ma + hidden_share * abs(after_ma + before_ma)) / 2
    return max(seen_ma, hidden_wake_ma(gap_s))


class InaSampler:
    _totals: Integrator
    _last_ma: float
    _probe_due_s: float

    def __init__(self, link: Link, clock: Clock, spec: Ina) -> None:
        self._chip = Registers(link)
        self._clock = clock
        self._spec = spec
        self._sampling = spec.configuration(with_bus=False)
        self._probing = dict(spec.configuration(with_bus=True).items() - self._sampling.items())
        self._lsb_ma = spec.range.lsb_mv / spec.shunt_ohms
        # Where full scale is a power of two, the highest code is one short of it.
        self._full_scale = round(spec.range.full_scale_mv / spec.range.lsb_mv) - 1
        self._noise_ma = _NOISE_MV / spec.shunt_ohms
        self._zero_ma = (spec.zero_ua or 0) / 1000
        self._supply = Supply(0 if spec.has_bus_pin else spec.shunt_ohms)
        self._random = random.Random(0)
        if not (self._chip.hold(spec.ids) and self._set_up()):
            raise RigFault(f"found no {spec.name} at {spec.place}; {self._what_else()}")

    def _set_up(self) -> bool:
        """The reset ends whatever slow conversion another program may have left running."""
        self._chip.write(CONFIG, RESET_BIT)
        self._clock.sleep(_RESET_S)
        for field, word in self._sampling.items():
            self._chip.write(field.register, word)
        self._clock.sleep(_RESET_S)
        return self._chip.hold(self._sampling)

    def _what_else(self) -> str:
        for other in (Ina226(), Ina228()):
            with suppress(RigFault):  # A chip may refuse a register that it lacks.
                if other.kind != self._spec.kind and self._chip.hold(other.ids):
                    return f"that chip is an {other.name}: set the meter's `kind` to {other.kind}"
        unnamed = ": an INA219 has no ID to tell it by" if self._spec.ids else ""
        return f"check the meter's `address` and `kind`{unnamed}"

    def capture(
        self,
        write: Callable[[bytes], object],
        began: Callable[[], object],
        ended: Callable[[], bool],
        *,
        may_sleep: bool = False,
    ) -> None:
        now = self._clock.now
        if not self._chip.hold(self._sampling):
            self._set_up()
        time_s, self._last_ma = self._read()
        self._totals = Integrator(time_s, write)
        guard = Guard(self._spec, self._totals, may_sleep=may_sleep)
        self._check_volts(self._probe())
        began()
        while not ended():
            if now() > self._probe_due_s or self._supply.asks_for_probe(now(), self._last_ma):
                self._probe_and_check(guard)
            poll_s = now() + _POLL_S
            while self._totals.time_s < poll_s:
                self._add(*self._read())
        self._probe_and_check(guard)
        guard.check_whole()

    def _read_at(self, time_s: float) -> _Reading:
        self._clock.sleep(max(0, time_s - self._clock.now()))
        return self._read()

    def _read(self) -> _Reading:
        spec = self._spec
        before_s = self._clock.now()
        reading = self._chip.read(spec.shunt_field)
        # The middle of the conversion was half a period before its end, which on average was
        # half a period before the read.
        time_s = (before_s + self._clock.now()) / 2 - spec.shunt_s
        if abs(reading) >= self._full_scale:
            # A reset moves the pointer, and the configuration looks huge.
            if not self._chip.hold(self._sampling | self._probing):
                self._check_not_reset()
            check_direction(spec, reading * self._lsb_ma, spec.backwards_ma)
            raise RigFault(
                f"the current clipped at the meter's {spec.range.full_scale_mv / spec.shunt_ohms:g}"
                " mA; check for a short circuit and the meter's `shunt_ohms`, or raise its"
                " `range_ma`"
            )
        return time_s, reading * self._lsb_ma - self._zero_ma

    def _add(self, time_s: float, current_ma: float) -> None:
        totals, last_ma, period_s = self._totals, self._last_ma, self._spec.shunt_s
        last_s = totals.time_s
        mean_ma = (last_ma + current_ma) / 2
        gap_s = time_s - last_s
        doubt = doubt_ma(gap_s, last_ma, current_ma, self._noise_ma) if gap_s > _GAP_S else 0
        totals.add(time_s, mean_ma, self._supply.volts(mean_ma), doubt)
        self._last_ma = current_ma
        if time_s // period_s > last_s // period_s:
            totals.write_row()

    def _probe(self) -> float:
        """Measure the voltage, with a reading of the current on either side."""
        chip, now, spec = self._chip, self._clock.now, self._spec
        shunt_s, bus_s = spec.shunt_s * _SLOWEST, spec.bus_s * _SLOWEST
        self._check_not_reset()
        readings = [self._read()]
        for field, word in self._probing.items():
            chip.write(field.register, word)
        switched_s = now()
        readings.append(self._read_at(switched_s + shunt_s))
        # The conversion that was in progress may have finished first.
        readings.append(self._read_at(switched_s + 2 * shunt_s + bus_s))
        for field in self._probing:
            chip.write(field.register, self._sampling[field])
        switched_s = now()
        volts = chip.read(spec.bus_field) * spec.bus_lsb_v
        readings.append(self._read_at(switched_s + shunt_s))
        currents_ma = [current_ma for _, current_ma in readings]
        self._supply.learn(min(currents_ma), volts, max(currents_ma))
        for reading in readings:
            self._add(*reading)
        self._probe_due_s = now() + self._random.uniform(*_PROBE_EVERY_S)
        return volts

    def _probe_and_check(self, guard: Guard) -> None:
        volts = self._probe()
        guard.check()
        self._check_volts(volts)

    def _check_volts(self, volts: float) -> None:
        spec = self._spec
        if spec.min_volts and volts < spec.min_volts:
            pin = " that its VBUS pin is wired," if spec.has_bus_pin else ""
            raise RigFault(
                f"the supply sagged to {volts:.2f} V at {self._last_ma:.0f} mA (`min_volts` is"
                f" {spec.min_volts:g}); check the supply, the cable,{pin} and that the meter"
                " shares the board's ground"
            )

    def _check_not_reset(self) -> None:
        if not self._chip.hold(self._sampling):
            raise RigFault(
                f"the {self._spec.name} was reset during the capture; check its 3.3 V supply and"
                " ground, and that no other program uses it"
            )

"""Nordic's Power Profiler Kit II, through ppk2lab. It measures current, and never voltage."""

import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Self

from ppk2lab import PPK2, SAMPLE_RATE_HZ, VOLTAGE_MAX_MV, VOLTAGE_MIN_MV, GapEvent, Mode, errors
from ppk2lab.protocol import samples
from ppk2lab.transport import SerialTransport, Transport

from joulegate.clock import Clock, RealClock
from joulegate.errors import RigFault, UsageError
from joulegate.meter.spec import Sampler, Spec
from joulegate.meter.stream import Piece, Timeline, pieces

_READ_BYTES = 1 << 14
_READ_EVERY_S = 0.002
"""The kernel's buffer for a serial port holds 10 ms of samples."""
_QUIET_S = 0.02
_SILENT_S = 2
_LEAD_S = 0.01
"""Samples from before the capture begins, which give the first tie between the clocks."""
_CURRENT_MASK = samples.RANGE_MASK << samples.RANGE_SHIFT | samples.ADC_MASK
_CLIPPED = samples.MAX_VALID_RANGE << samples.RANGE_SHIFT | samples.ADC_FULL_SCALE

_FIXES: dict[type[Exception], str] = {
    errors.PermissionDeniedError: "add this user to the group dialout, and log in again",
    errors.PortBusyError: "it is in use by another process; wait for that to end",
}


@dataclass(frozen=True, kw_only=True)
class Ppk2(Spec):
    port: str = "/dev/joulegate-ppk2"
    volts: float = 3.3
    source: bool = False
    """It supplies those volts itself. If not, it is an ammeter in a supply that has them."""

    kind = "ppk2"
    place_form = "PORT[,VOLTS[,source]]"
    right_way_round = "VIN goes to the supply and VOUT to the board"
    samples_per_s = SAMPLE_RATE_HZ
    resolution_a = 0.2e-6
    """In the finest of its five ranges. In the widest it is 1 mA."""
    floor_a = 2e-6
    """An estimate. One unit gave a mean of -1.3 uA in pull request 43 of IRNAS/ppk2-api-python."""
    backwards_ma = 1

    def __post_init__(self) -> None:
        super().__post_init__()
        least, most = VOLTAGE_MIN_MV / 1000, VOLTAGE_MAX_MV / 1000
        if not least <= self.volts <= most:
            raise UsageError(f"a PPK2 works at {least:g} to {most:g} volts, not {self.volts:g}")

    @classmethod
    def at(cls, place: Sequence[str]) -> Self:
        match place:
            case [port]:
                return cls(port=port)
            case [port, volts] | [port, volts, "source"]:
                return cls(port=port, volts=float(volts), source=len(place) == 3)
        raise ValueError(place)

    @property
    def place(self) -> str:
        return self.port

    @property
    def identity(self) -> dict[str, str]:
        return {"meter": f"PPK2, {'source' if self.source else 'ammeter'} at {self.volts:g} V"}

    def sampler(self) -> Sampler:
        return Ppk2Sampler(SerialTransport(self.port), RealClock(), self)


class Ppk2Sampler:
    """The board has power for as long as this lives: a PPK2 cuts it once its port is closed."""

    def __init__(self, transport: Transport, clock: Clock, spec: Ppk2) -> None:
        self._transport, self._clock, self._spec = transport, clock, spec
        millivolts, mode = round(spec.volts * 1000), Mode.SOURCE if spec.source else Mode.AMPERE
        with self._reporting("found no PPK2 at"):
            self._device = device = PPK2.open(transport=transport)
            # An ammeter needs the voltage too, for its calibration.
            changes = [device.set_source_voltage_mv(millivolts), device.set_mode(mode)]
            taken = (device.state.source_voltage_mv, device.state.mode) == (millivolts, mode)
            if not (taken and all(change.observed_after for change in changes)):
                raise RigFault(f"the PPK2 at {spec.port} refused its settings; plug it in anew")
            if not (calibration := device.calibration) or calibration.missing_ranges():
                raise RigFault(f"the PPK2 at {spec.port} gave no calibration; plug it in anew")
            device.set_dut_power(True)
        # Looking a sample up is several times quicker than working it out.
        self._table_ma = [
            calibration.convert(code & samples.ADC_MASK, code >> samples.RANGE_SHIFT) / 1000
            for code in range(_CURRENT_MASK + 1)
        ]
        self._table_ma[_CLIPPED] = math.inf

    def capture(
        self,
        write: Callable[[bytes], object],
        began: Callable[[], object],
        ended: Callable[[], bool],
        *,
        may_sleep: bool = False,
    ) -> None:
        timeline = Timeline(self._spec, self._spec.volts, write, may_sleep=may_sleep)
        with self._reporting("lost the PPK2 at"), self._measuring():
            batches = self._batches()

            def read_past(time_s: float) -> None:
                while not timeline.covers(time_s):
                    timeline.add(*next(batches))

            read_past(self._clock.now() + _LEAD_S)
            began()
            while not ended():
                timeline.add(*next(batches))
            read_past(self._clock.now())
        timeline.finish()

    def _batches(self) -> Iterator[tuple[float, list[Piece]]]:
        """What each read brings, and when."""
        clock, parser, last_ma = self._clock, samples.SampleStreamParser(), 0.0
        while data := self._transport.read(_READ_BYTES, _SILENT_S):
            arrived_s, batch = clock.now(), []
            for event in parser.feed(data):
                if isinstance(event, GapEvent):
                    if event.missing is None:
                        raise self._garbled()
                    if event.missing:
                        batch.append(Piece(event.missing, last_ma, doubt_ma=abs(last_ma)))
                else:
                    batch += pieces(self._currents_ma(event))
                    last_ma = batch[-1].mean_ma
            if batch:
                yield arrived_s, batch
            if len(data) < _READ_BYTES // 8:
                clock.sleep(max(0, arrived_s + _READ_EVERY_S - clock.now()))
        raise RigFault(f"the PPK2 at {self._spec.port} has stopped sending; plug it in anew")

    def _currents_ma(self, block: samples.SampleBlock) -> list[float]:
        table_ma = self._table_ma
        currents_ma = [table_ma[word & _CURRENT_MASK] for word in block.words]
        if math.isnan(total_ma := sum(currents_ma)):
            raise self._garbled()
        if math.isinf(total_ma):
            raise RigFault("the current clipped at the PPK2's 1 A; check for a short circuit")
        return currents_ma

    def _garbled(self) -> RigFault:
        return RigFault(f"the PPK2 at {self._spec.port} sent garbled samples; check its USB cable")

    @contextmanager
    def _measuring(self) -> Iterator[None]:
        while self._transport.read(_READ_BYTES, _QUIET_S):
            pass  # the tail of the last capture
        self._device.start_measuring()
        try:
            yield
        finally:
            self._device.stop_measuring()

    @contextmanager
    def _reporting(self, what: str) -> Iterator[None]:
        try:
            yield
        except errors.Ppk2labError as error:
            fix = "check its USB cable and power switch, and the meter's `port` and `kind`"
            raise RigFault(
                f"{what} {self._spec.port} ({error}); {_FIXES.get(type(error), fix)}"
            ) from error

"""The user's own application, left to itself: it wakes, works and sleeps, cycle after cycle."""

from collections.abc import Callable, Mapping, Sequence
from functools import cache, partial
from pathlib import Path

from joulegate.build.esp_idf.application import Application
from joulegate.clock import slices
from joulegate.device.mishaps import Mishaps, is_error
from joulegate.errors import Crash, Fault, RigFault, UsageError
from joulegate.meter.trace import Trace
from joulegate.records.cell import RESET_AFTER, Cell
from joulegate.records.detail import Detail
from joulegate.records.metrics import LOGGED_ERRORS, QUANTITIES, WHOLE_CYCLE, phase_metric
from joulegate.rigs.base import Rig
from joulegate.workloads import cutting
from joulegate.workloads.application_probe import WORKLOAD, ApplicationProbe
from joulegate.workloads.cutting import Span
from joulegate.workloads.phases import (
    Follower,
    Level,
    Mark,
    Marker,
    Phase,
    as_inputs,
    never_came,
    parse_phases,
)
from joulegate.workloads.plan import Plan

_LONGEST_WAIT_S = 600
_CAPTURE_S = 120
"""A capture ends with the first cycle that takes it past this."""
_SHORTEST_PHASE_S = 1e-4
_LINES_MAY_BE_LOST = (
    ". The port vanishes in sleep, which can lose the lines just before and after: begin such a "
    'phase at a current, as with {"below_ma": 5} or {"above_ma": 10}'
)


def plan(
    folder: Path,
    name: str,
    phases: Mapping[str, Marker],
    timeout_s: float | None = None,
    reset_after_s: float | None = None,
    long_run: bool = False,
) -> Plan:
    parsed = parse_phases(phases)
    for argument, seconds in (("timeout_s", timeout_s), ("reset_after_s", reset_after_s)):
        is_number = isinstance(seconds, int | float)
        if seconds is not None and not (is_number and 0 < seconds <= _LONGEST_WAIT_S):
            raise UsageError(f"{argument} takes up to {_LONGEST_WAIT_S} seconds, not {seconds!r}")
    inputs = as_inputs(parsed)
    if reset_after_s:
        if isinstance(parsed[0].begins, Level):
            raise UsageError("with reset_after_s, the first phase must begin at a line of the log")
        inputs[RESET_AFTER] = f"{reset_after_s:g} s"
    names = [WHOLE_CYCLE, *(phase.name for phase in parsed)]
    metrics = [phase_metric(each, quantity) for each in names for quantity in QUANTITIES]
    application = cache(partial(Application, folder))
    return Plan(
        Cell(workload=WORKLOAD, params={"name": name}, inputs=inputs),
        [metric.name for metric in (*metrics, LOGGED_ERRORS)],
        lambda rig: CycleProbe(rig, application(), parsed, timeout_s, reset_after_s),
        long_run,
        application,
    )


class CycleProbe(ApplicationProbe):
    def __init__(
        self,
        rig: Rig,
        application: Application,
        phases: Sequence[Phase],
        timeout_s: float | None,
        reset_after_s: float | None,
    ) -> None:
        super().__init__(rig, application)
        for phase in phases:
            if isinstance(phase.begins, Level) and phase.begins.ma <= self.floor.current_ma:
                raise UsageError(
                    f"phase {phase.name} begins at {phase.marker}, but the meter sees nothing "
                    f"under {self.floor.current_ma:g} mA; raise that level"
                )
        self._phases = phases
        self._names = [phase.name for phase in phases]
        self._timeout_s = timeout_s or self._rig.pacing.deadline_s
        self._reset_after_s = reset_after_s
        self._rig.reset()
        self._follow(warms_up=True)
        if reset_after_s:  # the first boot after flashing calibrates the radio and fills NVS
            self._next_mark()
            self._mark_within(reset_after_s)  # it may yet crash as it shuts down

    def extend(self, wanted: Mapping[str, int]) -> None:
        while (missing := max(wanted.values()) - len(self._booked)) > 0:
            if self._reset_after_s:
                self._take_one_from_reset(self._reset_after_s)
            else:
                self._take_wakes(missing)

    def detail(self) -> Detail:
        """The cycle of median charge stands for all."""
        ranked = sorted(self._booked, key=lambda spans: spans[WHOLE_CYCLE].cost.charge_mc)
        phases = {name: ranked[len(ranked) // 2][name].outline for name in self._names}
        return Detail(application=self._application.build, phases=phases)

    def _follow(self, *, warms_up: bool) -> None:
        self._follower = Follower(self._phases, warms_up=warms_up)
        self._mishaps = Mishaps()
        self._marked_s = 0.0
        self._errors_s: list[float] = []

    def _book_cycle(
        self, cut: Callable[[], Mapping[str, Span]], from_s: float, to_s: float
    ) -> None:
        if self._book(cut):
            errors = sum(from_s <= time_s < to_s for time_s in self._errors_s)
            self.samples[LOGGED_ERRORS.name].append(errors)

    def _take_wakes(self, count: int) -> None:
        """A capture begins in the cycle before, so that it holds the edge of the first wake."""
        rig, (first, *_), last = self._rig, self._follower.lined, self._follower.lined[-1]
        rig.meter.start(may_sleep=True)
        began_s, wakes = rig.clock.now(), 0
        while (mark := self._next_mark()).phase is not last or mark.time_s < began_s:
            pass
        lines = [mark]
        while wakes <= count and (wakes <= 1 or mark.phase is not first or self._has_time(began_s)):
            lines.append(mark := self._next_mark())
            wakes += mark.phase is first
        trace = self._stop(mark.time_s)
        self._check_awake(trace, began_s, mark.time_s)
        marks = cutting.starts(trace, self._phases, lines, mark.time_s)
        at_rest = cache(partial(cutting.at_rest, trace, resolution_ma=self.floor.resolution_ma))

        def cut(cycle: Sequence[Mark]) -> dict[str, Span]:
            before_s, *edges_s = (each.time_s for each in cycle)
            if len(self._phases) > 1:
                edges_s[0] = at_rest(before_s, edges_s[0])[1]
                edges_s[-2:] = at_rest(*edges_s[-2:])
            return cutting.cut(trace, self._names, edges_s, between_wakes=True)

        for cycle in cutting.cycles(marks, self._phases):
            self._book_cycle(partial(cut, cycle), cycle[1].time_s, cycle[-1].time_s)

    def _has_time(self, began_s: float) -> bool:
        return self._rig.clock.now() < began_s + _CAPTURE_S

    def _take_one_from_reset(self, rest_s: float) -> None:
        rig = self._rig
        rig.meter.start(may_sleep=True)
        rig.restart()
        self._follow(warms_up=False)
        lines = [self._next_mark() for _ in self._follower.lined]
        end_s = lines[-1].time_s + rest_s
        if self._mark_within(end_s - rig.clock.now()):
            early = Crash(f"the application began again within {rest_s:g} s of its last line")
            raise self._with_last_words(early)
        trace = self._stop(end_s)
        self._check_awake(trace, lines[0].time_s, end_s)

        def cut() -> dict[str, Span]:
            edges_s = [each.time_s for each in cutting.starts(trace, self._phases, lines, end_s)]
            if len(self._phases) > 1:
                edges_s[-1], _ = cutting.at_rest(
                    trace, edges_s[-1], end_s, self.floor.resolution_ma
                )
            return cutting.cut(trace, self._names, [*edges_s, end_s], between_wakes=False)

        self._book_cycle(cut, lines[0].time_s, end_s)

    def _stop(self, until_s: float) -> Trace:
        self._rig.clock.sleep(max(0, until_s - self._rig.clock.now()))
        return self._rig.meter.stop()

    def _next_mark(self) -> Mark:
        if mark := self._mark_within(self._timeout_s):
            return mark
        overdue, why = self._follower.overdue, f"not within {self._timeout_s:g} s (`timeout_s`)"
        if not self._rig.serial.console.port_is_there.is_set():
            if overdue is not self._follower.lined[0]:
                raise RigFault("the serial port went away in mid-cycle; check the USB cable")
            why += ", and the port has not come back"
        raise never_came(overdue, why)

    def _mark_within(self, seconds: float) -> Mark | None:
        serial = self._rig.serial
        for timeout_s in slices(seconds):
            if (line := serial.read_line(timeout_s)) and is_error(line.text):
                self._errors_s.append(line.time_s)
            if line and (phase := self._begun_by(line.text)):
                # A line is timed by its end, and its phase began as it started to go out.
                sent_s = line.time_s - (len(line.text) + 1) * serial.console.byte_s
                self._marked_s = max(sent_s, self._marked_s + _SHORTEST_PHASE_S)
                return Mark(phase, self._marked_s)
        return None

    def _begun_by(self, line: bytes) -> Phase | None:
        fault: Fault | None = self._mishaps.of(line)
        try:
            if not fault:
                return self._follower.begun_by(line)
        except Crash as crash:
            lined = self._follower.lined
            is_near_sleep = self._follower.awaited in (lined[0], lined[-1])
            lost = is_near_sleep and self._rig.serial.console.port_has_vanished
            fault = Crash(f"{crash}{_LINES_MAY_BE_LOST * lost}")
        raise self._with_last_words(fault)

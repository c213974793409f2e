"""The user's own application, driven by a test. Each pass through a block is one sample."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager, suppress
from functools import cache, partial
from pathlib import Path
from typing import Any

from joulegate.build.esp_idf.application import Application
from joulegate.clock import slices
from joulegate.device.mishaps import Mishaps
from joulegate.errors import Crash, Fault, UsageError
from joulegate.meter.trace import Trace
from joulegate.records.cell import Cell
from joulegate.records.detail import Detail
from joulegate.records.metrics import CHARGE, phase_metric
from joulegate.rigs.base import Rig
from joulegate.workloads.application_probe import WORKLOAD, ApplicationProbe
from joulegate.workloads.cutting import Span, span
from joulegate.workloads.phases import checked_name
from joulegate.workloads.plan import Plan

Measuring = Callable[[str], AbstractContextManager[None]]
Drive = Callable[[Any, Measuring], object]
"""A test's body. It takes pytest-embedded's `dut`, of a board that has just been reset."""

_AFTERMATH_S = 0.1
"""How long the log is still watched after a test's last step."""


def plan(folder: Path, name: str, drive: Drive) -> Plan:
    application = cache(partial(Application, folder))
    metrics: list[str] = []

    def probe(rig: Rig) -> BlockProbe:
        made = BlockProbe(rig, application(), drive)
        metrics[:] = made.samples  # only running a test shows its blocks
        return made

    cell = Cell(workload=WORKLOAD, params={"name": name})
    return Plan(cell, metrics, probe, application=application)


class BlockProbe(ApplicationProbe):
    def __init__(self, rig: Rig, application: Application, drive: Drive) -> None:
        super().__init__(rig, application)
        self._drive = drive
        self._windows: list[tuple[str, float, float]] = []
        self._names: list[str] = []
        while not self._names or not all(map(self._count, self._names)):
            self._run()

    def extend(self, wanted: Mapping[str, int]) -> None:
        while any(len(self.samples[name]) < total for name, total in wanted.items()):
            self._run()

    def detail(self) -> Detail:
        """For each block, its pass of median charge."""
        typical = {}
        for name in self._names:
            spans = [each[name] for each in self._booked if name in each]
            typical[name] = sorted(spans, key=lambda s: s.cost.charge_mc)[len(spans) // 2].outline
        return Detail(application=self._application.build, phases=typical)

    def _count(self, name: str) -> int:
        return len(self.samples.get(phase_metric(name, CHARGE).name, ()))

    def _run(self) -> None:
        rig = self._rig
        rig.reset()
        rig.meter.start(may_sleep=True)
        began_s = rig.clock.now()
        rig.restart()  # within the capture, which thus always holds a chip that is awake
        self._windows.clear()
        try:
            self._drive(rig.serial.dut, self._measuring)
        except Exception:
            self._check_log()  # a panic says more than the `expect` that it let time out
            raise
        self._check_log()
        end_s = rig.clock.now()
        trace = rig.meter.stop()
        self._check_awake(trace, began_s, end_s)
        self._check_blocks()
        for window in self._windows:
            self._book(partial(_cut, trace, *window))

    @contextmanager
    def _measuring(self, name: str) -> Iterator[None]:
        checked_name(name)
        start_s = self._rig.clock.now()
        yield
        self._windows.append((name, start_s, self._rig.clock.now()))

    def _check_log(self) -> None:
        serial, mishaps = self._rig.serial, Mishaps(may_restart=True)
        with suppress(Fault):
            for timeout_s in slices(_AFTERMATH_S):
                serial.read_line(timeout_s)
        for line in bytes(serial.console.transcript or b"").splitlines():
            if fault := mishaps.of(line):
                raise self._with_last_words(fault)

    def _check_blocks(self) -> None:
        names = list(dict.fromkeys(name for name, _, _ in self._windows))
        if not names and not self._names:
            raise UsageError("the test ended without passing through `with bench.measuring():`")
        self._names = self._names or names
        if odd := set(names) ^ set(self._names):
            raise Crash(f"block {min(odd)} came in some runs of the test, and not in others")


def _cut(trace: Trace, name: str, start_s: float, end_s: float) -> dict[str, Span]:
    return {name: span(trace, start_s, end_s)}

"""One rig, one firmware and one baseline: samples each cell until the gate has decided."""

from collections.abc import Callable
from datetime import UTC, datetime
from functools import cached_property
from itertools import filterfalse
from typing import Self

from joulegate.build.esp_idf.application import Application
from joulegate.config.project import Project
from joulegate.errors import Fault, RigFault, RigLimit, UsageError, suggestion
from joulegate.gate.cause import explain
from joulegate.gate.judge import Gate
from joulegate.records.baseline import load_baseline
from joulegate.records.cell import Cell
from joulegate.records.detail import Detail, details_if_readable
from joulegate.records.metrics import find_metric, metric_names
from joulegate.records.results import Results
from joulegate.records.run import CellResult, Run
from joulegate.records.setup import Setup
from joulegate.rigs.base import ApplicationRig, Rig
from joulegate.rigs.opening import open_for_applications, open_rig, runs_applications
from joulegate.suite.result import Result
from joulegate.suite.source import describe_source
from joulegate.verdict import Verdict
from joulegate.workloads.application_probe import ApplicationProbe
from joulegate.workloads.plan import Plan
from joulegate.workloads.probe import DeviceProbe

_CELLS_BEFORE_GIVING_UP = 2


def _may_pass(fault: Fault) -> bool:
    """Whether it is a state of the rig, which another try may find mended."""
    return isinstance(fault, RigFault) and not isinstance(fault, RigLimit)


class Session:
    def __init__(self, project: Project, *, recording: bool = False) -> None:
        """A session that is `recording` compares with nothing: a whole cell is `no-baseline`."""
        self.project = project.for_one_run()
        self.baseline = None if recording else load_baseline(project.baseline_path)
        self._recording = recording
        self._rig: Rig | None = None
        self._given_up: Fault | None = None
        self._no_firmware: Fault | None = None
        self._faulty_cells = 0
        self._started = datetime.now(UTC)
        self._measured: list[Result] = []

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._rig:
            self._rig.close()

    @property
    def rig(self) -> Rig:
        """With the project's firmware on it, if it has a device."""
        rig = self._opened(open_rig)
        if self._no_firmware:
            raise self._no_firmware
        if isinstance(rig, ApplicationRig):
            try:
                rig.load_firmware()
            except Fault as fault:
                if not (self.setup and self.setup.image):  # or each cell would build it again
                    self._no_firmware = fault
                raise
        return rig

    def rig_running(self, read: Callable[[], Application]) -> ApplicationRig:
        """With the user's own build on it. Nothing of Joulegate's firmware is needed."""
        if not runs_applications(self.project):
            raise RigLimit(f"rig {self.project.rig_name} cannot run an application; a board can")
        application = read()
        rig = self._opened(open_for_applications)
        assert isinstance(rig, ApplicationRig)
        rig.load_application(application)
        return rig

    def _opened(self, open_it: Callable[[Project], Rig]) -> Rig:
        """Opened on first use. A rig that cannot be opened is not tried again."""
        if self._given_up:
            raise self._given_up
        if not self._rig:
            try:
                self._rig = open_it(self.project)
            except Fault as fault:
                self._given_up = fault
                raise
        return self._rig

    @property
    def setup(self) -> Setup | None:
        return getattr(self._rig, "setup", None)  # it has none until something is loaded

    @property
    def results(self) -> Results:
        """All that it has measured so far."""
        rig, baseline = self.project.rig_name, self.baseline
        run = Run(
            started=self._started,
            elapsed_s=round((datetime.now(UTC) - self._started).total_seconds(), 3),
            source=describe_source(self.project.root),
            setups={rig: self.setup} if self.setup else {},
            baselines={rig: baseline.stamp} if baseline else {},
            cells=[each.record for each in self._measured],
        )
        details = {each.record.cell.id: each.detail for each in self._measured}
        return Results(run, details, self._baseline_details if baseline else {})

    def measure(self, plan: Plan) -> Result:
        """A fault comes back as the cell's verdict. Only a `UsageError` is raised."""
        for name in filterfalse(find_metric, plan.metrics):
            raise UsageError(f"unknown metric {name}{suggestion(name, metric_names())}")
        self._measured.append(result := self._tried(plan))
        return result

    def _tried(self, plan: Plan) -> Result:
        cell = plan.cell
        try:
            for _ in range(self._rig_for(plan).attempts - 1):
                try:
                    return self._judged(plan)
                except RigFault as fault:
                    if not _may_pass(fault):
                        raise
            return self._judged(plan)
        except Fault as fault:
            return self._faulted(cell, fault)
        except MemoryError:
            return self._faulted(cell, RigFault("this host ran out of memory"))

    def _rig_for(self, plan: Plan) -> Rig:
        return self.rig_running(plan.application) if plan.application else self.rig

    def _judged(self, plan: Plan) -> Result:
        rig = self._rig_for(plan)
        cell, probe, gate = plan.cell, plan.probe(rig), self._gate(rig.setup)
        metrics = [name for name in plan.metrics if name not in rig.lacks]
        samples = probe.samples
        on_device = probe if isinstance(probe, DeviceProbe) else None
        if on_device:
            found = {"inputs": cell.inputs | on_device.inputs, "negotiated": on_device.negotiated}
            cell = cell.model_copy(update=found)
        if isinstance(probe, ApplicationProbe):
            cell = cell.model_copy(update={"floor": probe.floor})
        while wanted := gate.wanted(cell, metrics, samples, plan.long_run):
            had = {name: len(samples.get(name, [])) for name in wanted}
            probe.extend(wanted)
            if missing := [name for name in wanted if len(samples.get(name, [])) == had[name]]:
                raise RigFault(f"the rig gave no samples of {', '.join(missing)}")
        self._faulty_cells = 0
        judgement, detail = gate.judge(cell, metrics, samples), probe.detail()
        cause = []
        if self.baseline and judgement.verdict is not Verdict.PASS:
            old_setup, old_detail = (
                self.baseline.setup_of(cell),
                self._baseline_details.get(cell.id),
            )
            cause = explain(judgement.comparisons, old_setup, rig.setup, old_detail, detail)
        record = CellResult(
            cell=cell,
            rig=self.project.rig_name,
            verdict=judgement.verdict,
            reason=judgement.reason,
            comparisons=judgement.comparisons,
            cause=cause,
            samples={name: samples[name] for name in metrics},
            supply_volts=getattr(probe, "supply_volts", None),
        )
        return Result(record, detail, on_device.last if on_device else None, self._recording)

    def _faulted(self, cell: Cell, fault: Fault) -> Result:
        log = fault.log or (self._rig.log if self._rig and not self._given_up else "")
        self._faulty_cells = self._faulty_cells + 1 if _may_pass(fault) else 0
        if self._faulty_cells == _CELLS_BEFORE_GIVING_UP and not self._given_up:
            self._given_up = RigFault(f"not tried, after two cells in a row ended with: {fault}")
        record = CellResult(
            cell=cell, rig=self.project.rig_name, verdict=fault.verdict, reason=str(fault), log=log
        )
        return Result(record, Detail())

    def _gate(self, setup: Setup) -> Gate:
        options = self.project.options
        gating = self.project.rig
        if self._recording:  # an absolute limit is a comparison too
            gating = gating.model_copy(update={"limits": []})
        return Gate(
            gating,
            self.baseline,
            setup,
            tolerance=options.tolerance,
            requests=options.requests,
        )

    @cached_property
    def _baseline_details(self) -> dict[str, Detail]:
        return details_if_readable(self.project.baseline_path)

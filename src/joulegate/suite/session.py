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
from joulegate.gate.judge import Gate, Judgement
from joulegate.records.baseline import Baseline, load_baseline
from joulegate.records.cell import Cell
from joulegate.records.detail import Detail, details_if_readable
from joulegate.records.metrics import Samples, find_metric, metric_names
from joulegate.records.results import Results
from joulegate.records.run import BaselineStamp, CellResult, Run
from joulegate.records.setup import Setup
from joulegate.rigs.base import ApplicationRig, Rig
from joulegate.rigs.opening import open_for_applications, open_rig, runs_applications
from joulegate.suite.result import Result
from joulegate.suite.sampling import Sampling
from joulegate.suite.source import describe_source
from joulegate.verdict import Verdict
from joulegate.workloads.plan import Plan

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
        rig = self._opened(self._open)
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
    def stamp(self) -> BaselineStamp | None:
        """What its cells are held to."""
        return self.baseline.stamp if self.baseline else None

    @property
    def results(self) -> Results:
        """All that it has measured so far."""
        rig = self.project.rig_name
        run = Run(
            started=self._started,
            elapsed_s=round((datetime.now(UTC) - self._started).total_seconds(), 3),
            source=describe_source(self.project.root),
            setups={rig: self.setup} if self.setup else {},
            baselines={rig: self.stamp} if self.stamp else {},
            cells=[each.record for each in self._measured],
        )
        details = {each.record.cell.id: each.detail for each in self._measured}
        return Results(run, details, self._baseline_details if self.stamp else {})

    def measure(self, plan: Plan) -> Result:
        """A fault comes back as the cell's verdict. Only a `UsageError` is raised."""
        for name in filterfalse(find_metric, plan.metrics):
            raise UsageError(f"unknown metric {name}{suggestion(name, metric_names())}")
        self._measured.append(result := self._tried(plan))
        return result

    def _open(self, project: Project) -> Rig:
        return open_rig(project)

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
        sampling, gate = Sampling(plan, rig), self._gate(rig.setup)
        sampling.satisfy(gate)
        judgement = gate.judge(sampling.cell, sampling.metrics, sampling.samples)
        is_news = self.baseline and judgement.verdict is not Verdict.PASS
        detail_before = self._baseline_details.get(plan.cell.id) if is_news else None
        return self._result(sampling, sampling.samples, judgement, self.baseline, detail_before)

    def _result(
        self,
        sampling: Sampling,
        samples: Samples,
        judgement: Judgement,
        baseline: Baseline | None,
        detail_before: Detail | None,
    ) -> Result:
        self._faulty_cells = 0
        cell, detail, on_device = sampling.cell, sampling.probe.detail(), sampling.on_device
        cause = []
        if baseline and self.setup and judgement.verdict is not Verdict.PASS:
            before = baseline.setup_of(cell)
            cause = explain(judgement.comparisons, before, self.setup, detail_before, detail)
        record = CellResult(
            cell=cell,
            rig=self.project.rig_name,
            verdict=judgement.verdict,
            reason=judgement.reason,
            comparisons=judgement.comparisons,
            cause=cause,
            samples=samples,
            supply_volts=getattr(sampling.probe, "supply_volts", None),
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

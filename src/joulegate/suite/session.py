"""One rig, one firmware and one baseline: samples each cell until the gate has decided."""

import contextlib
from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Self

from joulegate.config.project import Project
from joulegate.errors import Fault, RigFault
from joulegate.gate.cause import explain
from joulegate.gate.judge import Gate
from joulegate.records.baseline import load_baseline
from joulegate.records.cell import Cell
from joulegate.records.detail import Detail, details_if_readable
from joulegate.records.run import CellResult
from joulegate.records.setup import Setup
from joulegate.rigs.base import Rig
from joulegate.rigs.opening import open_rig
from joulegate.suite.probe import DeviceProbe, Probe
from joulegate.suite.result import Result
from joulegate.verdict import Verdict

_CELLS_BEFORE_GIVING_UP = 2


class Session:
    def __init__(self, project: Project, *, recording: bool = False) -> None:
        """A session that is `recording` compares with nothing: a whole cell is `no-baseline`."""
        self.project = project
        self.baseline = None if recording else load_baseline(project.baseline_path)
        self._recording = recording
        self._rig: Rig | None = None
        self._given_up: Fault | None = None
        self._faulty_cells = 0

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._rig:
            self._rig.close()

    @property
    def rig(self) -> Rig:
        """Opened on first use. A rig that cannot be opened is not tried again."""
        if self._given_up:
            raise self._given_up
        if not self._rig:
            try:
                self._rig = open_rig(self.project)
            except Fault as fault:
                self._given_up = fault
                raise
        return self._rig

    @property
    def setup(self) -> Setup | None:
        return self._rig.setup if self._rig else None

    def measure(
        self, cell: Cell, metrics: Sequence[str], probe: Callable[[], Probe], long_run: bool = False
    ) -> Result:
        """A fault comes back as the cell's verdict. Only a `UsageError` is raised.

        A `long_run` does not stop until a rare cost has had its chance to show.
        """
        try:
            for _ in range(self.rig.attempts - 1):
                with contextlib.suppress(RigFault):
                    return self._judged(cell, metrics, probe(), long_run)
            return self._judged(cell, metrics, probe(), long_run)
        except Fault as fault:
            return self._faulted(cell, fault)
        except MemoryError:
            return self._faulted(cell, RigFault("this host ran out of memory"))

    def _judged(self, cell: Cell, metrics: Sequence[str], probe: Probe, long_run: bool) -> Result:
        samples = probe.samples
        on_device = probe if isinstance(probe, DeviceProbe) else None
        if on_device:
            cell = cell.model_copy(update={"inputs": cell.inputs | on_device.inputs})
        while wanted := self._gate.wanted(cell, metrics, samples, long_run):
            had = {name: len(samples.get(name, [])) for name in wanted}
            probe.extend(wanted)
            if missing := [name for name in wanted if len(samples.get(name, [])) == had[name]]:
                raise RigFault(f"the rig gave no samples of {', '.join(missing)}")
        self._faulty_cells = 0
        judgement, detail = self._gate.judge(cell, metrics, samples), probe.detail()
        cause = []
        if self.baseline and judgement.verdict is not Verdict.PASS:
            old_setup, old_detail = (
                self.baseline.setup_of(cell),
                self._baseline_details.get(cell.id),
            )
            cause = explain(judgement.comparisons, old_setup, self.rig.setup, old_detail, detail)
        record = CellResult(
            cell=cell,
            rig=self.project.rig_name,
            verdict=judgement.verdict,
            reason=judgement.reason,
            comparisons=judgement.comparisons,
            cause=cause,
            samples={name: samples[name] for name in metrics},
            supply_volts=on_device.supply_volts if on_device else None,
        )
        return Result(record, detail, on_device.last if on_device else None, self._recording)

    def _faulted(self, cell: Cell, fault: Fault) -> Result:
        log = fault.log or (self._rig.log if self._rig and not self._given_up else "")
        self._faulty_cells = self._faulty_cells + 1 if isinstance(fault, RigFault) else 0
        if self._faulty_cells == _CELLS_BEFORE_GIVING_UP and not self._given_up:
            self._given_up = RigFault(f"not tried, after two cells in a row ended with: {fault}")
        record = CellResult(
            cell=cell, rig=self.project.rig_name, verdict=fault.verdict, reason=str(fault), log=log
        )
        return Result(record, Detail())

    @cached_property
    def _gate(self) -> Gate:
        options = self.project.options
        gating = self.project.rig
        if self._recording:  # an absolute limit is a comparison too
            gating = gating.model_copy(update={"limits": []})
        return Gate(
            gating,
            self.baseline,
            self.rig.setup,
            tolerance=options.tolerance,
            requests=options.requests,
        )

    @cached_property
    def _baseline_details(self) -> dict[str, Detail]:
        return details_if_readable(self.project.baseline_path)

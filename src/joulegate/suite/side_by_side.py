"""A session that holds the firmware to another, which it measures too."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from dataclasses import replace
from functools import cached_property

from joulegate.build.esp_idf.application import Application
from joulegate.build.variant import source_of
from joulegate.config.project import Project
from joulegate.errors import Crash, RigLimit, UsageError
from joulegate.gate.cause import differences
from joulegate.gate.judge import Gate, Judgement
from joulegate.gate.paired import BLOCK_REQUESTS, PairedGate, Reference, for_one_cell, schedule
from joulegate.records.baseline import Baseline
from joulegate.records.detail import Detail
from joulegate.records.metrics import Samples, metric_named
from joulegate.records.run import BaselineStamp
from joulegate.records.setup import Setup
from joulegate.rigs.base import ApplicationRig, DeviceRig, Rig
from joulegate.rigs.opening import open_rig
from joulegate.suite.result import Result
from joulegate.suite.sampling import Sampling
from joulegate.suite.session import Session
from joulegate.verdict import Verdict
from joulegate.workloads.plan import Plan


class _NoReference(Exception):
    """The other firmware cannot run this cell."""


class SideBySide(Session):
    """Of the rig's baseline it takes only the calibration, if there is one."""

    def __init__(self, project: Project, *, recording: bool = False) -> None:
        super().__init__(project, recording=recording)
        assert project.options.against
        if not project.rig.has_firmware:
            raise UsageError(f"rig {project.rig_name} runs no firmware for --against to build")
        self._calibration = self.baseline.calibration if self.baseline else None
        self.baseline = None
        self._source = source_of(project, project.options.against)
        # By its hash, since a branch may move while the run lasts.
        self._variant = project.options.against._replace(commit=self._source.commit)
        self._name = f"commit {self._source.commit[:7]}" if self._source.commit else "the start"
        self._rigs = ExitStack()
        self._setup: Setup | None = None

    def __exit__(self, *_: object) -> None:
        self._rigs.close()

    @property
    def setup(self) -> Setup | None:
        return self._setup

    @property
    def stamp(self) -> BaselineStamp:
        reason = f"measured in this run: {self._source.subject or self._name}"
        return BaselineStamp(commit=self._source.commit, reason=reason, updated=self._started)

    def rig_running(self, read: Callable[[], Application]) -> ApplicationRig:
        raise RigLimit(
            f"Joulegate does not build an application, so it has none of {self._name}; select "
            "other tests, or hold this one to its baseline"
        )

    @cached_property
    def _baseline_details(self) -> dict[str, Detail]:
        return {}

    def _open(self, project: Project) -> Rig:
        with ExitStack() as opened:
            rig = self._open_two(opened) if project.rig.parallel else self._open_one(opened)
            assert self._setup
            if unlike := ", ".join(differences(self._setup_before.identity, self._setup.identity)):
                raise UsageError(f"{self._name} does not compare: it has another {unlike}")
            self._rigs = opened.pop_all()
        return rig

    def _open_two(self, opened: ExitStack) -> Rig:
        self._pool = opened.enter_context(ThreadPoolExecutor(1))
        other = self._pool.submit(open_rig, self.project.with_options(variant=self._variant))
        opened.callback(lambda: other.exception() or other.result().close())
        rig = opened.enter_context(closing(open_rig(self.project)))
        self._other = other.result()
        self._setup_before, self._setup = self._other.setup, rig.setup
        return rig

    def _open_one(self, opened: ExitStack) -> Rig:
        rig = opened.enter_context(closing(open_rig(self.project)))
        assert isinstance(rig, DeviceRig)
        self._builds = rig.build_of(self._variant), rig.build
        self._setup_before = self._switch(rig, side=0).setup
        return rig

    def _judged(self, plan: Plan) -> Result:
        try:
            return self._at_once(plan) if self.project.rig.parallel else self._by_turns(plan)
        except _NoReference as why:
            return self._alone(plan, str(why))

    def _at_once(self, plan: Plan) -> Result:
        """Nothing drifts, so the usual gate holds one rig's samples to the other's."""
        rig, gating = self.rig, self.project.rig
        requests = self.project.options.requests
        first = requests or (gating.baseline_requests if plan.long_run else BLOCK_REQUESTS)
        other = self._pool.submit(self._reference, plan, self._other, first)
        try:
            now = self._block(plan, rig, requests or max(first // 2, gating.min_requests))
        finally:
            other.exception()  # so that it is not still at work when the next cell begins
        before = other.result()
        baseline, gate = self._gate_of(before)
        limits = (gate.threshold(now.cell, metric_named(name)) for name in now.metrics)
        if not requests and any(each and each.noise_floor > each.allowed for each in limits):
            self._reference(plan, self._other, gating.baseline_requests, before)
            baseline, gate = self._gate_of(before)
        now.satisfy(gate)
        judgement = gate.judge(now.cell, now.metrics, now.samples)
        return self._beside(before, now, now.samples, judgement, baseline)

    def _by_turns(self, plan: Plan) -> Result:
        rig, project = self.rig, self.project
        assert isinstance(rig, DeviceRig)
        rounds = schedule(project.rig, project.options.requests, long_run=plan.long_run)
        taken: tuple[list[Sampling], list[Sampling]] = [], []
        for sides in rounds.turns(first=int(rig.build is self._builds[1])):
            for side in sides:
                take = self._block if side else self._reference
                taken[side].append(take(plan, self._switch(rig, side), rounds.requests))
            before, now = (each[-1] for each in taken)
            blocks = [each.samples for each in taken[0]], [each.samples for each in taken[1]]
            reference = Reference(before.cell, self._setup_before, self._calibration)
            assert self._setup
            gate = PairedGate(
                project.rig, reference, self._setup, blocks, rounds, project.options.tolerance
            )
            if gate.is_settled(now.cell):
                break
        judgement = gate.judge(now.cell, now.metrics, gate.samples)
        return self._beside(before, now, gate.samples, judgement, gate.baseline)

    def _beside(
        self,
        before: Sampling,
        now: Sampling,
        samples: Samples,
        judgement: Judgement,
        baseline: Baseline,
    ) -> Result:
        detail = self._baseline_details[now.cell.id] = before.probe.detail()
        result = self._result(now, samples, judgement, baseline, detail)
        return replace(result, detail_before=detail)

    def _alone(self, plan: Plan, why: str) -> Result:
        """It may still crash, or pass an absolute limit."""
        if not self.project.rig.parallel:
            assert isinstance(self.rig, DeviceRig)
            self._switch(self.rig, side=1)
        result = super()._judged(plan)
        if result.verdict is not Verdict.NO_BASELINE:
            return result
        reason = f"{self._name} cannot run this cell: {why}"
        return replace(result, record=result.record.model_copy(update={"reason": reason}))

    def _switch(self, rig: DeviceRig, side: int) -> DeviceRig:
        if rig.build is self._builds[1]:
            self._setup = rig.setup  # which has gained the conditions that its cells met
        if rig.build is not self._builds[side]:
            rig.load(self._builds[side])
        return rig

    def _block(
        self, plan: Plan, rig: Rig, requests: int, begun: Sampling | None = None
    ) -> Sampling:
        sampling = begun or Sampling(plan, rig)
        sampling.satisfy(Gate(self.project.rig, None, rig.setup, requests=requests))
        return sampling

    def _reference(
        self, plan: Plan, rig: Rig, requests: int, begun: Sampling | None = None
    ) -> Sampling:
        try:
            return self._block(plan, rig, requests, begun)
        except (Crash, RigLimit) as fault:
            raise _NoReference(fault) from fault

    def _gate_of(self, before: Sampling) -> tuple[Baseline, Gate]:
        gating, options = self.project.rig, self.project.options
        reference = Reference(before.cell, self._setup_before, self._calibration)
        baseline = reference.baseline([before.samples], gating.stalls)
        return baseline, Gate(
            for_one_cell(gating),
            baseline,
            self.rig.setup,
            tolerance=options.tolerance,
            requests=options.requests,
        )

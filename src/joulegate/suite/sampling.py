"""The samples of one cell, from one start of the firmware."""

from collections.abc import Sequence

from joulegate.errors import RigFault
from joulegate.gate.judge import Gate
from joulegate.records.metrics import Samples
from joulegate.rigs.base import Rig
from joulegate.workloads.application_probe import ApplicationProbe
from joulegate.workloads.plan import Plan
from joulegate.workloads.probe import DeviceProbe


class Sampling:
    def __init__(self, plan: Plan, rig: Rig) -> None:
        self._long_run = plan.long_run
        self.probe = probe = plan.probe(rig)
        self.metrics: Sequence[str] = [name for name in plan.metrics if name not in rig.lacks]
        self.on_device = probe if isinstance(probe, DeviceProbe) else None
        self.cell = plan.cell
        if isinstance(probe, DeviceProbe):
            found = {"inputs": plan.cell.inputs | probe.inputs, "negotiated": probe.negotiated}
            self.cell = plan.cell.model_copy(update=found)
        if isinstance(probe, ApplicationProbe):
            self.cell = plan.cell.model_copy(update={"floor": probe.floor})

    @property
    def samples(self) -> Samples:
        return {name: self.probe.samples.get(name, []) for name in self.metrics}

    def satisfy(self, gate: Gate) -> None:
        """Take samples until the gate wants no more."""
        while wanted := gate.wanted(self.cell, self.metrics, self.samples, self._long_run):
            had = {name: len(self.samples[name]) for name in wanted}
            self.probe.extend(wanted)
            if missing := [name for name in wanted if len(self.samples[name]) == had[name]]:
                raise RigFault(f"the rig gave no samples of {', '.join(missing)}")

"""The image's bytes in flash, and in RAM before anything is allocated."""

from collections import Counter

from joulegate.config.project import Project
from joulegate.records.cell import Cell
from joulegate.records.detail import Breakdown, Detail
from joulegate.records.metrics import CODE_SIZE, STATIC_RAM
from joulegate.rigs.base import DeviceRig
from joulegate.workloads.plan import Plan, on_device
from joulegate.workloads.probe import ReadingProbe


def plan(project: Project) -> Plan:
    metrics = (CODE_SIZE.name, STATIC_RAM.name)
    return Plan(Cell(workload="code_size"), metrics, on_device(_SizeProbe))


class _SizeProbe(ReadingProbe):
    def __init__(self, rig: DeviceRig) -> None:
        sizes = rig.build.image.sizes
        self._parts = {CODE_SIZE.name: Counter(sizes.flash), STATIC_RAM.name: Counter(sizes.ram)}
        super().__init__({name: parts.total for name, parts in self._parts.items()})

    def detail(self) -> Detail:
        return Detail(
            memory={name: Breakdown(symbols=dict(parts)) for name, parts in self._parts.items()}
        )

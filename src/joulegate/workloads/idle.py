"""The current while the device is on the network with nothing to do."""

from joulegate.config.project import Project
from joulegate.records.metrics import IDLE_CURRENT
from joulegate.rigs.base import DeviceRig
from joulegate.workloads import inputs
from joulegate.workloads.boot import boot
from joulegate.workloads.plan import Plan, on_device
from joulegate.workloads.probe import ReadingProbe, measure_idle


def plan(project: Project, mhz: int | None = None) -> Plan:
    clock = inputs.clock(project, mhz)

    def probe(rig: DeviceRig) -> ReadingProbe:
        device = boot(rig, clock)

        def read_ma() -> float:
            current_ma = measure_idle(rig)[1]
            device.check_online()  # a device that has panicked or lost Wi-Fi draws less
            return current_ma

        return ReadingProbe({IDLE_CURRENT.name: read_ma})

    return Plan(inputs.cell_of("idle", {}, mhz=clock), [IDLE_CURRENT.name], on_device(probe))

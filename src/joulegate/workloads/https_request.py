"""One GET over a fresh TLS 1.2 connection."""

from functools import partial

from joulegate.config.project import Project
from joulegate.records.metrics import FIRST_REQUEST
from joulegate.workloads import inputs
from joulegate.workloads.memory_log import MEMORY_METRICS
from joulegate.workloads.plan import Plan, on_device
from joulegate.workloads.probe import COST_METRICS
from joulegate.workloads.request_probe import RequestProbe

_METRICS = (*COST_METRICS, FIRST_REQUEST.name, *MEMORY_METRICS)

obstacle = partial(inputs.obstacle, mode="https")


def plan(project: Project, key: str = inputs.DEFAULT_KEY, mhz: int | None = None) -> Plan:
    clock, exchange = inputs.clock(project, mhz), inputs.exchange_of(project, "https", key)
    cell = inputs.cell_of("https_request", inputs.unusual(project, key), key=key, mhz=clock)
    return Plan(cell, _METRICS, on_device(lambda rig: RequestProbe(rig, clock, exchange)))

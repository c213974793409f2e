"""A `JG_WORKLOAD` of the user's own."""

from itertools import repeat

from joulegate.config.project import Project
from joulegate.config.settings import PAYLOAD_LIMIT_BYTES
from joulegate.payload import project_payload
from joulegate.workloads import inputs
from joulegate.workloads.job_probe import Job, JobProbe, Trial
from joulegate.workloads.memory_log import MEMORY_METRICS
from joulegate.workloads.plan import Plan, on_device
from joulegate.workloads.probe import COST_METRICS


def plan(
    project: Project,
    name: str,
    *,
    key: str | None = None,
    mhz: int | None = None,
    payload: bytes | None = None,
    expect: bytes | None = None,
) -> Plan:
    """Any output other than `expect`, if given, is a crash."""
    clock = inputs.clock(project, mhz)
    size = None if payload is None else inputs.within(len(payload), PAYLOAD_LIMIT_BYTES)
    identity = inputs.usable_identity(project, key) if key else None
    unusual = inputs.unusual(project, key, chain=False, payload=payload is None)
    # Two payloads of one size may cost differently, so each is a cell of its own.
    content = inputs.fingerprint(payload) if payload else None
    trials = repeat(Trial(b"", lambda output: expect in (None, output)))
    job = Job(name, trials, identity, payload or project_payload(project))
    return Plan(
        inputs.cell_of(name, unusual, payload=content, key=key, bytes=size, mhz=clock),
        (*COST_METRICS, *MEMORY_METRICS),
        on_device(lambda rig: JobProbe(rig, clock, job)),
        long_run=True,
    )

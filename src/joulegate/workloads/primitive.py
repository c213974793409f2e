"""One of the built-in operations, with a key or on so many bytes."""

from functools import partial

from joulegate.config.keys import load_identity
from joulegate.config.project import Project
from joulegate.config.settings import PAYLOAD_LIMIT_BYTES
from joulegate.errors import UsageError
from joulegate.payload import fake_json
from joulegate.workloads import inputs
from joulegate.workloads.job_probe import JobProbe
from joulegate.workloads.memory_log import MEMORY_METRICS
from joulegate.workloads.operations import ON_DATA, keyed_operations
from joulegate.workloads.plan import Case, Plan, on_device
from joulegate.workloads.probe import COST_METRICS

obstacle = inputs.obstacle


def cases(project: Project) -> list[Case]:
    settings = project.settings
    identities = {key: load_identity(project, key) for key in settings.matrix.keys}
    # A search for primes takes seconds, and runs the same code at any size.
    rsa_bits = {key: each.key.key_size for key, each in identities.items() if not each.curve}
    smallest_rsa = min(rsa_bits, key=rsa_bits.__getitem__, default=None)
    found: list[Case] = [
        {"operation": operation, "key": key}
        for key, identity in identities.items()
        for operation in keyed_operations(identity)
        if operation != "rsa_keygen" or key == smallest_rsa
    ]
    found += [
        {"operation": name, "size": size} for name in ON_DATA for size in settings.primitives.bytes
    ]
    return inputs.at_clocks(project, found, settings.primitives.mhz)


def plan(
    project: Project,
    operation: str,
    key: str | None = None,
    size: int | None = None,
    mhz: int | None = None,
) -> Plan:
    clock = inputs.clock(project, mhz)
    if key is not None and size is None:
        identity = inputs.usable_identity(project, key)
        job = partial(
            inputs.choose(keyed_operations(identity), operation, f"{key} operation"), identity
        )
    elif size is not None and key is None:
        on_data = inputs.choose(ON_DATA, operation, "operation on data")
        job = partial(on_data, fake_json(inputs.within(size, PAYLOAD_LIMIT_BYTES)))
    else:
        raise UsageError(f"primitive {operation} takes either a key or a size")
    unusual = inputs.unusual(project, key, chain=False, payload=False)
    return Plan(
        inputs.cell_of("primitive", unusual, operation=operation, key=key, bytes=size, mhz=clock),
        (*COST_METRICS, *MEMORY_METRICS),
        on_device(lambda rig: JobProbe(rig, clock, job())),
    )

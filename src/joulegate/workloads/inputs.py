"""From a cell's arguments to its clock, key and payload, and to its name."""

from collections.abc import Mapping, Sequence
from itertools import product
from typing import TypeVar

from joulegate.cache import digest
from joulegate.config.base import key_name
from joulegate.config.keys import Identity, load_identity
from joulegate.config.project import Project
from joulegate.config.settings import BODY_LIMIT_BYTES
from joulegate.device.exchange import Exchange
from joulegate.device.fitness import unfitness
from joulegate.device.modes import MODES, curve_obstacle
from joulegate.errors import UsageError, suggestion
from joulegate.options.sdkconfig import load_sdkconfig
from joulegate.payload import fake_json, project_payload
from joulegate.records.cell import Cell
from joulegate.workloads.plan import Case

T = TypeVar("T")

DEFAULT_KEY = "secp256r1"
MODE_OF_TEST = {"test_https_request": "https", "test_memory": "https"}
"""The default suite's tests over `key` in which the device is a server."""
_TILE_BYTES = 16 * 1024
"""A long body repeats a payload of this size, which is a whole number of TLS records."""


def obstacle(
    project: Project,
    mode: str | None = None,
    key: str | None = None,
    mhz: int | None = None,
    **_: object,
) -> str | None:
    """Why this project's chip, release or options have no such cell."""
    sdkconfig = load_sdkconfig(project)
    if mhz is not None and mhz not in (chip := sdkconfig.chip).clocks_mhz:
        return f"the {chip.title} runs Wi-Fi at {str(chip.clocks_mhz)[1:-1]} MHz, not {mhz}"
    curve = load_identity(project, key).curve if key else None
    if mode:
        return choose(MODES, mode, "mode").obstacle(curve, sdkconfig)
    return curve_obstacle(curve, sdkconfig)


def matrix_cases(project: Project, names: Sequence[str]) -> list[Case]:
    """Over `key`, `mhz` or both."""
    matrix = project.settings.matrix
    axes: dict[str, Sequence[str | int]] = {
        "key": matrix.keys,
        "mhz": matrix.mhz or load_sdkconfig(project).chip.clocks_mhz,
    }
    return [dict(zip(names, row, strict=True)) for row in product(*map(axes.__getitem__, names))]


def at_clocks(project: Project, cases: Sequence[Case], listed: Sequence[int] | None) -> list[Case]:
    return [case | {"mhz": mhz} for case in cases for mhz in listed or [clock(project, None)]]


def clock(project: Project, mhz: int | None) -> int:
    """By default the chip's fastest."""
    if why := obstacle(project, mhz=mhz):
        raise UsageError(why)
    return mhz or load_sdkconfig(project).chip.clocks_mhz[-1]


def usable_identity(project: Project, key: str, mode: str | None = None) -> Identity:
    if why := obstacle(project, mode, key):
        raise UsageError(f"there is no {f'{mode} request' if mode else 'cell'} with {key}: {why}")
    return load_identity(project, key)


def exchange_of(project: Project, mode: str, key: str, size: int | None = None) -> Exchange:
    """With a body of `size` bytes, or else the project's payload."""
    identity = usable_identity(project, key, mode)
    if size is None:
        payload = project_payload(project)
    else:
        payload = fake_json(min(within(size, BODY_LIMIT_BYTES), _TILE_BYTES))
    exchange = Exchange(MODES[mode], identity, payload, size or len(payload))
    if identity.own and (why := unfitness(exchange)):
        raise UsageError(f"key {key} cannot be used in {mode} mode: {why}")
    return exchange


def unusual(
    project: Project, key: str | None, chain: bool = True, payload: bool = True
) -> dict[str, str]:
    """How the key, and the project's chain and payload if they are used, are not standard."""
    inputs = {}
    if key:
        for part, kind in load_identity(project, key).kinds.items():
            if kind != key_name(key) and (chain or part == "key"):
                inputs[part] = kind
    if payload and project.settings.matrix.payload:
        own = project_payload(project)
        inputs["payload"] = f"{len(own)} B {fingerprint(own)}"
    return inputs


def fingerprint(payload: bytes) -> str:
    return digest(payload)[:8]


def cell_of(workload: str, inputs: dict[str, str], **params: str | int | None) -> Cell:
    if key := params.get("key"):
        params["key"] = key_name(str(key))
    given = {name: value for name, value in params.items() if value is not None}
    return Cell(workload=workload, params=given, inputs=inputs)


def choose(table: Mapping[str, T], name: str, what: str) -> T:
    if name not in table:
        raise UsageError(f"unknown {what} {name}{suggestion(name, table)}")
    return table[name]


def within(size: int, limit_bytes: int) -> int:
    if not 1 <= size <= limit_bytes:
        raise UsageError(f"a size must be from 1 to {limit_bytes:,} bytes, not {size:,}")
    return size

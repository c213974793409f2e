"""What the gateway study measures, and the form that it keeps it in."""

from dataclasses import dataclass
from itertools import product
from typing import NamedTuple

from joulegate.gateway.wire import Wire
from joulegate.records.base import Record
from joulegate.records.metrics import Metric, Samples
from joulegate.records.setup import Setup
from joulegate.study import Mean, mean_cost

RSA, ECDSA = "rsa2048", "secp256r1"
# The paper's tables and figures hold one axis at these.
SMALL_BYTES, LARGE_BYTES = 512, 128 * 1024
USUAL_CLIENTS, ENERGY_CLIENTS = 16, 32


class Host(NamedTuple):
    """A server with one of its keys."""

    server: str
    key: str

    def __str__(self) -> str:
        return f"{self.server}-{self.key}"


class Load(NamedTuple):
    size: int = SMALL_BYTES
    clients: int = USUAL_CLIENTS
    gzip: bool = False


WATCHED = [Load(size, gzip=gzip) for gzip in (False, True) for size in (SMALL_BYTES, LARGE_BYTES)]
"""The requests that the paper captured."""


class Plan(NamedTuple):
    loads: list[Load]
    rounds: int
    round_s: float | None
    """None for the rig's own."""
    watched_requests: int
    idle_s: float


_GRID = product((2**n for n in range(5, 18)), (2**n for n in range(1, 8)), (False, True))
FULL = Plan([Load(*each) for each in _GRID], 3, None, 51, 60)
QUICK = Plan([Load(clients=2), Load(clients=ENERGY_CLIENTS), *WATCHED], 1, 0.25, 21, 1)


class Idle(Record):
    power_mw: dict[str, float]
    """By the metric that the meter gives."""


@dataclass(frozen=True)
class Measurements:
    setup: Setup
    plan: Plan
    metrics: list[str]
    drift: float
    """The share by which figures are taken to differ between runs."""
    samples: dict[tuple[Host, Load], Samples]
    wires: dict[tuple[Host, Load], Wire]
    idle: dict[str, Idle]
    """By server."""

    @property
    def hosts(self) -> list[Host]:
        return list(dict.fromkeys(host for host, _ in self.samples))

    @property
    def by_clients(self) -> list[Load]:
        return sorted(load for load in self.plan.loads if load == Load(clients=load.clients))

    @property
    def by_size(self) -> list[Load]:
        return sorted(load for load in self.plan.loads if load == Load(size=load.size))

    def cost(self, host: Host, load: Load, metric: Metric) -> Mean:
        """Of a request, in seconds or mJ. A few rounds in a row show too little of the noise."""
        mean = mean_cost(self.samples[host, load], metric)
        return Mean(mean.value, max(mean.error, self.drift * mean.value))

"""A gateway's cells, and their samples. One sample is a round of many requests."""

from collections import defaultdict
from collections.abc import Callable, Mapping
from functools import partial
from itertools import product

from joulegate.config.base import key_name
from joulegate.config.project import Project
from joulegate.errors import UsageError
from joulegate.gateway.rig import GatewayRig, declared_metrics
from joulegate.gateway.settings import MOST_BYTES, MOST_CLIENTS, GatewaySettings
from joulegate.records.cell import Cell
from joulegate.records.detail import Detail
from joulegate.records.metrics import THROUGHPUT, Samples
from joulegate.rigs.base import Rig
from joulegate.workloads.plan import Case, Plan, cell_params

GZIP = "gzip"
_WARMING_CLIENTS = 2


def gateway_settings(project: Project) -> GatewaySettings:
    if not isinstance(project.rig, GatewaySettings):
        raise UsageError(f"rig {project.rig_name} is not a gateway; choose one with --rig")
    return project.rig


def gateway_case(server: str, key: str, size: int | None, clients: int, gzip: bool) -> Case:
    """Keyword arguments for `Bench.gateway`, in the order of the cell's id."""
    case = {"server": server, "key": key, "size": size, "clients": clients}
    given = {name: value for name, value in case.items() if isinstance(value, str | int)}
    return given | {"encoding": GZIP} if gzip else given


def gateway_cell(case: Case) -> Cell:
    return Cell(workload="gateway", params=cell_params(case))


def cases(project: Project) -> list[Case]:
    """With a rig of another kind there are the default ones, so that they can say what is wrong."""
    rig = project.rig
    settings = rig if isinstance(rig, GatewaySettings) else GatewaySettings()
    rows = product(
        settings.server_names,
        settings.key_names,
        dict.fromkeys(settings.bytes) if settings.sized else [None],
        dict.fromkeys(settings.clients),
        [False, True] if settings.gzip else [False],
    )
    return [gateway_case(*row) for row in rows]


def plan(
    project: Project,
    server: str,
    key: str,
    size: int | None = None,
    clients: int = 16,
    encoding: str | None = None,
) -> Plan:
    """Load with a full handshake a request. `encoding` may be "gzip"."""
    settings, key = gateway_settings(project), key_name(key)
    if encoding not in (None, GZIP):
        raise UsageError(f"the only encoding is {GZIP}, not {encoding}")
    if not 1 <= clients <= MOST_CLIENTS:
        raise UsageError(f"clients must be from 1 to {MOST_CLIENTS}, not {clients}")
    if settings.sized and not 1 <= (size or 0) <= MOST_BYTES:
        raise UsageError(f"a size must be from 1 to {MOST_BYTES:,} bytes, not {size}")
    if not settings.sized and size is not None:
        raise UsageError("this rig's URLs have no {bytes}, so a cell takes no size")
    gzip = encoding == GZIP

    def probe(rig: Rig) -> RoundProbe:
        assert isinstance(rig, GatewayRig)
        target = rig.serve(server, key, size, gzip)
        run_round = partial(rig.run_round, target, rig.watch(target))
        return RoundProbe(run_round, clients, settings.round_s)

    cell = gateway_cell(gateway_case(server, key, size, clients, gzip))
    return Plan(cell, declared_metrics(settings), probe)


class RoundProbe:
    def __init__(
        self, run_round: Callable[[int, float], Mapping[str, float]], clients: int, round_s: float
    ) -> None:
        """`run_round` takes the clients and the fewest requests. The first only warms up."""
        self.samples: Samples = defaultdict(list)
        self._run_round = partial(run_round, clients)
        self._round_s = round_s
        self._last = run_round(min(clients, _WARMING_CLIENTS), 0)

    def extend(self, wanted: Mapping[str, int]) -> None:
        while len(self.samples[THROUGHPUT.name]) < max(wanted.values()):
            self._last = self._run_round(self._last[THROUGHPUT.name] * self._round_s)
            for name, value in self._last.items():
                self.samples[name].append(value)

    def detail(self) -> Detail:
        return Detail()

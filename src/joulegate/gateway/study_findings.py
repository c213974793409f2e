"""Whether what the 2017 paper found on its gateways holds on this one."""

from collections.abc import Iterable, Sequence

from joulegate.gateway.metrics import CLIENT_ENERGY
from joulegate.gateway.study_data import ECDSA, LARGE_BYTES, RSA, Host, Load, Measurements
from joulegate.records.metrics import ENERGY, THROUGHPUT, Metric
from joulegate.report.study import Finding
from joulegate.report.words import NOT_MEASURED
from joulegate.study import Mean, all_less

_BUSY_CLIENTS = 8
"""From here on, the paper's server was never idle."""
_HANDSHAKE = ("ClientHello", "ServerHelloDone", "ClientKeyExchange", "Finished")

_Place = tuple[Host, Load]


def findings(data: Measurements) -> list[Finding]:
    servers = list(data.idle)

    def by_key(loads: Iterable[Load]) -> list[tuple[_Place, _Place]]:
        return [((Host(s, ECDSA), x), (Host(s, RSA), x)) for x in loads for s in servers]

    def on(
        metric: Metric, claim: str, pairs: Sequence[tuple[_Place, _Place]], by: int = 1
    ) -> Finding:
        if metric.name not in data.metrics:
            end = "server" if metric is ENERGY else "client"
            return Finding(claim, None, f"Energy is {NOT_MEASURED}: the {end} has no meter.")
        costs = [(data.cost(*less, metric), data.cost(*more, metric)) for less, more in pairs]
        return _finding(claim, costs, by)

    def handshake(place: _Place) -> Mean:
        ms = sum(data.wires[place].steps_ms[step] for step in _HANDSHAKE)
        return Mean(ms, data.drift * ms)

    def sent(place: _Place) -> Mean:
        return Mean(data.wires[place].total_bytes, 0)

    busy = by_key(load for load in data.by_clients if load.clients >= _BUSY_CLIENTS)
    zipped = [((h, Load(LARGE_BYTES)), (h, Load(LARGE_BYTES, gzip=True))) for h in data.hosts]
    small = by_key([Load()])
    return [
        on(THROUGHPUT, "ECDSA serves more requests a second than RSA.", by_key(data.by_clients)),
        on(THROUGHPUT, "With 8 clients or more, it serves over twice as many.", busy, by=2),
        on(ENERGY, "RSA then costs the server over twice the energy of ECDSA.", busy, by=2),
        on(CLIENT_ENERGY, "RSA costs the client more energy too.", busy),
        on(THROUGHPUT, "A body of 128 KiB takes longer with gzip.", zipped),
        on(ENERGY, "It costs the server more energy with gzip.", zipped),
        _finding(
            "The handshake takes longer with RSA.", [(handshake(a), handshake(b)) for a, b in small]
        ),
        _finding("RSA puts more bytes on the wire.", [(sent(a), sent(b)) for a, b in small]),
    ]


def _finding(claim: str, pairs: Sequence[tuple[Mean, Mean]], by: int = 1) -> Finding:
    """The claim is that each pair's second is over `by` times its first."""
    ratios = [more.value / less.value for less, more in pairs]
    holds = all_less((Mean(less.value * by, less.error * by), more) for less, more in pairs)
    span = " to ".join(dict.fromkeys(f"{ratio:.2f}" for ratio in (min(ratios), max(ratios))))
    return Finding(claim, holds, f"The ratio here is {span}.")

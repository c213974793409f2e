"""The gateway study's tables and charts, with the paper's figures beside ours."""

import math
from collections.abc import Callable, Sequence

from joulegate.gateway.load import FEWEST_A_CLIENT
from joulegate.gateway.metrics import CLIENT_ENERGY
from joulegate.gateway.server import GZIP_LEVEL
from joulegate.gateway.settings import NAMED
from joulegate.gateway.study_data import (
    ENERGY_CLIENTS,
    WATCHED,
    Host,
    Load,
    Measurements,
)
from joulegate.gateway.study_findings import findings
from joulegate.records.metrics import ENERGY, THROUGHPUT, Metric
from joulegate.report import charts
from joulegate.report.charts import figure
from joulegate.report.page import Block, Chart, Entry, Grid, Section, Table
from joulegate.report.study import Study
from joulegate.report.words import NOT_MEASURED, count
from joulegate.study import published

_CITATION = (
    "M. Suárez-Albela, T. M. Fernández-Caramés, P. Fraga-Lamas and L. Castedo, “A Practical "
    "Evaluation of a High-Security Energy-Efficient Gateway for IoT Fog Computing Applications”, "
    "Sensors 2017, 17(9), 1978."
)
_ENDS = {"server": ENERGY, "client": CLIENT_ENERGY}
_MJ_A_MWH = 3600
_PAPERS_REQUESTS = 200 * ENERGY_CLIENTS

_Cell = Callable[[Host, Load], str | Entry]


def analyse(data: Measurements) -> Study:
    return Study(
        name="gateway",
        title="RSA against ECDSA on a Linux gateway",
        citation=_CITATION,
        setups={f"Rig {data.setup.rig}": data.setup},
        findings=findings(data),
        sections=[
            Section("Throughput", _throughput(data)),
            Section("Energy", _energy(data)),
            Section("Compression", _compression(data)),
            Section("On the wire", _wire(data)),
        ],
        method=_method(data),
    )


def _throughput(data: Measurements) -> list[Block]:
    def rps(host: Host, load: Load) -> str:
        return figure(1 / data.cost(host, load, THROUGHPUT).value)

    return [
        Grid([_chart(data, server) for server in data.idle]),
        _by_clients(data, "Requests a second, with 512 B", rps),
        _by_size(data, "Requests a second, with 16 clients", rps),
    ]


def _chart(data: Measurements, server: str) -> Chart:
    xs = {load: math.log2(load.clients) for load in data.by_clients}
    lines = [
        charts.Line(
            host.key,
            [(x, 1 / data.cost(host, load, THROUGHPUT).value) for load, x in xs.items()],
            f"line-{n}",
            dots=True,
        )
        for n, host in enumerate(h for h in data.hosts if h.server == server and _suite(data, h))
    ]
    return charts.lines(
        f"HTTPS requests a second from {server}, with 512 B",
        lines,
        x_title="Clients",
        x_labels={x: str(load.clients) for load, x in xs.items()},
        modelled=False,
    )


def _energy(data: Measurements) -> list[Block]:
    theirs, load = published("gateway-mwh.csv", __file__), Load(clients=ENERGY_CLIENTS)

    def per_mwh(metric: Metric) -> _Cell:
        return lambda host, load: figure(_MJ_A_MWH / data.cost(host, load, metric).value)

    def both(host: Host, end: str) -> list[Entry]:
        mwh, ours = theirs[_in_paper(host)][end], [NOT_MEASURED] * 2
        if _ENDS[end].name in data.metrics:
            each_mwh = data.cost(host, load, _ENDS[end]).value / _MJ_A_MWH
            ours = [figure(each_mwh * _PAPERS_REQUESTS), figure(1 / each_mwh)]
        return [_beside(ours[0], f"{mwh:.2f}"), _beside(ours[1], figure(_PAPERS_REQUESTS / mwh))]

    def idle(server: str, metric: Metric) -> str:
        mw = data.idle[server].power_mw.get(metric.name)
        return NOT_MEASURED if mw is None else figure(mw)

    blocks: list[Block] = [
        Table(
            f"Energy of {_PAPERS_REQUESTS:,} requests of 512 B from {ENERGY_CLIENTS} clients",
            ("", "Server, mWh", "Requests per mWh", "Client, mWh", "Requests per mWh"),
            [[str(h), *both(h, "server"), *both(h, "client")] for h in data.hosts],
            note="The paper's figures are from its Table 5.",
        ),
        Table(
            "Idle draw, mW",
            ("", "Server", "Client"),
            [[server, *(idle(server, each) for each in _ENDS.values())] for server in data.idle],
        ),
    ]
    for end, metric in _ENDS.items():
        if metric.name in data.metrics:
            title = f"Requests per mWh at the {end}"
            blocks.append(_by_clients(data, f"{title}, with 512 B", per_mwh(metric)))
            blocks.append(_by_size(data, f"{title}, with 16 clients", per_mwh(metric)))
    return blocks


def _compression(data: Measurements) -> list[Block]:
    def added(metric: Metric, host: Host, load: Load) -> str:
        if metric.name not in data.metrics:
            return NOT_MEASURED
        plain, zipped = (data.cost(host, load._replace(gzip=z), metric) for z in (False, True))
        return f"{zipped.value / plain.value - 1:+.1%}"

    def energy(end: str, number: int) -> Table:
        theirs = published(f"gateway-gzip-{end}.csv", __file__)

        def cell(host: Host, load: Load) -> str | Entry:
            ours, row = added(_ENDS[end], host, load), theirs.get(str(load.size))
            return _beside(ours, f"{row[_in_paper(host)]:+.1f}%") if row else ours

        title = f"The energy that gzip adds at the {end}, with 16 clients"
        return _by_size(data, title, cell, f"The paper's figures are from its Table {number}.")

    title = "The time that gzip adds to a request, with 16 clients"
    time = _by_size(data, title, lambda host, load: added(THROUGHPUT, host, load))
    return [time, energy("server", 3), energy("client", 4)]


def _wire(data: Measurements) -> list[Block]:
    theirs = published("gateway-wire.csv", __file__)

    def sent(host: Host, load: Load) -> Entry:
        wire, row = data.wires[host, load], theirs[_in_paper(host)]
        column = f"{load.size}{'-gzip' * load.gzip}"
        paper = f"{row[f'{column} bytes']:,.0f} in {row[f'{column} frames']:.0f}"
        return _beside(f"{wire.total_bytes:,} in {wire.frames}", paper)

    def steps(load: Load) -> Table:
        times = {str(host): data.wires[host, load].steps_ms for host in data.hosts}
        names = list(data.wires[data.hosts[0], load].steps_ms)  # Those of TLS, which has them all.
        rows = [
            [host, *(f"{ms[n]:.2f}" if n in ms else "" for n in names), f"{sum(ms.values()):.2f}"]
            for host, ms in times.items()
        ]
        return Table(f"Milliseconds of each step, with {_body(load)}", ["", *names, "Sum"], rows)

    return [
        Table(
            "Bytes and frames of one request",
            ["", *map(_body, WATCHED)],
            [[str(host), *(sent(host, load) for load in WATCHED)] for host in data.hosts],
            note="The paper's figures are from its Table 6.",
        ),
        *map(steps, WATCHED),
    ]


def _method(data: Measurements) -> list[str]:
    plan = data.plan
    suites = ", ".join(dict.fromkeys(filter(None, (_suite(data, host) for host in data.hosts))))
    lines = [
        f"{count(len(data.samples), 'cell')}, each from {count(plan.rounds, 'round')} of at least "
        f"{FEWEST_A_CLIENT} requests a client. The paper took one round of 200.",
        f"Every request had a connection of its own, and with TLS a full TLS 1.2 handshake: "
        f"{suites}. No request failed.",
        "Load came from ab, which does not unpack gzip, so the client's share of that work is "
        "missing. The paper used Siege.",
        "Bodies are sensor readings in JSON. The paper's were lorem ipsum, which gzip shrinks by "
        "another amount.",
        f"Of {plan.watched_requests} requests made one at a time, bytes and frames are the median "
        "and each step's time is the least. A step runs from the end of the one before, as the "
        "client sees it. Frames are the kernel's count of TCP segments of Ethernet's size; the "
        "paper captured them.",
        f"A finding needs a gap of two standard errors, each at least {data.drift:.0%} of a time "
        "or an energy.",
    ]
    if NAMED in data.idle:
        return [*lines, "The server was the user's own. The paper's figures are those of nginx."]
    return [
        *lines,
        f"Each server's own log confirmed the suite and the full handshake of every request. gzip "
        f"ran at level {GZIP_LEVEL}, as in the paper.",
        "Server and client shared this host's processors, over loopback, so the client's work "
        "slows the server and narrows the gap between the keys. The paper gave each an Orange Pi "
        "PC, on 100 Mbit/s Ethernet.",
    ]


def _by_clients(data: Measurements, title: str, cell: _Cell) -> Table:
    return _table(data, title, "Clients", [(str(x.clients), x) for x in data.by_clients], cell)


def _by_size(data: Measurements, title: str, cell: _Cell, note: str = "") -> Table:
    return _table(data, title, "Body", [(_body(x), x) for x in data.by_size], cell, note)


def _table(
    data: Measurements,
    title: str,
    axis: str,
    loads: Sequence[tuple[str, Load]],
    cell: _Cell,
    note: str = "",
) -> Table:
    hosts = data.hosts
    rows = [[name, *(cell(host, load) for host in hosts)] for name, load in loads]
    return Table(title, [axis, *map(str, hosts)], rows, note=note)


def _suite(data: Measurements, host: Host) -> str | None:
    return data.wires[host, Load()].suite


def _body(load: Load) -> str:
    size = f"{load.size // 1024} KiB" if load.size >= 1024 else f"{load.size} B"
    return f"{size} and gzip" if load.gzip else size


def _beside(ours: str, theirs: str) -> Entry:
    return Entry(ours, note=f"paper: {theirs}")


def _in_paper(host: Host) -> str:
    return str(host._replace(server="nginx") if host.server == NAMED else host)

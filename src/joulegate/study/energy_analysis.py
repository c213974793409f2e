"""The tables and findings of Wander et al. (2005), for our device."""

from collections.abc import Callable, Mapping

from joulegate.config.battery import Battery
from joulegate.config.settings import TEST_KEYS
from joulegate.errors import RigFault
from joulegate.records.setup import Setup
from joulegate.report import charts, levels
from joulegate.report.battery import describe_battery
from joulegate.report.charts import Line, figure
from joulegate.report.page import Block, Entry, Grid, Section, Table
from joulegate.report.study import Finding, Study
from joulegate.study import Mean, all_less, published
from joulegate.study.energy_costs import Costs

_CITATION = (
    "A. S. Wander, N. Gura, H. Eberle, V. Gupta and S. Chang Shantz, “Energy Analysis of "
    "Public-Key Cryptography on Small Wireless Devices”, 2005."
)
_KEYS = levels.by_strength(TEST_KEYS)
_LABELS = list(map(levels.with_strength, _KEYS))
# The paper's row for a key of equal security. mbedTLS has no 160-bit curve.
_PAPERS_KEYS = {"secp192r1": "ecc160", "secp224r1": "ecc224"}
_BESIDE = "The paper's figures are for an 8-bit mote, and for ECC-160 beside secp192r1."
_PUBLISHED = "energy-mj.csv"
_PAPERS_PAYLOAD_BYTES = 16_000


def analyse(costs: Costs, battery: Battery, setup: Setup, requests: int) -> Study:
    if min(costs.byte_mj("plain"), costs.byte_mj("keep_alive")) <= 0:
        raise RigFault("a long body took no more energy than a short one; check the meter")
    modelled = setup.modelled
    signatures = {"sign": costs.sign, "verify": costs.verify}
    exchange = {"exchange_client": costs.exchange_client, "exchange_server": costs.exchange_server}
    protocols = {"challenge": costs.challenge, "handshake": costs.handshake}
    primitives = [
        _table("Signatures, mJ", ["Sign", "Verify"], signatures, modelled),
        _table("Key exchange, mJ", ["Client", "Server"], exchange, modelled),
    ]
    authentication = [
        _table(
            "Authentication, mJ", ["Challenge-response", "Mutual handshake"], protocols, modelled
        ),
        _split(costs, modelled),
    ]
    return Study(
        name="energy",
        title=f"The energy of public-key cryptography at {costs.mhz} MHz",
        citation=_CITATION,
        setups={f"Rig {setup.rig}": setup},
        findings=_findings(costs),
        sections=[
            Section("Primitives", [Grid(primitives)]),
            Section("Authentication", [Grid(authentication)]),
            Section("When the handshake stops mattering", [Grid(_payload(costs, modelled))]),
            Section("Battery life", [Grid(_battery(costs, battery, modelled))]),
        ],
        method=[
            f"Each figure rests on the means of {requests} samples, and includes the draw of the "
            "radio, which listens all the while.",
            "RSA key exchange is priced as a verification for the client and a signature for the "
            "server. Our ECDH makes a fresh key as well as the secret; the paper's does not.",
            "Challenge-response is a signature, plus 16 bytes of challenge, 4 of id and the "
            "signature's own at the cost of sending a byte of plain HTTP. As in the paper, "
            "headers are not counted.",
            "The mutual handshake is a whole TLS 1.2 connection with ECDHE, the device as server "
            "and a body of 32 bytes. The paper's is a trimmed one with no ephemeral key.",
            "Computation is the handshake's cycles at the energy of a cycle of signing. The rest "
            "is the radio and waiting.",
            "The cost of a byte is the difference between bodies of 32 bytes and 128 KiB. Larger "
            "payloads are extrapolated.",
            "Battery life counts sleep and handshakes, and neither booting nor joining Wi-Fi.",
        ],
    )


def _findings(costs: Costs) -> list[Finding]:
    paper = published(_PUBLISHED)

    def cheaper(claim: str, cost: Callable[[str], Mean], column: str) -> Finding:
        """The paper's figures say which way the claim goes."""
        theirs = paper["rsa1024"][column] / paper["ecc160"][column]
        pairs = [(cost(curve), cost(rsa)) for rsa, curve in levels.EQUALS.values()]
        ratios = ", ".join(
            f"{figure(rsa.value / curve.value)} at {bits} bits"
            for bits, (curve, rsa) in zip(levels.EQUALS, pairs, strict=True)
        )
        holds = all_less(pairs if theirs > 1 else [(rsa, curve) for curve, rsa in pairs])
        evidence = f"RSA's energy over ECC's is {ratios} (the paper: {figure(theirs)} at 80)."
        return Finding(claim, holds, evidence)

    shares = [costs.computation_mj(key) / costs.handshake(key).value for key in _KEYS]
    key = levels.EQUALS[80][1]
    share = costs.handshake_share(key, _PAPERS_PAYLOAD_BYTES)
    return [
        cheaper("ECDSA signs with less energy than RSA at equal security.", costs.sign, "sign"),
        cheaper("RSA verifies with less energy than ECDSA.", costs.verify, "verify"),
        cheaper("Challenge-response takes less energy with ECC.", costs.challenge, "challenge"),
        cheaper("A mutual handshake takes less energy with ECC.", costs.handshake, "handshake"),
        Finding(
            "Computation takes most of a handshake's energy.",
            min(shares) > 0.5,
            f"It takes from {min(shares):.0%} to {max(shares):.0%} (the paper: 72% to 82%).",
        ),
        Finding(
            "An 80-bit ECC handshake is under 10% of the energy once 16 kB have been sent.",
            share < 0.1,
            f"With {key} it is {share:.0%} then, and 10% at "
            f"{costs.payload_bytes(key, 0.1) / 1000:,.0f} kB.",
        ),
    ]


def _table(
    title: str, header: list[str], columns: Mapping[str, Callable[[str], Mean]], modelled: bool
) -> Table:
    paper = published(_PUBLISHED)

    def entry(key: str, column: str) -> Entry:
        theirs = paper.get(_PAPERS_KEYS.get(key, key), {}).get(column)
        return Entry(
            figure(columns[column](key).value), note=f"paper {theirs:,g}" if theirs else ""
        )

    rows = [[Entry(key), *(entry(key, column) for column in columns)] for key in _KEYS]
    return Table(title, ["Key", *header], rows, modelled, _BESIDE)


def _split(costs: Costs, modelled: bool) -> Block:
    parts = {
        "computation": [costs.computation_mj(key) for key in _KEYS],
        "radio and waiting": [
            costs.handshake(key).value - costs.computation_mj(key) for key in _KEYS
        ],
    }
    return charts.bars("A mutual handshake, mJ", _LABELS, parts, modelled=modelled)


def _payload(costs: Costs, modelled: bool) -> list[Block]:
    rows = [
        [key, *(f"{costs.payload_bytes(key, share) / 1000:,.0f}" for share in (0.5, 0.1, 0.02))]
        for key in _KEYS
    ]
    note = (
        f"A byte costs {figure(1000 * costs.byte_mj('keep_alive'))} µJ to encrypt and send, and "
        f"{figure(1000 * costs.byte_mj('plain'))} µJ to send alone."
    )
    header = ("Key", "50%", "10%", "2%")
    title = "Payload in kB at which the handshake falls to a share of the energy"
    series = [
        Line(
            key,
            [
                (half / 2, 100 * costs.handshake_share(key, 2 ** (half / 2)))
                for half in range(20, 53)
            ],
            f"line-{index}",
        )
        for index, key in enumerate(("secp192r1", "secp256r1", "rsa3072"))
    ]
    sizes: dict[float, str] = {10: "1 KiB", 15: "32 KiB", 20: "1 MiB", 25: "32 MiB"}
    return [
        Table(title, header, rows, modelled, note),
        charts.lines(
            "The handshake's share of the energy, %",
            series,
            x_title="payload",
            x_labels=sizes,
            modelled=modelled,
        ),
    ]


def _battery(costs: Costs, battery: Battery, modelled: bool) -> list[Block]:
    usages = [
        battery.model_copy(update={"connections_per_day": battery.connections_per_day * factor})
        for factor in (0.1, 1, 10)
    ]
    days = {
        key: [each.life_days(costs.handshake(key).value, costs.supply_volts) for each in usages]
        for key in _KEYS
    }
    header = ["Key", *(f"{each.connections_per_day:,g} a day" for each in usages)]
    rows = [[key, *map(figure, lives)] for key, lives in days.items()]
    note = f"{describe_battery(battery)}."
    chart = {"days": [lives[1] for lives in days.values()]}
    return [
        charts.bars("Days of battery", _LABELS, chart, modelled=modelled, note=note),
        Table("Days of battery, by mutual handshakes", header, rows, modelled, note),
    ]

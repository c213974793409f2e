"""Runs made up for the tests of the reports, shaped like those of the real suite."""

import random
from datetime import UTC, datetime, timedelta

from joulegate.config.settings import TEST_KEYS
from joulegate.records.cell import Cell
from joulegate.records.detail import Detail, Profile, Waveform
from joulegate.records.metrics import metric_named
from joulegate.records.run import BaselineStamp, CellResult, Comparison, Run
from joulegate.records.setup import Setup, Source
from joulegate.study.clock_analysis import CLOCKS_MHZ
from joulegate.verdict import Verdict, worst

START = datetime(2026, 3, 1, tzinfo=UTC)
HOSTILE = (
    "=1+1 <script>window.pwned=1</script><img src=x onerror=window.pwned=1> [red]a[/b] @octocat "
    "#12 [x](https://example.com) www.example.com `|` {{7*7}}\n::error::no\n```\n##[error]\x1b[2J"
)


def setup(rig="virtual", modelled=True, **identity):
    return Setup(
        rig=rig,
        kind="virtual" if modelled else "board",
        modelled=modelled,
        identity=identity or {"model": "1"},
        image="5f3a9c1e",
        versions={"mbedtls": "3.6.5"},
        options={"CONFIG_MBEDTLS_ECP_NIST_OPTIM": "y"},
    )


def compared(cell, baselines, factor=1.0, rig="virtual", samples=5, **fields):
    """A cell that takes `factor` times its baseline's work."""
    noise = random.Random(cell.id)
    comparisons, taken = [], {}
    verdict = (
        Verdict.REGRESSION if factor > 1.01 else Verdict.IMPROVED if factor < 0.99 else Verdict.PASS
    )
    for name, baseline in baselines.items():
        now = baseline / factor if metric_named(name).higher_is_better else baseline * factor
        change = now / baseline - 1 if baseline else 0.0
        taken[name] = [now * noise.gauss(1, 0.002) for _ in range(samples)]
        comparisons.append(
            Comparison(
                metric=name,
                verdict=verdict,
                now=now,
                baseline=baseline,
                change=change,
                interval=(change - 0.002, change + 0.002),
                tolerance=0.01,
            )
        )
    if verdict is not Verdict.PASS:
        fields = {
            "reason": f"cycles moved by {factor - 1:+.1%}; the limit is 1%",
            "cause": ["CONFIG_MBEDTLS_ECP_NIST_OPTIM went from y to n", "mpi_div gained most"],
            "repeat": f"pytest -k '{cell.id}'",
        } | fields
    return CellResult(
        cell=cell,
        rig=rig,
        verdict=worst(each.verdict for each in comparisons),
        comparisons=comparisons,
        samples=taken,
        **fields,
    )


def request(key="secp256r1", mhz=240, factor=1.0, **fields):
    cycles = 60e6 * (1 + TEST_KEYS.index(key) % 4 if key in TEST_KEYS else 1)
    seconds = cycles / mhz / 1e6
    baselines = {
        "cycles": cycles,
        "throughput_rps": 1 / seconds,
        "energy_mj": seconds * (400 + mhz),
        "active_energy_mj": seconds * mhz,
        "first_request_cycles": cycles * 1.2,
    }
    cell = Cell(workload="https_request", params={"key": key, "mhz": mhz})
    return compared(cell, baselines, factor, **fields)


def suite(factor=1.0, **fields):
    """Seventy cells, of which those on elliptic curves take `factor` times the work."""
    scale = {key: factor if key.startswith("secp") else 1.0 for key in TEST_KEYS}
    cells = [request(key, mhz, scale[key], **fields) for key in TEST_KEYS for mhz in CLOCKS_MHZ]
    for operation in ("ecdsa_sign", "ecdsa_verify", "ecdh", "rsa_sign", "rsa_verify"):
        for key in TEST_KEYS:
            params = {"operation": operation, "key": key, "mhz": 240}
            costs = {"cycles": 41e6, "energy_mj": 88.0, "active_energy_mj": 21.0}
            cell = Cell(workload="primitive", params=params)
            cells.append(compared(cell, costs, scale[key], **fields))
    for size in range(1, 12):
        params = {"mode": "keep_alive", "key": "secp256r1", "mhz": 240, "bytes": size * 1024}
        costs = {"cycles": 2e6, "throughput_rps": 31.0, "energy_mj": 19.0, "sent_bytes": 1400}
        cells.append(compared(Cell(workload="protocol", params=params), costs, **fields))
    for workload, costs in {
        "memory": {"peak_heap_bytes": 41_000, "heap_lost_bytes": 0},
        "code_size": {"code_bytes": 412_000},
        "idle": {"idle_ma": 110.0},
    }.items():
        cells.append(compared(Cell(workload=workload), costs, **fields))
    return cells


def faulted(results, verdict=Verdict.RIG_FAULT, reason="no board on /dev/ttyUSB0", log=""):
    return [
        CellResult(cell=each.cell, rig="bench", verdict=verdict, reason=reason, log=log)
        for each in results
    ]


def run_of(cells, number=0, **fields):
    """The run of commit `number`. The rig `virtual` came up; no other did."""
    defaults = {
        "started": START + timedelta(hours=number),
        "elapsed_s": 41.0,
        "source": Source(commit=f"{number:07d}" + "a" * 33, branch="main", subject=f"Do {number}"),
        "setups": {"virtual": setup()} if any(each.rig == "virtual" for each in cells) else {},
        "baselines": {"virtual": BaselineStamp(commit="b" * 40, reason="first", updated=START)},
    }
    return Run(cells=cells, **defaults | fields)


def detail(factor=1.0, inner="mpi_div"):
    paths = {
        "serve": 1e6,
        "serve;sign": 9e6,
        f"serve;sign;{inner}": 30e6 * factor,
        "serve;gcm": 2e6,
    }
    return Detail(
        steady=Profile(
            steps={"client_hello": 2e6, "server_key_exchange": 40e6 * factor},
            functions={path.split(";")[-1]: cycles for path, cycles in paths.items()},
            paths=paths,
        ),
        waveform=Waveform(
            duration_s=0.5 * factor,
            current_ma=[110.0] * 20 + [150.0] * 200 + [240.0] * 5 + [110.0] * 20,
            marks={"client_hello": 0.0, "server_key_exchange": 0.04, inner: 0.45 * factor},
        ),
    )


def details_of(results, factor=1.0):
    return {result.cell.id: detail(factor) for result in results}


def hostile_run():
    """Every text that a user or a device writes is `HOSTILE`."""
    texts = {"reason": HOSTILE, "cause": [HOSTILE], "repeat": HOSTILE, "log": HOSTILE}
    cells = [
        request(HOSTILE, factor=1.5, **texts),
        compared(Cell(workload=HOSTILE, params={HOSTILE: HOSTILE}), {"cycles": 9.0}, 1.2, **texts),
        *faulted([request()], Verdict.CRASH, HOSTILE, HOSTILE),
    ]
    return run_of(
        cells,
        source=Source(commit=HOSTILE, branch=HOSTILE, subject=HOSTILE),
        setups={"virtual": setup(**{HOSTILE: HOSTILE})},
        baselines={"virtual": BaselineStamp(commit=HOSTILE, reason=HOSTILE, updated=START)},
    )

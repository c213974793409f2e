"""Measures what the analysis of Wander et al. (2005) needs."""

from collections.abc import Callable
from functools import partial

from joulegate.config.battery import Battery
from joulegate.config.project import Project
from joulegate.config.settings import BODY_LIMIT_BYTES, TEST_KEYS
from joulegate.report.study import Study
from joulegate.study import Recorder, require
from joulegate.study.energy_analysis import analyse
from joulegate.study.energy_costs import SMALL_BYTES, Costs, is_rsa
from joulegate.suite.bench import Bench
from joulegate.suite.result import Result
from joulegate.workloads.inputs import DEFAULT_KEY


def run_study(project: Project, recorder: Recorder, mhz: int, battery: Battery) -> Study:
    require(project, ["mutual"], [mhz])
    cells: dict[tuple[str, str | int], Callable[[Bench], Result]] = {}
    for key in TEST_KEYS:
        family = "rsa" if is_rsa(key) else "ecdsa"
        operations = {"sign": f"{family}_sign", "verify": f"{family}_verify"}
        for name, operation in (operations | ({} if is_rsa(key) else {"ecdh": "ecdh"})).items():
            cells[name, key] = partial(Bench.primitive, operation=operation, key=key, mhz=mhz)
        cells["mutual", key] = partial(
            Bench.protocol, mode="mutual", key=key, mhz=mhz, size=SMALL_BYTES
        )
    # Over a kept connection, so that a handshake's variation does not swamp the cost of a byte.
    for size in (SMALL_BYTES, BODY_LIMIT_BYTES):
        for mode in ("plain", "keep_alive"):
            cells[mode, size] = partial(
                Bench.protocol, mode=mode, key=DEFAULT_KEY, mhz=mhz, size=size
            )
    setup, results = recorder.record("main", project, cells)
    samples = {name: result.samples for name, result in results.items()}
    costs = Costs(samples, mhz, results["mutual", DEFAULT_KEY].supply_volts)
    return analyse(costs, battery, setup, recorder.requests)

"""Made-up samples, runs and baselines for the gate's tests."""

import itertools
import random
from datetime import UTC, datetime, timedelta

from joulegate.config.gating import Gating
from joulegate.gate.judge import Gate
from joulegate.gate.recording import recording
from joulegate.gate.update import updated
from joulegate.records.cell import Cell
from joulegate.records.metrics import metric_named
from joulegate.records.run import CellResult, Run
from joulegate.records.setup import Setup, Source
from joulegate.verdict import Verdict

NOW = datetime(2030, 1, 1, tzinfo=UTC)
VIRTUAL = Setup(
    rig="virtual",
    kind="virtual",
    modelled=True,
    identity={"model": "1"},
    image="aa",
    versions={"mbedtls": "3.6.5"},
    options={f"CONFIG_OPTION_{n}": "y" for n in range(100)},
)
BOARD = VIRTUAL.model_copy(
    update={"rig": "bench", "kind": "board", "modelled": False, "identity": {"board": "ab:cd"}}
)
LEVELS = {
    "cycles": 1.2e8,
    "throughput_rps": 2.0,
    "energy_mj": 300.0,
    "active_energy_mj": 80.0,
    "first_request_cycles": 1.5e8,
}
_hours = itertools.count()


def cell(key="secp256r1", mhz=240, workload="https_request"):
    return Cell(workload=workload, params={"key": key, "mhz": mhz})


CELL, OTHER = cell(), cell("rsa2048")


def changed(setup, **fields):
    return setup.model_copy(update=fields)


def noisy(levels=LEVELS, n=400, noise=0.002, seed=0):
    rng = random.Random(seed)
    return {name: [level * rng.gauss(1, noise) for _ in range(n)] for name, level in levels.items()}


def worse(name, fraction, levels=LEVELS):
    sign = -1 if metric_named(name).higher_is_better else 1
    return levels | {name: levels[name] * (1 + sign * fraction)}


def run_of(*cells, setup=VIRTUAL, verdict=Verdict.NO_BASELINE, commit="c0ffee"):
    """A run of pairs of a cell and its samples."""
    results = [
        CellResult(cell=each, rig=setup.rig, verdict=verdict, samples=samples)
        for each, samples in cells
    ]
    return Run(
        started=NOW + timedelta(hours=next(_hours)),
        elapsed_s=1,
        source=Source(commit=commit),
        setups={setup.rig: setup},
        cells=results,
    )


def recorded(*runs):
    (setup,) = runs[0].setups.values()
    return recording(runs, setup.rig, setup.kind != "virtual")


def baseline_of(*cells, setup=VIRTUAL, old=None, reason="first"):
    cells = cells or [(CELL, noisy(n=300, seed=99))]
    return updated(old, recorded(run_of(*cells, setup=setup)), reason, NOW)


def judged_run(baseline, *cells, setup=VIRTUAL, gating=None):
    gate = Gate(gating or Gating(), baseline, setup)
    run = run_of(*cells, setup=setup)
    judgements = (gate.judge(each, list(samples), samples) for each, samples in cells)
    results = [
        result.model_copy(update=vars(judgement))
        for result, judgement in zip(run.cells, judgements, strict=True)
    ]
    return run.model_copy(update={"cells": results})

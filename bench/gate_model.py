"""A made-up board for trying the gate on. Its noise is assumed, not measured."""

from dataclasses import dataclass, field, replace
from datetime import UTC, datetime, timedelta

import numpy as np

from joulegate.config.gating import Gating
from joulegate.gate.calibration import calibrated
from joulegate.gate.judge import Gate, Judgement, first_requests
from joulegate.gate.recording import recording
from joulegate.gate.update import updated
from joulegate.records.baseline import Baseline
from joulegate.records.cell import Cell
from joulegate.records.metrics import (
    ACTIVE_ENERGY,
    CYCLES,
    ENERGY,
    FIRST_REQUEST,
    THROUGHPUT,
    Samples,
)
from joulegate.records.run import CellResult, Run
from joulegate.records.setup import Setup, Source
from joulegate.verdict import Verdict

NAMES = [each.name for each in (CYCLES, THROUGHPUT, ENERGY, ACTIVE_ENERGY, FIRST_REQUEST)]
SETUP = Setup(rig="bench", kind="board", modelled=True, identity={"board": "made up"}, image="a")
RUNS, REQUESTS = 5, 100

# From the shortest request to the longest. A fast clock draws more, and finishes sooner.
COMPUTE_S = np.geomspace(0.15, 2.2, 21)
EXTRA_MA = np.linspace(38, 10, 21)
CELLS = [Cell(workload="request", params={"n": n}) for n in range(len(COMPUTE_S))]
IDLE_MA, VOLTS, HZ = 100, 5, 160e6
_EPOCH = datetime(2000, 1, 1, tzinfo=UTC)


@dataclass(frozen=True)
class Noise:
    """Standard deviations, as fractions or as the sigma of a log-normal."""

    cycles_request: float = 0.004
    cycles_run: float = 0.003
    network_median_s: float = 0.03
    network_request: float = 0.6
    network_run: float = 0.25
    stall_rate: float = 0.03
    current_run: float = 0.01
    shared: bool = False
    """Whether all cells of a run have the same run effects."""
    run_dof: int | None = None
    """Draw run effects from Student's t with this many degrees of freedom, at the same variance."""
    run_scale: list[float] = field(default_factory=lambda: [1.0] * len(CELLS))
    """By cell, a factor on its run effects."""

    def run_effects_times(self, factor: float) -> "Noise":
        return replace(self, run_scale=[scale * factor for scale in self.run_scale])


@dataclass(frozen=True)
class Fault:
    """A change to the firmware, as fractions."""

    cycles: float = 0
    active_energy: float = 0
    first_request: float = 0
    throughput_loss: float = 0
    """By an equal wait in every request, sized from the median request: the smaller reading."""
    stall_share: float = 0
    stall_s: float = 0
    """A wait that falls by chance on that share of the requests, and that no cycle shows."""


def run_effects(noise: Noise, rng: np.random.Generator) -> np.ndarray:
    """On cycles, the network, and the idle and extra draw, by cell, in standard deviations."""
    shape = (4, 1 if noise.shared else len(CELLS), 1)
    if dof := noise.run_dof:
        run = rng.standard_t(dof, shape) * np.sqrt((dof - 2) / dof)
    else:
        run = rng.standard_normal(shape)
    return run * np.array(noise.run_scale)[:, None]


def draw(
    noise: Noise,
    rng: np.random.Generator,
    fault: Fault | None = None,
    requests: int = REQUESTS,
    effects: np.ndarray | None = None,
) -> list[Samples]:
    """One run: for each cell, all the samples that the gate could ask for."""
    fault = fault or Fault()
    shape = (len(CELLS), requests)
    effects = run_effects(noise, rng) if effects is None else effects
    cycles_run, network_run, idle_run, extra_run = effects

    usual_s = COMPUTE_S[:, None] * (1 + fault.cycles) * (1 + noise.cycles_run * cycles_run)
    compute_s = usual_s * rng.normal(1, noise.cycles_request, shape)
    first_s = usual_s * rng.normal(1, noise.cycles_request, (len(CELLS), first_requests(requests)))
    network_s = noise.network_median_s * rng.lognormal(0, noise.network_request, shape)
    network_s *= np.exp(noise.network_run * network_run)
    stall_s = (rng.random(shape) < noise.stall_rate) * rng.uniform(0.2, 1, shape)
    if fault.stall_share:
        stall_s += (rng.random(shape) < fault.stall_share) * fault.stall_s
    wait_s = (COMPUTE_S[:, None] + noise.network_median_s) * (1 / (1 - fault.throughput_loss) - 1)
    total_s = compute_s + network_s + stall_s + wait_s
    extra_ma = EXTRA_MA[:, None] * (1 + noise.current_run * extra_run) * (1 + fault.active_energy)
    active_mj = VOLTS * extra_ma * compute_s
    idle_mj = VOLTS * IDLE_MA * (1 + noise.current_run * idle_run) * total_s
    first_cycles = first_s * HZ * (1 + fault.first_request)
    columns = (compute_s * HZ, 1 / total_s, idle_mj + active_mj, active_mj, first_cycles)
    rows = zip(*(column.tolist() for column in columns), strict=True)
    return [dict(zip(NAMES, row, strict=True)) for row in rows]


def baseline_of(drawn: list[list[Samples]], gating: Gating, calibrate: bool = True) -> Baseline:
    """What `joulegate baseline update` and `joulegate calibrate` would store from these runs."""
    runs = [
        Run(
            started=_EPOCH + timedelta(hours=hour),
            elapsed_s=0,
            source=Source(),
            setups={SETUP.rig: SETUP},
            cells=[
                CellResult(cell=cell, rig=SETUP.rig, verdict=Verdict.NO_BASELINE, samples=samples)
                for cell, samples in zip(CELLS, run, strict=True)
            ],
        )
        for hour, run in enumerate(drawn)
    ]
    recorded = recording(runs, SETUP.rig, gating.stalls)
    baseline = updated(None, recorded, "simulated", _EPOCH)
    return calibrated(baseline, recorded, [], _EPOCH) if calibrate else baseline


def sample_until_decided(
    gate: Gate, cell: Cell, supply: Samples, long_run: bool = False
) -> tuple[Judgement, int]:
    """The gate's verdict as a rig would reach it, and how many requests of both kinds it took."""
    names = list(supply)
    taken: Samples = {}
    steady = first = 0
    while wanted := gate.wanted(cell, names, taken, long_run):
        first = wanted.pop(FIRST_REQUEST.name, first)
        steady = max(wanted.values(), default=steady)
        taken = {
            name: values[: first if name == FIRST_REQUEST.name else steady]
            for name, values in supply.items()
        }
    return gate.judge(cell, names, taken), steady + first

"""A made-up sensor for trying the gate on. Its noise is assumed, to fit one published account.

glenn20/upy-esp32-experiments gives 70 ms and 3.3 mC to boot, 1,626 ms and 204 mC once joined by
DHCP, and 2,928 ms and 341 mC once a POST is sent, with some cycles of up to 4.9 s and 490 mC. It
gives no distribution.
"""

from dataclasses import dataclass
from datetime import UTC, datetime

import numpy as np

from bench.gate_model import SETUP
from joulegate.config.gating import Gating
from joulegate.gate.calibration import calibrated
from joulegate.gate.figures import summarise_cell
from joulegate.gate.judge import Gate, Judgement
from joulegate.gate.recording import Recording
from joulegate.gate.update import updated
from joulegate.records.baseline import Baseline
from joulegate.records.cell import Cell, Floor
from joulegate.records.metrics import QUANTITIES, WHOLE_CYCLE, Samples, phase_metric
from joulegate.records.setup import Source
from joulegate.workloads.phases import as_inputs, parse_phases

CYCLES, VOLTS, SLEEP_S = 100, 5, 5
PHASES = {"boot": "rst:0x5", "join": "phy_version", "send": "sta ip:", "sleep": "going to sleep"}
CELL = Cell(
    workload="app",
    params={"name": "sensor"},
    inputs=as_inputs(parse_phases(PHASES)),
    floor=Floor(current_ma=0.0026, resolution_ma=0.0031),  # a zeroed INA228
)
_WAITING_MA = 76
"""The published long cycle took 149 mC more in 1.97 s more."""


@dataclass(frozen=True)
class Noise:
    """Standard deviations, as fractions or as the sigma of a log-normal."""

    wait_median_s: float = 0.25
    """The part of a join, and of a POST, that waits for the network."""
    wait_cycle: float = 0.5
    wait_run: float = 0.1
    retry_share: float = 0.1
    """So many joins take 0.5 to 2 s more, which reaches the published 4.9 s."""
    line_s: float = 0.001
    current_run: float = 0.01
    sleep_run_ma: float = 0.0005
    sleep_cycle_ma: float = 0.0004


@dataclass(frozen=True)
class Firmware:
    sleep_ma: float = 0.01
    more_join_s: float = 0
    more_retry_share: float = 0
    fixed_period: bool = False
    """It sleeps for whatever is left of its period."""


def draw(noise: Noise, firmware: Firmware, rng: np.random.Generator) -> Samples:
    """One run: all the cycles that the gate could ask for."""

    def wait_s() -> np.ndarray:
        day = rng.lognormal(0, noise.wait_run)
        return noise.wait_median_s * (day * rng.lognormal(0, noise.wait_cycle, CYCLES) - 1)

    def jitter(deviation: float) -> np.ndarray:
        return rng.normal(0, deviation, CYCLES)

    retries = rng.random(CYCLES) < noise.retry_share + firmware.more_retry_share
    late_s = {
        "boot": jitter(noise.line_s),
        "join": wait_s() + retries * rng.uniform(0.5, 2, CYCLES) + firmware.more_join_s,
        "send": wait_s(),
    }
    usual = {"boot": (0.07, 3.3, 60), "join": (1.556, 201, 550), "send": (1.302, 137, 550)}
    gain = rng.normal(1, noise.current_run)
    phases = {
        name: (
            seconds + late_s[name],
            gain * (charge_mc + late_s[name] * min(_WAITING_MA, charge_mc / seconds)),
            gain * peak_ma * (1 - np.abs(jitter(0.1))),
        )
        for name, (seconds, charge_mc, peak_ma) in usual.items()
    }
    sleep_s = SLEEP_S + jitter(noise.line_s) - firmware.fixed_period * sum(late_s.values())
    offset_ma = rng.normal(0, noise.sleep_run_ma) + jitter(noise.sleep_cycle_ma)
    sleep_ma = gain * firmware.sleep_ma + offset_ma
    phases["sleep"] = sleep_s, sleep_ma * sleep_s, sleep_ma + 0.2 + jitter(0.02)
    all_s, all_mc, peaks_ma = zip(*phases.values(), strict=True)
    phases[WHOLE_CYCLE] = sum(all_s), sum(all_mc), np.max(peaks_ma, axis=0)
    return {
        phase_metric(name, quantity).name: values.tolist()
        for name, (seconds, mc, peak_ma) in phases.items()
        for quantity, values in zip(
            QUANTITIES, (seconds, mc, mc * VOLTS, mc / seconds, peak_ma), strict=True
        )
    }


def baseline(
    noise: Noise, firmware: Firmware, gating: Gating, runs: int, rng: np.random.Generator
) -> Baseline:
    """Of one run, as `baseline update` takes it. So many further `runs` calibrate it."""

    def recorded(count: int) -> Recording:
        drawn = [summarise_cell(draw(noise, firmware, rng), gating.stalls) for _ in range(count)]
        figures = {name: [run[name] for run in drawn] for name in drawn[0]}
        return Recording(Source(), SETUP, {CELL.id: CELL}, {CELL.id: figures})

    when = datetime(2000, 1, 1, tzinfo=UTC)
    stored = updated(None, recorded(1), "simulated", when)
    return calibrated(stored, recorded(runs), [], when) if runs else stored


def judged(gating: Gating, held_to: Baseline, supply: Samples) -> tuple[Judgement, int]:
    """The verdict as a rig would reach it, and how many cycles that took."""
    gate, names, cycles = Gate(gating, held_to, SETUP), list(supply), 0
    taken: Samples = {}
    while wanted := gate.wanted(CELL, names, taken):
        cycles = max(wanted.values())
        taken = {name: values[:cycles] for name, values in supply.items()}
    return gate.judge(CELL, names, taken), cycles

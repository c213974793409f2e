"""The gate's error rates on a simulated board, beside two simpler rules.

`python -m bench.gate [TRIALS]`. The noise is assumed, not measured: see bench/gate_model.py.
"""

import math
import sys
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass, field
from functools import partial

import numpy as np

from bench.gate_model import (
    CELLS,
    REQUESTS,
    RUNS,
    SETUP,
    Fault,
    Noise,
    baseline_of,
    draw,
    sample_until_decided,
)
from joulegate.gate.judge import Gate
from joulegate.records.metrics import Samples, metric_named
from joulegate.rigs.board.settings import BoardSettings
from joulegate.verdict import Verdict

TRIALS = 2000
GATE, FIXED, T_TEST = RULES = ("Joulegate", "10% on the mean", "t-test per cell")
UNCHANGED, TAKEN = "unchanged runs not green", "requests a cell"
FAULTS = {
    "cycles +2.2%": Fault(cycles=0.022),
    "active energy +7%": Fault(active_energy=0.07),
    "first request +4%": Fault(first_request=0.04),
    "throughput -15%": Fault(throughput_loss=0.15),
}
STALLS = {
    "none": Fault(),
    "1 in 5 waits 10 s": Fault(stall_share=1 / 5, stall_s=10),
    "1 in 5 waits 0.5 s": Fault(stall_share=1 / 5, stall_s=0.5),
    "1 in 20 waits 2 s": Fault(stall_share=1 / 20, stall_s=2),
}
PLANTED_IN = (0, 10, 20)
"""The cells that each fault is tried in. Waiting matters most in the shortest, which is 0."""


@dataclass(frozen=True)
class Scenario:
    noise: Noise = field(default_factory=Noise)
    later: float = 1
    """How much larger the run effects have become since the calibration."""
    calibrated: bool = True


OTHER_NOISE = {
    "all cells share the run effects": Scenario(Noise(shared=True)),
    "run effects have heavy tails (t, 4)": Scenario(Noise(run_dof=4)),
    "one cell drifts 5 times as much": Scenario(Noise(run_scale=[1] * 15 + [5] + [1] * 5)),
    "drift is 1.5 times that calibrated": Scenario(later=1.5),
    "15% of requests stall": Scenario(Noise(stall_rate=0.15)),
    "network run sigma 0.5": Scenario(Noise(network_run=0.5)),
    "never calibrated": Scenario(calibrated=False),
}


def _moments(runs: list[Samples]) -> dict[str, tuple[float, float]]:
    """By metric, the mean of all the samples and its variance."""
    pooled = {name: np.concatenate([run[name] for run in runs]) for name in runs[0]}
    return {name: (each.mean(), each.var(ddof=1) / len(each)) for name, each in pooled.items()}


def _simple_rules(before: dict[str, tuple[float, float]], now: Samples) -> dict[str, bool]:
    """Whether each rule fails a cell, given all its requests. The t-test is one-sided, at 5%."""
    fixed = t_test = False
    for name, (mean, variance) in _moments([now]).items():
        base, base_variance = before[name]
        worse = (base - mean) if metric_named(name).higher_is_better else (mean - base)
        fixed |= worse > 0.1 * base
        t_test |= worse > 1.66 * math.sqrt(variance + base_variance)
    return {FIXED: bool(fixed), T_TEST: bool(t_test)}


def trial(scenario: Scenario, rivals: bool, seed: int) -> Counter:
    """A fresh baseline and calibration, then an unchanged run and one with each fault."""
    rng = np.random.default_rng(seed)
    gating = BoardSettings()
    past = [draw(scenario.noise, rng) for _ in range(RUNS)]
    gate = Gate(gating, baseline_of(past, gating, scenario.calibrated), SETUP)
    before = [_moments(list(runs)) for runs in zip(*past, strict=True)] if rivals else []
    noise = scenario.noise.run_effects_times(scenario.later)

    counts: Counter = Counter()
    for n, samples in enumerate(draw(noise, rng)):
        judgement, requests = sample_until_decided(gate, CELLS[n], samples)
        counts[TAKEN] += requests
        failed = {GATE: not judgement.verdict.green}
        for rule, fails in (failed | (_simple_rules(before[n], samples) if rivals else {})).items():
            counts[UNCHANGED, rule] |= fails
    for title, fault in FAULTS.items():
        run = draw(noise, rng, fault)
        for n in PLANTED_IN:
            judgement, _ = sample_until_decided(gate, CELLS[n], run[n])
            caught = {GATE: judgement.verdict is Verdict.REGRESSION}
            for rule, fails in (
                caught | (_simple_rules(before[n], run[n]) if rivals else {})
            ).items():
                counts[title, rule, n] += fails
    return counts


def stall_trial(seed: int) -> Counter:
    """Whether a long run in the shortest cell fails, with each kind of stall."""
    rng, gating = np.random.default_rng(seed), BoardSettings()
    gate = Gate(gating, baseline_of([draw(Noise(), rng) for _ in range(RUNS)], gating), SETUP)
    runs = {title: draw(Noise(), rng, fault)[0] for title, fault in STALLS.items()}
    return Counter(
        title
        for title, run in runs.items()
        if not sample_until_decided(gate, CELLS[0], run, long_run=True)[0].verdict.green
    )


def rates(counts: Counter, trials: int, rule: str = GATE) -> dict[str, float]:
    """The share of unchanged runs that a rule fails, and of each fault in its worst cell."""
    caught = {title: min(counts[title, rule, n] for n in PLANTED_IN) for title in FAULTS}
    return {name: n / trials for name, n in ({UNCHANGED: counts[UNCHANGED, rule]} | caught).items()}


def requests_a_cell(counts: Counter, trials: int) -> float:
    return counts[TAKEN] / trials / len(CELLS)


def main(trials: int = TRIALS, first_seed: int = 0) -> None:
    with ProcessPoolExecutor() as pool:

        def simulate(scenario: Scenario, count: int, rivals: bool = False) -> Counter:
            seeds = range(first_seed, first_seed + count)
            return sum(pool.map(partial(trial, scenario, rivals), seeds, chunksize=20), Counter())

        counts = simulate(Scenario(), trials, rivals=True)
        print(f"The gate on a simulated board: {trials:,} trials of {len(CELLS)} cells\n")
        print(f"{'':28}" + "".join(f"{rule:>18}" for rule in RULES))
        by_rule = [rates(counts, trials, rule) for rule in RULES]
        for name in by_rule[0]:
            label = name if name == UNCHANGED else f"{name} caught"
            print(f"{label:28}" + "".join(f"{each[name]:18.2%}" for each in by_rule))
        print(f"{TAKEN:28}{requests_a_cell(counts, trials):18.1f}" + f"{REQUESTS:18}" * 2)

        fewer = max(trials // 10, 1)
        print(f"\nOne cell's long run, {fewer:,} trials: not green\n")
        failed = sum(pool.map(stall_trial, range(first_seed, first_seed + fewer)), Counter())
        for title in STALLS:
            print(f"{title:28}{failed[title] / fewer:18.1%}")

        print(f"\nUnder other noise, {fewer:,} trials each\n")
        titles = ("not green", *(title.split()[0] for title in FAULTS), "requests")
        print(f"{'':38}" + "".join(f"{title:>11}" for title in titles))
        for name, scenario in OTHER_NOISE.items():
            counts = simulate(scenario, fewer)
            shares = "".join(f"{share:11.1%}" for share in rates(counts, fewer).values())
            print(f"{name:38}{shares}{requests_a_cell(counts, fewer):11.1f}")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))

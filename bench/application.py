"""The gate on an application: its error rates, and the stand-in bench with each meter.

`python -m bench.application [gate|meters]`. Nothing here is measured on hardware.
"""

import fcntl
import os
import sys
import tempfile
from collections import Counter
from dataclasses import replace
from pathlib import Path
from statistics import median

import numpy as np

from bench.application_model import Firmware, Noise, baseline, draw, judged
from joulegate import api
from joulegate.records.metrics import metric_named
from joulegate.report import words
from joulegate.rigs.board.settings import BoardSettings
from joulegate.suite.result import Result
from joulegate.verdict import Verdict
from tests.support import modem_lines
from tests.support.board_project import BoardProject
from tests.support.i2c import preload_environ
from tests.support.meters import KINDS
from tests.support.stand_in_application import PHASES, Step, sensor_cycle, true_charges, write_build
from tests.support.stand_in_board import StandInBoard

TRIALS = 2000
CALIBRATION_RUNS = 5
SCENARIOS = {
    "as published": (Noise(), Firmware(), 0),
    "the same, calibrated": (Noise(), Firmware(), CALIBRATION_RUNS),
    "wakes at fixed times": (Noise(), Firmware(fixed_period=True), 0),
    "waits vary 2.5 times as much by run": (Noise(wait_run=0.25), Firmware(), 0),
    "waits are 3 times as long": (Noise(wait_median_s=0.75), Firmware(), 0),
}
FAULTS = {
    "join +300 ms": ("join", {"more_join_s": 0.3}),
    "sleep 10 to 20 µA": ("sleep", {"sleep_ma": 0.02}),
    "retries 10% to 50%": ("join", {"more_retry_share": 0.4}),
}
# The seconds of the join and of the sending in the published cycles, after 70 ms of boot.
SHAPES = {"static, MQTT": (0.664, 0.04), "DHCP, POST": (1.556, 1.302)}


def failing_phases(comparisons: list) -> set[str]:
    return {metric_named(c.metric).phase for c in comparisons if c.verdict is Verdict.REGRESSION}


def trial(noise: Noise, firmware: Firmware, runs: int, seed: int, faults: bool) -> Counter:
    rng, gating = np.random.default_rng(seed), BoardSettings()
    held_to = baseline(noise, firmware, gating, runs, rng)
    judgement, cycles = judged(gating, held_to, draw(noise, firmware, rng))
    counts = Counter({"not green": not judgement.verdict.green, "cycles": cycles})
    for title, (phase, change) in FAULTS.items() if faults else ():
        judgement, _ = judged(gating, held_to, draw(noise, replace(firmware, **change), rng))
        counts[title] += phase in failing_phases(judgement.comparisons)
    return counts


def error_rates() -> None:
    print(f"A simulated sensor: {TRIALS:,} unchanged runs, and {TRIALS // 10} with each fault\n")
    print(f"{'':38}{'not green':>10}{'cycles':>8}" + "".join(f"{each:>20}" for each in FAULTS))
    for title, scenario in SCENARIOS.items():
        counts = Counter()
        for seed in range(5000, 5000 + TRIALS):
            counts.update(trial(*scenario, seed, faults=seed % 10 == 0))
        not_green, cycles = (counts[each] / TRIALS for each in ("not green", "cycles"))
        caught = "".join(f"{counts[each] / (TRIALS // 10):20.1%}" for each in FAULTS)
        print(f"{title:38}{not_green:10.2%}{cycles:8.1f}{caught}")


def on_stand_in(kind: str, folder: Path) -> None:
    project = BoardProject(folder)

    def measure(steps: list[Step], requests: int | None = None, store: bool = False) -> Result:
        write_build(project.root / "build", [steps])
        board.played.clear()
        with api.open_bench(project.load(requests=requests), record=store) as bench:
            result = bench.app("build", PHASES)
            if store:
                api.update_baseline(project.load(), "first", stored=[bench.results])
        return result

    with StandInBoard(folder, kind) as board:
        project.meter = board.bus.settings
        for title, seconds in SHAPES.items():
            samples = measure(sensor_cycle(*seconds, sleep_ma=15, sleep_s=1), 5).record.samples
            errors = (
                f"{name} {median(samples[f'{name}.charge_mc']) / true_mc - 1:+.2%}"
                for name, true_mc in true_charges(board).items()
            )
            print(f"{kind:8}{title:22}error of charge: {', '.join(errors)}", flush=True)

        join_s, send_s = SHAPES["static, MQTT"]
        measure(sensor_cycle(join_s, send_s, 0.01, 1), 12, store=True)
        for title, metric, more_s, sleep_ma in (
            ("unchanged", "cycle.charge_mc", 0, 0.01),
            ("sleep 10 to 20 µA", "sleep.mean_ma", 0, 0.02),
            ("sleep +1.5 mA", "sleep.mean_ma", 0, 1.51),
            ("join +300 ms", "join.duration_s", 0.3, 0.01),
        ):
            record = measure(sensor_cycle(join_s + more_s, send_s, sleep_ma, 1)).record
            shown = [
                f"{metric}: {words.before(each)} -> {words.now(each)} {words.change(each)}"
                for each in record.comparisons
                if each.metric == metric
            ]
            why = record.cause[:1] if shown else [record.reason]
            print(f"{kind:8}{title:22}{record.verdict:11}", *shown, *why, flush=True)


def meters() -> None:
    print("\nThe stand-in bench, in real time\n")
    fcntl.ioctl = modem_lines.ioctl
    os.environ.update(preload_environ())
    for kind in KINDS:
        with tempfile.TemporaryDirectory() as folder:
            on_stand_in(kind, Path(folder))


if __name__ == "__main__":
    for part in sys.argv[1:] or ("gate", "meters"):
        {"gate": error_rates, "meters": meters}[part]()

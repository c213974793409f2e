"""`--against`, `bisect` and `tune` on the virtual rig, beside the plain way to each answer."""

import re
import subprocess
import sys
import tempfile
import time
from itertools import product
from pathlib import Path

from bench.virtual import ENVIRONMENT, timed
from joulegate import api
from joulegate.tune.options import lines_of
from joulegate.tune.trials import Trials
from tests.support.history import FIRST, History, work

COMMITS, GUILTY = 1000, 617
CELL = "https_request and secp256r1-160mhz"
REQUESTS = "--requests=10"


def joulegate(history: History, *arguments: str) -> tuple[float, str]:
    start_s = time.perf_counter()
    command = [sys.executable, "-m", "joulegate", *arguments]
    output = subprocess.check_output(command, cwd=history.root, env=ENVIRONMENT, text=True)
    return time.perf_counter() - start_s, output


def with_suite(root: Path) -> History:
    """With ESP-IDF's default options."""
    history = History(root)
    suite = Path(__file__).parents[1] / "tests" / "regression"
    history.commit(FIRST | {path.name: path.read_text() for path in suite.glob("*.py")})
    return history


def against(history: History) -> None:
    print(f"{'':34}{'baseline':>10}{'--against':>11}{'ratio':>7}")
    for title, keyword in {"One cell": CELL, "The 21-cell matrix": "https_request"}.items():
        joulegate(history, "baseline", "update", "--reason=bench", "-k", keyword)
        plain, both = (
            min(timed("pytest", "-k", keyword, *more, cwd=history.root)[0] for _ in range(2))
            for more in ([], ["--against=HEAD"])
        )
        print(f"{title:34}{plain:9.1f}s{both:10.1f}s{both / plain:7.1f}")


def bisect(history: History) -> None:
    line = history.import_line(COMMITS, {GUILTY: work(1.05)})
    timed("pytest", "--against=HEAD", cwd=history.root)
    one_s, _ = timed("pytest", "--record", "--requests=60", cwd=history.root)
    seconds, output = joulegate(history, "bisect", line[0], line[-1])
    assert line[GUILTY] in output.splitlines()[-1]
    count = re.search(r"(\d+) measurements", output)[1]
    print(
        f"\nbisect, {COMMITS:,} commits: {count} measurements in {seconds:.0f} s, "
        f"{seconds / one_s:.1f} times one run"
    )


def tune(history: History) -> None:
    seconds, output = joulegate(history, "tune", "-k", CELL, REQUESTS)
    builds = int(re.search(r"in (\d+) builds", output)[1])
    print(f"\ntune: {builds} builds in {seconds:.0f} s, with the check of the whole suite")

    start_s = time.perf_counter()
    project = api.load_project(start=history.root).with_options(requests=10)
    trials = Trials(project, ["-k", CELL], lambda _: None)
    choices = {}
    for change in trials.changes():
        choices.setdefault(change.option, [None]).append(change)
    everything = [frozenset(filter(None, each)) for each in product(*choices.values())]
    energy = {
        lines_of(changes): costs["energy"].ratio
        for changes, costs in zip(everything, trials.measure(everything), strict=True)
        if costs
    }
    all_s = time.perf_counter() - start_s
    found = energy[tuple(output.partition("defaults:\n")[2].split())]
    single = min(ratio for lines, ratio in energy.items() if len(lines) == 1)
    print(f"every combination: {len(everything)} builds in {all_s:.0f} s")
    print(
        f"tune took {builds / len(everything):.0%} of the builds. Energy: {found - 1:+.1%} with "
        f"its answer, {min(energy.values()) - 1:+.1%} at best, {single - 1:+.1%} with one option"
    )


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        history = with_suite(Path(folder, "suite"))
        against(history)
        bisect(History(Path(folder, "long")))
        tune(history)


if __name__ == "__main__":
    main()

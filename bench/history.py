"""What reports cost: one run's files, and the history page of 100 and of 1,000 runs."""

import subprocess
import sys
import tempfile
import time
from pathlib import Path

from joulegate.records.detail import save_details
from joulegate.records.run import save_run
from tests.support.report_runs import details_of, run_of, suite

# In a new interpreter, so that imports count. As in pytest, the records are loaded already.
_WRITE = """
import sys, time
from pathlib import Path
from joulegate.records.detail import load_details
from joulegate.records.run import load_run
path = Path(sys.argv[1])
run, details = load_run(path), load_details(path)
start = time.perf_counter()
from joulegate.report.files import write_results
write_results(path.parent, run, details, details)
print(time.perf_counter() - start)
"""


def one_run(folder: Path, copies: int, samples: int) -> tuple[float, int]:
    cells = [
        each.model_copy(update={"cell": each.cell.model_copy(update={"workload": workload})})
        for copy in range(copies)
        for each in suite(1.3, samples=samples)
        if (workload := each.cell.workload + "_" * copy)
    ]
    save_run(folder / "run.json", run_of(cells))
    save_details(folder / "run.json", details_of(cells))
    seconds = subprocess.check_output([sys.executable, "-c", _WRITE, folder / "run.json"])
    return float(seconds), (folder / "report.html").stat().st_size


def history(folder: Path, runs: int) -> tuple[float, int]:
    levels = [suite(factor) for factor in (1.0, 1.05, 1.02)]
    for number in range(runs):
        save_run(folder / f"{number}.json", run_of(levels[number // 25 % 3], number))
    command = [sys.executable, "-m", "joulegate", "report", str(folder)]
    start = time.perf_counter()
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
    return time.perf_counter() - start, (folder / "history.html").stat().st_size


def main() -> None:
    def row(name: str, seconds: float, size: int) -> float:
        print(f"{name:<46}{seconds:>8.2f}{size / 1e6:>9.2f}")
        return seconds

    print(f"{'Reports':<46}{'seconds':>8}{'page MB':>9}")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        row("a run's files, 70 cells of 5 samples", *one_run(folder / "a", 1, 5))
        row("a run's files, 210 cells of 1,000 samples", *one_run(folder / "b", 3, 1000))
        few = row("history, 100 runs of 70 cells", *history(folder / "c", 100))
        many = row("history, 1,000 runs of 70 cells", *history(folder / "d", 1000))
    print(f"Ten times the runs take {many / few:.1f} times as long.")


if __name__ == "__main__":
    main()

"""The experiments of published papers, run on a rig and set beside what the papers found."""

import csv
import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import product
from pathlib import Path
from typing import NamedTuple, TypeVar

from rich.console import Console
from rich.progress import track

from joulegate import api
from joulegate.config.project import Project
from joulegate.config.settings import TEST_KEYS
from joulegate.errors import Crash, RigFault, UsageError
from joulegate.gate.figures import costs, mean_and_deviation
from joulegate.records.metrics import Metric, Samples
from joulegate.records.run import CellResult, save_run
from joulegate.records.setup import Setup
from joulegate.suite.bench import Bench
from joulegate.suite.result import Result
from joulegate.verdict import Verdict
from joulegate.workloads.inputs import obstacle

K = TypeVar("K")

_STANDARD_ERRORS = 2


class Mean(NamedTuple):
    value: float
    error: float
    """Its standard error."""


def mean_cost(samples: Samples, metric: Metric) -> Mean:
    """Of all the samples, as the papers take it. For throughput, the cost is seconds."""
    spent = costs(metric, samples[metric.name])
    mean, deviation = mean_and_deviation(spent)
    return Mean(mean, deviation / math.sqrt(len(spent)))


def all_less(pairs: Iterable[tuple[Mean, Mean]]) -> bool | None:
    """Whether each pair's first is below its second. None if noise could hide the answer."""
    gaps = [(b.value - a.value, _STANDARD_ERRORS * math.hypot(a.error, b.error)) for a, b in pairs]
    if any(gap < -noise for gap, noise in gaps):
        return False
    return True if gaps and all(gap > noise for gap, noise in gaps) else None


def published(name: str, beside: str = __file__) -> dict[str, dict[str, float]]:
    """A table in data/, by row and then column. Each file begins with its source."""
    lines = Path(beside).with_name("data").joinpath(name).read_text("utf-8").splitlines()
    (_, *columns), *rows = csv.reader(line for line in lines if not line.startswith("#"))
    return {
        row: {column: float(text) for column, text in zip(columns, texts, strict=True) if text}
        for row, *texts in rows
    }


def require(project: Project, modes: Sequence[str], clocks_mhz: Sequence[int]) -> None:
    """Refuses, before anything is measured, a project that lacks a cell of a paper's."""
    for mode, key, mhz in product(modes, TEST_KEYS, clocks_mhz):
        if why := obstacle(project, mode, key, mhz):
            raise UsageError(f"this study needs {mode} requests with {key} at {mhz} MHz, but {why}")


@dataclass(frozen=True)
class Recorder:
    """Measures a study's cells, a run for each firmware image, and keeps the runs in `folder`."""

    requests: int
    folder: Path
    console: Console

    def record(
        self, name: str, project: Project, cells: Mapping[K, Callable[[Bench], Result]]
    ) -> tuple[Setup, dict[K, CellResult]]:
        """A fault is raised, since a study needs every cell."""
        results: dict[K, CellResult] = {}
        with api.open_bench(project.with_options(requests=self.requests), record=True) as bench:
            setup = bench.session.rig.setup
            try:
                for key in track(list(cells), name, console=self.console):
                    results[key] = result = cells[key](bench).record
                    if result.verdict is not Verdict.NO_BASELINE:
                        fault = Crash if result.verdict is Verdict.CRASH else RigFault
                        raise fault(f"{result.cell.id}: {result.reason}", result.log)
            finally:  # on a board, what was measured so far may have taken an hour
                save_run(self.folder / f"{name}.json", bench.results.run)
        return setup, results

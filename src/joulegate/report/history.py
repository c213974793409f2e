"""A folder of runs as trends, and the commits at which they stepped."""

from array import array
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from pathlib import Path
from statistics import median
from typing import NamedTuple

from joulegate.errors import UsageError
from joulegate.records.run import Run, load_run
from joulegate.report import words
from joulegate.verdict import Verdict

_DEFAULT_TOLERANCE = 0.01
_LEVEL_RUNS = 5
_HOLDING_RUNS = 3
_NOISE_FROM_RUNS = 8
# The median difference of neighbours is about one standard deviation.
_NOISE_MULTIPLE = 3


@dataclass(frozen=True)
class Entry:
    """One run of one rig, without its cells."""

    run: Run
    verdict: Verdict
    tally: str


class Step(NamedTuple):
    at: int
    """The index of the first run on the new level."""
    before: float
    after: float


@dataclass(frozen=True)
class Trend:
    """One metric of one cell, in the runs that measured it."""

    cell: str
    metric: str
    runs: Sequence[int]
    values: Sequence[float]
    steps: Sequence[Step]
    has_floor: bool = False
    """Some values are the meter's floor, which the metric was under."""


@dataclass(frozen=True)
class RigHistory:
    entries: Sequence[Entry]
    """Oldest first."""
    trends: Sequence[Trend]


@dataclass(frozen=True)
class History:
    rigs: dict[str, RigHistory]
    unreadable: list[str]
    """An error for each file that was left out."""


@dataclass
class _Column:
    """Arrays, since a thousand runs hold a million figures."""

    runs: "array[int]" = field(default_factory=lambda: array("I"))
    values: "array[float]" = field(default_factory=lambda: array("d"))
    tolerance: float = _DEFAULT_TOLERANCE
    has_floor: bool = False


def run_files(folder: Path) -> list[Path]:
    return sorted(folder.rglob("*.json"))


def read_history(paths: Iterable[Path]) -> History:
    """Only one run's samples are in memory at a time."""
    entries: dict[str, list[Entry]] = defaultdict(list)
    columns: dict[str, dict[tuple[str, str], _Column]] = defaultdict(lambda: defaultdict(_Column))
    unreadable = []
    for path in paths:
        try:
            run = load_run(path)
        except UsageError as error:
            unreadable.append(str(error))
            continue
        for rig in words.rigs(run):
            part = run.model_copy(update={"cells": [each for each in run.cells if each.rig == rig]})
            for result in part.cells:
                cell = result.cell.id
                for figure in words.figures(result).values():
                    column = columns[rig][cell, figure.metric]
                    column.runs.append(len(entries[rig]))
                    column.values.append(figure.now)
                    column.tolerance = figure.tolerance or column.tolerance
                    column.has_floor |= figure.now_under
            bare = run.model_copy(update={"cells": []})
            entries[rig].append(Entry(bare, part.verdict, words.tally(part)))
    return History({rig: _in_order(entries[rig], columns[rig]) for rig in entries}, unreadable)


def _in_order(entries: list[Entry], columns: dict[tuple[str, str], _Column]) -> RigHistory:
    order = sorted(range(len(entries)), key=lambda index: entries[index].run.started)
    place = {index: rank for rank, index in enumerate(order)}
    trends = []
    for (cell, metric), column in columns.items():
        runs, values = zip(
            *sorted(zip((place[index] for index in column.runs), column.values, strict=True)),
            strict=True,
        )
        steps = [step._replace(at=runs[step.at]) for step in find_steps(values, column.tolerance)]
        trends.append(
            Trend(cell, metric, array("I", runs), array("d", values), steps, column.has_floor)
        )
    return RigHistory([entries[index] for index in order], trends)


def find_steps(values: Sequence[float], tolerance: float) -> list[Step]:
    """Where the values leave their level, by more than the tolerance and the noise, and stay away.

    A lone spike is no step, unless it is the newest value, which may yet prove to be one.
    """
    noise = 0.0
    if len(values) >= _NOISE_FROM_RUNS:
        noise = _NOISE_MULTIPLE * median(abs(b - a) for a, b in pairwise(values))
    steps: list[Step] = []
    for index in range(1, len(values)):
        start = max(index - _LEVEL_RUNS, steps[-1].at if steps else 0)
        level = median(values[start:index])
        margin = max(tolerance * abs(level), noise)
        ahead = values[index : index + _HOLDING_RUNS]
        if min(ahead) > level + margin or max(ahead) < level - margin:
            steps.append(Step(index, level, values[index]))
    return steps

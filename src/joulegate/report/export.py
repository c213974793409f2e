"""A run for other tools: spreadsheets, Bencher and github-action-benchmark."""

import csv
import io
import json
import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

from joulegate.records.metrics import metric_named
from joulegate.records.run import CellResult, Comparison, Run
from joulegate.report import words
from joulegate.text import without_controls

_COLUMNS = (
    *("commit", "branch", "started", "rig", "modelled", "cell", "workload", "verdict", "metric"),
    *("unit", "value", "baseline", "change", "tolerance", "samples", "reason"),
)
_FORMULA = re.compile(r"\s*[=+\-@]|[\t\r]")


def to_csv(run: Run) -> str:
    """A row for each metric of each cell. A cell that was not measured has one, with no value."""
    text = io.StringIO()
    writer = csv.DictWriter(text, _COLUMNS, lineterminator="\n", quoting=csv.QUOTE_NONNUMERIC)
    writer.writeheader()
    for result in run.cells:
        cell: dict[str, object] = {
            "commit": run.source.commit,
            "branch": run.source.branch,
            "started": run.started.isoformat(),
            "rig": result.rig,
            "modelled": "yes" if words.is_modelled(run, result.rig) else "no",
            "cell": result.cell.id,
            "workload": result.cell.workload,
            "verdict": result.verdict,
            "reason": result.reason,
        }
        figures = [_csv_figure(result, each) for each in words.figures(result).values()]
        for figure in figures or [{}]:
            writer.writerow({name: _inert(value) for name, value in (cell | figure).items()})
    return text.getvalue()


def _csv_figure(result: CellResult, figure: Comparison) -> dict[str, object]:
    return {
        "metric": figure.metric,
        "unit": metric_named(figure.metric).unit,
        "value": words.now(figure) if figure.now_under else figure.now,
        "baseline": words.before(figure) if figure.baseline_under else figure.baseline,
        "change": figure.change,
        "tolerance": figure.tolerance,
        "samples": len(result.samples.get(figure.metric, ())),
    }


def _inert(value: object) -> object:
    """A spreadsheet runs text that starts like a formula, unless an apostrophe comes first."""
    if not isinstance(value, str):
        return value
    text = without_controls(value)
    return f"'{text}" if _FORMULA.match(text) else text


def to_bencher(run: Run) -> str:
    """Bencher Metric Format 0, which a Bencher project reads by default."""
    return _json({_name(run, each, each.cell.id): _measures(each) for each in _measured(run)})


def to_bencher_v1(run: Run) -> str:
    """Bencher Metric Format 1, in which a cell's parameters are fields."""
    benchmarks = defaultdict(list)
    for result in _measured(run):
        variant = {"parameters": result.cell.params, "measures": _measures(result)}
        benchmarks[_name(run, result, result.cell.workload)].append(variant)
    return _json(benchmarks)


def _measures(result: CellResult) -> dict[str, dict[str, float]]:
    measures = {}
    for name, figure in words.figures(result).items():
        if figure.now_under:  # these formats have only numbers, and a floor is no measurement
            continue
        values = result.samples.get(name) or [figure.now]
        measures[name] = {
            "value": figure.now,
            "lower_value": min(values),
            "upper_value": max(values),
        }
    return measures


def to_github(run: Run, higher_is_better: bool) -> str:
    """For github-action-benchmark, which takes one direction a file."""
    return _json(
        [
            {
                "name": _name(run, result, f"{result.cell.id} {metric.title}"),
                "unit": metric.unit,
                "value": measure["value"],
                "range": f"± {(measure['upper_value'] - measure['lower_value']) / 2:.4g}",
                "extra": str(result.verdict),
            }
            for result in _measured(run)
            for name, measure in _measures(result).items()
            if (metric := metric_named(name)).higher_is_better == higher_is_better
        ]
    )


def _measured(run: Run) -> Iterator[CellResult]:
    return filter(words.figures, run.cells)


def _name(run: Run, result: CellResult, name: str) -> str:
    """With its rig, so that a modelled series never runs on into a measured one."""
    return f"{words.rig_label(run, result.rig)}: {name}"


def _json(data: Any) -> str:
    return json.dumps(data, indent=2) + "\n"


FORMATS: dict[str, Callable[[Run], str]] = {
    "csv": to_csv,
    "bencher": to_bencher,
    "bencher-v1": to_bencher_v1,
    "github-smaller": partial(to_github, higher_is_better=False),
    "github-bigger": partial(to_github, higher_is_better=True),
}

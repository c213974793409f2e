"""`joulegate compare`."""

from pathlib import Path

import click
from rich.console import Console

from joulegate.config.base import parse_percent
from joulegate.config.gating import BoardGating, GatewayGating, Gating
from joulegate.config.options import Options
from joulegate.config.project import find_project
from joulegate.files import read_text
from joulegate.gate.compare import Side, compared
from joulegate.records.base import RECORD_LIMIT_BYTES, parse
from joulegate.records.baseline import Baseline, Calibration, load_baseline
from joulegate.records.detail import details_if_readable
from joulegate.records.run import Run, run_file
from joulegate.records.setup import Setup
from joulegate.report.files import write_results
from joulegate.report.terminal import print_run

_DEFAULTS = {"board": BoardGating, "gateway": GatewayGating}


def _side(path: Path) -> Side:
    path = run_file(path)
    text = read_text(path, RECORD_LIMIT_BYTES)
    record = parse(text, path, Run) if '"elapsed_s":' in text else parse(text, path, Baseline)
    return Side(path, record, details_if_readable(path))


def _rules(setup: Setup) -> tuple[Gating, Calibration | None]:
    """Those of the rig in this project. Two files can be compared outside any project too."""
    project = find_project(Options(rig=setup.rig))
    if project and setup.rig in project.settings.rigs and project.rig.kind == setup.kind:
        baseline = load_baseline(project.baseline_path)
        return project.rig, baseline.calibration if baseline else None
    return _DEFAULTS.get(setup.kind, Gating)(), None


@click.command()
@click.argument("a", type=click.Path(path_type=Path))
@click.argument("b", type=click.Path(path_type=Path))
@click.option("--tolerance", type=parse_percent, metavar="0.5%", help="Override every tolerance.")
@click.option(
    "--out",
    type=click.Path(file_okay=False, path_type=Path),
    help="Also write run.json, summary.md and report.html here.",
)
def command(a: Path, b: Path, tolerance: float | None, out: Path | None) -> None:
    """Hold the cells of B to A, and exit as a run with those verdicts would.

    Each is a run.json, a results folder or a baseline file.
    """
    before, now = _side(a), _side(b)
    if out and out.resolve() in (side.path.resolve().parent for side in (before, now)):
        raise click.BadParameter("it holds one of the two; choose another", param_hint="--out")
    run = compared(before, now, _rules, tolerance)
    if out:
        write_results(out, run, dict(now.details), dict(before.details))
    print_run(run, Console())
    raise click.exceptions.Exit(run.verdict.exit_code)

"""`joulegate compare`."""

from pathlib import Path

import click
from rich.console import Console

from joulegate import api
from joulegate.config.base import parse_percent
from joulegate.records.run import run_file
from joulegate.report.files import write_results
from joulegate.report.terminal import print_run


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
    if out and out.resolve() in (run_file(side).resolve().parent for side in (a, b)):
        raise click.BadParameter("it holds one of the two; choose another", param_hint="--out")
    results = api.compare(a, b, tolerance)
    if out:
        write_results(out, results.run, results.details, results.baseline_details)
    print_run(results.run, Console())
    raise click.exceptions.Exit(results.exit_code)

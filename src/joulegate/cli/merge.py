"""`joulegate merge`."""

from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path

import click
from rich.console import Console

from joulegate.config.options import Options
from joulegate.config.project import load_project
from joulegate.gate.merge import Suite, merged
from joulegate.records.baseline import load_baseline
from joulegate.records.detail import Detail, details_if_readable
from joulegate.records.run import load_run, run_file
from joulegate.report.files import write_results
from joulegate.report.terminal import print_run
from joulegate.suite.collect import selected_tests


@click.command()
@click.argument("paths", nargs=-1, type=click.Path(path_type=Path), metavar="RUN...")
@click.option(
    "--out",
    required=True,
    type=click.Path(file_okay=False, path_type=Path),
    help="The folder for run.json, summary.md and report.html.",
)
@click.option(
    "--rig",
    "rigs",
    multiple=True,
    metavar="NAME",
    help="A rig that must be there; may be repeated. By default each one that has `runs_on`.",
)
def command(paths: tuple[Path, ...], out: Path, rigs: tuple[str, ...]) -> None:
    """Join runs of one commit, and exit as one run of all their cells would.

    A cell that joulegate.toml assigns to a rig, and that no run has, is a rig fault. Any other
    cell of the rig's baseline that no run has is inconclusive.
    """
    project = load_project()
    files = [run_file(path) for path in paths]
    if out.resolve() in (file.resolve().parent for file in files):
        raise click.BadParameter("it holds one of the runs; choose another", param_hint="--out")
    runs = [load_run(file) for file in files]
    rigs = rigs or tuple(name for name, rig in project.settings.rigs.items() if rig.runs_on)
    names = dict.fromkeys([*(result.rig for run in runs for result in run.cells), *rigs])
    if not names:
        raise click.UsageError("there is nothing to merge: give a RUN")
    projects = {name: replace(project, options=Options(rig=name)) for name in names}
    baselines = {name: details_if_readable(each.baseline_path) for name, each in projects.items()}
    suites = {
        name: Suite(selected_tests(each), load_baseline(each.baseline_path), each.rig.limits)
        for name, each in projects.items()
    }
    run = merged(runs, suites, datetime.now(UTC))

    details: dict[str, Detail] = {}
    for file in files:
        details |= details_if_readable(file)
    before = {
        result.cell.id: detail
        for result in run.cells
        if (detail := baselines[result.rig].get(result.cell.id))
    }
    write_results(out, run, details, before, project.settings.battery)
    print_run(run, Console())
    raise click.exceptions.Exit(run.verdict.exit_code)

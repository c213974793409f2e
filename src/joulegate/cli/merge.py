"""`joulegate merge`."""

from pathlib import Path

import click
from rich.console import Console

from joulegate import api
from joulegate.config.project import load_project
from joulegate.records.run import run_file
from joulegate.report.files import write_results
from joulegate.report.terminal import print_run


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
    rigs = rigs or tuple(name for name, rig in project.settings.rigs.items() if rig.runs_on)
    results = api.merge(project, [api.load_results(file) for file in files], rigs)
    battery = project.settings.battery
    write_results(out, results.run, results.details, results.baseline_details, battery)
    print_run(results.run, Console())
    raise click.exceptions.Exit(results.exit_code)

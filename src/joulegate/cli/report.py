"""`joulegate report`."""

from pathlib import Path

import click

from joulegate.config.project import find_project
from joulegate.errors import UsageError
from joulegate.files import write_atomically
from joulegate.records.run import run_file
from joulegate.report.files import redraw
from joulegate.report.folder import REPORT_FILE, SUMMARY_FILE
from joulegate.report.history import read_history, run_files
from joulegate.report.history_page import history_page
from joulegate.text import printable


@click.command()
@click.argument("path", type=click.Path(exists=True, path_type=Path), default="results")
@click.option(
    "--out",
    type=click.Path(dir_okay=False, path_type=Path),
    help="The page to write. By default report.html beside a run, or history.html in the folder.",
)
def command(path: Path, out: Path | None) -> None:
    """Draw a run, or the history in a folder of runs.

    PATH is a run.json, a results folder (by default results), or a folder with runs as .json
    files at any depth.
    """
    record = run_file(path)
    # A results folder may hold a study's runs or an export too, and is still one run's.
    is_results = record.exists() and (path / SUMMARY_FILE).exists()
    if path.is_file() or is_results or run_files(path) == [record]:
        battery = project.settings.battery if (project := find_project()) else None
        html, default = redraw(record, battery), record.with_name(REPORT_FILE)
    else:
        history = read_history(run_files(path))
        for error in history.unreadable:
            click.echo(printable(f"joulegate: left out {error}"), err=True)
        if not history.rigs:
            raise UsageError(f"{path}: no run that can be read")
        html, default = history_page(history).html(), path / "history.html"
    write_atomically(out or default, html)
    click.echo(out or default)

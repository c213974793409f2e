"""`joulegate export`."""

from pathlib import Path

import click

from joulegate.files import write_atomically
from joulegate.records.run import load_run
from joulegate.report import words
from joulegate.report.export import FORMATS


@click.command()
@click.argument("path", type=click.Path(path_type=Path), default="results", metavar="[RUN]")
@click.option(
    "--format",
    "format_name",
    type=click.Choice(list(FORMATS), case_sensitive=False),
    default="csv",
    show_default=True,
    help="github-action-benchmark takes a file for each direction: smaller or bigger is better.",
)
@click.option("--out", type=click.Path(path_type=Path), help="Write this file, not to stdout.")
def command(path: Path, format_name: str, out: Path | None) -> None:
    """Write a run as CSV, or for Bencher or github-action-benchmark.

    RUN is a run.json or its folder, by default results.
    """
    run = load_run(path)
    text = FORMATS[format_name](run)
    if format_name != "csv" and (lacking := sum(not words.figures(each) for each in run.cells)):
        absent = f"{words.count(lacking, 'cell')} with no figures"
        click.echo(f"joulegate: the run is {run.verdict}; this format omits its {absent}", err=True)
    if out:
        write_atomically(out, text)
    else:
        click.echo(text.encode(), nl=False)  # data, so UTF-8 whatever the terminal takes

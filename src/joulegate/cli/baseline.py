"""`joulegate baseline`."""

from collections.abc import Callable, Sequence
from pathlib import Path

import click

from joulegate import api
from joulegate.api.baselines import Update
from joulegate.cli.shared import PASS_TO_PYTEST, selection, with_project, with_selection
from joulegate.config.project import Project
from joulegate.errors import UsageError
from joulegate.gate.update import Change, changes, stale_cells
from joulegate.records.metrics import metric_named
from joulegate.records.results import Results
from joulegate.report import words
from joulegate.text import printable


def with_runs(command: Callable[..., None]) -> Callable[..., None]:
    """The options of a command that measures the suite, or takes runs that already did."""
    stored = click.option(
        "--from", "stored", is_flag=True, help="Take the RUNs given; measure nothing."
    )
    return with_project(with_selection(stored(command), "[PYTEST_ARG|RUN]..."))


def stored_runs(paths: Sequence[str], **unused: object) -> list[Results]:
    """The runs of `--from`, which leaves no work for the options in `unused`."""
    if not paths:
        raise click.UsageError("--from needs at least one RUN")
    if given := [name for name, value in unused.items() if value]:
        flag = "-k" if given[0] == "keyword" else f"--{given[0]}"
        raise click.UsageError(f"--from takes runs as they are, so {flag} cannot go with it")
    return [api.load_results(Path(path)) for path in paths]


@click.group()
def command() -> None:
    """Update a rig's baseline."""


@command.command(context_settings=PASS_TO_PYTEST)
@click.option("--reason", required=True, metavar="TEXT", help="Why, for whoever reviews it.")
@click.option("--runs", type=click.IntRange(1), help="By default the rig's baseline_runs.")
@click.option(
    "--prune", is_flag=True, help="If every test runs, drop the cells that none measures."
)
@click.option(
    "--other-firmware",
    is_flag=True,
    help="With --from, take runs of other firmware than this checkout's.",
)
@with_runs
def update(
    project: Project,
    reason: str,
    runs: int | None,
    prune: bool,
    other_firmware: bool,
    keyword: str | None,
    requests: int | None,
    stored: bool,
    extra: tuple[str, ...],
) -> None:
    """Measure the selected cells and make that their baseline. Other cells stay as they are."""
    done = api.update_baseline(
        project.with_options(requests=requests),
        reason,
        *selection(keyword, extra),
        runs=runs,
        stored=stored_runs(extra, keyword=keyword, requests=requests, runs=runs) if stored else (),
        other_firmware=other_firmware,
        prune=prune,
    )
    if prune and not done.pruned:
        click.echo("joulegate: nothing is pruned, since only some of the tests ran", err=True)
    show_update(project, done)


def show_update(project: Project, done: Update) -> None:
    click.echo(_table(changes(done.old, done.new)))
    modelled = ", modelled" if done.new.setup.modelled else ""
    cells = f"{done.measured_cells} of {len(done.new.cells)} cells"
    click.echo(f"\n{project.baseline_path}: {cells} updated{modelled}")
    if stale := stale_cells(done.new):
        click.echo(
            f"joulegate: {words.count(len(stale), 'cell')} from before the rig changed will be "
            "no-baseline: update them too, or pass --prune if their tests are gone",
            err=True,
        )
    idle = "\n".join(done.idle_limits)
    if done.is_error:
        raise UsageError(f"the baseline is stored, but {idle}")
    if idle:
        click.echo(f"joulegate: in the baseline so far, {idle}", err=True)


def _table(found: Sequence[Change]) -> str:
    rows, last = [("cell", "metric", "before", "after", "change", "total drift")], None
    for each in found:
        rows.append(
            (
                "" if each.cell.id == last else printable(each.cell.id),
                metric_named(each.metric).title,
                words.amount(each.metric, each.before) or "none",
                words.amount(each.metric, each.after) or "dropped",
                words.percent(each.change),
                words.percent(each.total_drift),
            )
        )
        last = each.cell.id
    return words.columns(rows, text_columns=2)

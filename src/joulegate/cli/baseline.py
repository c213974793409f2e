"""`joulegate baseline`."""

from collections.abc import Callable, Sequence
from datetime import UTC, datetime
from pathlib import Path

import click

from joulegate.cli.shared import record_suite, with_project
from joulegate.config.gating import FEWEST_REQUESTS
from joulegate.config.project import Project
from joulegate.errors import UsageError
from joulegate.gate.coverage import gated_in, idle_limits
from joulegate.gate.recording import check_run, recording
from joulegate.gate.update import Change, changes, keeping, stale_cells, updated
from joulegate.records.baseline import load_baseline, lock_baseline, save_baseline
from joulegate.records.detail import Detail, details_if_readable, load_details
from joulegate.records.run import Run, load_run, run_file
from joulegate.report import words
from joulegate.rigs.opening import rig_type
from joulegate.suite.collect import selected_tests
from joulegate.text import as_unicode, printable

PASS_TO_PYTEST = {"ignore_unknown_options": True}


def with_runs(command: Callable[..., None]) -> Callable[..., None]:
    """The options of a command that measures the suite, or takes runs that already did."""
    for option in (
        click.argument("extra", nargs=-1, type=click.UNPROCESSED, metavar="[PYTEST_ARG|RUN]..."),
        click.option(
            "--from", "stored", is_flag=True, help="Take the RUNs given; measure nothing."
        ),
        click.option(
            "--requests",
            type=click.IntRange(FEWEST_REQUESTS),
            help="Requests a cell in each run. By default the rig's baseline_requests.",
        ),
        click.option("-k", "keyword", metavar="EXPR", help="Only the tests that match."),
    ):
        command = option(command)
    return with_project(command)


def stored_runs(paths: Sequence[str], **unused: object) -> list[Run]:
    """The runs of `--from`, which leaves no work for the options in `unused`."""
    if not paths:
        raise click.UsageError("--from needs at least one RUN")
    if given := [name for name, value in unused.items() if value]:
        flag = "-k" if given[0] == "keyword" else f"--{given[0]}"
        raise click.UsageError(f"--from takes runs as they are, so {flag} cannot go with it")
    return [load_run(Path(path)).tested for path in paths]


def measure(
    project: Project, requests: int | None, keyword: str | None, extra: Sequence[str]
) -> tuple[Run, dict[str, Detail]]:
    """One run of the suite, refused at once if it has faults."""
    selection = ["-k", keyword, *extra] if keyword else extra
    run, details = record_suite(project, requests or project.rig.baseline_requests, selection)
    check_run(run, project.rig_name)
    return run, details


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
    if not (reason := as_unicode(reason).strip()):
        raise click.BadParameter("it is empty", param_hint="--reason")
    path = project.baseline_path
    details: dict[str, Detail] = {}
    if stored:
        taken = stored_runs(extra, keyword=keyword, requests=requests, runs=runs)
        for name, run in zip(extra, taken, strict=True):
            if len(run.setups) == 1:  # details go by cell id alone
                details |= details_if_readable(run_file(Path(name)))
    else:
        # A file that cannot be read is refused before the long part.
        load_baseline(path)
        load_details(path)
        taken = []
        for _ in range(runs or project.rig.baseline_runs):
            run, details = measure(project, requests, keyword, extra)
            taken.append(run)
    fresh = recording(taken, project.rig_name, project.rig.stalls)
    if stored and not other_firmware and not rig_type(project).is_current(project, fresh.setup):
        commit = f" (commit {fresh.source.commit[:7]})" if fresh.source.commit else ""
        raise UsageError(
            f"{', '.join(extra)}{commit}: that run's {fresh.setup.image_title} is not this "
            "checkout's. Measure again, or pass --other-firmware if that is meant"
        )
    if prune and not _whole_suite(project, taken):
        click.echo("joulegate: nothing is pruned, since only some of the tests ran", err=True)
        prune = False

    with lock_baseline(path):
        old = load_baseline(path)
        new = updated(old, fresh, reason, datetime.now(UTC).replace(microsecond=0))
        new = keeping(new, fresh.cells) if prune else new
        kept = {name: each for name, each in load_details(path).items() if name not in fresh.cells}
        details = kept | details
        save_baseline(path, new, {name: details[name] for name in new.cells if name in details})

    click.echo(_table(changes(old, new)))
    modelled = ", modelled" if fresh.setup.modelled else ""
    click.echo(f"\n{path}: {len(fresh.cells)} of {len(new.cells)} cells updated{modelled}")
    if stale := stale_cells(new):
        click.echo(
            f"joulegate: {words.count(len(stale), 'cell')} from before the rig changed will be "
            "no-baseline: update them too, or pass --prune if their tests are gone",
            err=True,
        )
    # Last, so that a slip in a limit does not cost the measurements.
    if idle := "\n".join(idle_limits(project.rig_name, project.rig.limits, gated_in(new))):
        if _whole_suite(project, taken):
            raise UsageError(f"the baseline is stored, but {idle}")
        click.echo(f"joulegate: in the baseline so far, {idle}", err=True)


def _whole_suite(project: Project, runs: Sequence[Run]) -> bool:
    ran = {each.test for run in runs for each in run.cells if each.rig == project.rig_name}
    return ran >= set(selected_tests(project))


def _table(found: Sequence[Change]) -> str:
    rows, last = [("cell", "metric", "before", "after", "change", "total drift")], None
    for each in found:
        rows.append(
            (
                "" if each.cell.id == last else printable(each.cell.id),
                words.metric(each.metric).title,
                words.amount(each.metric, each.before) or "none",
                words.amount(each.metric, each.after) or "dropped",
                words.percent(each.change),
                words.percent(each.total_drift),
            )
        )
        last = each.cell.id
    return words.columns(rows, text_columns=2)

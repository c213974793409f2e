"""`joulegate calibrate`."""

from pathlib import Path

import click

from joulegate import api
from joulegate.api.baselines import CALIBRATION_RUNS
from joulegate.build.esp_idf.recipe import PADDING
from joulegate.cli.baseline import stored_runs, with_runs
from joulegate.cli.shared import PASS_TO_PYTEST, selection
from joulegate.config.project import Project
from joulegate.gate.calibration import FEWEST_RUNS
from joulegate.gate.sensitivity import sensitivity
from joulegate.gate.wording import percent
from joulegate.records.baseline import Baseline
from joulegate.report.words import columns


@click.command(context_settings=PASS_TO_PYTEST)
@click.option("--runs", type=click.IntRange(FEWEST_RUNS), help=f"By default {CALIBRATION_RUNS}.")
@click.option(
    "--padded",
    multiple=True,
    type=click.Path(exists=True, file_okay=False, resolve_path=True, path_type=Path),
    help=f"A build that differs only in {PADDING}; may be repeated. "
    "On a board, without this and --firmware, four are built.",
)
@with_runs
def command(
    project: Project,
    runs: int | None,
    padded: tuple[Path, ...],
    keyword: str | None,
    requests: int | None,
    stored: bool,
    extra: tuple[str, ...],
) -> None:
    """Measure a rig's noise over runs of unchanged firmware, and store it in the baseline."""
    unused = {"keyword": keyword, "requests": requests, "runs": runs, "padded": padded}
    taken = stored_runs(extra, **unused) if stored else []
    project = project.with_options(requests=requests)
    baseline = api.calibrate(
        project, *selection(keyword, extra), runs=runs, stored=taken, padded=padded
    )
    click.echo(_table(project, baseline))
    count = len(taken) or runs or CALIBRATION_RUNS
    modelled = ", modelled" if baseline.setup.modelled else ""
    click.echo(f"\n{project.baseline_path}: calibrated from {count} runs{modelled}")
    if project.rig.assumed_layout and baseline.calibration and not baseline.calibration.layout:
        click.echo("joulegate: the layout floor is still unknown; pass --padded builds", err=True)


def _table(project: Project, baseline: Baseline) -> str:
    header = ["metric", "request noise", "run noise", "layout", "catches", "in the worst cell"]
    found = sensitivity(project.rig, baseline)
    rows = [[metric.title, *map(percent, fractions)] for metric, *fractions in found]
    return columns([header, *rows], text_columns=1)

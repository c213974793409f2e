"""`joulegate calibrate`."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path

import click

from joulegate.build.esp_idf.recipe import PADDING
from joulegate.cli.baseline import PASS_TO_PYTEST, measure, stored_runs, with_runs
from joulegate.config.project import Project
from joulegate.errors import UsageError
from joulegate.gate.calibration import FEWEST_RUNS, calibrated, check_rig
from joulegate.gate.recording import recording
from joulegate.gate.sensitivity import sensitivity
from joulegate.gate.wording import percent
from joulegate.records.baseline import Baseline, load_baseline, lock_baseline, save_baseline
from joulegate.records.run import Run
from joulegate.report.words import columns

_RUNS = 5
_PADDING_BYTES = (1060, 4652, 9236, 13852)
"""Spread over one 16 KiB way of the ESP32's flash cache, and over its 32-byte blocks."""


@click.command(context_settings=PASS_TO_PYTEST)
@click.option("--runs", type=click.IntRange(FEWEST_RUNS), help=f"By default {_RUNS}.")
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
    rig, path, stalls = project.rig_name, project.baseline_path, project.rig.stalls
    baseline = _baseline(project)
    if padded and not project.rig.assumed_layout:
        raise UsageError(f"rig {rig} has no flash layout for --padded to move")

    def run_of(build: Project) -> Run:
        run, _ = measure(build, requests, keyword, extra)
        check_rig(baseline, run.setups[rig])
        return run

    if stored:
        moved = []
        repeats = stored_runs(extra, keyword=keyword, requests=requests, runs=runs, padded=padded)
    else:
        # First, since these are the runs that a missing toolchain or a wrong folder stops.
        moved = [recording([run_of(build)], rig, stalls) for build in _builds(project, padded)]
        repeats = [run_of(project) for _ in range(runs or _RUNS)]
    unchanged = recording(repeats, rig, stalls)
    with lock_baseline(path):
        when = datetime.now(UTC).replace(microsecond=0)
        baseline = calibrated(_baseline(project), unchanged, moved, when)
        save_baseline(path, baseline)

    click.echo(_table(project, baseline))
    modelled = ", modelled" if baseline.setup.modelled else ""
    click.echo(f"\n{path}: calibrated from {len(repeats)} runs{modelled}")
    if project.rig.assumed_layout and baseline.calibration and not baseline.calibration.layout:
        click.echo("joulegate: the layout floor is still unknown; pass --padded builds", err=True)


def _baseline(project: Project) -> Baseline:
    if baseline := load_baseline(project.baseline_path):
        return baseline
    raise UsageError(
        f"a calibration is kept in the baseline, and {project.baseline_path} does not exist; "
        "run `joulegate baseline update` first"
    )


def _builds(project: Project, folders: Sequence[Path]) -> list[Project]:
    options = project.options
    if folders or options.firmware or not project.rig.assumed_layout:
        return [replace(project, options=replace(options, firmware=each)) for each in folders]
    settings = ([*options.sdkconfig_set, f"{PADDING}={size}"] for size in _PADDING_BYTES)
    return [replace(project, options=replace(options, sdkconfig_set=each)) for each in settings]


def _table(project: Project, baseline: Baseline) -> str:
    header = ["metric", "request noise", "run noise", "layout", "catches", "in the worst cell"]
    found = sensitivity(project.rig, baseline)
    rows = [[metric.title, *map(percent, fractions)] for metric, *fractions in found]
    return columns([header, *rows], text_columns=1)

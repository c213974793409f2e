"""Stores measurements in a rig's baseline."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

from joulegate.api.measuring import measure
from joulegate.build.esp_idf.recipe import PADDING
from joulegate.config.project import Project
from joulegate.errors import UsageError
from joulegate.gate.calibration import calibrated, check_rig
from joulegate.gate.coverage import gated_in, idle_limits
from joulegate.gate.recording import Recording, check_run, recording
from joulegate.gate.update import keeping, updated
from joulegate.records.baseline import Baseline, load_baseline, lock_baseline, save_baseline
from joulegate.records.detail import load_details
from joulegate.records.results import Results
from joulegate.records.run import Run
from joulegate.rigs.opening import rig_type
from joulegate.suite.collect import selected_tests
from joulegate.text import as_unicode

CALIBRATION_RUNS = 5
_PADDING_BYTES = (1060, 4652, 9236, 13852)
"""Spread over one 16 KiB way of the ESP32's flash cache, and over its 32-byte blocks."""


@dataclass(frozen=True)
class Update:
    old: Baseline | None
    new: Baseline
    measured_cells: int
    pruned: bool
    idle_limits: list[str]
    """A sentence for each limit that selects no cell of the new baseline."""
    is_error: bool
    """There is such a limit although every test ran."""


def update_baseline(
    project: Project,
    reason: str,
    *pytest_args: str,
    runs: int | None = None,
    stored: Sequence[Results] = (),
    other_firmware: bool = False,
    prune: bool = False,
) -> Update:
    """Measure the selected cells, or take `stored` runs, and make that their baseline.

    Stored runs must be of this checkout's firmware, unless `other_firmware`. If every test ran,
    `prune` drops the cells that none measures.
    """
    if not (reason := as_unicode(reason).strip()):
        raise UsageError("--reason is empty; say why the baseline changes")
    path, rig = project.baseline_path, project.rig_name
    # A file that cannot be read is refused before the long part.
    load_baseline(path)
    load_details(path)
    taken = stored or [
        _record(project, pytest_args) for _ in range(runs or project.rig.baseline_runs)
    ]
    tested = [each.run.tested for each in taken]
    fresh = recording(tested, rig, project.rig.stalls)
    if stored and not other_firmware:
        _check_current(project, fresh)
    pruned = prune and _cover_every_test(project, tested)

    with lock_baseline(path):
        old = load_baseline(path)
        new = updated(old, fresh, reason, _now())
        new = keeping(new, fresh.cells) if pruned else new
        details = {
            name: each for name, each in load_details(path).items() if name not in fresh.cells
        }
        for each in taken:
            details |= each.details_on(rig)
        save_baseline(path, new, {name: details[name] for name in new.cells if name in details})

    # Last, so that a slip in a limit does not cost the measurements.
    idle = idle_limits(rig, project.rig.limits, gated_in(new))
    is_error = bool(idle) and (pruned if prune else _cover_every_test(project, tested))
    return Update(old, new, len(fresh.cells), pruned, idle, is_error)


def calibrate(
    project: Project,
    *pytest_args: str,
    runs: int | None = None,
    stored: Sequence[Results] = (),
    padded: Sequence[Path] = (),
) -> Baseline:
    """Measure the rig's noise over runs of unchanged firmware, and store it in the baseline.

    `padded` are builds that differ only in where their code lies.
    """
    rig, stalls, baseline = project.rig_name, project.rig.stalls, _existing_baseline(project)
    if padded and not project.rig.assumed_layout:
        raise UsageError(f"rig {rig} has no flash layout for --padded to move")

    def run_of(build: Project) -> Run:
        run = _record(build, pytest_args).run
        check_rig(baseline, run.setups[rig])
        return run

    if stored:
        moved, repeats = [], [each.run.tested for each in stored]
    else:
        # First, since these are the runs that a missing toolchain or a wrong folder stops.
        builds = _padded(project, padded) if baseline.setup.image else []  # else only applications
        moved = [recording([run_of(build)], rig, stalls) for build in builds]
        repeats = [run_of(project) for _ in range(runs or CALIBRATION_RUNS)]
    unchanged = recording(repeats, rig, stalls)
    with lock_baseline(project.baseline_path):
        baseline = calibrated(_existing_baseline(project), unchanged, moved, _now())
        save_baseline(project.baseline_path, baseline)
    return baseline


def _record(project: Project, pytest_args: Sequence[str]) -> Results:
    """One run of the suite, refused at once if it has faults."""
    requests = project.options.requests or project.rig.baseline_requests
    results = measure(project.with_options(requests=requests), *pytest_args, record=True)
    check_run(results.run, project.rig_name)
    return results


def _check_current(project: Project, fresh: Recording) -> None:
    if not rig_type(project).is_current(project, fresh.setup):
        commit = f" of commit {fresh.source.commit[:7]}" if fresh.source.commit else ""
        raise UsageError(
            f"--from has a run{commit}: that run's {fresh.setup.image_title} is not this "
            "checkout's. Measure again, or pass --other-firmware if that is meant"
        )


def _cover_every_test(project: Project, runs: Sequence[Run]) -> bool:
    """Together. Runs of parts of the suite may add up to the whole."""
    rig = project.rig_name
    ran = {each.test for run in runs for each in run.cells if each.rig == rig}
    return ran >= set(selected_tests(project))


def _existing_baseline(project: Project) -> Baseline:
    if baseline := load_baseline(project.baseline_path):
        return baseline
    raise UsageError(
        f"a calibration is kept in the baseline, and {project.baseline_path} does not exist; "
        "run `joulegate baseline update` first"
    )


def _padded(project: Project, folders: Sequence[Path]) -> list[Project]:
    if folders or project.options.firmware or not project.rig.assumed_layout:
        return [project.with_options(firmware=each) for each in folders]
    given = project.options.sdkconfig_set
    return [project.with_options(sdkconfig_set=[*given, f"{PADDING}={n}"]) for n in _PADDING_BYTES]


def _now() -> datetime:
    return datetime.now(UTC).replace(microsecond=0)

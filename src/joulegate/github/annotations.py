"""A run as annotations: its verdict, and the sdkconfig lines that changed since its baseline."""

from collections.abc import Iterator

from joulegate.config.project import Project
from joulegate.gate.cause import differences
from joulegate.github.job import Annotation
from joulegate.options.sdkconfig import load_sdkconfig
from joulegate.records.baseline import load_baseline
from joulegate.records.run import CellResult, Run
from joulegate.report import words
from joulegate.verdict import Verdict

_MOST_ERRORS = 10  # GitHub drops the rest of a step's
_MAY_BE_AN_OPTION = (Verdict.REGRESSION, Verdict.CRASH, Verdict.INCONCLUSIVE)


def annotations(project: Project, run: Run) -> list[Annotation]:
    if run.verdict.green or not run.cells:
        return []
    worst = words.worst_first(run.cells)[0]
    title = f"{run.verdict} on {words.rig_label(run, worst.rig)}"
    message = f"{words.tally(run)}.\n{worst.cell.id}: {worst.reason}"
    on_lines = [
        Annotation("error", title, f"{change} since the baseline. {message}", file, line)
        for change, file, line in _changed_lines(project, run, worst)
    ]
    return on_lines[:_MOST_ERRORS] or [Annotation("error", title, message)]


def _changed_lines(
    project: Project, run: Run, result: CellResult
) -> Iterator[tuple[str, str, int]]:
    baseline, setup = load_baseline(project.baseline_path), run.setups.get(result.rig)
    earlier = baseline.setup_of(result.cell) if baseline else None
    if result.verdict not in _MAY_BE_AN_OPTION or not (setup and setup.image and earlier):
        return
    if result.cell.floor:  # an application has options of its own
        return
    before, now = (each.options | each.unmodelled for each in (earlier, setup))
    sdkconfig = load_sdkconfig(project)
    lines = sdkconfig.asked | sdkconfig.for_board
    marked = []
    for change in differences(before, now):
        given = lines.get(change.rpartition(" (")[0])
        # An option that no line sets, or none any longer, is marked at the top of the last file.
        path, line = (given.path, given.line) if given else (project.sdkconfig_paths[-1], 1)
        if path and path.is_relative_to(project.root):
            marked.append((not given, change, path.relative_to(project.root).as_posix(), line))
    # One line can move many options, and GitHub shows only the first few.
    yield from (each[1:] for each in sorted(marked))

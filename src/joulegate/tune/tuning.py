"""Runs the search on a rig, and checks its answer against the whole suite."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from itertools import filterfalse
from pathlib import Path

from joulegate.config.project import Project
from joulegate.errors import UsageError
from joulegate.options.defaults import app_of
from joulegate.options.sdkconfig import load_sdkconfig
from joulegate.options.sources import is_board_file
from joulegate.records.run import CellResult, Run
from joulegate.tune.costs import Costs
from joulegate.tune.options import lines_of
from joulegate.tune.search import Combination, Search
from joulegate.tune.trials import SIZE_WORKLOAD, Trials
from joulegate.tune.whole_suite import WholeSuite


@dataclass(frozen=True)
class Tuning:
    start: Run
    """Of the project as it is."""
    cells: Sequence[str]
    goal: str
    limits: Mapping[str, float]
    tried: Mapping[Combination, Costs]
    ruled_out: Mapping[Combination, str]
    """With the reason."""
    best: Combination
    is_within_limits: bool
    made_worse: Sequence[CellResult]
    """The cells of the whole suite that the best makes worse in any way."""
    lines: Sequence[str]
    """To paste, with any that the command line gave."""
    file: Path
    """Whose lines win over those of the project's other files."""
    unread: Path | None
    """An `sdkconfig` that git ignores, which wins over that in the user's own builds."""


def tune(
    project: Project,
    *pytest_args: str,
    goal: str = "energy",
    limits: Mapping[str, float] | None = None,
    progress: Callable[[str], object] = lambda _: None,
) -> Tuning:
    """`goal` and the keys of `limits` are among `costs.TERMS`."""
    trials = Trials(project, pytest_args, progress)
    limits = limits or {}
    for term in {goal, *limits} - trials.at_start.keys():
        needed = f"a test of {SIZE_WORKLOAD}" if term == "flash" else "a cell that measures it"
        raise UsageError(f"no selected cell has a figure for {term}; it takes {needed}")
    search = Search(trials.changes(), goal, limits, trials.at_start, trials.measure)
    suite = WholeSuite(project)
    while best := search.best():
        progress(f"Running the whole suite with {' '.join(lines_of(best))}")
        if not suite.breaks(best):
            break
        for changes in suite.to_blame(best):
            trials.ruled_out[changes] = why = suite.breaks(changes) or ""
            progress(f"  {' '.join(lines_of(changes))} is ruled out: {why}")
            search.refuse(changes)
    tried = {each: costs for each, costs in search.tried.items() if costs}
    read, saved = load_sdkconfig(project).paths, app_of(project).saved
    return Tuning(
        trials.start,
        [each.id for each in trials.cells],
        goal,
        limits,
        tried,
        trials.ruled_out,
        best,
        not search.excess(tried[best]),
        suite.made_worse(best) if best else [],
        [*project.options.sdkconfig_set, *lines_of(best)] if best else [],
        [*filterfalse(is_board_file, read)][-1],
        saved if saved.is_file() and saved not in read else None,
    )

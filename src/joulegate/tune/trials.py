"""Measures combinations of options in the selected cells."""

from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import replace

from joulegate.api.variants import Outcome, Variants, why_not
from joulegate.config.options import AS_IT_IS, Variant
from joulegate.config.project import Project
from joulegate.errors import Crash, JoulegateError, RigFault, UsageError
from joulegate.gate.cause import differences
from joulegate.gate.recording import measured
from joulegate.options.sdkconfig import load_sdkconfig
from joulegate.options.sources import is_board_file
from joulegate.records.baseline import load_baseline
from joulegate.records.cell import Cell
from joulegate.records.run import Run
from joulegate.records.setup import Setup
from joulegate.report import words
from joulegate.suite.collect import selected_tests
from joulegate.tune.costs import TERMS, Costs, costs_of
from joulegate.tune.options import Change, lines_of, possible_changes, resolved
from joulegate.tune.search import Combination
from joulegate.verdict import Verdict

_FINEST = 0.001
"""A smaller gain is not worth a change."""
SIZE_WORKLOAD = "code_size"
_UNSEEN = "this rig cannot see what it does"


class Trials:
    """Each is held to the project as it is."""

    def __init__(
        self, project: Project, pytest_args: Sequence[str], progress: Callable[[str], object]
    ) -> None:
        self._project, self._progress = project.for_one_run(), progress
        self.ruled_out: dict[Combination, str] = {}
        if not (chosen := selected_tests(project, *pytest_args)):
            raise UsageError("no test is selected; `pytest --co -q` lists the tests")
        self._variants = _with_size(project.with_options(tolerance=_FINEST), pytest_args, chosen)
        progress(f"Measuring {words.count(len(chosen), 'test')} with the project's options")
        start = self._variants.required(AS_IT_IS, AS_IT_IS)
        if not all(map(measured, start.run.cells)):
            fault = Crash if start.verdict is Verdict.CRASH else RigFault
            raise fault(f"the project as it is ends in {why_not(start)}")
        self.start = start.run
        (self._setup,) = start.run.setups.values()
        self.cells: list[Cell] = [each.cell for each in start.run.cells if each.test in chosen]
        self._layout = _unmeasured_layout(project, self._setup)
        self.at_start = {
            term: replace(each, value=each.start) for term, each in self._costs(start.run).items()
        }

    def changes(self) -> list[Change]:
        """Those that bear on the cells, but for those that the rig is known not to see."""
        found = list(possible_changes(self._project, self.cells))
        usual = load_sdkconfig(self._project)
        for change in found:
            asked = (usual.asked.get(name) for name in change.option.names)
            if last := next((x for x in asked if x and x.path and is_board_file(x.path)), None):
                self.ruled_out[frozenset([change])] = f"{last.origin} would override it"
            elif not self._project.rig.runs_esp_idf_image:  # whose builds tell
                changed = resolved(self._project, [change])
                if changed and changed.unmodelled != usual.unmodelled:
                    self.ruled_out[frozenset([change])] = _UNSEEN
        return [each for each in found if frozenset([each]) not in self.ruled_out]

    def measure(self, combinations: Sequence[Combination]) -> list[Costs | None]:
        possible = [each for each in combinations if resolved(self._project, each)]
        variants = [Variant(sdkconfig_set=lines_of(each)) for each in possible]
        found = dict(self._each(possible, self._variants.compare(AS_IT_IS, variants)))
        return [found.get(each) for each in combinations]

    def _each(
        self, combinations: Sequence[Combination], outcomes: Iterator[Outcome]
    ) -> Iterator[tuple[Combination, Costs]]:
        for changes, outcome in zip(combinations, outcomes, strict=True):
            if why := self._objection(outcome):
                self.ruled_out[changes] = said = why
            else:
                assert not isinstance(outcome, JoulegateError)
                costs = self._costs(outcome.run)
                said = ", ".join(
                    f"{t} {words.percent(each.ratio - 1)}" for t, each in costs.items()
                )
                yield changes, costs
            self._progress(f"  {' '.join(lines_of(changes))}: {said}")

    def _objection(self, outcome: Outcome) -> str | None:
        if isinstance(outcome, JoulegateError):
            return why_not(outcome)
        if outcome.verdict is Verdict.RIG_FAULT and not outcome.run.setups:
            raise RigFault(why_not(outcome))
        cells = {each.cell.id: each for each in outcome.run.cells if measured(each)}
        if any(each.cell.id not in cells for each in self.start.cells):
            return why_not(outcome)
        (setup,) = outcome.run.setups.values()
        if setup.modelled and differences(self._setup.unmodelled, setup.unmodelled):
            return _UNSEEN
        is_whole = self._costs(outcome.run).keys() == self.at_start.keys()
        compares = all(each.verdict is not Verdict.NO_BASELINE for each in cells.values())
        return None if is_whole and compares else "its figures do not compare"

    def _costs(self, run: Run) -> Costs:
        costs = costs_of(run.cells, {each.id for each in self.cells})
        return {
            term: each
            if TERMS[term].exact
            else replace(each, resolution=max(each.resolution, self._layout))
            for term, each in costs.items()
        }


def _with_size(project: Project, pytest_args: Sequence[str], chosen: Collection[str]) -> Variants:
    """Of the chosen tests and that of the image's size, which no expression for -k can add."""
    suite = selected_tests(project)
    sizes = [test for test, cell in suite.items() if cell.workload == SIZE_WORKLOAD]
    unselective = [*pytest_args, "-k", "", "-m", ""]
    found = selected_tests(project, *unselective)
    variants = Variants(
        project, [*unselective, *(f"{project.root}/{x}" for x in sizes - found.keys())]
    )
    variants.keep_only([*chosen, *sizes], found)
    return variants


def _unmeasured_layout(project: Project, setup: Setup) -> float:
    """What code placement alone may do, if the gate's limits do not hold that already."""
    baseline = project.rig.assumed_layout and load_baseline(project.baseline_path)
    calibration = baseline.calibration if baseline else None
    is_known = calibration and calibration.fits(setup) and calibration.layout
    return 0 if is_known else project.rig.assumed_layout

"""Whether a combination breaks any cell of the whole suite, selected or not."""

from collections.abc import Sequence

from joulegate.api.measuring import measure_each
from joulegate.api.variants import held_to
from joulegate.config.project import Project
from joulegate.errors import NoResults, RigFault
from joulegate.gate.figures import cost, estimate
from joulegate.gate.recording import measured
from joulegate.records.metrics import HEAP_LOST, REFUSAL_HEAP_LOST, metric_named
from joulegate.records.results import Results
from joulegate.records.run import CellResult
from joulegate.tune.options import with_changes
from joulegate.tune.search import START, Combination
from joulegate.verdict import Verdict

_MANY_CELLS = 100


class WholeSuite:
    def __init__(self, project: Project) -> None:
        self._project = project.with_options(requests=None, tolerance=None)
        self._runs: dict[Combination, Results | NoResults] = {}

    def breaks(self, changes: Combination) -> str | None:
        """What works without the changes and not with them."""
        self._run([START, changes])
        start, now = self._runs[START], self._runs[changes]
        if isinstance(start, NoResults):
            raise start
        if isinstance(now, NoResults):
            return str(now)
        present = {each.cell.id: each for each in now.run.cells}
        for before in start.run.cells:
            after = present.get(before.cell.id)
            if before.verdict is Verdict.RIG_FAULT:
                raise RigFault(f"{before.cell.id} cannot be checked: {before.reason}")
            if measured(before) and (why := self._harm(before, after)):
                return f"{before.cell.id} {why}"
        for result in self.made_worse(changes):
            worse = {
                each.metric for each in result.comparisons if each.verdict is Verdict.REGRESSION
            }
            if worse & {HEAP_LOST.name, REFUSAL_HEAP_LOST.name}:
                return f"{result.cell.id} leaks heap"
        return None

    def to_blame(self, changes: Combination) -> list[Combination]:
        """Each change that breaks the suite alone, or else all of them together."""
        singles = [frozenset([each]) for each in sorted(changes, key=lambda each: each.line)]
        self._run(singles)
        return [*filter(self.breaks, singles)] or [changes]

    def made_worse(self, changes: Combination) -> list[CellResult]:
        start, now = self._runs[START], self._runs[changes]
        assert isinstance(start, Results)
        assert isinstance(now, Results)
        cells = held_to(self._project, start, now).run.cells
        return [each for each in cells if each.verdict is Verdict.REGRESSION]

    def _harm(self, before: CellResult, after: CellResult | None) -> str | None:
        if not after:
            return "is left out"
        if not measured(after):
            return f"ends in {after.verdict}: {after.reason.splitlines()[0]}"
        if after.cell.negotiated != before.cell.negotiated:
            return "negotiates other parameters"
        if newly_past := self._past_limits(after) - self._past_limits(before):
            return f"is past its limit of {metric_named(min(newly_past)).title} in joulegate.toml"
        return None

    def _past_limits(self, result: CellResult) -> set[str]:
        return {
            name
            for name, values in result.samples.items()
            if (bound := self._project.rig.bound_of(result.cell, name)) is not None
            if cost(metric_named(name), estimate(name, values)) > cost(metric_named(name), bound)
        }

    def _run(self, combinations: Sequence[Combination]) -> None:
        new = [each for each in dict.fromkeys(combinations) if each not in self._runs]
        projects = [with_changes(self._project, each) for each in new]
        self._runs |= zip(new, measure_each(projects, record=True, cells=_MANY_CELLS), strict=True)

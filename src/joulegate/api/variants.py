"""Compares variants of a project's firmware, with as few measurements as its rig allows."""

from collections.abc import Collection, Iterable, Iterator, Sequence

from joulegate.api.measuring import measure_each
from joulegate.config.options import Variant
from joulegate.config.project import Project
from joulegate.errors import JoulegateError, NoResults, RigFault, UsageError
from joulegate.gate.compare import Side, compared
from joulegate.gate.recording import measured
from joulegate.records.results import Results
from joulegate.verdict import INTERRUPTED_EXIT_CODE

Outcome = Results | JoulegateError
"""A variant held to another, or why there is nothing to hold."""


class Variants:
    def __init__(self, project: Project, pytest_args: Sequence[str]) -> None:
        if not project.rig.has_firmware:
            raise UsageError(f"rig {project.rig_name} runs no firmware")
        if project.options.firmware:
            raise UsageError("each variant is built from its sources, so leave out --firmware")
        self.project = project
        self.measurements = 0
        self._pytest_args = list(pytest_args)
        self._recorded: dict[Variant, Results | NoResults] = {}
        self._pairs: dict[tuple[Variant, Variant], Results | NoResults] = {}
        self._cells = 0

    def keep_only(self, tests: Collection[str], among: Iterable[str]) -> None:
        """From now on. Both are node ids."""
        others = (each for each in among if not any(test.startswith(each) for test in tests))
        self._pytest_args += [f"--deselect={each}" for each in others]  # which takes a prefix
        self._cells = len(tests)

    def compare(self, before: Variant, others: Sequence[Variant]) -> Iterator[Outcome]:
        """Each of the others against `before`, in order, as soon as it is measured."""
        if self.project.rig.assumed_drift:
            return self._by_turns(before, others)
        return self._from_recordings(before, others)

    def required(self, before: Variant, now: Variant) -> Results:
        """One comparison that nothing can go on without."""
        (outcome,) = self.compare(before, [now])
        if isinstance(outcome, JoulegateError):
            raise outcome
        if not outcome.run.setups:
            raise RigFault(why_not(outcome))
        return outcome

    def _by_turns(self, before: Variant, others: Sequence[Variant]) -> Iterator[Outcome]:
        """What drifts between runs cancels only within one."""
        for other in others:
            if (before, other) not in self._pairs:
                pair = self.project.with_options(variant=other, against=before)
                (self._pairs[before, other],) = self._measured([pair], record=False)
            yield self._pairs[before, other]

    def _from_recordings(self, before: Variant, others: Sequence[Variant]) -> Iterator[Outcome]:
        requests = self.project.options.requests or self.project.rig.baseline_requests
        new = [each for each in dict.fromkeys([before, *others]) if each not in self._recorded]
        projects = [self.project.with_options(variant=each, requests=requests) for each in new]
        coming = zip(new, self._measured(projects, record=True), strict=True)
        for other in others:
            while not {before, other} <= self._recorded.keys():
                self._recorded.update([next(coming)])
            yield self._compared(self._recorded[before], self._recorded[other])

    def _measured(self, projects: list[Project], *, record: bool) -> Iterator[Results | NoResults]:
        coming = measure_each(projects, *self._pytest_args, record=record, cells=self._cells)
        for project, each in zip(projects, coming, strict=True):
            self.measurements += 1
            if each.exit_code == INTERRUPTED_EXIT_CODE and isinstance(each, Results):
                raise KeyboardInterrupt
            if isinstance(each, Results):
                self._cells = len(each.run.cells)
            elif (commit := project.options.variant.commit[:7]) and "commit " not in str(each):
                each = NoResults(each.exit_code, f"at commit {commit}: {each}")
            yield each

    def _compared(self, before: Results | NoResults, now: Results | NoResults) -> Outcome:
        if isinstance(before, NoResults):
            return before
        if isinstance(now, NoResults) or not now.run.setups:
            return now
        if not before.run.setups:
            return before
        try:
            return held_to(self.project, before, now)
        except UsageError as unlike:
            return unlike


def held_to(project: Project, before: Results, now: Results) -> Results:
    a, b = Side("the one", before.run, before.details), Side("the other", now.run, now.details)
    run = compared(a, b, lambda _: (project.rig, None), project.options.tolerance)
    return Results(run, now.details, before.details)


def why_not(outcome: Outcome) -> str:
    """That a variant gave no figures, for one cell or for all, in a line."""
    if isinstance(outcome, JoulegateError):
        why = str(outcome)
    else:
        failed = (each for each in outcome.run.cells if not measured(each))
        why = next((f"{each.verdict}: {each.reason}" for each in failed), "a cell is missing")
    first, *rest = why.splitlines()
    return " ".join([first, *[line.strip() for line in rest if "error" in line][:1]])

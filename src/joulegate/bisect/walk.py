"""Measures the commits that the search asks for, and follows a loss into a merged branch."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from joulegate.api.variants import Outcome, Variants, why_not
from joulegate.bisect.losses import Loss, losses_in
from joulegate.bisect.search import SMALLEST_SHARE, Level, Search, Step
from joulegate.build.variant import history_of
from joulegate.config.options import Variant
from joulegate.config.project import Project
from joulegate.errors import JoulegateError, RigFault, UsageError
from joulegate.gate.cause import differences
from joulegate.options.symbols import LIBRARY_OPTIMISATION, OPTIMISATION
from joulegate.records.results import Results
from joulegate.records.setup import Source
from joulegate.report import words
from joulegate.verdict import Verdict

_MOST_RIG_FAULTS = 3


@dataclass(frozen=True)
class Finding:
    before: Source
    commits: Sequence[Source]
    """Several if the loss is spread over them, or if all but the last gave no figures."""
    shares: Mapping[Loss, float]
    is_spread: bool = False

    @property
    def is_past_tolerance(self) -> bool:
        return any(share > loss.tolerated for loss, share in self.shares.items())


@dataclass(frozen=True)
class Bisection:
    ends: Results
    unseen: Sequence[str]
    """The options that differ between the ends, and that the rig cannot see."""
    measurements: int
    findings: Sequence[Finding] = ()
    """In the order of history."""
    first: Finding | None = None
    """The first that the gate would have stopped, if there is one."""
    cause: Sequence[str] = ()


def bisect(
    project: Project,
    good: str,
    bad: str,
    *pytest_args: str,
    progress: Callable[[str], object] = lambda _: None,
) -> Bisection:
    """With `mbedtls_src` among the project's options, the commits are that library's."""
    return _Walk(project, pytest_args, progress).between(good, bad)


class _Walk:
    def __init__(
        self, project: Project, pytest_args: Sequence[str], progress: Callable[[str], object]
    ) -> None:
        self._of_mbedtls = bool(project.options.mbedtls_src)
        self._history = history_of(project, mbedtls=self._of_mbedtls)
        self._variants = Variants(project, pytest_args)
        self._progress = progress
        self._held: tuple[str, ...] = ()
        self._at_that_level: set[str] = set()
        self._rig_faults = 0

    def between(self, good: str, bad: str) -> Bisection:
        first, last = (self._history.commit(each).commit for each in (good, bad))
        if (fork := self._history.fork_point(first, last)) and fork not in (first, last):
            self._progress(f"{good} has moved on, so this starts where {bad} forked from it")
            first = fork
        line = self._history.line(first, last)
        apart = words.count(len(line) - 1, "commit")
        self._progress(f"Measuring {first[:7]} and {last[:7]}, {apart} apart")
        unseen = self._hold_unseen(first, last)
        ends = self._required(first, last)
        crashed_before = _crashed(ends) and _crashed(self._required(first, first))
        if not (losses := losses_in(ends.run, crashed_before)):
            if any(each.verdict is Verdict.NO_BASELINE for each in ends.run.cells):
                why = why_not(self._required(first, first))
                raise UsageError(f"{good} has no figures to hold {bad} to: {why}")
            return Bisection(ends, unseen, self._variants.measurements)

        worse = {loss.cell for loss in losses}
        watched = {each.test for each in ends.run.cells if each.cell.id in worse}
        self._variants.keep_only(watched, (each.test for each in ends.run.cells))
        findings = self._along(line, ends, losses)
        named = min(
            findings,
            key=lambda each: (each.is_spread, not each.is_past_tolerance),
            default=None,
        )
        cause = self._cause(named) if named else []
        return Bisection(ends, unseen, self._variants.measurements, findings, named, cause)

    def _hold_unseen(self, first: str, last: str) -> list[str]:
        """A level of optimisation moves Clang's counts, though it says little about GCC's.

        So every commit is built at the first one's level, wherever the rig cannot see that.
        """
        if self._variants.project.rig.flashes:
            return []
        (now,) = self._required(first, last).run.setups.values()
        (before,) = self._required(first, first).run.setups.values()
        levels = before.unmodelled.keys() & {*OPTIMISATION, *LIBRARY_OPTIMISATION}
        self._held = tuple(f"{name}=y" for name in sorted(levels))
        self._at_that_level = {first, last} if levels <= now.unmodelled.keys() else {first}
        return differences(before.unmodelled, now.unmodelled)

    def _along(self, line: Sequence[str], ends: Results, losses: Sequence[Loss]) -> list[Finding]:
        at_end = self._levels(ends, losses)
        assert at_end
        search = Search(len(line), at_end, {loss: loss.tolerated for loss in losses})
        while places := search.wanted():
            outcomes = self._compare(line[0], [line[place] for place in places])
            for place, outcome in zip(places, outcomes, strict=True):
                levels = self._levels(outcome, losses)
                self._tell(line[place], outcome, levels)
                search.enter(place, levels)
        return [each for step in search.steps() for each in self._findings(line, step)]

    def _findings(self, line: Sequence[str], step: Step[Loss]) -> list[Finding]:
        before, *commits = map(self._history.commit, line[step.after : step.until + 1])
        finding = Finding(before, commits, step.shares, step.is_spread)
        return (len(commits) == 1 and self._in_branch(finding)) or [finding]

    def _in_branch(self, merge: Finding) -> list[Finding]:
        """Empty if it is no merge, or if the loss came of merging."""
        before = merge.before.commit
        for tip in self._history.parents(merge.commits[0].commit):
            if tip == before or (fork := self._history.fork_point(before, tip)) in (None, tip):
                continue
            self._progress(f"Following the branch that {merge.commits[0].commit[:7]} merged")
            (ends,) = self._compare(fork, [tip])
            if isinstance(ends, JoulegateError):
                self._progress(f"  It cannot be measured: {why_not(ends)}")
                continue
            whole = {(loss.cell, loss.metric): loss for loss in merge.shares}
            losses = [x for x in losses_in(ends.run, set()) if (x.cell, x.metric) in whole]
            if losses:
                found = [
                    replace(each, shares=_of_the_whole(each.shares, whole))
                    for each in self._along(self._history.line(fork, tip), ends, losses)
                ]
                return [*found, *_rest(merge, found)]
        return []

    def _cause(self, finding: Finding) -> list[str]:
        results = self._required(finding.before.commit, finding.commits[-1].commit)
        cell = next(iter(finding.shares)).cell
        result = next(each for each in results.run.cells if each.cell.id == cell)
        return [*result.reason.splitlines(), *result.cause]

    def _levels(self, outcome: Outcome, losses: Sequence[Loss]) -> dict[Loss, Level] | None:
        if isinstance(outcome, JoulegateError):
            return None
        levels = {loss: level for loss in losses if (level := loss.level_in(outcome.run))}
        return levels if len(levels) == len(losses) else None

    def _tell(self, commit: str, outcome: Outcome, levels: Mapping[Loss, Level] | None) -> None:
        is_fault = isinstance(outcome, Results) and outcome.verdict is Verdict.RIG_FAULT
        self._rig_faults = self._rig_faults + 1 if is_fault else 0
        if self._rig_faults == _MOST_RIG_FAULTS:
            raise RigFault(why_not(outcome))
        if levels:
            found = f"{max(next(iter(levels.values())).share, 0):.0%} of the loss"
        else:
            found = f"passed over: {why_not(outcome)}"
        self._progress(f"  {commit[:7]} {self._history.commit(commit).subject[:50]:50}  {found}")

    def _required(self, before: str, now: str) -> Results:
        return self._variants.required(self._variant(before), self._variant(now))

    def _compare(self, before: str, others: Sequence[str]) -> Iterator[Outcome]:
        return self._variants.compare(self._variant(before), [*map(self._variant, others)])

    def _variant(self, commit: str) -> Variant:
        return Variant(
            commit, self._of_mbedtls, () if commit in self._at_that_level else self._held
        )


def _rest(merge: Finding, in_branch: Sequence[Finding]) -> list[Finding]:
    """What the branch does not account for came of merging it."""
    rest = {
        loss: share - sum(each.shares.get(loss, 0) for each in in_branch)
        for loss, share in merge.shares.items()
    }
    shares = {loss: x for loss, x in rest.items() if x > max(loss.tolerated, SMALLEST_SHARE)}
    return [replace(merge, shares=shares)] if shares else []


def _crashed(results: Results) -> set[str]:
    return {each.cell.id for each in results.run.cells if each.verdict is Verdict.CRASH}


def _of_the_whole(
    shares: Mapping[Loss, float], whole: Mapping[tuple[str, str | None], Loss]
) -> dict[Loss, float]:
    """Shares of a branch's loss, as shares of the loss between the ends."""
    wholes = {loss: whole[loss.cell, loss.metric] for loss in shares}
    return {its: shares[loss] * loss.excess / its.excess for loss, its in wholes.items()}

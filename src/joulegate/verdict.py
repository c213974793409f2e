"""What a cell or a run came to, and the exit code that says so."""

from collections.abc import Iterable
from enum import StrEnum

INTERRUPTED_EXIT_CODE = 2
USAGE_EXIT_CODE = 4
NO_TESTS_EXIT_CODE = 5


class Verdict(StrEnum):
    """In order of precedence: a run takes the first one that any of its cells has."""

    REGRESSION = "regression"
    CRASH = "crash"
    INCONCLUSIVE = "inconclusive"
    NO_BASELINE = "no-baseline"
    RIG_FAULT = "rig-fault"
    IMPROVED = "improved"
    PASS = "pass"

    @property
    def exit_code(self) -> int:
        return _EXIT_CODES[self]

    @property
    def green(self) -> bool:
        return self.exit_code == 0


_EXIT_CODES = {
    Verdict.REGRESSION: 1,
    Verdict.CRASH: 1,
    Verdict.INCONCLUSIVE: 10,
    Verdict.NO_BASELINE: 11,
    Verdict.RIG_FAULT: 12,
    Verdict.IMPROVED: 0,
    Verdict.PASS: 0,
}


def worst(verdicts: Iterable[Verdict]) -> Verdict:
    """The verdict that speaks for all. Of none it is `inconclusive`: no data is never green."""
    return min(verdicts, key=list(Verdict).index, default=Verdict.INCONCLUSIVE)

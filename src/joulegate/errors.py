"""The failures that users are told about in a sentence, with no traceback."""

import difflib
from collections.abc import Iterable
from typing import ClassVar

from joulegate.verdict import USAGE_EXIT_CODE, Verdict


class JoulegateError(Exception):
    """Its message names the cause and, where there is one, how to fix it."""

    exit_code: int


class UsageError(JoulegateError):
    """A bad option, setting or input file."""

    exit_code = USAGE_EXIT_CODE


class NoResults(JoulegateError):
    """pytest ended without a run, and has said why."""

    def __init__(self, status: int, said: str = "") -> None:
        """`said` is its last words, if no one has seen them."""
        super().__init__(said or f"pytest left no results (exit code {status})")
        self.exit_code = status if status > 0 else Verdict.INCONCLUSIVE.exit_code


class Fault(JoulegateError):
    """Something that ended a measurement. `log` is what the device printed up to then."""

    verdict: ClassVar[Verdict]

    def __init__(self, message: str, log: str = "") -> None:
        super().__init__(message)
        self.log = log


class Crash(Fault):
    """The firmware panicked, hung or answered wrongly. Never retried."""

    verdict = Verdict.CRASH
    exit_code = verdict.exit_code


class RigFault(Fault):
    """The cable, meter, network or host failed. It says nothing about the firmware."""

    verdict = Verdict.RIG_FAULT
    exit_code = verdict.exit_code


class RigLimit(RigFault):
    """The rig cannot run what this cell needs. Trying again is no use, but other cells may run."""


def suggestion(name: str, known: Iterable[str]) -> str:
    """The end of a message about an unknown `name`: the nearest known one, or a short list."""
    by_lower = {each.lower(): each for each in known}
    if close := difflib.get_close_matches(name.lower(), by_lower, n=1):
        return f"; did you mean {by_lower[close[0]]}?"
    return f"; choose from {', '.join(by_lower.values())}" if 0 < len(by_lower) <= 12 else ""

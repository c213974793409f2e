"""Runs the checks of `joulegate doctor`. Each returns what it found, or raises how to fix it."""

from collections.abc import Callable
from typing import TypeVar

from joulegate.errors import JoulegateError

T = TypeVar("T")


class Checkup:
    """Runs checks, and tells `show` the outcome, name and finding of each."""

    def __init__(self, show: Callable[[str, str, str], None]) -> None:
        self.show = show
        self.first_fault: JoulegateError | None = None

    def check(
        self, name: str, probe: Callable[[], T], finding: Callable[[T], str] = str
    ) -> T | None:
        try:
            found = probe()
            self.show("ok", name, finding(found))
        except JoulegateError as error:
            self.first_fault = self.first_fault or error
            self.show("FAILED", name, str(error))
            return None
        return found

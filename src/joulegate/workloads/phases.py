"""The phases of an application's cycle: what begins each, and following them through its log."""

import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import dropwhile
from typing import NamedTuple

from joulegate.device.mishaps import is_reset
from joulegate.errors import Crash, UsageError
from joulegate.records.cell import PHASES
from joulegate.records.metrics import PHASE_NAME, WHOLE_CYCLE
from joulegate.text import without_controls

Marker = str | re.Pattern[str] | Mapping[str, float]
"""Text in a line of the log, a pattern for one, `{"below_ma": 1}` or `{"above_ma": 10}`."""

_MOST_PHASES = 20


class Level(NamedTuple):
    ma: float
    rising: bool


@dataclass(frozen=True)
class Phase:
    name: str
    begins: re.Pattern[str] | Level
    marker: str
    """As a baseline keeps it, and messages give it."""


def checked_name(name: object) -> str:
    if not isinstance(name, str) or not re.fullmatch(PHASE_NAME, name) or name == WHOLE_CYCLE:
        raise UsageError(
            f"{name!r} cannot name a phase or a block: use up to 32 letters, digits, spaces, - and "
            f"_, and not {WHOLE_CYCLE!r}, which is all phases together"
        )
    return name


def parse_phases(given: Mapping[str, Marker]) -> list[Phase]:
    if not isinstance(given, Mapping) or not 1 <= len(given) <= _MOST_PHASES:
        raise UsageError(f"`phases` is a dict of 1 to {_MOST_PHASES} names and what begins each")
    phases = [_phase(checked_name(name), marker) for name, marker in given.items()]
    if all(isinstance(phase.begins, Level) for phase in phases):
        raise UsageError("at least one phase must begin at a line of the log, to count cycles by")
    first, last = phases[0], phases[-1]
    if any(phase.name.lower() == "sleep" for phase in phases[:-1]):
        raise UsageError("the last of `phases` is taken for the sleep, so put phase sleep last")
    if isinstance(first.begins, Level) and not first.begins.rising:
        raise UsageError(f"phase {first.name} is the wake, so it cannot begin at {first.marker}")
    if isinstance(last.begins, Level) and last.begins.rising:
        raise UsageError(f"phase {last.name} is the sleep, so it cannot begin at {last.marker}")
    return phases


def _phase(name: str, marker: Marker) -> Phase:
    if isinstance(marker, str) and marker.strip() and not {"\r", "\n"} & {*marker}:
        return Phase(name, re.compile(re.escape(marker)), f'"{marker}"')
    if isinstance(marker, re.Pattern) and isinstance(marker.pattern, str) and not marker.search(""):
        return Phase(name, marker, f"/{marker.pattern}/{'i' * bool(marker.flags & re.IGNORECASE)}")
    if isinstance(marker, Mapping) and marker.keys() in ({"below_ma"}, {"above_ma"}):
        ((side, ma),) = marker.items()
        if isinstance(ma, int | float) and ma is not True and 0 < ma < math.inf:
            words = f"a current {side.removesuffix('_ma')} {ma:g} mA"
            return Phase(name, Level(ma, rising=side == "above_ma"), words)
    raise UsageError(
        f"phase {name} cannot begin at {marker!r}: give text from one line of the log, a compiled "
        'pattern for that, {"below_ma": 1} or {"above_ma": 10}'
    )


def as_inputs(phases: Sequence[Phase]) -> dict[str, str]:
    """Figures compare only with those of cycles that were cut in the same way."""
    names = {PHASES: ", ".join(phase.name for phase in phases)}
    return names | {f"start of {phase.name}": phase.marker for phase in phases}


def never_came(phase: Phase, why: str) -> Crash:
    return Crash(f"phase {phase.name} never came: {why}; it begins at {phase.marker}")


class Mark(NamedTuple):
    """A phase has begun."""

    phase: Phase
    time_s: float


class Follower:
    """Holds the lines of a log to the order of the phases that lines begin."""

    def __init__(self, phases: Sequence[Phase], *, warms_up: bool) -> None:
        """If it `warms_up`, anything goes until the last of them: a first boot is like no wake."""
        self._patterns = {p: p.begins for p in phases if isinstance(p.begins, re.Pattern)}
        self.lined = list(self._patterns)
        self._warming_up = warms_up
        self._current: Phase | None = None
        self._was_reset = False
        self._seen: set[Phase] = set()

    @property
    def awaited(self) -> Phase:
        if self._current:
            return self.lined[(self.lined.index(self._current) + 1) % len(self.lined)]
        return self.lined[-1 if self._warming_up else 0]

    @property
    def overdue(self) -> Phase:
        """Which to blame when nothing more comes. A first boot may lack the first few."""
        if not self._warming_up:
            return self.awaited
        later = dropwhile(lambda phase: phase not in self._seen, self.lined)
        return next((phase for phase in later if phase not in self._seen), self.lined[0])

    def begun_by(self, line: bytes) -> Phase | None:
        """A phase's own line may come again while it lasts, as when a join is retried."""
        text = without_controls(line.decode(errors="replace"))
        matching = [phase for phase, pattern in self._patterns.items() if pattern.search(text)]
        self._was_reset |= is_reset(line)
        self._seen.update(matching)
        if self.awaited in matching:
            self._current, self._warming_up, self._was_reset = self.awaited, False, False
            return self._current
        if self._warming_up or not matching or (self._current in matching and not self._was_reset):
            return None
        what = "began again" if self._current in matching else "came out of order, in its place"
        raise never_came(self.awaited, f"{matching[0].name} {what}")

"""Finds the options that were asked for in vain. Kconfig drops them, and exits 0."""

import difflib
import re
from collections.abc import Iterator, Mapping

from joulegate.errors import UsageError, suggestion
from joulegate.options.bearing import is_tracked, reach
from joulegate.options.resolution import Resolution
from joulegate.options.sources import App
from joulegate.options.symbols import PREFIX
from joulegate.options.syntax import Assignment

_NUMBER = re.compile(r"\d+")
_NEAR = 0.93
"""How alike two names are when one is a slip for the other."""


def check_asked(
    asked: Mapping[str, Assignment], resolution: Resolution, release: str, app: App
) -> list[str]:
    """Warnings for the lines of files, as ESP-IDF accepts them; an error for the command line."""
    warnings, known = [], resolution.values
    for each in (asked[name] for name in resolution.unknown):
        lacking = f"{each.origin}: ESP-IDF {release} has no option {each.name}"
        if each.path is None:
            if meant := slip_for(each.name, known):
                raise UsageError(f"{lacking}; did you mean {meant}?")
            if is_tracked(each.name):
                raise UsageError(lacking + suggestion(each.name, known))
        elif app.is_saved(each.path) and (each.value == "n" or not is_tracked(each.name)):
            continue  # Kconfig wrote it, so it is no slip
        elif meant := slip_for(each.name, known):
            warnings.append(f"{lacking}; did you mean {meant}?")
        elif is_tracked(each.name):
            warnings.append(f"{lacking}, so the line is ignored")
    for name, why in resolution.dropped.items():
        each = asked[name]
        # Any other value may be a password.
        value = each.value if each.value in ("y", "n") or each.value.isdecimal() else "..."
        message = f"{each.origin}: {name}={value} was asked for, but {why}"
        if each.path is None:
            raise UsageError(message)
        warnings.append(message)
    return warnings


def slip_for(name: str, known: Mapping[str, str]) -> str | None:
    """The tracked option that an unknown name was meant to be."""
    name = name.upper()
    if (prefixed := name.replace("CONFIG_", PREFIX, 1)) in known:
        return prefixed
    # The comparison is slow, and a slip leaves the first letter and the length much as they are.
    alike = [each for each in known if each[7] == name[7] and abs(len(each) - len(name)) <= 1]
    # Another number is another option, such as a clock that this chip lacks.
    alike = [each for each in alike if _NUMBER.findall(each) == _NUMBER.findall(name)]
    return next(iter(difflib.get_close_matches(name, alike, n=1, cutoff=_NEAR)), None)


def overruled(
    assignments: list[Assignment], asked: Mapping[str, Assignment], app: App
) -> Iterator[str]:
    """An edit to the defaults does nothing while `sdkconfig` has the option too."""
    earlier = {each.name: each for each in assignments if each.path and not app.is_saved(each.path)}
    for name, each in earlier.items():
        winner = asked[name]
        is_saved = winner.path and app.is_saved(winner.path)
        if is_saved and winner.value != each.value and reach(name) and not each.is_string:
            yield f"{each.origin}: {name} has no effect, since {winner.origin} sets it otherwise"

"""What the modelled misses of the flash cache add to a cause. They never decide a verdict."""

from joulegate.gate.growth import movers_of
from joulegate.records.detail import Profile

_MISS_CYCLES = 200
"""About the least that one takes: 32 bytes over four lines at 80 MHz, on a CPU at 240 MHz."""
_NOTABLE = 0.1
"""Moving the code about changes the count by less than this, as a rule."""
_OF_THE_GAIN = 0.5


def miss_changes(before: Profile, now: Profile) -> list[str]:
    old, new = sum(before.flash_misses.values()), sum(now.flash_misses.values())
    if not (old and new) or abs(new - old) < max(_NOTABLE * old, 1):
        return []
    movers = movers_of(before.flash_misses, now.flash_misses)
    most = ", ".join(f"{name} {count:+,.0f}" for name, count in movers.items())
    lines = [f"Flash-cache misses, modelled, went from {old:,.0f} to {new:,.0f} a request: {most}."]
    gain = sum(before.functions.values()) - sum(now.functions.values())
    if (cost := (new - old) * _MISS_CYCLES) > _OF_THE_GAIN * gain > 0:
        lines.append(
            f"Warning: on a chip the new misses may cost {cost:,.0f} cycles or more, against the "
            f"{gain:,.0f} gained. Check this change on a board."
        )
    return lines

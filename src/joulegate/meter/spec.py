"""Where a meter is and what it should see, in a form that needs no validation library."""

import math
import pkgutil
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import ClassVar, Protocol, Self

from joulegate.errors import UsageError, suggestion

DRIVERS = {
    "ina219": "joulegate.meter.ina219:Ina219",
    "ina226": "joulegate.meter.ina226:Ina226",
    "ina228": "joulegate.meter.ina228:Ina228",
    "ppk2": "joulegate.meter.ppk2:Ppk2",
}
"""The entry points name settings, which need pydantic. A meter's service has only these."""
DEFAULT_KIND = "ina219"
LONGEST_CAPTURE_S = 1800
MAX_GAP_ERROR = 0.05
DEFAULT_NAME = "board"
NAME_PATTERN = r"[A-Za-z0-9][A-Za-z0-9_-]*"


class Sampler(Protocol):
    def capture(
        self,
        write: Callable[[bytes], object],
        began: Callable[[], object],
        ended: Callable[[], bool],
        *,
        may_sleep: bool = False,
    ) -> None:
        """Write a trace that covers the time from the call of `began` until `ended` says so."""


@dataclass(frozen=True, kw_only=True)
class Spec(ABC):
    """A driver is a subclass of this."""

    min_ma: float = 15
    """An ESP32 that is awake draws 20 mA or more, even with its radio off."""
    longest_capture_s: float = LONGEST_CAPTURE_S

    kind: ClassVar[str]
    limits: ClassVar[tuple[str, ...]] = ("min_ma",)
    """The settings that describe the load, which a client of a meter service chooses."""
    place_form: ClassVar[str]
    """What `at` takes."""
    right_way_round: ClassVar[str]
    samples_per_s: ClassVar[int | None] = None
    """If the meter sets the pace, and not the host that polls it."""

    def __post_init__(self) -> None:
        if not 0 <= self.min_ma < math.inf:
            raise UsageError("min_ma must be a number, 0 or above")

    @classmethod
    @abstractmethod
    def at(cls, place: Sequence[str]) -> Self:
        """The meter that a command line names. If that is malformed, a `ValueError`."""

    def within(self, limits: dict[str, float]) -> Self:
        """With these limits, and the defaults for the others."""
        return replace(self, **{name: getattr(type(self), name) for name in self.limits} | limits)

    @property
    @abstractmethod
    def place(self) -> str: ...

    @property
    @abstractmethod
    def identity(self) -> dict[str, str]: ...

    @property
    @abstractmethod
    def floor_a(self) -> float: ...

    @property
    @abstractmethod
    def resolution_a(self) -> float: ...

    @property
    @abstractmethod
    def backwards_ma(self) -> float:
        """More than offset and noise: below minus this, current does flow backwards."""

    @abstractmethod
    def sampler(self) -> Sampler:
        """Find the meter, and take it until this process ends."""


def driver(kind: str) -> type[Spec]:
    if kind not in DRIVERS:
        raise UsageError(f"unknown kind of meter {kind}{suggestion(kind, DRIVERS)}")
    found: type[Spec] = pkgutil.resolve_name(DRIVERS[kind])
    return found


def spec_at(place: str) -> Spec:
    """The meter that a command line names as `[KIND:]PLACE`."""
    kind, named, rest = place.partition(":")
    if not (named and kind.isalnum()):  # A device's path may hold a colon too.
        kind, rest = DEFAULT_KIND, place
    spec_type = driver(kind)
    try:
        return spec_type.at(rest.split(","))
    except ValueError as error:
        raise UsageError(f"--meter {place}: for {kind}, give {spec_type.place_form}") from error

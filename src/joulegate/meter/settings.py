"""A meter's table in joulegate.toml."""

import math
from abc import abstractmethod
from typing import Annotated, ClassVar

from joulegate import plugins
from joulegate.config.base import Table
from joulegate.config.kinds import of_its_kind
from joulegate.meter.base import Meter
from joulegate.meter.spec import DEFAULT_KIND as DEFAULT_KIND


class MeterSettings(Table):
    """A kind of meter is a subclass of this, in the entry points `joulegate.meters`."""

    kind: str

    finest_floor_a: ClassVar[float] = math.inf
    """The floor of this kind of meter as it is usually wired, and zeroed if it can be."""

    @abstractmethod
    def open(self) -> Meter:
        """The meter, for the caller alone until it is closed. In use or missing, a `RigFault`."""


def kinds_that_see(current_a: float) -> list[str]:
    """The kinds of meter that can tell this current from zero, the coarsest first."""
    floors_a = {
        kind: plugins.find("meters", kind).finest_floor_a for kind in plugins.names("meters")
    }
    seeing = (kind for kind, floor_a in floors_a.items() if floor_a <= current_a)
    return sorted(seeing, key=lambda kind: -floors_a[kind])


AnyMeter = Annotated[MeterSettings, of_its_kind("meters", DEFAULT_KIND)]

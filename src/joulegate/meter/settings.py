"""A meter's table in joulegate.toml."""

from abc import abstractmethod
from typing import Annotated

from joulegate.config.base import Table
from joulegate.config.kinds import of_its_kind
from joulegate.meter.base import Meter

DEFAULT_KIND = "ina219"


class MeterSettings(Table):
    """A kind of meter is a subclass of this, in the entry points `joulegate.meters`."""

    kind: str

    @abstractmethod
    def open(self) -> Meter:
        """The meter, for the caller alone until it is closed. In use or missing, a `RigFault`."""


AnyMeter = Annotated[MeterSettings, of_its_kind("meters", DEFAULT_KIND)]

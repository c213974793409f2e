"""The table of a PPK2."""

from typing import Self

from pydantic import model_validator

from joulegate.meter.ppk2 import Ppk2
from joulegate.meter.served_settings import ServedSettings


class Ppk2Settings(ServedSettings):
    kind: str = Ppk2.kind
    port: str = Ppk2.port
    volts: float = Ppk2.volts
    source: bool = Ppk2.source

    finest_floor_a = Ppk2.floor_a

    @model_validator(mode="after")
    def _supplies_no_guess(self) -> Self:
        if self.source and "volts" not in self.model_fields_set:
            raise ValueError("as a source it powers the board, so give its volts")
        return self

"""A board rig's table in joulegate.toml."""

import re
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, Field, model_validator

from joulegate.config.gating import BoardGating
from joulegate.config.meter import MeterSettings
from joulegate.config.rig import RigTable

_REMOTE = "rfc2217://"


def _port(port: str) -> str:
    if not re.fullmatch(rf"/[^*]+|{_REMOTE}[^\s/?@]+:\d{{1,5}}(\?[\w=&.]+)?", port):
        raise ValueError(f'give a device such as "/dev/ttyUSB0", or "{_REMOTE}HOST:PORT"')
    return port


class BoardSettings(RigTable, BoardGating):
    kind: Literal["board"]
    port: Annotated[str, AfterValidator(_port)] = "/dev/joulegate-esp32"
    meter: MeterSettings = MeterSettings()
    power_cycle: list[str] = []
    """A program and its arguments, which turn the board off and on again."""
    attempts: Annotated[int, Field(ge=1, le=10)] = 3
    """How many times to try a cell that ends in a rig fault."""
    deadline_s: Annotated[float, Field(gt=0, le=3600)] = 90
    """The longest that the device may take. Unoptimised ECC is modelled at up to 38 s."""

    @property
    def remote(self) -> bool:
        return self.port.startswith(_REMOTE)

    @model_validator(mode="after")
    def _can_be_locked(self) -> Self:
        if self.remote and not self.meter.url:
            raise ValueError("a remote port needs the meter's `url`, whose lease locks the rig")
        return self

"""A board rig's table in joulegate.toml."""

import re
from typing import Annotated, Self

from pydantic import AfterValidator, Field, ValidationError, model_validator

from joulegate.config.base import Percent
from joulegate.config.gating import Requests
from joulegate.config.kinds import RigSettings
from joulegate.errors import UsageError
from joulegate.meter.ina219_settings import Ina219Settings
from joulegate.meter.settings import AnyMeter

_REMOTE = "rfc2217://"


def _port(port: str) -> str:
    if not re.fullmatch(rf"/[^*]+|{_REMOTE}[^\s/?@]+:\d{{1,5}}(\?[\w=&.]+)?", port):
        raise ValueError(f'give a device such as "/dev/ttyUSB0", or "{_REMOTE}HOST:PORT"')
    return port


class BoardSettings(RigSettings):
    kind: str = "board"
    port: Annotated[str, AfterValidator(_port)] = "/dev/joulegate-esp32"
    meter: AnyMeter = Ina219Settings()
    power_cycle: list[str] = []
    """A program and its arguments, which turn the board off and on again."""
    attempts: Annotated[int, Field(ge=1, le=10)] = 3
    """How many times to try a cell that ends in a rig fault."""
    deadline_s: Annotated[float, Field(gt=0, le=3600)] = 90
    """The longest that the device may take. Unoptimised ECC is modelled at up to 38 s."""

    false_alarms: Percent = 0.005
    min_requests: Requests = 4
    max_requests: Requests = 100
    baseline_requests: Requests = 100

    stalls = True
    assumed_drift = 0.005
    assumed_meter_drift = 0.02
    assumed_layout = 0.2
    interrupt_bytes = 256  # ESP-IDF's XT_STK_FRMSZ is 192
    rig_class = "joulegate.rigs.board.rig:BoardRig"
    flashes = True

    def rewired(self, port: str | None, bus: str | None) -> Self:
        meter = self.meter.model_copy(update={"bus": bus, "url": None}) if bus else self.meter
        try:
            checked = BoardSettings(port=port or self.port, meter=meter)
        except ValidationError as error:
            raise UsageError(f"--port: {error.errors()[0]['ctx']['error']}") from error
        return self.model_copy(update={"port": checked.port, "meter": meter})

    @property
    def remote(self) -> bool:
        return self.port.startswith(_REMOTE)

    @model_validator(mode="after")
    def _can_be_locked(self) -> Self:
        if self.remote and not getattr(self.meter, "url", None):
            raise ValueError("a remote port needs the meter's `url`, whose lease locks the rig")
        return self

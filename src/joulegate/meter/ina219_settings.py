"""Where a rig's INA219 is, and what it should see."""

import re
from typing import Annotated, Self
from urllib.parse import urlsplit

from pydantic import AfterValidator, BeforeValidator, StringConstraints, model_validator

from joulegate.config.base import Percent
from joulegate.config.meter_spec import DEFAULT_NAME, LIMITS, MAX_GAP_ERROR, NAME_PATTERN, Spec
from joulegate.errors import UsageError
from joulegate.meter.base import Meter
from joulegate.meter.settings import MeterSettings

_WIRING = {"bus", "address", "shunt_ohms"}


def _service_url(url: str) -> str:
    if not re.fullmatch(r"https?://([\w.-]+|\[[\da-fA-F:]+\])(:\d{1,5})?(/[\w/.-]*)?", url):
        raise ValueError('give a URL such as "http://127.0.0.1:8219", with no password or query')
    _ = urlsplit(url).port  # It refuses one that is out of range.
    return url


def _any_base(number: object) -> object:
    return int(number, 0) if isinstance(number, str) else number


class Ina219Settings(MeterSettings):
    kind: str = "ina219"
    bus: str = Spec.bus
    address: Annotated[int, BeforeValidator(_any_base)] = Spec.address
    shunt_ohms: float = Spec.shunt_ohms
    url: Annotated[str, AfterValidator(_service_url)] | None = None
    """A `joulegate meter serve`, in place of the three above. Its token is in the environment."""
    name: Annotated[str, StringConstraints(pattern=f"^{NAME_PATTERN}$")] = DEFAULT_NAME
    """Which of that service's meters."""
    range_ma: float = Spec.range_ma
    min_ma: float = Spec.min_ma
    min_volts: float = Spec.min_volts
    max_gap_error: Percent = MAX_GAP_ERROR
    """How much of a window's charge the gaps in its samples may leave in doubt."""

    finest_floor_a = Spec().floor_a

    @property
    def limits(self) -> dict[str, float]:
        return {name: getattr(self, name) for name in LIMITS}

    @property
    def spec(self) -> Spec:
        """The meter on this host, if there is no `url`."""
        return Spec(self.bus, self.address, self.shunt_ohms, **self.limits)

    def open(self) -> Meter:
        # Not before, since every run reads the settings of every rig.
        from joulegate.meter.local import LocalMeter
        from joulegate.meter.remote import RemoteMeter

        if self.url:
            return RemoteMeter(self.url, self.name, self.limits, self.max_gap_error)
        return LocalMeter(self.spec, self.max_gap_error)

    @model_validator(mode="after")
    def _fits_together(self) -> Self:
        if self.url:
            if wiring := ", ".join(sorted(_WIRING & self.model_fields_set)):
                raise ValueError(f"with a url, the service sets {wiring}; remove that here")
        elif "name" in self.model_fields_set:
            raise ValueError("name chooses a meter of a service, so it needs a url")
        else:
            try:
                _ = self.spec
            except UsageError as error:
                raise ValueError(str(error)) from error
        return self

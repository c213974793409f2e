"""The table of a meter that Joulegate drives itself, on this host or through its service."""

import re
from typing import Annotated, Any, Self
from urllib.parse import urlsplit

from pydantic import AfterValidator, StringConstraints, model_validator

from joulegate import plugins
from joulegate.config.base import Percent
from joulegate.errors import UsageError
from joulegate.meter.base import Meter
from joulegate.meter.settings import MeterSettings
from joulegate.meter.spec import DEFAULT_NAME, MAX_GAP_ERROR, NAME_PATTERN, Spec, driver, spec_at


def _service_url(url: str) -> str:
    if not re.fullmatch(r"https?://([\w.-]+|\[[\da-fA-F:]+\])(:\d{1,5})?(/[\w/.-]*)?", url):
        raise ValueError('give a URL such as "http://127.0.0.1:8219", with no password or query')
    _ = urlsplit(url).port  # It refuses one that is out of range.
    return url


class ServedSettings(MeterSettings):
    """A subclass adds the fields of its driver."""

    url: Annotated[str, AfterValidator(_service_url)] | None = None
    """A `joulegate meter serve`, in place of the wiring. Its token is in the environment."""
    name: Annotated[str, StringConstraints(pattern=f"^{NAME_PATTERN}$")] = DEFAULT_NAME
    """Which of that service's meters."""
    min_ma: float = Spec.min_ma
    max_gap_error: Percent = MAX_GAP_ERROR
    """How much of a window's charge the gaps in its samples may leave in doubt."""

    @property
    def limits(self) -> dict[str, float]:
        values = {name: getattr(self, name) for name in driver(self.kind).limits}
        return {name: value for name, value in values.items() if value is not None}

    @property
    def _wiring(self) -> dict[str, Any]:
        return self.model_dump(exclude={*ServedSettings.model_fields, *driver(self.kind).limits})

    @property
    def spec(self) -> Spec:
        """The meter on this host, if there is no `url`."""
        return driver(self.kind)(**self._wiring, **self.limits)

    def open(self) -> Meter:
        # Not before, since every run reads the settings of every rig.
        from joulegate.meter.local import LocalMeter
        from joulegate.meter.remote import RemoteMeter

        if self.url:
            return RemoteMeter(self.url, self.name, self.limits, self.max_gap_error, self.kind)
        return LocalMeter(self.spec, self.max_gap_error)

    @model_validator(mode="after")
    def _fits_together(self) -> Self:
        if self.url:
            if wiring := ", ".join(sorted(self._wiring.keys() & self.model_fields_set)):
                raise ValueError(f"with a url, the service sets {wiring}; remove that here")
        elif "name" in self.model_fields_set:
            raise ValueError("name chooses a meter of a service, so it needs a url")
        else:
            try:
                _ = self.spec
            except UsageError as error:
                raise ValueError(str(error)) from error
        return self


def settings_at(place: str) -> MeterSettings:
    """For the meter that a command line names."""
    spec = spec_at(place).within({})
    table: type[MeterSettings] = plugins.find("meters", spec.kind)
    return table(
        **{name: value for name, value in vars(spec).items() if name in table.model_fields}
    )

"""A cell: a workload and its parameters."""

from joulegate.records.base import Record

PHASES = "phases"
"""The input that names the phases of an application's cycle, in order and with ", " between."""
RESET_AFTER = "reset after"
"""The input of a cycle that the rig ends, where the application would sleep on."""

_UNITS = {"mhz": "mhz", "bytes": "b", "clients": "clients"}
# In an id they keep this order, also after a tool has sorted the keys of a file. Others come first.
_ORDER = (
    *("operation", "mode", "version", "handshake", "server", "key"),
    *("traffic", "bytes", "clients", "encoding", "mhz"),
)


def label(name: str, value: str | int) -> str:
    """A parameter as it reads in a cell's id and a test's."""
    return f"{value}{_UNITS.get(name, '')}"


class Floor(Record):
    """What a meter cannot see."""

    current_ma: float
    """A mean under this cannot be told from zero."""
    resolution_ma: float
    finer_meters: list[str] = []
    """Those that could see a sleeping chip, if this one cannot."""


class Cell(Record):
    workload: str
    params: dict[str, str | int] = {}
    inputs: dict[str, str] = {}
    """What the id does not say of the key and payload. Figures compare only if these are equal."""
    negotiated: dict[str, str] = {}
    """The TLS version, suite and group, where the firmware was left to choose them."""
    floor: Floor | None = None
    """Only a measured cell of the user's own application has one, since only that may sleep."""

    @property
    def phases(self) -> list[str]:
        return self.inputs[PHASES].split(", ") if PHASES in self.inputs else []

    @property
    def sleep(self) -> str | None:
        """The phase in which an application rests: the last of several."""
        return self.phases[-1] if len(self.phases) > 1 else None

    @property
    def id(self) -> str:
        """Such as `https_request[secp224r1-240mhz]`."""
        names = [*sorted(self.params.keys() - _ORDER), *filter(self.params.__contains__, _ORDER)]
        labels = "-".join(label(name, self.params[name]) for name in names)
        return f"{self.workload}[{labels}]" if labels else self.workload

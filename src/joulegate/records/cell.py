"""A cell: a workload and its parameters."""

from joulegate.records.base import Record

_UNITS = {"mhz": "mhz", "bytes": "b", "clients": "clients"}


def label(name: str, value: str | int) -> str:
    """A parameter as it reads in a cell's id and a test's."""
    return f"{value}{_UNITS.get(name, '')}"


class Cell(Record):
    workload: str
    params: dict[str, str | int] = {}

    @property
    def id(self) -> str:
        """Such as `https_request[secp224r1-240mhz]`."""
        labels = "-".join(label(*param) for param in self.params.items())
        return f"{self.workload}[{labels}]" if labels else self.workload

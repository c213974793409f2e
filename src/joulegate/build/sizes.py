"""How large an image is."""

from joulegate.records.base import Record


class Sizes(Record):
    """Bytes by function and variable."""

    flash: dict[str, int]
    ram: dict[str, int]

"""What a process that measures tells the one that writes the run. Under xdist they differ."""

from joulegate.records.base import Record
from joulegate.records.cell import Cell
from joulegate.records.detail import Detail
from joulegate.records.run import BaselineStamp, CellResult
from joulegate.records.setup import Setup
from joulegate.verdict import Verdict


class Message(Record):
    """It rides on a pytest report as JSON, in the attribute `joulegate`."""

    selected: dict[str, Cell] = {}
    """By node id, every test that is to measure, with the cell that its name suggests."""
    notes: list[str] = []
    """What collection found, which xdist does not show."""
    results: list[CellResult] = []
    details: dict[str, Detail] = {}
    details_before: dict[str, Detail] = {}
    """Of the firmware that `--against` names."""
    setup: Setup | None = None
    baseline: BaselineStamp | None = None
    failure: str = ""
    """Why the test was skipped, or failed other than by a verdict."""
    fault: Verdict | None = None
    """If that failure was the rig's or the firmware's."""
    usage_error: str = ""

"""What a test gets back from the bench."""

from dataclasses import dataclass

from joulegate.device.device import Account
from joulegate.records.detail import Detail
from joulegate.records.run import CellResult
from joulegate.text import printable
from joulegate.verdict import Verdict


class OutsideBaseline(AssertionError):
    """A cell's verdict is not green."""


@dataclass(frozen=True)
class Result:
    record: CellResult
    detail: Detail
    account: Account | None = None
    """The device's own account of the last sample: steps, bytes, a workload's output."""
    recording: bool = False
    detail_before: Detail | None = None
    """If the firmware that it is held to was measured beside it."""

    @property
    def verdict(self) -> Verdict:
        return self.record.verdict

    @property
    def figures(self) -> dict[str, float]:
        """Each gated metric's value now. Empty after a fault, and without those under the floor."""
        return {each.metric: each.now for each in self.record.comparisons if not each.now_under}

    def assert_within_baseline(self) -> None:
        __tracebackhide__ = True
        record = self.record
        if self.verdict.green or (self.recording and self.verdict is Verdict.NO_BASELINE):
            return
        lines = [*record.reason.splitlines(), *record.cause]
        if record.repeat:
            lines.append(f"Repeat it with: {record.repeat}")
        if record.log:
            lines += ["The device's last words:", *record.log.splitlines()[-25:]]
        raise OutsideBaseline(printable("\n  ".join([f"{self.verdict}: {record.cell.id}", *lines])))

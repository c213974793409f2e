"""A cell's peaks of heap and stack, and where the bytes were."""

from collections import Counter
from collections.abc import Iterable, Mapping

from joulegate.device.device import Account
from joulegate.records.detail import Breakdown
from joulegate.records.metrics import HEAP_LOST, PEAK_HEAP, PEAK_STACK, REFUSAL_HEAP_LOST
from joulegate.rigs.base import MemoryUse

MEMORY_METRICS = (PEAK_HEAP.name, HEAP_LOST.name, PEAK_STACK.name)


class MemoryLog:
    def __init__(self) -> None:
        self.peak_heap_bytes = self.peak_stack_bytes = 0
        """Of all that the device has done for this cell, loading its key included."""
        self._heap: Mapping[str, int] = {}
        self._stack: Mapping[str, int] = {}
        self._heap_steps: dict[str, float] = {}
        self._stack_steps: dict[str, float] = {}
        self._held: Mapping[str, int] = {}
        self._lost: Counter[str] = Counter()
        self._lost_to_refusals: Counter[str] = Counter()
        self._requests = 0

    def add_account(self, account: Account) -> None:
        self.peak_heap_bytes = max(self.peak_heap_bytes, account.peak_heap_bytes)
        self.peak_stack_bytes = max(self.peak_stack_bytes, account.peak_stack_bytes)
        for step in account.steps:
            if step.peak_heap_bytes or step.peak_stack_bytes:
                self._heap_steps.setdefault(step.name, step.peak_heap_bytes)
                self._stack_steps.setdefault(step.name, step.peak_stack_bytes)

    def add_use(self, use: MemoryUse, requests: int = 0) -> None:
        """What was kept since the last call counts as lost, if that was over some `requests`."""
        self._heap = max(self._heap, use.heap_at_peak, key=_total)
        self._stack = max(self._stack, use.stack_at_peak, key=_total)
        if requests:
            self._lost.update(use.heap_now)
            self._lost.subtract(self._held)
            self._requests += requests
        self._held = use.heap_now

    def add_refusals(
        self, refusals: Iterable[Account], before: MemoryUse, after: MemoryUse
    ) -> None:
        """Their stack counts. Their peak of heap is that of made-up chains, and does not."""
        self.peak_stack_bytes = max(
            [self.peak_stack_bytes, *(r.peak_stack_bytes for r in refusals)]
        )
        self._stack = max(self._stack, after.stack_at_peak, key=_total)
        self._lost_to_refusals = Counter(after.heap_now) - Counter(before.heap_now)

    def breakdowns(self) -> dict[str, Breakdown]:
        lost = {name: size / self._requests for name, size in self._lost.items() if size}
        return {
            PEAK_HEAP.name: Breakdown(symbols=dict(self._heap), steps=self._heap_steps),
            HEAP_LOST.name: Breakdown(symbols=lost),
            REFUSAL_HEAP_LOST.name: Breakdown(symbols=dict(self._lost_to_refusals)),
            PEAK_STACK.name: Breakdown(symbols=dict(self._stack), steps=self._stack_steps),
        }


def _total(parts: Mapping[str, int]) -> int:
    return sum(parts.values())

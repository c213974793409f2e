"""Samples of what the device is, rather than of what it does: idle current and code size."""

from collections.abc import Callable, Mapping

from joulegate.records.detail import Detail
from joulegate.records.metrics import Metric, Samples


class ReadingProbe:
    def __init__(self, metric: Metric, read: Callable[[], float]) -> None:
        self.samples: Samples = {metric.name: []}
        self._read = read

    def extend(self, wanted: Mapping[str, int]) -> None:
        for name, total in wanted.items():
            self.samples[name] += [self._read() for _ in range(total - len(self.samples[name]))]

    def detail(self) -> Detail:
        return Detail()

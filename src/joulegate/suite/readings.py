"""Samples of what the device is, rather than of what it does: idle current and sizes."""

from collections import Counter
from collections.abc import Callable, Mapping

from joulegate.build.sizes import Sizes
from joulegate.records.detail import Breakdown, Detail
from joulegate.records.metrics import CODE_SIZE, STATIC_RAM, Samples


class ReadingProbe:
    def __init__(self, readers: Mapping[str, Callable[[], float]]) -> None:
        """By metric."""
        self.samples: Samples = {name: [] for name in readers}
        self._readers = readers

    def extend(self, wanted: Mapping[str, int]) -> None:
        for name, total in wanted.items():
            read = self._readers[name]
            self.samples[name] += [read() for _ in range(total - len(self.samples[name]))]

    def detail(self) -> Detail:
        return Detail()


class SizeProbe(ReadingProbe):
    def __init__(self, sizes: Sizes) -> None:
        self._parts = {CODE_SIZE.name: Counter(sizes.flash), STATIC_RAM.name: Counter(sizes.ram)}
        super().__init__({name: parts.total for name, parts in self._parts.items()})

    def detail(self) -> Detail:
        return Detail(
            memory={name: Breakdown(symbols=dict(parts)) for name, parts in self._parts.items()}
        )

"""A probe takes the samples of one cell. This is what all probes on a device share."""

from abc import ABC, abstractmethod
from collections import Counter, defaultdict
from collections.abc import Mapping
from typing import Protocol

from joulegate.device.device import Account
from joulegate.meter.trace import Trace
from joulegate.records.detail import Detail, Profile
from joulegate.records.metrics import (
    ACTIVE_ENERGY,
    CYCLES,
    ENERGY,
    HEAP_LOST,
    PEAK_HEAP,
    THROUGHPUT,
    Samples,
)
from joulegate.rigs.base import DeviceRig

_SMALLEST_PATH = 0.001
"""A call path with less than this share of the cycles is folded into its caller."""
_CAPTURE_REQUESTS = 10
"""Few enough that one capture stays short on the slowest cell."""
COST_METRICS = (CYCLES.name, THROUGHPUT.name, ENERGY.name, ACTIVE_ENERGY.name)


class Probe(Protocol):
    samples: Samples
    """It may hold more metrics than the cell gates."""

    def extend(self, wanted: Mapping[str, int]) -> None:
        """Take more samples of each metric, up to the total given."""

    def detail(self) -> Detail: ...


class ProfileSum:
    """Adds up the profiles of requests, to give that of the mean one."""

    def __init__(self) -> None:
        self._requests = 0
        self._steps: dict[str, float] = defaultdict(float)
        self._paths: Counter[str] = Counter()

    def add_account(self, account: Account, requests: int) -> None:
        self._requests += requests
        for step in account.steps:
            self._steps[step.name] += step.cycles

    def add_paths(self, paths: Mapping[str, float]) -> None:
        self._paths.update(paths)

    def mean(self) -> Profile:
        functions: dict[str, float] = defaultdict(float)
        paths: dict[str, float] = defaultdict(float, self._paths)
        for path, cycles in paths.items():
            functions[path.rpartition(";")[2]] += cycles
        smallest = _SMALLEST_PATH * sum(paths.values())
        kept = set()  # the callers of a kept path are kept too
        for path in sorted(paths, key=len, reverse=True):
            caller = path.rpartition(";")[0]
            if path in kept or paths[path] >= smallest or not caller:
                kept.add(caller)
            else:
                paths[caller] += paths.pop(path)
        steps, functions, paths = map(self._per_request, (self._steps, functions, paths))
        return Profile(steps=steps, functions=functions, paths=paths)

    def _per_request(self, totals: Mapping[str, float]) -> dict[str, float]:
        return {name: round(cycles / self._requests, 1) for name, cycles in totals.items()}


class DeviceProbe(ABC):
    """Books the cost of work against the idle draw of the same cell."""

    def __init__(self, rig: DeviceRig) -> None:
        self.samples: Samples = defaultdict(list)
        self.last: Account | None = None
        """The device's account of the latest sample."""
        self._rig = rig
        self._steady = ProfileSum()
        self._idle_mw = 0.0

    @abstractmethod
    def _take(self, count: int) -> None:
        """So many samples, in one capture."""

    def _extend_steady(self, total: int) -> None:
        if not self.samples[CYCLES.name]:
            self._idle_mw = measure_idle(self._rig)[0]
        self._rig.take_profile()  # of the setting up
        while (missing := total - len(self.samples[CYCLES.name])) > 0:
            self._take(min(missing, _CAPTURE_REQUESTS))

    def _active_mj(self, trace: Trace, start_s: float, end_s: float) -> float:
        return trace.energy_mj(start_s, end_s) - self._idle_mw * (end_s - start_s)

    def _book(self, account: Account, requests: int, seconds: float, active_mj: float) -> None:
        figures = {
            CYCLES: account.cycles / requests,
            THROUGHPUT: requests / seconds,
            ENERGY: (active_mj + self._idle_mw * seconds) / requests,
            ACTIVE_ENERGY: active_mj / requests,
            PEAK_HEAP: account.peak_heap_bytes,
            HEAP_LOST: account.heap_lost_bytes / requests,
        }
        for metric, value in figures.items():
            self.samples[metric.name].append(value)
        self._steady.add_account(account, requests)
        self.last = account


def measure_idle(rig: DeviceRig) -> tuple[float, float]:
    """The power in mW and the current in mA while the device has nothing to do."""
    rig.meter.start()
    start_s = rig.clock.now()
    rig.clock.sleep(rig.pacing.idle_s)
    end_s = rig.clock.now()
    trace = rig.meter.stop()
    return trace.mean_power_mw(start_s, end_s), trace.mean_current_ma(start_s, end_s)

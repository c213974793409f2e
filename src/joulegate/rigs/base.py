"""What the suite asks of a rig. Nothing above this asks which kind it has."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Protocol, runtime_checkable

from joulegate.build.sizes import Sizes
from joulegate.clock import Clock
from joulegate.config.project import Project
from joulegate.device.device import Device
from joulegate.meter.base import Meter
from joulegate.records.setup import Setup


class Rig(Protocol):
    setup: Setup
    attempts: int
    """How many times to try a cell that ends in a `RigFault`."""

    def __init__(self, project: Project) -> None:
        """It raises `RigFault` if the rig is not there, and leaves nothing open."""

    @staticmethod
    def is_current(project: Project, setup: Setup) -> bool:
        """Whether a stored run is of what the project would run now. It needs no hardware."""

    @property
    def log(self) -> str:
        """The end of what the device or server has printed, to go with a fault."""

    def close(self) -> None: ...


@dataclass(frozen=True)
class Pacing:
    idle_s: float
    """How long the idle draw is measured for."""
    window_s: float
    """The shortest time that the meter resolves well. A quicker workload is repeated to fill it."""
    quick_boot: bool
    """Booting costs next to nothing, so a first request is sampled after a boot of its own."""


@dataclass(frozen=True)
class MemoryUse:
    """Bytes by function. Empty if the rig cannot tell."""

    heap_at_peak: Mapping[str, int] = field(default_factory=dict)
    heap_now: Mapping[str, int] = field(default_factory=dict)
    stack_at_peak: Mapping[str, int] = field(default_factory=dict)


@runtime_checkable
class DeviceRig(Rig, Protocol):
    """A rig with a device that runs Joulegate's firmware."""

    clock: Clock
    meter: Meter
    pacing: Pacing

    @property
    def sizes(self) -> Sizes: ...

    def boot(self, mhz: int) -> Device:
        """Reset the device and bring it onto the network. After a fault this also mends the rig."""

    def take_profile(self) -> dict[str, float]:
        """Cycles by call path since the last call or boot. Empty if the rig cannot count them."""

    def take_memory(self) -> MemoryUse:
        """The peaks are those since the last call or boot."""

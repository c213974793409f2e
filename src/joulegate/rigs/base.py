"""What is asked of a rig. Nothing above this asks which kind it has."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field
from typing import Any, ClassVar, Self

from joulegate.build.esp_idf.application import Application
from joulegate.build.firmware import release_identity
from joulegate.build.toolchain import Build, HasSizes, Toolchain
from joulegate.build.variant import varied
from joulegate.clock import Clock
from joulegate.config.options import Variant
from joulegate.config.project import Project
from joulegate.device.serial_log import SerialLog
from joulegate.device.tls import OPENSSL_VERSION
from joulegate.errors import RigFault
from joulegate.meter.base import Meter
from joulegate.records.metrics import INSTRUCTIONS
from joulegate.records.setup import Setup
from joulegate.rigs.checkup import Checkup


class Rig(ABC):
    setup: Setup
    attempts = 1
    """How many times to try a cell that ends in a `RigFault`."""
    lacks: Collection[str] = ()
    """The metrics that its kind cannot give. Cells do without them."""

    def __init__(self, project: Project) -> None:
        """If the rig is not there, raise `RigFault` and leave nothing open."""
        self.project = project

    @classmethod
    def check_parts(cls, project: Project, checkup: Checkup) -> None:
        """What `joulegate doctor` can find out before it starts the rig."""
        return

    @classmethod
    @abstractmethod
    def is_current(cls, project: Project, setup: Setup) -> bool:
        """Whether a stored run is of what the project would run now. It needs no hardware."""

    @property
    def log(self) -> str:
        """The end of what the device or server has printed, to go with a fault."""
        return ""

    @abstractmethod
    def close(self) -> None: ...


@dataclass(frozen=True)
class Pacing:
    boot_s: float
    """The longest that firmware may take to start."""
    deadline_s: float
    """The longest that it may take over anything else."""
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


class DeviceRig(Rig):
    """It loads an image and resets it, and gives a timed serial log, a meter and a clock."""

    toolchain: Toolchain[Any]
    modelled: ClassVar[bool] = False
    """The device is a program on this host."""
    lacks: Collection[str] = (INSTRUCTIONS.name,)
    models_flash_cache = False

    build: Build[HasSizes]
    clock: Clock
    meter: Meter
    pacing: Pacing

    @classmethod
    def is_current(cls, project: Project, setup: Setup) -> bool:
        return cls.toolchain.is_current(project, setup)

    def build_of(self, variant: Variant) -> Build[Any]:
        with varied(self.project, variant) as project:
            return self.toolchain.build(project)

    def load(self, build: Build[Any]) -> None:
        """Before anything else. Unless its kind is `parallel`, `--against` loads two by turns."""
        identity = self._load(build)
        self.build = build
        self.setup = self._setup_of(
            {"chip": build.sdkconfig.chip.title, **identity, **self.meter.identity}
            | build.identity,
            image=build.digest,
            recipe=build.recipe,
            versions=build.versions | {"client": OPENSSL_VERSION},
            options=build.options,
            unmodelled=build.unmodelled,
        )

    def _setup_of(self, identity: dict[str, str], **firmware: Any) -> Setup:
        return Setup(
            rig=self.project.rig_name,
            kind=self.project.rig.kind,
            modelled=self.modelled,
            identity=identity | release_identity(self.project),
            **firmware,
        )

    @abstractmethod
    def _load(self, build: Build[Any]) -> dict[str, str]:
        """Put the image on the device, and return what tells this device from others."""

    @abstractmethod
    def reset(self) -> str:
        """Restart the device, repairing the rig if need be. Returns what it printed unread."""

    @property
    @abstractmethod
    def serial(self) -> SerialLog:
        """It may be another after each reset."""

    def network(self) -> tuple[bytes, bytes]:
        """The name and password of the Wi-Fi network for the device to join."""
        return b"", b""

    def boot_fault(self) -> RigFault | None:
        """Why the firmware has not started since the reset, if that is the rig's fault."""
        return None

    def take_profile(self) -> dict[str, float]:
        """Cycles by call path since the last call or reset. Empty if the rig cannot count them."""
        return {}

    def take_instructions(self) -> int:
        """How many the firmware has timed since the last call, unless the rig `lacks` them."""
        return 0

    def count_flash_misses(self, work: Callable[[], object]) -> Mapping[str, int]:
        """By function, from an empty cache, if the rig `models_flash_cache`."""
        raise NotImplementedError

    def take_memory(self) -> MemoryUse:
        """The peaks are those since the last call or reset."""
        return MemoryUse()


class ApplicationRig(DeviceRig):
    """It can run the user's own application too, in place of Joulegate's firmware."""

    awake_ma: float
    """The least that the meter reads of a chip that is awake, unless something bypasses it."""

    @classmethod
    @abstractmethod
    def without_firmware(cls, project: Project) -> Self:
        """It asks for nothing that only Joulegate's firmware needs, and has no `setup` yet."""

    @abstractmethod
    def load_application(self, application: Application) -> None:
        """Put it on the device, unless it is there."""

    @abstractmethod
    def load_firmware(self) -> None:
        """Likewise for Joulegate's own, which is built if it has not been."""

    @abstractmethod
    def restart(self) -> None:
        """A `reset` that repairs nothing, and so leaves a capture running."""

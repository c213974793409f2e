"""The virtual rig: the device behind a pseudo-terminal, and a modelled meter."""

from contextlib import ExitStack

from joulegate.build.bundled import compiler
from joulegate.build.bundled.build import Image, build
from joulegate.build.bundled.costs import COSTS, Costs
from joulegate.build.firmware import release_identity
from joulegate.build.mbedtls import project_tree
from joulegate.cache import digest
from joulegate.clock import Clock
from joulegate.config.project import Project
from joulegate.config.settings import VirtualSettings
from joulegate.device.device import Device
from joulegate.device.tls import OPENSSL_VERSION
from joulegate.errors import Crash, UsageError
from joulegate.meter.base import Meter
from joulegate.meter.load import Load
from joulegate.meter.modelled import ModelledMeter
from joulegate.options.sdkconfig import load_sdkconfig
from joulegate.records.setup import Setup
from joulegate.rigs.base import MemoryUse, Pacing
from joulegate.rigs.virtual import model
from joulegate.rigs.virtual.device import HOST_ERRORS, VirtualDevice, host_fault
from joulegate.rigs.virtual.terminal import Terminal
from joulegate.rigs.virtual.timeline import VirtualClock

_PATIENCE = 10
"""The host waits this many of the device's deadlines, since it may get little of a CPU."""


def _firmware_of(project: Project, costs: Costs = COSTS) -> tuple[Image, Setup]:
    """The project's build, and all of the rig's setup but its meter."""
    if project.options.firmware:
        raise UsageError("--firmware takes a board's build; choose the board with --rig")
    sdkconfig, tree = load_sdkconfig(project), project_tree(project)
    image = build(project, sdkconfig, tree, costs)
    return image, Setup(
        rig=project.rig_name,
        kind="virtual",
        modelled=True,
        identity={
            "chip": image.chip.title,
            "model": model.version(image.chip),
            "compiler": compiler.VERSION,
            **release_identity(project),
        },
        image=digest(image.loaded, str(sum(image.sizes.ram.values())))[:16],
        versions={
            "ESP-IDF": sdkconfig.release,
            "mbedTLS": tree.label,
            "client": OPENSSL_VERSION,
        },
        options=sdkconfig.recorded,
        unmodelled=sdkconfig.unmodelled,
    )


class VirtualRig:
    attempts = 3  # for a host that was paused
    pacing = Pacing(idle_s=0.05, window_s=0.02, quick_boot=True)

    def __init__(self, project: Project, costs: Costs = COSTS) -> None:
        assert isinstance(project.rig, VirtualSettings)
        image, setup = _firmware_of(project, costs)
        load = Load(image.chip.currents.receive)
        self.clock: Clock = VirtualClock(load)
        self.meter: Meter = ModelledMeter(load)
        self.sizes = image.sizes
        self.setup = setup.model_copy(update={"identity": setup.identity | self.meter.identity})
        deadline_s, identity = project.rig.deadline_s, {"image": setup.image, "rssi": "0"}
        try:
            with ExitStack() as opened:
                terminal = opened.enter_context(Terminal(_PATIENCE * deadline_s, simulated=True))
                on_fault = terminal.link.console.lose
                self._device = VirtualDevice(
                    image, terminal.device_fd, load, identity, deadline_s, on_fault
                )
                opened.pop_all()
        except HOST_ERRORS as error:
            raise host_fault(error) from error
        self._terminal = terminal

    @property
    def log(self) -> str:
        return self._terminal.link.console.log

    @staticmethod
    def is_current(project: Project, setup: Setup) -> bool:
        ours = _firmware_of(project)[1]
        return (setup.image, setup.options) == (ours.image, ours.options)

    def boot(self, mhz: int) -> Device:
        self._device.power_off()
        self._terminal.clear()
        self._device.reset()
        link = self._terminal.link
        if not (ready := link.await_boot()):
            raise Crash(f"the firmware does not boot: {link.last_panic or 'it says nothing'}")
        if ready.get("reset") != "poweron":
            raise link.unexpected(ready, "booting")
        return Device(link, ready, mhz)

    def take_profile(self) -> dict[str, float]:
        return self._device.take_profile()

    def take_memory(self) -> MemoryUse:
        return self._device.take_memory()

    def close(self) -> None:
        self._device.power_off()
        self._terminal.close()

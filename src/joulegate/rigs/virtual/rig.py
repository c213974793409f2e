"""The virtual rig: the device behind a pseudo-terminal, and a modelled meter."""

from joulegate.cache import digest
from joulegate.clock import Clock
from joulegate.config.project import Project
from joulegate.config.sdkconfig import load_sdkconfig
from joulegate.config.settings import VirtualSettings
from joulegate.device.device import Device
from joulegate.device.tls import OPENSSL_VERSION
from joulegate.errors import Crash, UsageError
from joulegate.meter.base import Meter
from joulegate.meter.load import Load
from joulegate.meter.modelled import ModelledMeter
from joulegate.records.setup import Setup
from joulegate.rigs.base import Pacing
from joulegate.rigs.mbedtls import project_tree
from joulegate.rigs.virtual import compiler, model
from joulegate.rigs.virtual.build import build
from joulegate.rigs.virtual.device import VirtualDevice
from joulegate.rigs.virtual.terminal import Terminal
from joulegate.rigs.virtual.timeline import VirtualClock


class VirtualRig:
    attempts = 1
    pacing = Pacing(idle_s=0.05, window_s=0.02, quick_boot=True)

    def __init__(self, project: Project, costs: model.Costs = model.COSTS) -> None:
        assert isinstance(project.rig, VirtualSettings)
        if project.options.firmware:
            raise UsageError("--firmware takes a board's build; choose the board with --rig")
        sdkconfig, tree = load_sdkconfig(project), project_tree(project)
        image = build(project, sdkconfig, tree, costs)
        load = Load(model.BOARD.receive_ma)
        self.clock: Clock = VirtualClock(load)
        self.meter: Meter = ModelledMeter(load)
        self.code_bytes = len(image.loaded)
        self.setup = Setup(
            rig=project.rig_name,
            kind="virtual",
            modelled=True,
            identity={"model": model.VERSION, "compiler": compiler.VERSION, **self.meter.identity},
            image=digest(image.loaded)[:16],
            versions={
                "ESP-IDF": project.settings.firmware.esp_idf,
                "mbedTLS": tree.label,
                "client": OPENSSL_VERSION,
            },
            options=sdkconfig.recorded,
            unmodelled=sdkconfig.unmodelled,
        )
        self._terminal = Terminal(project.rig.deadline_s)
        identity = {"image": self.setup.image, "rssi": "0"}
        self._device = VirtualDevice(image, self._terminal.device_fd, load, identity)

    @property
    def log(self) -> str:
        return self._terminal.link.console.log

    def boot(self, mhz: int) -> Device:
        self._device.power_off()
        self._terminal.clear()
        self._device.reset()
        ready = self._terminal.link.await_boot()
        if not ready or ready.get("reset") == "panic":
            raise Crash("the firmware does not boot")
        return Device(self._terminal.link, mhz)

    def take_profile(self) -> dict[str, float]:
        return self._device.take_profile()

    def close(self) -> None:
        self._device.power_off()
        self._terminal.close()

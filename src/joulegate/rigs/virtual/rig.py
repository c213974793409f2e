"""The virtual rig: the device behind a pseudo-terminal, and a modelled meter."""

import os
import termios
from contextlib import ExitStack

from pytest_embedded.app import App
from pytest_embedded_serial import Serial, SerialDut

from joulegate.cache import digest
from joulegate.clock import Clock
from joulegate.config.project import Project
from joulegate.config.sdkconfig import load_sdkconfig
from joulegate.config.settings import VirtualSettings
from joulegate.device.console import Console, PromptSerial
from joulegate.device.device import Device
from joulegate.device.link import Link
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
from joulegate.rigs.virtual.timeline import VirtualClock


class _Serial(PromptSerial, Serial):  # type: ignore[misc]
    pass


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
        with ExitStack() as opened:
            device_end, host_end = os.openpty()
            self._device_end = device_end
            opened.callback(os.close, device_end)
            opened.callback(os.close, host_end)
            console = Console()
            serial = _Serial(msg_queue=console, port=os.ttyname(host_end))
            opened.callback(console.close, serial)
            dut = SerialDut(serial=serial, app=App(), **console.dut_arguments())
            self._link = Link(dut, console, project.rig.deadline_s)
            self._device = VirtualDevice(image, device_end, load, {"image": self.setup.image})
            opened.callback(self._device.power_off)
            self._opened = opened.pop_all()

    @property
    def log(self) -> str:
        return self._link.console.log

    def boot(self, mhz: int) -> Device:
        self._device.power_off()
        termios.tcflush(self._device_end, termios.TCIFLUSH)  # commands that a hung device left
        self._link.console.clear_log()
        self._device.reset()
        ready = self._link.await_boot()
        if not ready or ready.get("reset") == "panic":
            raise Crash("the firmware does not boot")
        return Device(self._link, mhz)

    def take_profile(self) -> dict[str, float]:
        return self._device.take_profile()

    def close(self) -> None:
        self._opened.close()

"""The board rig: it flashes only when the image changes, and repairs itself after a fault."""

import math
import os
import re
import time
from collections.abc import Callable
from contextlib import ExitStack, suppress
from typing import Any, Self

from joulegate import programs
from joulegate.build.esp_idf import toolchain
from joulegate.build.esp_idf.application import Application
from joulegate.build.esp_idf.build import find_esp_idf
from joulegate.build.esp_idf.image import Image
from joulegate.build.toolchain import Build
from joulegate.chips import CHIPS
from joulegate.clock import RealClock
from joulegate.config.project import Project
from joulegate.device import wifi
from joulegate.device.serial_log import SerialLog
from joulegate.errors import RigFault, UsageError
from joulegate.options.sdkconfig import load_sdkconfig
from joulegate.records.setup import Setup
from joulegate.rigs.base import ApplicationRig, Pacing
from joulegate.rigs.board import checks
from joulegate.rigs.board.connection import Connection, check_port
from joulegate.rigs.board.flash import Flash
from joulegate.rigs.board.settings import BoardSettings
from joulegate.rigs.checkup import Checkup

_POWER_CYCLE_S = 60
_REPLUG_S = 5
"""For USB to find a board again, and udev to name it."""
_BOOT_S = 3
"""The firmware is ready in about half a second."""
# The idle radio wakes for a beacon every 0.1 s, so both spans take in several.
_IDLE_S, _WINDOW_S = 1.0, 0.25


class BoardRig(ApplicationRig):
    """The meter is the rig's lock: it is taken before the port is touched, and held throughout."""

    toolchain = toolchain

    def __init__(self, project: Project, *, with_firmware: bool = True) -> None:
        super().__init__(project)
        assert isinstance(project.rig, BoardSettings)
        self._settings = settings = project.rig
        self._connection: Connection | None = None
        self._last_log = ""
        self._chip = ""
        self._firmware: Image | None = None
        self._image: Image | Application | None = None
        """What is on the board."""
        self._held = Flash()
        self._applications: dict[str, str] = {}
        self.awake_ma = getattr(settings.meter, "min_ma", 0)
        self.attempts = settings.attempts
        self.clock = RealClock()
        self.pacing = Pacing(_BOOT_S, settings.deadline_s, _IDLE_S, _WINDOW_S, quick_boot=False)
        with ExitStack() as self._opened:
            _find_all(self._parts + self._firmware_needs * with_firmware)
            self._opened.callback(self._leave)
            self._opened = self._opened.pop_all()

    @classmethod
    def without_firmware(cls, project: Project) -> Self:
        return cls(project, with_firmware=False)

    @classmethod
    def is_current(cls, project: Project, setup: Setup) -> bool:
        return (not setup.image or super().is_current(project, setup)) and all(
            Application(project.root / folder).build.image == image
            for folder, image in setup.applications.items()
        )

    @classmethod
    def check_parts(cls, project: Project, checkup: Checkup) -> None:
        assert isinstance(project.rig, BoardSettings)
        chips = CHIPS.values() if project.lacks_options else [load_sdkconfig(project).chip]
        checks.check_parts(checkup, project.rig, [chip.title for chip in chips])

    @property
    def log(self) -> str:
        return self._connection.serial.console.log if self._connection else self._last_log

    @property
    def serial(self) -> SerialLog:
        assert self._connection
        return self._connection.serial

    def reset(self) -> str:
        self._hold_meter()
        if self._connection:
            with suppress(RigFault):
                return self._connection.reset(self.pacing.boot_s)
        connection = self._reconnect(flash=False)
        self._check_same_board(connection)
        return connection.reset(self.pacing.boot_s)

    def restart(self) -> None:
        assert self._connection
        self._connection.reset(self.pacing.boot_s)

    def network(self) -> tuple[bytes, bytes]:
        return wifi.credentials()

    def boot_fault(self) -> RigFault | None:
        fault = self._connection.boot_fault() if self._connection else None
        if fault:
            self._disconnect()  # so that the next reset connects again
        return fault

    def close(self) -> None:
        self._opened.close()

    def load_application(self, application: Application) -> None:
        if not hasattr(self.meter, "floor_a"):
            raise UsageError(
                f"meter {self._settings.meter.kind} states no floor, so it cannot measure an "
                "application; see docs/extending.md"
            )
        if isinstance(self._image, Application) and self._image.build == application.build:
            self._image = application
        else:
            self._put_application(application)
        folder = os.path.relpath(application.folder, self.project.root)
        self._applications[folder] = application.build.image
        self.setup = self.setup.model_copy(update={"applications": dict(self._applications)})

    def load_firmware(self) -> None:
        if not self._firmware:
            _find_all(self._firmware_needs)
            self.load(self.build_of(self.project.options.variant))
        elif self._image is not self._firmware:
            self._put(self._firmware)

    def _load(self, build: Build[Image]) -> dict[str, str]:
        self._put(build.image)
        self._firmware = build.image
        return {"board": self._chip}

    def _setup_of(self, identity: dict[str, str], **firmware: Any) -> Setup:
        return super()._setup_of(identity, applications=dict(self._applications), **firmware)

    def _put_application(self, application: Application) -> None:
        try:
            connection = self._put(application)
        except RigFault as fault:
            # esptool says so as it connects, before it has written anything.
            if found := re.search(r"This chip is ([\w-]+)", str(fault)):
                raise UsageError(
                    f"{application.folder} is built for {application.target}, but the board of rig "
                    f"{self.project.rig_name} is an {found[1]}"
                ) from fault
            raise
        if not self._firmware:
            identity = {"chip": connection.chip_title, "board": self._chip, **self.meter.identity}
            self.setup = self._setup_of(identity, image="")

    def _put(self, image: Image | Application) -> Connection:
        if self._image:
            self._hold_meter()
            self._leave()
        self._image = image
        try:
            connection = self._flash()
            self._chip = self._chip or connection.chip
            self._check_same_board(connection)
        except BaseException:
            self._image = None
            raise
        return connection

    def _check_same_board(self, connection: Connection) -> None:
        if connection.chip != self._chip:
            self._disconnect()
            raise RigFault(f"the board is now {connection.chip}; this run began on {self._chip}")

    @property
    def _parts(self) -> list[Callable[[], object]]:
        if self._settings.power_cycle:  # the board may merely be switched off
            return [self._take_meter]
        return [lambda: check_port(self._settings), self._take_meter]

    @property
    def _firmware_needs(self) -> list[Callable[[], object]]:
        is_built = self.project.options.firmware
        return [wifi.credentials] if is_built else [wifi.credentials, find_esp_idf]

    def _take_meter(self) -> None:
        self.meter = self._settings.meter.open()
        self._opened.callback(lambda: self.meter.close())  # whichever it is by then

    def _hold_meter(self) -> None:
        """A lease may have run out. Then the board is not ours until we have another."""
        try:
            self.meter.start()
        except RigFault:
            self.meter.close()
            self.meter = self._settings.meter.open()
        else:
            with suppress(RigFault):  # about the supply, which a capture that counts will report
                self.meter.stop()

    def _flash(self) -> Connection:
        assert self._image
        if writes := self._held.writes_for(self._image):
            try:
                self._connection = Connection(
                    self._settings, self._image, flash=True, writes=writes
                )
            except RigFault as fault:  # esptool says this before it has written anything
                self._held.has_room = "will not fit" not in str(fault)
            else:
                self._held.wrote(self._image, writes)
                return self._connection
        self._held.forget()
        try:
            self._connection = Connection(self._settings, self._image, flash=True)
        except RigFault:
            if not self._settings.power_cycle:
                raise
            self._connection = self._reconnect(flash=True)
        self._held.wrote(self._image, None)
        return self._connection

    def _reconnect(self, *, flash: bool) -> Connection:
        assert self._image
        self._disconnect()
        command, deadline_s = self._settings.power_cycle, self._settings.deadline_s
        if command:
            output = programs.run(command, _POWER_CYCLE_S)
            if output is not None:
                raise RigFault(f"the rig's `power_cycle` command failed:\n{output}")
        # A chip's own USB port is away for as long as its application sleeps.
        may_sleep = isinstance(self._image, Application) and not command
        until_s = time.monotonic() + min(math.inf if may_sleep else _REPLUG_S, deadline_s)
        while True:
            try:
                self._connection = Connection(self._settings, self._image, flash=flash)
            except RigFault:
                if time.monotonic() > until_s:
                    raise
                time.sleep(0.25)
            else:
                return self._connection

    def _leave(self) -> None:
        try:
            if self._connection and isinstance(self._image, Application):
                self._connection.halt()
        finally:
            self._disconnect()

    def _disconnect(self) -> None:
        if connection := self._connection:
            self._connection, self._last_log = None, connection.serial.console.log
            connection.close()


def _find_all(needs: list[Callable[[], object]]) -> None:
    """Names all that is missing at once, and before a build that takes minutes."""
    missing = []
    for need in needs:
        try:
            need()
        except RigFault as fault:
            missing.append(str(fault))
    if missing:
        raise RigFault("\n".join(missing))

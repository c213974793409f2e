"""The board rig: it flashes once, and repairs itself after a fault."""

import time
from collections.abc import Callable
from contextlib import ExitStack, suppress

from joulegate import programs
from joulegate.build.esp_idf import toolchain
from joulegate.build.esp_idf.build import find_esp_idf
from joulegate.build.esp_idf.image import Image
from joulegate.build.toolchain import Build
from joulegate.chips import CHIPS
from joulegate.clock import RealClock
from joulegate.config.project import Project
from joulegate.device import wifi
from joulegate.device.serial_log import SerialLog
from joulegate.errors import RigFault
from joulegate.options.sdkconfig import load_sdkconfig
from joulegate.rigs.base import DeviceRig, Pacing
from joulegate.rigs.board import checks
from joulegate.rigs.board.connection import Connection, check_port
from joulegate.rigs.board.settings import BoardSettings
from joulegate.rigs.checkup import Checkup

_POWER_CYCLE_S = 60
_REPLUG_S = 5
"""For USB to find a board again, and udev to name it."""
_BOOT_S = 3
"""The firmware is ready in about half a second."""
# The idle radio wakes for a beacon every 0.1 s, so both spans take in several.
_IDLE_S, _WINDOW_S = 1.0, 0.25


class BoardRig(DeviceRig):
    """The meter is the rig's lock: it is taken before the port is touched, and held throughout."""

    toolchain = toolchain

    def __init__(self, project: Project) -> None:
        super().__init__(project)
        assert isinstance(project.rig, BoardSettings)
        self._settings = settings = project.rig
        self._connection: Connection | None = None
        self._last_log = ""
        self.attempts = settings.attempts
        self.clock = RealClock()
        self.pacing = Pacing(_BOOT_S, settings.deadline_s, _IDLE_S, _WINDOW_S, quick_boot=False)
        with ExitStack() as self._opened:
            self._take_parts(needs_esp_idf=not project.options.firmware)
            self._opened.callback(self._disconnect)
            self._opened = self._opened.pop_all()

    @classmethod
    def check_parts(cls, project: Project, checkup: Checkup) -> None:
        assert isinstance(project.rig, BoardSettings)
        has_options = project.sdkconfig_paths[0].exists()  # a rig's host has only the rig's table
        chips = [load_sdkconfig(project).chip] if has_options else CHIPS.values()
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
        if connection.chip != self._chip:
            self._disconnect()
            raise RigFault(f"the board is now {connection.chip}; this run began on {self._chip}")
        return connection.reset(self.pacing.boot_s)

    def network(self) -> tuple[bytes, bytes]:
        return wifi.credentials()

    def boot_fault(self) -> RigFault | None:
        fault = self._connection.boot_fault() if self._connection else None
        if fault:
            self._disconnect()  # so that the next reset connects again
        return fault

    def close(self) -> None:
        self._opened.close()

    def _load(self, build: Build[Image]) -> dict[str, str]:
        self._image = build.image
        self._chip = self._flash().chip
        return {"board": self._chip}

    def _take_parts(self, *, needs_esp_idf: bool) -> None:
        """Names all that is missing at once, and before a build that takes minutes."""
        needs: list[Callable[[], object]] = [self._take_meter, wifi.credentials]
        if not self._settings.power_cycle:  # else the board may merely be switched off
            needs.insert(0, lambda: check_port(self._settings))
        missing = []
        for need in [*needs, find_esp_idf] if needs_esp_idf else needs:
            try:
                need()
            except RigFault as fault:
                missing.append(str(fault))
        if missing:
            raise RigFault("\n".join(missing))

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
        try:
            self._connection = Connection(self._settings, self._image, flash=True)
        except RigFault:
            if not self._settings.power_cycle:
                raise
            return self._reconnect(flash=True)
        return self._connection

    def _reconnect(self, *, flash: bool) -> Connection:
        self._disconnect()
        if command := self._settings.power_cycle:
            output = programs.run(command, _POWER_CYCLE_S)
            if output is not None:
                raise RigFault(f"the rig's `power_cycle` command failed:\n{output}")
        until_s = time.monotonic() + min(_REPLUG_S, self._settings.deadline_s)
        while True:
            try:
                self._connection = Connection(self._settings, self._image, flash=flash)
            except RigFault:
                if time.monotonic() > until_s:
                    raise
                time.sleep(0.25)
            else:
                return self._connection

    def _disconnect(self) -> None:
        if connection := self._connection:
            self._connection, self._last_log = None, connection.serial.console.log
            connection.close()

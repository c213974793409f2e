"""The board rig: flashes once, measures only that image, and mends itself after a fault."""

import tempfile
import time
from collections.abc import Callable
from contextlib import ExitStack, suppress
from pathlib import Path

from joulegate import programs
from joulegate.build.esp_idf.build import build, find_esp_idf
from joulegate.build.esp_idf.image import Image
from joulegate.build.esp_idf.recipe import PADDING, recipe_of
from joulegate.build.firmware import release_identity
from joulegate.build.sizes import Sizes
from joulegate.clock import Clock, RealClock
from joulegate.config.board import BoardSettings
from joulegate.config.project import Project
from joulegate.device.device import Device
from joulegate.device.line import Line
from joulegate.device.link import Refusal
from joulegate.device.tls import OPENSSL_VERSION
from joulegate.errors import RigFault
from joulegate.meter.base import Meter
from joulegate.meter.opening import open_meter
from joulegate.options.sdkconfig import load_sdkconfig
from joulegate.records.setup import Setup
from joulegate.rigs.base import MemoryUse, Pacing
from joulegate.rigs.board import wifi
from joulegate.rigs.board.connection import Connection, check_port

_POWER_CYCLE_S = 60
_REPLUG_S = 5
"""For USB to find a board again, and udev to name it."""
_NOT_RATED = -1  # firmware/main/esp32/clock.c


class BoardRig:
    """The meter is the rig's lock: it is taken before the port is touched, and held throughout."""

    # The idle radio wakes for a beacon every 0.1 s, so both spans take in several.
    pacing = Pacing(idle_s=1.0, window_s=0.25, quick_boot=False)
    meter: Meter

    def __init__(self, project: Project) -> None:
        assert isinstance(project.rig, BoardSettings)
        self._settings = project.rig
        self._connection: Connection | None = None
        self._last_log = ""
        self.attempts = project.rig.attempts
        self.clock: Clock = RealClock()
        options = load_sdkconfig(project).recorded
        if folder := project.options.firmware:
            self._image = Image(folder)
            self._image.check_fresh(project)
            self._image.check_build(project)
        with ExitStack() as self._opened:
            self._take_parts(needs_esp_idf=not folder)
            if not folder:
                out = self._opened.enter_context(tempfile.TemporaryDirectory(prefix="joulegate-"))
                self._image = build(project, Path(out))
            self._opened.callback(self._disconnect)
            self._chip = self._flash().chip
            manifest = self._image.manifest
            if manifest and PADDING in manifest.recipe.options:
                options[PADDING] = manifest.recipe.options[PADDING]
            self.setup = Setup(
                rig=project.rig_name,
                kind="board",
                modelled=False,
                identity={"board": self._chip, **self.meter.identity, **release_identity(project)},
                image=self._image.elf_sha256[:16],
                recipe=(manifest.recipe if manifest else recipe_of(project)).digest,
                versions={
                    "ESP-IDF": self._image.esp_idf,
                    "mbedTLS": manifest.mbedtls if manifest else "ESP-IDF's own",
                    "client": OPENSSL_VERSION,
                },
                options=options,
            )
            self._opened = self._opened.pop_all()

    @property
    def log(self) -> str:
        return self._connection.console.log if self._connection else self._last_log

    @property
    def sizes(self) -> Sizes:
        return self._image.sizes

    @staticmethod
    def is_current(project: Project, setup: Setup) -> bool:
        built_with = setup.versions.get("ESP-IDF", "").removesuffix("-dirty")
        ours = recipe_of(project).digest, project.settings.firmware.esp_idf
        return (setup.recipe, built_with) == ours

    def boot(self, mhz: int) -> Device:
        self._hold_meter()
        connection, ready = self._restart()
        if ready.get("elf") != self._image.elf_sha256:
            raise RigFault(
                f"the board runs image {ready.get('elf')[:16]}, not {self.setup.image}, which this "
                "run flashed; check what else flashes it"
            )
        try:
            device = Device(connection.link, ready, mhz, *wifi.credentials())
        except Refusal as refusal:
            if refusal.verb == "join":
                raise wifi.join_fault(refusal.code) from None
            if (refusal.verb, refusal.code) == ("clock", _NOT_RATED):
                raise RigFault(
                    f"this chip is not rated for {mhz} MHz; leave that clock out"
                ) from None
            raise
        self.setup.conditions["RSSI"] = f"{device.check_online()} dBm"
        return device

    def take_profile(self) -> dict[str, float]:
        return {}

    def take_memory(self) -> MemoryUse:
        return MemoryUse()

    def close(self) -> None:
        self._opened.close()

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
        self.meter = open_meter(self._settings.meter)
        self._opened.callback(lambda: self.meter.close())  # whichever it is by then

    def _hold_meter(self) -> None:
        """A lease may have run out. Then the board is not ours until we have another."""
        try:
            self.meter.start()
        except RigFault:
            self.meter.close()
            self.meter = open_meter(self._settings.meter)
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

    def _restart(self) -> tuple[Connection, Line]:
        if self._connection:
            with suppress(RigFault):
                return self._connection, self._connection.reset()
        connection = self._reconnect(flash=False)
        if connection.chip != self._chip:
            self._disconnect()
            raise RigFault(f"the board is now {connection.chip}; this run began on {self._chip}")
        return connection, connection.reset()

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
            self._connection, self._last_log = None, connection.console.log
            connection.close()

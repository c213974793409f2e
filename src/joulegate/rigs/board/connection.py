"""The serial link to a board, through pytest-embedded's `esp` and `idf` services."""

import gc
import os
import termios
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager, redirect_stderr, redirect_stdout
from typing import Any

import click
from esptool import FatalError
from esptool.loader import DEFAULT_TIMEOUT
from pytest_embedded_idf import IdfApp, IdfDut, IdfSerial
from pytest_embedded_serial_esp import EspSerial

from joulegate.build.esp_idf.image import Image
from joulegate.config.board import BoardSettings
from joulegate.device.console import Console, PromptSerial
from joulegate.device.line import Line
from joulegate.device.link import Link
from joulegate.errors import Crash, RigFault

_BOOT_S = 3
"""The firmware is ready in about half a second."""
_QUIET_S = 0.05


class _Chip(PromptSerial):
    """The steps that pytest-embedded takes as it opens a port, while the ROM's loader runs."""

    esp: Any
    chip: str

    def _post_init(self) -> None:
        # Or esptool would set it and set it back for each command: 0.2 s over RFC 2217.
        self.proc.timeout = DEFAULT_TIMEOUT
        self.chip = f"{self.esp.get_chip_description()}, {bytes(self.esp.read_mac()).hex(':')}"
        super()._post_init()  # type: ignore[misc]

    def _start(self) -> None:
        try:
            super()._start()  # type: ignore[misc]
        except (KeyboardInterrupt, SystemExit):  # pytest-embedded closes it after any other
            self.proc.close()
            raise

    def _finalize_init(self) -> None:
        self.proc.timeout = _QUIET_S  # how long the port's reader takes to stop
        super()._finalize_init()  # type: ignore[misc]


class _BareSerial(_Chip, EspSerial):  # type: ignore[misc]
    pass


class _Serial(_Chip, IdfSerial):  # type: ignore[misc]
    pass


def check_port(settings: BoardSettings) -> None:
    """Without opening it, which may reset a board that another run is measuring."""
    if settings.remote:
        return
    if not os.path.exists(settings.port):  # noqa: PTH110 - Path.exists raises on a closed folder
        raise RigFault(
            f"there is no serial port {settings.port}; plug the board in with a cable that carries "
            "data, or set the rig's `port`"
        )
    if not os.access(settings.port, os.R_OK | os.W_OK):
        raise RigFault(
            f"this user may not open {settings.port}; add it to the group dialout, and log in again"
        )


def identify(settings: BoardSettings) -> str:
    """The chip and its MAC address, whatever its flash holds."""
    console = Console()
    serial = _open(settings, console, _BareSerial, target="esp32")
    console.close(serial)
    return str(serial.chip)


class Connection:
    """Holds the port's lock until `close`."""

    def __init__(self, settings: BoardSettings, image: Image, *, flash: bool) -> None:
        self._settings = settings
        self._has_booted = False
        self.console = console = Console()
        app = IdfApp(app_path=str(image.folder), build_dir=str(image.folder.absolute()))
        self._serial = _open(settings, console, _Serial, app=app, skip_autoflash=not flash)
        self.chip: str = self._serial.chip
        dut = IdfDut(app=app, serial=self._serial, **console.dut_arguments())
        self.link = Link(dut, console, settings.deadline_s)

    def reset(self) -> Line:
        """Restart the board, and return its `ready` line."""
        with _talking(self._settings, self.console):
            self._serial.proc.rts = True  # it stays in reset while its last words are read
            unseen = list(iter(lambda: self.link.await_boot(_QUIET_S), None))
            last_words = self.console.log
            self.console.clear_log()
            self._serial.hard_reset()
        crashes = {line.get("reset") for line in unseen} & {"panic", "watchdog"}
        if crashes and self._has_booted:
            raise Crash(f"the device reset by itself before this cell ({min(crashes)})", last_words)
        ready = self.link.await_boot(_BOOT_S)
        if not ready:
            raise self._no_boot()
        # Not `watchdog`: early revisions of the chip need one to get through power-on.
        if ready.get("reset") in ("panic", "brownout"):
            raise self.link.unexpected(ready, "booting")
        self._has_booted = True
        return ready

    def close(self) -> None:
        self.console.close(self._serial)

    def _no_boot(self) -> Crash | RigFault:
        """The firmware is to blame only if the ROM's messages show that it had its chance."""
        log = self.console.log
        if "Brownout" in log:
            return RigFault("the board's supply sags as it boots; check the USB cable and the hub")
        if "SPI_FAST_FLASH_BOOT" not in log:
            return RigFault(
                "the board does not restart from its flash; check the USB cable, and that nothing "
                "holds EN or GPIO0 low"
            )
        return Crash("the firmware does not boot")


def _open(settings: BoardSettings, console: Console, kind: Callable[..., Any], **more: Any) -> Any:
    try:
        check_port(settings)
        with _talking(settings, console):
            return kind(
                pexpect_proc=console.pexpect_proc, msg_queue=console, port=settings.port, **more
            )
    except BaseException:
        console.close()
        raise


@contextmanager
def _talking(settings: BoardSettings, console: Console) -> Iterator[None]:
    """What esptool prints goes to the log, and its failures are the rig's."""
    try:
        with redirect_stdout(console), redirect_stderr(console):  # type: ignore[type-var]
            yield
    # pyserial lets termios.error through if a port is unplugged, and that is no OSError.
    except (FatalError, OSError, StopIteration, ValueError, termios.error) as error:
        # Only these frames know of a port that esptool has left open and locked.
        traceback.clear_frames(error.__traceback__)
        gc.collect()
        where = "the tunnel and the serial server" if settings.remote else "the USB cable"
        said = " ".join(str(error).split("\nFor troubleshooting")[0].split()) or "no answer"
        raise RigFault(
            f"cannot reach the ESP32 on {settings.port} ({said}); check {where}, and that no other "
            "program has the port",
            console.log,
        ) from error
    except SystemExit as error:  # esptool's command line, which the `idf` service flashes with
        if isinstance(error.__context__, click.Abort):
            raise KeyboardInterrupt from error
        raise RigFault("esptool refused to flash the image", console.log) from error

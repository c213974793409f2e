"""The serial link to a board, through pytest-embedded's `esp` and `idf` services."""

import gc
import os
import tempfile
import termios
import time
import traceback
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, redirect_stderr, redirect_stdout, suppress
from pathlib import Path
from typing import Any

import click
from esptool import FatalError
from esptool.loader import DEFAULT_TIMEOUT
from pytest_embedded_idf import IdfApp, IdfDut, IdfSerial
from pytest_embedded_idf.app import FlashFile
from pytest_embedded_serial_esp import EspSerial

from joulegate.build.esp_idf.application import Application
from joulegate.build.esp_idf.image import Image
from joulegate.clock import RealClock, slices
from joulegate.device.console import Console, PromptSerial
from joulegate.device.serial_log import SerialLog
from joulegate.errors import RigFault
from joulegate.rigs.board.settings import BoardSettings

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


def identify(settings: BoardSettings, expected: Sequence[str]) -> str:
    """The chip and its MAC address, whatever its flash holds. `expected` are titles of chips."""
    console = Console(RealClock())
    serial = _open(settings, console, _BareSerial)
    console.close(serial)
    if (found := serial.esp.CHIP_NAME) not in expected:
        raise RigFault(f"This chip is {found}, not {' or '.join(expected)}; check the rig's `port`")
    return str(serial.chip)


class Connection:
    """Holds the port's lock until `close`."""

    def __init__(
        self,
        settings: BoardSettings,
        image: Image | Application,
        *,
        flash: bool,
        writes: Mapping[int, bytes] | None = None,
    ) -> None:
        """`writes` are flashed in place of the image's files, by offset."""
        self._settings = settings
        self._was_reset = False
        self._console = console = Console(RealClock())
        app = IdfApp(app_path=str(image.folder), build_dir=str(image.folder.absolute()))
        with _flashing(app, writes):
            self._port = _open(settings, console, _Serial, app=app, skip_autoflash=not flash)
        self.chip: str = self._port.chip
        self.chip_title: str = self._port.esp.CHIP_NAME
        if isinstance(image, Application):
            console.attend_application(image.baud, image.secrets)
            self._port.proc.baudrate = image.baud or self._port.proc.baudrate
        dut = IdfDut(app=app, serial=self._port, **console.dut_arguments())
        self.serial = SerialLog(dut, console)

    def reset(self, within_s: float) -> str:
        """Returns once the chip speaks again, with what it had said unread since the last reset."""
        self._console.port_is_there.wait(self._settings.deadline_s)
        with _talking(self._settings, self._console):
            self._port.proc.rts = True  # it stays in reset while its last words are read
            unread = list(iter(lambda: self.serial.read_line(_QUIET_S), None))
            self._console.clear_log()
            self._port.hard_reset()
        for timeout_s in slices(within_s):
            if self._console.log:
                break
            time.sleep(min(timeout_s, _QUIET_S))
        else:
            raise _no_restart()
        is_ours, self._was_reset = self._was_reset, True
        return b"\n".join(line.text for line in unread if is_ours).decode(errors="replace")

    def boot_fault(self) -> RigFault | None:
        """The firmware is to blame only if the ROM's messages show that it had its chance."""
        log = self._console.log
        if "Brownout" in log:
            return RigFault("the board's supply sags as it boots; check the USB cable and the hub")
        return None if "SPI_FAST_FLASH_BOOT" in log else _no_restart()

    def halt(self) -> None:
        """Leave the chip in its ROM's loader. Asleep, it might have no port to be flashed by."""
        if self._console.port_is_there.wait(self._settings.deadline_s):
            self._port.stop_redirect_thread()
            with suppress(RigFault), _talking(self._settings, self._console):
                self._port.esp.connect(attempts=1)

    def close(self) -> None:
        self._console.close(self._port)


@contextmanager
def _flashing(app: IdfApp, writes: Mapping[int, bytes] | None) -> Iterator[None]:
    if not writes:
        yield
        return
    with tempfile.TemporaryDirectory(prefix="joulegate-") as folder:
        app.flash_files = [FlashFile(at, str(Path(folder, hex(at)))) for at in sorted(writes)]
        for each in app.flash_files:
            Path(each.file_path).write_bytes(writes[each.offset])
        # The bootloader refuses a partition past the size in its header, which esptool then sets.
        app.flash_args["write_flash_args"] += ["--flash-size", "detect"]
        yield


def _no_restart() -> RigFault:
    return RigFault(
        "the board does not restart from its flash; check the USB cable, and that nothing holds "
        "its EN or BOOT pin low"
    )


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
            f"cannot reach the chip on {settings.port} ({said}); check {where}, and that no other "
            "program has the port",
            console.log,
        ) from error
    except SystemExit as error:  # esptool's command line, which the `idf` service flashes with
        if isinstance(error.__context__, click.Abort):
            raise KeyboardInterrupt from error
        raise RigFault("esptool refused to flash the image", console.log) from error

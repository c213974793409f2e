"""A stand-in bench: an ESP32-DevKitC behind a pseudo-terminal, with a meter in its supply.

    with StandInBoard(tmp_path) as board:     # board.port and board.bus.path go in joulegate.toml
        board.inject("panic")                 # see paced_device.py; the meter's are board.bus's

Its chip is blank until esptool flashes it. It then plays a script of stand_in_application.py,
or for anything else runs the virtual device, which reports the ELF hash that the flash holds.
"""

import hashlib
import os
import select
import socket
import struct
import termios
import threading
import tty
from collections import Counter
from contextlib import ExitStack
from functools import cache

from joulegate.build.bundled.build import build
from joulegate.build.mbedtls import project_tree
from joulegate.config.project import load_project
from joulegate.options.sdkconfig import load_sdkconfig
from joulegate.paths import ASSETS
from tests.support import modem_lines
from tests.support.esp_loader import ESP32_MAGIC, Loader
from tests.support.meters import stand_in_meter
from tests.support.paced_device import PacedDevice
from tests.support.stand_in_application import Player, script_in

APP_OFFSET = 0x10000
ELF_HASH = slice(APP_OFFSET + 0xB0, APP_OFFSET + 0xD0)
_BANNER = "ets Jul 29 2019 12:21:46\r\n\r\nrst:0x1 (POWERON_RESET),boot:{}\r\n"
_LAST_WORDS = {
    "panic": "Guru Meditation Error: Core  1 panic'ed (LoadProhibited). Exception was unhandled.",
    "watchdog": "E (5210) task_wdt: Task watchdog got triggered.",
    "brownout": "E BOD: Brownout detector was triggered",
}
_IN_RESET_MA, _IN_ROM_MA = 12, 45


@cache
def virtual_image(root=ASSETS):
    project = load_project(start=root)
    return build(project, load_sdkconfig(project), project_tree(project))


class StandInBoard:
    def __init__(self, folder, meter="ina219"):
        self.port = folder / "tty"
        self._opened = ExitStack()
        self.bus = self._opened.enter_context(stand_in_meter(meter, folder, _IN_ROM_MA))
        self.flash = bytearray(b"\xff" * (4 << 20))
        self.images = {}
        """By ELF hash, what it runs for an image in place of `image`."""
        self.mac, self.magic = bytes.fromhex("240ac4000001"), ESP32_MAGIC
        self.image = virtual_image()
        """What it runs from the next time that it is plugged in."""
        self.struck = Counter()
        self.wedged = False
        """Its USB bridge passes nothing until it has been unplugged."""
        self.played = []
        """The phase and the time of each step that an application has taken."""
        self._player = None
        self._faults = {}
        self._loaders = []
        self._loader = None
        self._identity = {"rssi": "-48"}
        self._changing = threading.RLock()
        self._wire = None

    def __enter__(self):
        self.plug_in()
        return self

    def __exit__(self, *_):
        with self._opened:
            self.unplug()

    @property
    def is_in_loader(self):
        return bool(self._loader)

    @property
    def times_flashed(self):
        """With an application, wherever it lies."""
        return sum(at >= APP_OFFSET for loader in self._loaders for at in loader.offsets_written)

    def _app_offset(self):
        """The bootloader starts the table's first application, unless its checksum is wrong."""
        rows = [self.flash[at : at + 32] for at in range(0x8000, 0x8C00, 32)]
        partitions = [row for row in rows if row.startswith(b"\xaa\x50")]
        if partitions and rows[len(partitions)][16:] != hashlib.md5(b"".join(partitions)).digest():
            return None
        apps = (int.from_bytes(row[4:8], "little") for row in partitions if row[2] == 0)
        return next(apps, APP_OFFSET)

    def inject(self, fault, times=1):
        self._faults[fault] = times

    def strikes(self, fault):
        due = self.struck[fault] < self._faults.get(fault, 0)
        self.struck[fault] += due
        return due

    def soon(self, action, *arguments):
        """From another thread, since the device cannot switch itself off."""
        threading.Thread(target=action, args=arguments).start()

    def plug_in(self):
        with self._changing:
            self._open_port()
            self.restart("poweron")

    def unplug(self):
        with self._changing:
            self._stop_player()
            if self._wire:
                self._close_port(lambda: self._halt(current_ma=0))

    def set_port(self, there, cut):
        """As a chip's own USB port comes and goes with its sleep. `cut` gives up on it."""
        while there != bool(self._wire) and not cut.is_set():
            if self._changing.acquire(timeout=0.01):
                self._open_port() if there else self._close_port(lambda: None)
                self._changing.release()

    def _open_port(self):
        self.chip_end, self._host_end = os.openpty()
        tty.setraw(self._host_end)
        self._device, self._plugged_image = None, self.image
        self._lines, self.wedged = 0, False
        server = socket.socket(socket.AF_UNIX)
        server.bind(modem_lines.address_of(self._host_end))
        server.listen()
        self._wire = server, threading.Thread(target=self._listen, args=[server], daemon=True)
        self._wire[1].start()
        self.port.symlink_to(os.ttyname(self._host_end))

    def _close_port(self, meanwhile):
        (server, thread), self._wire = self._wire, None
        self.port.unlink()
        server.shutdown(socket.SHUT_RDWR)
        thread.join(1)
        server.close()
        meanwhile()
        os.close(self.chip_end)
        os.close(self._host_end)

    def restart(self, reason):
        with self._changing:
            self._halt(_IN_ROM_MA)
            self._say(f"{_LAST_WORDS.get(reason, '')}\r\n")
            self._say(_BANNER.format("0x13 (SPI_FAST_FLASH_BOOT)"))
            at = self._app_offset()
            if not at or self.flash[at] == 0xFF or self.strikes("no-boot"):
                self._say("invalid header: 0xffffffff\r\n")
            elif script := script_in(self.flash[at : at + (1 << 20)]):
                self._player = Player(self, script, self.played)
                self._player.start()
            else:
                elf = self._identity["elf"] = self.flash[at + 0xB0 : at + 0xD0].hex()
                image = self.images.get(elf, self._plugged_image)
                if not self._device or image is not self._running:
                    self._device = PacedDevice(image, self.chip_end, self._identity, self)
                    self._running = image
                self._device.reset(reason)

    def _stop_player(self):
        if player := self._player:
            self._player = None
            player.cut.set()
            player.join()

    def _halt(self, current_ma):
        self._stop_player()
        if self._device:
            self._device.power_off()
        self._loader = None
        termios.tcflush(self.chip_end, termios.TCIFLUSH)
        self.bus.draw(current_ma)

    def _say(self, text):
        os.write(self.chip_end, text.encode())

    def _listen(self, server):
        """The modem lines, and in download mode the data too."""
        while self._wire:
            loader = self._loader
            if server not in select.select([server, *[self.chip_end] * bool(loader)], [], [])[0]:
                os.write(self.chip_end, loader.feed(os.read(self.chip_end, 1 << 16)))
            elif self._wire:
                with server.accept()[0] as host:
                    request = modem_lines.REQUEST.unpack(host.recv(64))
                    self._set_lines(modem_lines.apply(self._lines, *request))
                    host.sendall(struct.pack("I", self._lines))

    def _set_lines(self, lines):
        """The DevKitC's two transistors: RTS alone pulls EN low, and DTR alone GPIO0."""
        was_held, self._lines = self._lines == termios.TIOCM_RTS, lines
        with self._changing:
            if not self._wire or self._wire[1] is not threading.current_thread():
                return  # unplugged while this waited for the lock
            if lines == termios.TIOCM_RTS or self.wedged:
                self._halt(_IN_ROM_MA if self.wedged else _IN_RESET_MA)
            elif was_held and lines == termios.TIOCM_DTR:
                self._halt(_IN_ROM_MA)
                self._say(_BANNER.format("0x3 (DOWNLOAD_BOOT(UART0/UART1/SDIO_REI_REO_V2))"))
                self._loader = Loader(self.flash, self.mac, self.magic)
                self._loaders.append(self._loader)
            elif was_held:
                self.restart("poweron")

"""An application for the stand-in board: a script of lines and currents, in a build folder.

    write_build(folder, [sensor_cycle(join_s=0.4)])    # the cycles are played in turn, for ever

Its lines are those of ESP-IDF v5.5.4, and take as long to send as at 115200 baud.
"""

import json
import os
import select
import struct
import threading
import time
from contextlib import suppress
from itertools import cycle, groupby, pairwise
from statistics import median
from typing import NamedTuple

BYTE_S = 10 / 115_200
PHASES = {"boot": "rst:0x5", "join": "phy_version", "send": "sta ip:", "sleep": "going to sleep"}
WAKE = "rst:0x5 (DEEPSLEEP_RESET),boot:0x13 (SPI_FAST_FLASH_BOOT)"
RADIO = "I (312) phy_init: phy_version 4863,a3a4459,Oct 28 2025,14:30:06"
ADDRESS = "I (1630) esp_netif_handlers: sta ip: 192.168.4.2, mask: 255.255.255.0, gw: 192.168.4.1"
GOODNIGHT = "I (2921) sensor: going to sleep"
PANIC = "Guru Meditation Error: Core  0 panic'ed (LoadProhibited). Exception was unhandled."

_HEADER = struct.Struct("144x32s32x8sI")
_MAGIC = b"a script"


class Step(NamedTuple):
    phase: str
    """Which phase its charge truly belongs to."""
    line: str | None
    ma: float
    seconds: float | None
    """None lasts until the host sends a line."""
    port: bool = True


def sensor_cycle(join_s=0.3, send_s=0.15, sleep_ma=0.01, sleep_s=0.3, port_in_sleep=True):
    """The currents are those of glenn20/upy-esp32-experiments, at a test's own times."""
    return [
        Step("boot", "ets Jul 29 2019 12:21:46", 47, 0.003, port_in_sleep),
        Step("boot", WAKE, 47, 0.067, port_in_sleep),
        Step("boot", None, 47, 0.2 * (not port_in_sleep)),
        Step("join", RADIO, 125, join_s / 2),
        Step("join", None, 550, 0.002),
        Step("join", None, 125, join_s / 2),
        Step("send", ADDRESS, 105, send_s),
        Step("send", GOODNIGHT, 45, 0.006),  # ESP-IDF sleeps once the line is out
        Step("send", None, 45, 0.15 * (not port_in_sleep)),  # a closing port drops what is unread
        Step("sleep", None, sleep_ma, sleep_s, port_in_sleep),
    ]


def write_build(folder, cycles, **options):
    """The files and their shapes are those of a real `idf.py build`."""
    script = json.dumps(cycles).encode()
    settings = {"flash_mode": "dio", "flash_size": "2MB", "flash_freq": "40m"}
    config = {"IDF_TARGET": "esp32", "ESP_CONSOLE_UART_BAUDRATE": 115200, **options}
    flasher = {
        "write_flash_args": [word for name in settings for word in (f"--{name}", settings[name])],
        "flash_settings": settings,
        "flash_files": {"0x1000": "bootloader/bootloader.bin", "0x10000": "sensor.bin"},
        "app": {"offset": "0x10000", "file": "sensor.bin", "encrypted": "false"},
        "extra_esptool_args": {"stub": True, "chip": config["IDF_TARGET"]},
    }
    for name, content in {
        "sensor.bin": _HEADER.pack(b"v5.5.4", _MAGIC, len(script)) + script,
        "bootloader/bootloader.bin": bytes(64),
        "flasher_args.json": json.dumps(flasher).encode(),
        "config/sdkconfig.json": json.dumps(config).encode(),
    }.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)
    return folder


def script_in(image):
    """None if the flash holds something else."""
    _, magic, size = _HEADER.unpack_from(image)
    if magic != _MAGIC:
        return None
    return [[Step(*step) for step in each] for each in json.loads(image[_HEADER.size :][:size])]


def true_charges(board):
    """By phase, the median of what the load really took."""
    starts = [next(steps) for _, steps in groupby(board.played, key=lambda step: step[0])]
    taken = [(phase, board.bus.charge_mc(at, end)) for (phase, at), (_, end) in pairwise(starts)]
    return {name: median(mc for phase, mc in taken if phase == name) for name in PHASES}


class Player(threading.Thread):
    """Runs a script from power-on. `played` gets each step's phase and time."""

    def __init__(self, board, cycles, played):
        super().__init__(daemon=True)
        self.cut = threading.Event()
        self._board, self._cycles, self._played = board, cycles, played

    def run(self):
        with suppress(PermissionError):  # a real chip's line does not wait for the test's host
            os.sched_setscheduler(0, os.SCHED_FIFO | os.SCHED_RESET_ON_FORK, os.sched_param(1))
        is_power_on = True
        for steps in cycle(self._cycles):
            for step in steps:
                if self.cut.is_set():
                    return
                if is_power_on and step.phase == "boot":  # the board has printed its banner
                    step = step._replace(line=None, port=True)
                self._play(step)
            is_power_on = False

    def _play(self, step):
        board = self._board
        board.set_port(step.port, self.cut)
        began_s = time.monotonic()
        board.bus.draw(step.ma, began_s)
        self._played.append((step.phase, began_s))
        if step.line and step.port:
            line = f"{step.line}\r\n".encode()
            self.cut.wait(len(line) * BYTE_S)
            with suppress(OSError):
                os.write(board.chip_end, line)
        if step.seconds is None:
            while not self.cut.is_set() and not select.select([board.chip_end], [], [], 0.02)[0]:
                pass
            if not self.cut.is_set():
                os.read(board.chip_end, 1024)
        else:
            self.cut.wait(began_s + step.seconds - time.monotonic())

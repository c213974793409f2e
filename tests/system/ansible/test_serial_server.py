"""The RFC 2217 server, between esptool's own reset sequences and a pseudo-terminal."""

import fcntl
import importlib.util
import itertools
import os
import struct
import termios
import threading

import pytest
from esptool.reset import ClassicReset, HardReset
from serial import serial_for_url

from tests.support.system import REPO

_spec = importlib.util.spec_from_file_location(
    "serial_server", REPO / "ansible/roles/remote/files/serial_server.py"
)
serial_server = importlib.util.module_from_spec(_spec)
_spec.loader.exec_module(serial_server)

RUNNING, RESET, BOOT_PIN_LOW = "running", "reset", "boot pin low"


@pytest.fixture
def served():
    """The device's end of a served port, and a client of it."""
    device, host = os.openpty()
    with serial_server.Server(os.ttyname(host), 0) as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        address, tcp_port = server.server_address
        assert address == "127.0.0.1"
        try:
            with serial_for_url(f"rfc2217://{address}:{tcp_port}", 115200, timeout=5) as client:
                yield device, client
        finally:
            server.shutdown()
    os.close(device)
    os.close(host)


@pytest.fixture
def pins(monkeypatch):
    """What a DevKit's two transistors make of DTR and RTS, which a pseudo-terminal lacks."""
    states, real_ioctl = [], fcntl.ioctl

    def ioctl(file, request, *arguments):
        if request != termios.TIOCMSET:
            return real_ioctl(file, request, *arguments)
        (lines,) = struct.unpack("I", *arguments)
        states.append(
            {termios.TIOCM_RTS: RESET, termios.TIOCM_DTR: BOOT_PIN_LOW}.get(lines, RUNNING)
        )
        return 0

    monkeypatch.setattr(fcntl, "ioctl", ioctl)
    return states


def changes(states):
    return [state for state, _ in itertools.groupby(states)]


def test_every_byte_passes_both_ways(served):
    device, client = served
    data = bytes(range(256)) * 4
    client.baudrate = 460800
    client.write(data)
    with os.fdopen(device, "rb", closefd=False) as reader:
        assert reader.read(len(data)) == data
    assert termios.tcgetattr(device)[4] == termios.B460800
    os.write(device, data)
    assert client.read(len(data)) == data


def test_the_chip_leaves_reset_with_its_boot_pin_already_low(served, pins):
    ClassicReset(served[1])()
    assert changes(pins) == [RESET, BOOT_PIN_LOW, RUNNING]


def test_a_hard_reset_never_touches_the_boot_pin(served, pins):
    served[1].dtr = False
    HardReset(served[1])()
    assert changes(pins) == [RESET, RUNNING]

"""One chip on a Linux I2C bus, for this process alone."""

import errno
import fcntl
import os
import struct
import time
from contextlib import suppress
from pathlib import Path

from smbus2 import SMBus, i2c_msg

from joulegate.errors import RigFault
from joulegate.meter.ina import Ina

_FLOCK = struct.Struct("hhqqi0q")  # type, whence, start, length, pid

# Long enough for the sampler of a run that has just been killed to notice, and leave.
_LOCK_WAIT_S = 0.5

_FIXES = {
    errno.ENOENT: "check the meter's `bus` setting, and that the I2C overlay is on",
    errno.EACCES: "add this user to the group i2c, and log in again",
    errno.ENOTTY: "the meter's `bus` must be an I2C adapter, such as /dev/i2c-0",
}


class I2cLink:
    def __init__(self, spec: Ina) -> None:
        self._spec = spec
        self._replies = {size: i2c_msg.read(spec.address, size) for size in (2, 3)}
        try:
            self._bus = SMBus(spec.bus)
        except OSError as error:
            fix = _FIXES.get(error.errno or 0, _FIXES[errno.ENOTTY])
            raise RigFault(
                f"cannot open the meter's bus {spec.bus} to find an {spec.name} ({error.strerror});"
                f" {fix}"
            ) from error
        assert self._bus.fd is not None
        _lock(self._bus.fd, spec)

    def write(self, data: bytes) -> None:
        self._transfer(i2c_msg.write(self._spec.address, data))

    def read(self, size: int) -> bytes:
        self._transfer(reply := self._replies[size])
        return bytes(reply)

    def _transfer(self, message: i2c_msg) -> None:
        try:
            self._bus.i2c_rdwr(message)
        except OSError as error:
            raise RigFault(
                f"I2C error from the {self._spec.name} at {self._spec.place} ({error.strerror});"
                " check its SDA, SCL, 3.3 V and ground wires, and the meter's `address`"
            ) from error


def _lock(fd: int, spec: Ina) -> None:
    """Lock the byte of the device node that the address numbers.

    That holds under any name for the node and against all who may open it, leaves no file
    behind, and ends with the process.
    """
    deadline_s = time.monotonic() + _LOCK_WAIT_S
    while True:
        with suppress(BlockingIOError):
            fcntl.lockf(fd, fcntl.LOCK_EX | fcntl.LOCK_NB, 1, spec.address)
            return
        if time.monotonic() > deadline_s:
            holder = _holder(fd, spec.address)
            raise RigFault(f"the meter at {spec.place} is in use by {holder}; wait for it to end")
        time.sleep(0.05)


def _holder(fd: int, address: int) -> str:
    query = _FLOCK.pack(fcntl.F_WRLCK, os.SEEK_SET, address, 1, 0)
    *_, pid = _FLOCK.unpack(fcntl.fcntl(fd, fcntl.F_GETLK, query))
    try:
        return f"process {pid} of {Path(f'/proc/{pid}').owner()}"
    except (OSError, KeyError):
        return "another process"

"""The sampler's own process, so that it and the TLS client never wait on one interpreter lock.

Its arguments are a kind of meter, its `Spec` as JSON, the descriptor of a file for the trace, and
its parent's id. It reads commands on stdin and answers each on stdout, after one answer to being
started.
"""

import json
import os
import select
import signal
import sys
from contextlib import suppress
from typing import BinaryIO

from joulegate.errors import RigFault
from joulegate.meter.spec import Sampler, driver
from joulegate.meter.spool import no_room

START, START_MAY_SLEEP, STOP = b">", b"z", b"."
_NO_CAPTURE = "the meter was stopped with no capture running"


class _Parent:
    def __init__(self, pid: int) -> None:
        self._pid = pid

    def has_spoken(self, wait_s: float = 0) -> bool:
        # The end of the pipe is not enough to go by: the parent's forks keep it open.
        if os.getppid() != self._pid:
            sys.exit()
        return bool(select.select([sys.stdin], [], [], wait_s)[0])

    def command(self) -> bytes:
        while not self.has_spoken(0.1):
            pass
        return os.read(sys.stdin.fileno(), 1) or sys.exit()

    def answer(self, fault: str = "") -> None:
        try:
            os.write(sys.stdout.fileno(), json.dumps(fault).encode() + b"\n")
        except BrokenPipeError:
            sys.exit()


def _serve(sampler: Sampler, parent: _Parent, trace_fd: int) -> None:
    fault = _NO_CAPTURE
    while True:
        if (command := parent.command()) != STOP:
            fault = _capture(sampler, parent, trace_fd, may_sleep=command == START_MAY_SLEEP)
        else:
            parent.answer(fault)
            fault = _NO_CAPTURE


def _capture(sampler: Sampler, parent: _Parent, trace_fd: int, *, may_sleep: bool) -> str:
    """Answer START and sample until the next command. Returns the answer for STOP."""
    answered = False

    def began() -> None:
        nonlocal answered
        answered = True
        parent.answer()

    try:
        with _emptied(trace_fd) as file:
            sampler.capture(file.write, began, parent.has_spoken, may_sleep=may_sleep)
    except RigFault as error:
        fault = str(error)
    except OSError as error:
        fault = str(no_room(error))
    else:
        return ""
    if not answered:
        parent.answer(fault)
    return fault


def _emptied(fd: int) -> BinaryIO:
    os.ftruncate(fd, 0)
    os.lseek(fd, 0, os.SEEK_SET)
    return os.fdopen(fd, "wb", closefd=False)


def main(kind: str, spec_json: str, trace_fd: str, parent_pid: str) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    parent = _Parent(int(parent_pid))
    spec = driver(kind)(**json.loads(spec_json))
    with suppress(PermissionError):
        os.nice(-10)
    try:
        sampler = spec.sampler()
    except RigFault as error:
        parent.answer(str(error))
    else:
        parent.answer()
        _serve(sampler, parent, int(trace_fd))


if __name__ == "__main__":
    main(*sys.argv[1:])

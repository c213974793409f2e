"""A meter on this host."""

import json
import os
import select
import subprocess
import sys
import tempfile
from dataclasses import asdict

from joulegate.errors import RigFault
from joulegate.meter import process
from joulegate.meter.spec import MAX_GAP_ERROR, Spec
from joulegate.meter.spool import spooled
from joulegate.meter.trace import Trace

_ANSWER_WAIT_S = 10


class LocalMeter:
    """Runs the sampler's process, which holds the meter's lock until `close`."""

    def __init__(self, spec: Spec, max_gap_error: float = MAX_GAP_ERROR) -> None:
        self.identity = spec.identity
        self.floor_a, self.resolution_a = spec.floor_a, spec.resolution_a
        self._spec = spec
        self._max_gap_error = max_gap_error
        self._open()

    @property
    def pid(self) -> int:
        return self._process.pid

    def start(self, *, may_sleep: bool = False) -> None:
        if self._process.poll() is not None:  # so that a retry can succeed
            self.close()
            self._open()
        self._ask(process.START_MAY_SLEEP if may_sleep else process.START)

    def stop(self) -> Trace:
        self._ask(process.STOP)
        self._rows.seek(0)
        rows = spooled(self._rows.read)
        self._rows.truncate(0)
        return Trace(rows, self._max_gap_error, floor_a=self.floor_a)

    def close(self) -> None:
        self._rows.close()
        with self._process:  # closes its pipes, and waits for it
            self._process.kill()

    def _open(self) -> None:
        self._unanswered = 0
        self._rows = tempfile.TemporaryFile(buffering=0)  # noqa: SIM115 - until `close`
        fd = self._rows.fileno()
        arguments = [self._spec.kind, json.dumps(asdict(self._spec)), str(fd), str(os.getpid())]
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-m", process.__name__, *arguments],
            bufsize=0,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            pass_fds=[fd],
            env=os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)},
            start_new_session=True,  # Ctrl-C is for the parent, which closes the meter.
        )
        try:
            self._ask(b"")
        except BaseException:
            self.close()
            raise

    def _ask(self, command: bytes) -> None:
        commands, answers = self._process.stdin, self._process.stdout
        assert commands is not None
        assert answers is not None
        fault = ""
        try:
            commands.write(command)
            self._unanswered += 1
            while self._unanswered:  # More than one, if an earlier wait was interrupted.
                if not select.select([answers], [], [], _ANSWER_WAIT_S)[0]:
                    raise TimeoutError
                fault = json.loads(answers.readline())
                self._unanswered -= 1
        except (OSError, ValueError) as error:
            self.close()
            raise RigFault(
                f"the sampler for the meter at {self._spec.place} has died or hung; check the"
                " host's memory, and the kernel's log for a stuck bus"
            ) from error
        if fault:
            raise RigFault(fault)

"""nginx or Apache on loopback, from a generated configuration in a folder of its own."""

import os
import pwd
import socket
import tempfile
import time
from collections import Counter
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from cryptography.hazmat.primitives.serialization import Encoding
from jinja2 import StrictUndefined, Template

from joulegate.config.keys import certificate_bytes, key_bytes
from joulegate.device.exchange import Exchange
from joulegate.device.tls import openssl_name
from joulegate.errors import Crash, RigFault
from joulegate.gateway import programs
from joulegate.gateway.target import TIMEOUT_S

PROGRAMS = {"nginx": "nginx", "apache": "apache2"}
GZIP_LEVEL = 6

_LOOPBACK = "127.0.0.1"
_LOG_TAIL_BYTES = 4096
_LOG_WAIT_S = 2
_POLL_S = 0.005


def template(name: str) -> str:
    return Path(__file__).with_name(f"{name}.conf.j2").read_text("utf-8")


class Server:
    """Offers the suite of one exchange and no other. Started by root, it runs as nobody."""

    def __init__(self, name: str, exchange: Exchange, directives: str = "") -> None:
        self._name = name
        self._suite = None if exchange.mode.plain else exchange.suite
        self._owner = pwd.getpwnam("nobody") if os.geteuid() == 0 else None
        with ExitStack() as opened:
            try:
                # Root's own TMPDIR may be closed to other users.
                parent = "/tmp" if self._owner else None
                folder = tempfile.TemporaryDirectory(prefix="joulegate-", dir=parent)
                self._folder = Path(opened.enter_context(folder))
                self._address = f"{_LOOPBACK}:{_free_port()}"
                self._lay_out(exchange, directives)
                self._start(opened)
            except OSError as error:
                raise RigFault(f"cannot set {name} up: {error}") from error
            self._opened = opened.pop_all()

    @property
    def alive(self) -> bool:
        return self.process.poll() is None

    @property
    def log(self) -> str:
        with (self._folder / "errors.log").open("rb") as file:
            file.seek(max(0, file.seek(0, os.SEEK_END) - _LOG_TAIL_BYTES))
            return file.read().decode(errors="replace")

    def publish(self, body: bytes) -> str:
        """Serve `body`, and give its URL."""
        name = f"{len(body)}.json"
        try:
            self._write(f"www/{name}", body)
        except OSError as error:
            raise RigFault(f"cannot write the body: {error}") from error
        return f"{'https' if self._suite else 'http'}://{self._address}/{name}"

    def audit(self, requests: int) -> None:
        """Hold the server's own log to this many full handshakes since the last audit."""
        path = self._folder / "requests.log"
        deadline_s = time.monotonic() + _LOG_WAIT_S
        # A request is logged after it is answered.
        while (text := path.read_text()).count("\n") < requests and time.monotonic() < deadline_s:
            time.sleep(_POLL_S)
        os.truncate(path, 0)
        intended = f"200 TLSv1.2 {self._suite} Initial" if self._suite else "200 - - -"
        logged = Counter(text.splitlines())
        if logged != {intended: requests}:
            found = ", ".join(f"{n:,} as '{line}'" for line, n in logged.most_common(3))
            fault = RigFault if set(logged) <= {intended} else Crash
            raise fault(
                f"{self._name} should have logged {requests:,} requests as '{intended}', but logged"
                f" {found or 'none'}"
            )

    def close(self) -> None:
        self._opened.close()

    def _lay_out(self, exchange: Exchange, directives: str) -> None:
        # The server may write in run/ and to its logs, and can replace nothing that root writes to.
        self._folder.chmod(0o711 if self._owner else 0o700)
        for name, mode in (("www", 0o755), ("run", 0o700)):
            (self._folder / name).mkdir()
            (self._folder / name).chmod(mode)
        config = Template(template(self._name), undefined=StrictUndefined, trim_blocks=True).render(
            address=self._address,
            suite=self._suite,
            curve=openssl_name(exchange.curve),
            gzip_level=GZIP_LEVEL,
            directives=directives,
        )
        self._write("server.conf", config.encode())
        self._write("chain.pem", certificate_bytes(exchange.identity.chain, Encoding.PEM))
        self._write("run/key.pem", key_bytes(exchange.identity.key, Encoding.PEM))
        self._write("requests.log", b"")
        self._write("errors.log", b"")
        if self._owner:
            for name in ("run", "requests.log", "errors.log"):
                os.chown(self._folder / name, self._owner.pw_uid, self._owner.pw_gid)

    def _write(self, name: str, data: bytes) -> None:
        (self._folder / name).write_bytes(data)
        (self._folder / name).chmod(0o644)  # whatever the umask

    def _start(self, opened: ExitStack) -> None:
        folder, config = str(self._folder), str(self._folder / "server.conf")
        arguments = {
            "nginx": ["-p", folder, "-c", config],
            "apache": ["-d", folder, "-f", config, "-DFOREGROUND"],
        }[self._name]
        user: dict[str, Any] = {}
        if self._owner:
            user = {"user": self._owner.pw_uid, "group": self._owner.pw_gid, "extra_groups": []}
        command = [programs.find(PROGRAMS[self._name]), *arguments]
        with (self._folder / "errors.log").open("ab") as output:
            self.process = opened.enter_context(programs.running(command, output, cwd="/", **user))
        # Both write this once they hold the port, so no load goes to another program that took it.
        deadline_s = time.monotonic() + TIMEOUT_S
        while not (self._folder / "run/pid").exists():
            if not self.alive or time.monotonic() > deadline_s:
                said = " ".join(self.log.split())[-400:] or "it gave no reason"
                raise RigFault(f"{self._name} did not start: {said}", self.log)
            time.sleep(_POLL_S)
        (self._folder / "run/key.pem").unlink()  # A killed run leaves the folder behind.


def _free_port() -> int:
    with socket.create_server((_LOOPBACK, 0)) as listener:
        return int(listener.getsockname()[1])

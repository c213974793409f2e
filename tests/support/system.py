"""Where the system tests find the repository, and the programs that install.sh fetched."""

import os
import socket
import sys
import time
from pathlib import Path

REPO = Path(__file__).parents[2]
CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "joulegate-tests")
PATH = os.pathsep.join(
    [str(Path(sys.executable).parent), str(CACHE / "tools" / "bin"), os.environ["PATH"]]
)


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def wait_for_port(tcp_port, process, address="127.0.0.1"):
    """Wait until `process` listens."""
    deadline = time.monotonic() + 30
    while True:
        try:
            socket.create_connection((address, tcp_port)).close()
            return
        except ConnectionRefusedError:
            assert process.poll() is None, f"{process.args} exited with {process.returncode}"
            assert time.monotonic() < deadline, f"{process.args} never listened"
            time.sleep(0.05)

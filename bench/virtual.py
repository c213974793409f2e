"""The virtual rig beside Callgrind and an empty pytest-embedded session; and users' waits."""

import os
import shutil
import subprocess
import sys
import tempfile
import time
from contextlib import closing
from pathlib import Path

from joulegate.clock import RealClock
from joulegate.config.keys import load_identity
from joulegate.device.device import Device
from joulegate.device.exchange import Exchange
from joulegate.device.modes import MODES
from joulegate.device.peer import Peer
from joulegate.paths import cache_dir
from joulegate.payload import fake_json
from joulegate.rigs.opening import open_rig
from joulegate.workloads.boot import boot
from tests.support import native
from tests.support.checkout import ROOT

KEYS = ("secp256r1", "secp384r1", "rsa2048")
EMPTY_SESSION = """
import pytest

@pytest.mark.parametrize("number", range(21))
def test_nothing(dut, number):
    pass
"""
# As on a user's machine, where Python keeps its bytecode.
ENVIRONMENT = {name: text for name, text in os.environ.items() if name != "PYTHONDONTWRITEBYTECODE"}


def handshake_ms(device: Device, key: str, times: int) -> float:
    """The quickest of whole requests, the client's part included."""
    exchange = Exchange(MODES["https"], load_identity(native.PROJECT, key), fake_json(512), 512)
    device.store(exchange)
    device.load_key()
    device.configure(exchange)
    peer = Peer(exchange, RealClock())
    windows = [peer.connect(device) for _ in range(1 + times)][1:]
    return 1000 * min(end_s - start_s for start_s, end_s, _ in windows)


def against_callgrind(folder: Path) -> None:
    if not (shutil.which("valgrind") and shutil.which("cc")):
        sys.exit("this benchmark needs the packages valgrind and gcc")
    program = native.build(folder / "core", ["-Os"], native.mbedtls_3(["-Os"]))
    print("One request, software MPI on both sides   counted   Callgrind   ratio")
    with (
        closing(open_rig(native.PROJECT)) as rig,
        native.running("valgrind", "--quiet", "--tool=callgrind", program) as theirs,
    ):
        ours = boot(rig, 240)
        for key in KEYS:
            counted_ms, callgrind_ms = handshake_ms(ours, key, 30), handshake_ms(theirs, key, 7)
            ratio = callgrind_ms / counted_ms
            print(f"{key:38}{counted_ms:8.1f} ms{callgrind_ms:9.0f} ms{ratio:8.1f}")


def timed(*arguments: object, cwd: Path = ROOT, **environment: str) -> tuple[float, float]:
    """Seconds, and the peak memory of its largest process in MB."""
    command, start_s = [sys.executable, "-m", *map(str, arguments)], time.perf_counter()
    process = subprocess.Popen(
        command, cwd=cwd, env=ENVIRONMENT | environment, stdout=subprocess.DEVNULL
    )
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode:
        sys.exit(f"{command} ended with {process.returncode}")
    return time.perf_counter() - start_s, usage.ru_maxrss / 1024


def commands(folder: Path) -> None:
    suite = ("pytest", f"--results-dir={folder / 'results'}")
    (folder / "test_empty.py").write_text(EMPTY_SESSION)
    port = f"--port={os.ttyname(os.openpty()[1])}"
    shutil.copytree(cache_dir() / "mbedtls", folder / "cache" / "mbedtls")
    timed(*suite)
    rows = {
        "21 empty pytest-embedded tests": timed(
            "pytest", "--embedded-services=serial", port, cwd=folder
        ),
        "The 21-cell matrix": timed(*suite, "-k", "test_https_request"),
        "pytest -k secp224r1": timed(*suite, "-k", "secp224r1"),
        "The same, building everything first": timed(
            *suite, "-k", "secp224r1", JOULEGATE_CACHE=str(folder / "cache")
        ),
        "The whole suite": timed(*suite),
        "The whole suite, -n 2": timed(*suite, "-n2"),
        "pytest --collect-only": timed(*suite, "--collect-only"),
        "joulegate --help": timed("joulegate", "--help"),
    }
    empty_s = next(iter(rows.values()))[0]
    print(f"\n{'':38}seconds   of the empty session   peak MB")
    for title, (seconds, peak_mb) in rows.items():
        print(f"{title:38}{seconds:7.2f}{seconds / empty_s:23.2f}{peak_mb:10.0f}")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        # First, since a child's peak memory starts from that of this process.
        commands(Path(scratch))
        print()
        against_callgrind(Path(scratch))

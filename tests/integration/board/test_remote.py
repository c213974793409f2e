"""A board on another machine: the playbook's RFC 2217 server, and the meter's service."""

import socket
import subprocess
import sys
from contextlib import contextmanager
from statistics import median

import pytest

from joulegate.errors import RigFault
from joulegate.meter.token import TOKEN_VARIABLE
from joulegate.paths import ASSETS
from joulegate.rigs.opening import open_rig
from joulegate.suite.bench import Bench
from joulegate.suite.session import Session
from tests.support.i2c import TOKEN, serving

# The playbook's server, on a free port that it prints, and with the stand-in's modem lines.
SERIAL_SERVER = """
import fcntl, runpy, sys
from tests.support import modem_lines
fcntl.ioctl = modem_lines.ioctl
server = runpy.run_path("ansible/roles/remote/files/serial_server.py")["Server"](sys.argv[1], 0)
print(server.server_address[1], flush=True)
server.serve_forever()
"""


@contextmanager
def remote(project, board, monkeypatch, **service):
    monkeypatch.setenv(TOKEN_VARIABLE, TOKEN)
    command = [sys.executable, "-c", SERIAL_SERVER, board.port]
    with (
        serving({"board": board.bus}, **service) as (url, _),
        subprocess.Popen(command, cwd=ASSETS, stdout=subprocess.PIPE) as server,
    ):
        try:
            project.rig["port"] = f"rfc2217://127.0.0.1:{int(server.stdout.readline())}"
            project.meter = {"url": url, "max_gap_error": project.meter["max_gap_error"]}
            yield
        finally:
            server.terminate()


def energy_mj(session):
    """Of a request that takes its cycles' time. A busy host adds idling to each one."""
    record = Bench(session).protocol("https", key="secp192r1", mhz=80).record
    assert record.verdict == "no-baseline", record.reason
    total_mj, active_mj, per_s, cycles = (
        record.samples[name]
        for name in ("energy_mj", "active_energy_mj", "throughput_rps", "cycles")
    )
    idle_mw = (total_mj[0] - active_mj[0]) * per_s[0]
    return median(active_mj) + idle_mw * median(cycles) / 80e6


def test_a_remote_run_an_hour_off_matches_a_local_one_and_locks_the_rig(
    project, board, monkeypatch
):
    """One test, since flashing through RFC 2217 takes seconds."""
    local = project.load(requests=5)
    with Session(local) as near:
        local_mj = energy_mj(near)
    with (
        remote(project, board, monkeypatch, clock_offset_s=3600),
        Session(project.load(requests=5)) as far,
    ):
        rig = far.rig
        for other in (far.project, local):
            with pytest.raises(RigFault, match="is in use by"):
                open_rig(other)
        rig.meter.close()  # as if the lease had run out: the rig takes another
        assert energy_mj(far) == pytest.approx(local_mj, rel=0.01)
    assert far.setup == near.setup
    assert board.times_flashed == 2


def test_a_dead_tunnel_is_a_rig_fault_that_frees_the_meter(project, board, monkeypatch):
    with remote(project, board, monkeypatch), socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        project.rig["port"] = f"rfc2217://127.0.0.1:{unused.getsockname()[1]}"
        for _ in range(2):
            with pytest.raises(RigFault, match="check the tunnel and the serial server"):
                open_rig(project.load())

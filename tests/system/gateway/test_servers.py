"""Real nginx and Apache on loopback, under load from real ab."""

import os
import pwd
import re
import shutil
import socket
import ssl
import subprocess
import sys
import tempfile
from contextlib import closing, contextmanager
from pathlib import Path
from urllib.parse import urlsplit

import pytest

from joulegate.config.keys import load_identity
from joulegate.device.exchange import Exchange
from joulegate.device.modes import Mode
from joulegate.device.tls import host_context
from joulegate.errors import Crash, UsageError
from joulegate.gateway.load import run_round
from joulegate.gateway.server import Server
from joulegate.gateway.target import Target
from joulegate.suite.bench import Bench
from joulegate.suite.session import Session
from joulegate.verdict import Verdict
from tests.support.gateway import gateway_project, session_members, wait_until
from tests.support.i2c import StandInBus, preload_environ

BODY = b"x" * 300
RESUMING = {
    "nginx": "ssl_session_tickets on; ssl_session_cache shared:tls:1m;",
    "apache": "SSLSessionTickets on",
}
each_server = pytest.mark.parametrize("name", ["nginx", "apache"])


@contextmanager
def serving(folder, name, key="secp256r1", directives=""):
    identity = load_identity(gateway_project(folder), key)
    exchange = Exchange(Mode(aes_bits=128), identity, BODY, len(BODY))
    with closing(Server(name, exchange, directives)) as server:
        yield server, Target(server.publish(BODY), exchange)


def measure(folder, table, *cells):
    with Session(gateway_project(folder, table), recording=True) as session:
        return [Bench(session).gateway(*cell).record for cell in cells]


def after_prelude(folder, code):
    """A command that runs `code` with a `rig` in `folder`."""
    gateway_project(folder)
    prelude = (
        "from pathlib import Path\n"
        "from joulegate.config.options import Options\n"
        "from joulegate.config.project import load_project\n"
        "from joulegate.gateway.rig import GatewayRig\n"
        f"rig = GatewayRig(load_project(Options(rig='g'), Path('{folder}')))\n"
    )
    return [sys.executable, "-c", prelude + code]


@each_server
@pytest.mark.parametrize(("key", "signature"), [("rsa2048", "RSA"), ("secp256r1", "ECDSA")])
def test_every_request_has_a_full_handshake_though_the_server_would_resume(
    tmp_path, name, key, signature
):
    with serving(tmp_path, name, key, RESUMING[name]) as (server, load):
        assert run_round(load, len(BODY), clients=2, a_client=20) > 0
        log = server._folder / "requests.log"
        wait_until(lambda: log.read_text().count("\n") >= 40)
        assert log.read_text() == f"200 TLSv1.2 ECDHE-{signature}-AES128-GCM-SHA256 Initial\n" * 40


@each_server
def test_the_audit_sees_a_resumed_session(tmp_path, name):
    with serving(tmp_path, name, directives=RESUMING[name]) as (server, load):
        context, session = host_context(load.exchange), None
        context.options &= ~ssl.OP_NO_TICKET
        context.check_hostname = False
        for _ in range(2):
            link = socket.create_connection(("127.0.0.1", urlsplit(load.url).port))
            with context.wrap_socket(link, session=session) as tls:
                tls.sendall(b"GET /300.json HTTP/1.0\r\n\r\n")
                assert tls.makefile("rb").read().endswith(BODY)
                session = tls.session
        with pytest.raises(Crash, match=r"1 as '200 TLSv1\.2 \S+ Resumed'"):
            server.audit(2)


@each_server
def test_a_server_is_unprivileged_on_loopback_and_leaves_nothing(tmp_path, name, monkeypatch):
    monkeypatch.setenv("JOULEGATE_METER_TOKEN", "not-for-servers")
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))  # Only its owner may enter it.
    with serving(tmp_path, name) as (server, load):
        pid, folder = server.process.pid, server._folder
        wait_until(lambda: len(session_members(pid)) > 1)
        for member in session_members(pid):
            uids = re.search(r"^Uid:(.*)", (member / "status").read_text(), re.M)[1].split()
            assert set(uids) == {str(os.getuid() or pwd.getpwnam("nobody").pw_uid)}
            assert b"not-for-servers" not in (member / "environ").read_bytes()
        ours = {link.readlink().name for link in Path(f"/proc/{pid}/fd").iterdir()}
        rows = [row.split() for path in Path("/proc/net").glob("tcp*") for row in path.open()]
        listening = [row[1] for row in rows if f"socket:[{row[9]}]" in ours]
        assert listening == [f"0100007F:{urlsplit(load.url).port:04X}"]
        assert not list(folder.rglob("key.pem"))
    assert not folder.exists()
    wait_until(lambda: not session_members(pid), 5)


@each_server
def test_a_server_ends_when_its_run_is_killed(tmp_path, name):
    code = (
        f"rig.watch(rig.serve('{name}', 'plain', 32, False))\n"
        "print(rig._server.process.pid, rig._server._folder, flush=True); input()"
    )
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen(after_prelude(tmp_path, code), text=True, **pipes) as run:
        pid, folder = run.stdout.readline().split()
        assert session_members(int(pid))
        run.kill()
    wait_until(lambda: not session_members(int(pid)))
    shutil.rmtree(folder)


def test_frames_and_bytes_are_those_that_the_interface_counts(tmp_path):
    """With no SACK and one core, a busy host neither reorders segments nor sends one twice."""
    code = (
        "import os, pathlib, subprocess\n"
        "os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])\n"
        "pathlib.Path('/proc/sys/net/ipv4/tcp_sack').write_text('0')\n"
        "subprocess.run('ip link set lo up mtu 1500 gso_max_segs 1'.split(), check=True)\n"
        "def counted(): return [int(n) for n in open('/proc/net/dev').read()"
        ".split('lo:')[1].split()[:2]]\n"
        "target = rig.serve('nginx', 'secp256r1', 16384, False)\n"
        "before, wire, after = counted(), rig.watch(target), counted()\n"
        "print(wire.total_bytes, wire.frames, after[0] - before[0], after[1] - before[1])\n"
        "rig.close()"
    )
    said = subprocess.check_output(["unshare", "--net", *after_prelude(tmp_path, code)])
    total_bytes, frames, ip_bytes, packets = map(int, said.split())
    # Loopback counts no Ethernet header.
    assert (total_bytes, frames) == (ip_bytes + 14 * packets, packets)


def test_the_corners_of_the_study_are_measured(tmp_path):
    cells = [
        ("nginx", "secp384r1", 32, 1, "gzip"),
        ("apache", "plain", 32, 128, "gzip"),
        ("apache", "plain", 1 << 20, 3),
    ]
    for result in measure(tmp_path, "", *cells):
        assert result.verdict is Verdict.NO_BASELINE, result.reason
        assert list(result.samples) == ["throughput_rps"]


@pytest.mark.parametrize(
    ("failure", "message"),
    [("return 503", "with a status other than 2xx"), ("return 444", "refused, cut short")],
)
def test_a_failed_request_is_never_throughput(tmp_path, failure, message):
    # Each tenth connection fails, so the first request, which checks the server, does not.
    table = f"directives.nginx = 'if ($connection ~ 9$) {{ {failure}; }}'"
    for result in measure(tmp_path, table, *(("nginx", k, 512, 2) for k in ("plain", "rsa2048"))):
        assert (result.verdict, result.samples, result.comparisons) == (Verdict.CRASH, {}, [])
        assert message in result.reason


@each_server
def test_a_bad_directive_is_quoted(tmp_path, name):
    [result] = measure(tmp_path, f"directives.{name} = 'Nonsense on;'", (name, "plain", 512, 2))
    assert result.verdict is Verdict.RIG_FAULT
    assert re.search(f"{name} did not start: .*Nonsense", result.reason)


def test_a_key_that_openssl_refuses_is_a_usage_error(tmp_path):
    with pytest.raises(UsageError, match="a gateway cannot use secp224r1"):
        measure(tmp_path, "", ("nginx", "secp224r1", 512, 2))


def test_a_named_server_is_measured_if_its_key_is_the_cells(tmp_path):
    with serving(tmp_path, "nginx") as (server, load):
        table = f'urls.secp256r1 = "{load.url}"\nurls.rsa2048 = "{load.url}"'
        cells = ("named", "secp256r1", None, 2, "gzip"), ("named", "rsa2048", None, 2)
        right, wrong = measure(tmp_path, table, *cells)
        assert server.alive
    assert right.cell.id == "gateway[named-secp256r1-2clients-gzip]"
    assert right.samples["throughput_rps"][0] > 0
    assert wrong.verdict is Verdict.CRASH


def test_each_end_has_its_own_meter(tmp_path, monkeypatch):
    for variable, value in preload_environ().items():
        monkeypatch.setenv(variable, value)
    currents_ma = {"meter": 900, "client_meter": 300}
    buses = {end: StandInBus(tmp_path / end, current_ma=ma) for end, ma in currents_ma.items()}
    table = "".join(f'{end}.bus = "{bus.path}"\n' for end, bus in buses.items())
    with Session(gateway_project(tmp_path, table), recording=True) as session:
        figures = Bench(session).gateway("nginx", "rsa2048", 512, 16).figures
        idle_mw = session.rig.idle_mw(0.3)
    for metric, bus in zip(("energy_mj", "client_energy_mj"), buses.values(), strict=True):
        true_mw = bus.energy_mj(1, 2)
        assert idle_mw[metric] == pytest.approx(true_mw, rel=0.01)
        # The meter's window also holds the start of ab.
        assert 0.97 < figures[metric] * figures["throughput_rps"] / true_mw < 2
    assert figures["energy_mj"] / figures["client_energy_mj"] == pytest.approx(
        idle_mw["energy_mj"] / idle_mw["client_energy_mj"], rel=0.01
    )

"""The watched request, against a server in a thread that gives whatever answer it is told to."""

import gzip
import socket
import threading
from contextlib import contextmanager, suppress
from pathlib import Path

import pytest

from joulegate.config.keys import load_identity
from joulegate.config.project import Project
from joulegate.config.settings import Settings
from joulegate.device.exchange import Exchange
from joulegate.device.modes import Mode
from joulegate.device.tls import host_context
from joulegate.errors import Crash, RigFault, UsageError
from joulegate.gateway.target import Target
from joulegate.gateway.wire import watch_request

BODY = b"0123456789" * 30
OK = b"HTTP/1.1 200 OK\r\n\r\n"
ZIPPED = b"HTTP/1.1 200 OK\r\nContent-Encoding: gzip\r\n\r\n"


def exchange(key, body=BODY, **mode):
    identity = load_identity(Project(Path("/nowhere"), Settings()), key or "secp256r1")
    return Exchange(Mode(plain=not key, aes_bits=128, **mode), identity, body, len(body))


@contextmanager
def answering(answer, key=None):
    def serve():
        with suppress(OSError), listener.accept()[0] as link:
            if key:
                context = host_context(exchange(key, device_is_client=True))
                link = context.wrap_socket(link, server_side=True)
            with link:
                link.recv(4096)
                link.sendall(answer)

    with socket.create_server(("127.0.0.1", 0)) as listener:
        thread = threading.Thread(target=serve)
        thread.start()
        yield f"{'https' if key else 'http'}://127.0.0.1:{listener.getsockname()[1]}/"
        thread.join()


def test_a_handshake_has_its_steps_in_order():
    with answering(OK + BODY, "secp256r1") as url:
        wire = watch_request(Target(url, exchange("secp256r1")))
    assert wire.suite == "ECDHE-ECDSA-AES128-GCM-SHA256"
    assert list(wire.steps_ms) == [
        "TCP connect",
        "ClientHello",
        "ServerHelloDone",
        "ClientKeyExchange",
        "Finished",
        "First byte",
        "Last byte",
    ]
    assert all(ms >= 0 for ms in wire.steps_ms.values())


def test_a_long_body_takes_frames_of_ethernets_size():
    body = BODY * 400
    with answering(OK + body) as url:
        wire = watch_request(Target(url, exchange(None, body)))
    assert len(body) / 1460 + 5 < wire.frames < 2 * len(body) / 1448 + 12
    assert 54 <= (wire.total_bytes - len(body)) / wire.frames < 70


def test_the_body_is_counted_as_it_was_sent():
    with answering(ZIPPED + gzip.compress(BODY)) as url:
        wire = watch_request(Target(url, exchange(None), gzip=True))
    assert wire.body_bytes == len(gzip.compress(BODY))


@pytest.mark.parametrize(
    ("answer", "asked_for_gzip", "message"),
    [
        (b"", False, "broken answer"),
        (b"SSH-2.0\r\n", False, "broken answer"),
        (b"HTTP/1.1 200 OK\r\nContent-Length: 301\r\n\r\n" + BODY, False, "broken answer"),
        (ZIPPED + gzip.compress(BODY)[:-9], True, "broken answer"),
        (b"HTTP/1.1 301 Moved\r\nLocation: /other\r\n\r\n", False, "status 301"),
        (OK + BODY[1:], False, "299 bytes, not 300"),
        (OK + BODY[::-1], False, "other than its file"),
        (OK + BODY, True, "did not use gzip"),
        (ZIPPED + gzip.compress(BODY), False, "without being asked"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_wrong_answer_is_a_crash(answer, asked_for_gzip, message):
    with answering(answer) as url, pytest.raises(Crash, match=message):
        watch_request(Target(url, exchange(None), asked_for_gzip))


@pytest.mark.parametrize(
    ("served", "message"),
    [
        ("rsa3072", "kind rsa3072, not rsa2048"),
        ("secp256r1", "no TLS 1.2 handshake with ECDHE-RSA"),
    ],
)
def test_another_key_than_the_cells_is_a_crash(served, message):
    with answering(OK + BODY, served) as url, pytest.raises(Crash, match=message):
        watch_request(Target(url, exchange("rsa2048")))


def test_an_endless_body_is_refused():
    with answering(OK + bytes(3 << 20)) as url, pytest.raises(UsageError, match="limit of a body"):
        watch_request(Target(url, exchange(None)))


def test_a_server_that_is_down_is_a_rig_fault():
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        with pytest.raises(RigFault, match="no answer from"):
            watch_request(Target(f"http://127.0.0.1:{unused.getsockname()[1]}/", exchange(None)))

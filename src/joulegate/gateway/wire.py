"""One request, watched closely: what was negotiated, its bytes and frames, and its steps.

It checks a server before any load is put on it. The counts are the kernel's own for the socket
(`struct tcp_info` in linux/tcp.h), which needs none of the privileges that a capture does.
"""

import gzip
import io
import socket
import ssl
import struct
import time
import zlib
from collections.abc import Callable
from contextlib import suppress
from http import HTTPStatus
from http.client import HTTPException, HTTPResponse
from itertools import pairwise
from typing import TypeVar
from urllib.parse import urlsplit

from cryptography import x509
from cryptography.hazmat.primitives.asymmetric import ec, rsa

from joulegate.device.tls import host_context
from joulegate.errors import Crash, RigFault, UsageError
from joulegate.gateway.settings import MOST_BYTES
from joulegate.gateway.target import TIMEOUT_S, Target
from joulegate.records.base import Record

T = TypeVar("T")

SMALLEST_GZIP_BYTES = 256
"""A server may leave a shorter body as it is, since gzip would lengthen it."""

_ETHERNET_MSS = 1460
_HEADER_BYTES = 14 + 20 + 20
"""Ethernet, IPv4 and TCP. Like Wireshark, this leaves out the preamble and the checksum."""
_TIMESTAMP_BYTES = 12
_SYN_OPTION_BYTES = 8
_TCP_INFO = struct.Struct("=B4xB130xII")
"""tcpi_state, tcpi_options, tcpi_segs_out and tcpi_segs_in."""
_TCP_CLOSE, _TCPI_OPT_TIMESTAMPS = 7, 1
_READ_BYTES = 64 * 1024
_MOST_ANSWER_BYTES = 2 * MOST_BYTES


class Wire(Record):
    suite: str | None
    body_bytes: int
    """As sent, so after gzip."""
    total_bytes: int
    """Of the Ethernet frames both ways, from the first SYN to the last ACK."""
    frames: int
    steps_ms: dict[str, float]
    """In order, the time from the end of the step before, as the client sees it."""


def watch_request(target: Target) -> Wire:
    context = _context(target) if target.suite else None
    try:
        with socket.socket() as link:
            client = _Client(link, target.url)
            if context:
                _check_handshake(client.shake_hands(context), target)
            answer = client.get(target.headers)
            total_bytes, frames = client.finish()
    except ssl.SSLError as error:
        raise Crash(
            f"{target.url} made no TLS 1.2 handshake with {target.suite}: {error.reason or error}"
        ) from error
    except OSError as error:
        raise RigFault(f"no answer from {target.url} ({error})") from error
    return Wire(
        suite=target.suite,
        body_bytes=_check_answer(answer, target),
        total_bytes=total_bytes,
        frames=frames,
        steps_ms={
            step: (end_s - start_s) * 1000
            for (_, start_s), (step, end_s) in pairwise(client.marks.items())
        },
    )


class _Client:
    """TLS runs through memory here, so that the moment of each flight can be seen."""

    def __init__(self, link: socket.socket, url: str) -> None:
        self._link, self._url = link, urlsplit(url)
        self._tls: ssl.SSLObject | None = None
        self._incoming, self._outgoing = ssl.MemoryBIO(), ssl.MemoryBIO()
        self._sent_s: list[float] = []
        self._received_s: list[float] = []
        self._payload_bytes = 0
        self._deadline_s = time.monotonic() + TIMEOUT_S
        link.settimeout(TIMEOUT_S)
        link.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        # Loopback would carry 64 KiB in a frame.
        link.setsockopt(socket.IPPROTO_TCP, socket.TCP_MAXSEG, _ETHERNET_MSS)
        host = socket.gethostbyname(self._url.hostname or "")
        self.marks = {"": time.perf_counter()}
        link.connect((host, self._url.port or (443 if self._url.scheme == "https" else 80)))
        self.marks["TCP connect"] = time.perf_counter()

    def shake_hands(self, context: ssl.SSLContext) -> ssl.SSLObject:
        self._tls = context.wrap_bio(self._incoming, self._outgoing, False, self._url.hostname)
        self._pump(self._tls.do_handshake)
        hello_s, exchange_s = self._sent_s[0], self._sent_s[-1]
        self.marks |= {
            "ClientHello": hello_s,
            "ServerHelloDone": max(at_s for at_s in self._received_s if at_s < exchange_s),
            "ClientKeyExchange": exchange_s,
            "Finished": time.perf_counter(),
        }
        return self._tls

    def get(self, headers: list[str]) -> bytes:
        """The whole answer to a request like ab's."""
        path = self._url._replace(scheme="", netloc="").geturl()
        lines = [f"GET {path} HTTP/1.0", *headers, f"Host: {self._url.netloc}"]
        request = "\r\n".join([*lines, "User-Agent: Joulegate", "Accept: */*", "", ""]).encode()
        if self._tls:
            self._tls.write(request)
        else:
            self._send(request)
        parts = [self._read()]
        self.marks["First byte"] = time.perf_counter()
        while parts[-1]:
            self.marks["Last byte"] = time.perf_counter()
            parts.append(self._read())
        return b"".join(parts)

    def finish(self) -> tuple[int, int]:
        """Close, and give the bytes and frames of the whole connection."""
        with suppress(OSError):  # The server may have reset it already.
            self._link.shutdown(socket.SHUT_WR)
        while True:
            info = self._link.getsockopt(socket.IPPROTO_TCP, socket.TCP_INFO, _TCP_INFO.size)
            state, options, sent, received = _TCP_INFO.unpack(info)
            if state == _TCP_CLOSE or time.monotonic() > self._deadline_s:
                break
            time.sleep(0.001)
        header_bytes = _HEADER_BYTES + _TIMESTAMP_BYTES * (options & _TCPI_OPT_TIMESTAMPS)
        frames = sent + received
        return self._payload_bytes + frames * header_bytes + 2 * _SYN_OPTION_BYTES, frames

    def _read(self) -> bytes:
        if not (tls := self._tls):
            return self._receive()
        with suppress(ssl.SSLEOFError):  # The body's length tells whether it was cut short.
            return self._pump(lambda: tls.read(_READ_BYTES))
        return b""

    def _pump(self, step: Callable[[], T]) -> T:
        while True:
            try:
                return step()
            except ssl.SSLWantReadError:
                if flight := self._outgoing.read():
                    self._send(flight)
                if data := self._receive():
                    self._incoming.write(data)
                else:
                    self._incoming.write_eof()

    def _send(self, data: bytes) -> None:
        self._sent_s.append(time.perf_counter())
        self._link.sendall(data)
        self._payload_bytes += len(data)

    def _receive(self) -> bytes:
        data = self._link.recv(_READ_BYTES)
        self._received_s.append(time.perf_counter())
        self._payload_bytes += len(data)
        if self._payload_bytes > _MOST_ANSWER_BYTES:
            raise UsageError(f"{self._url.geturl()}: the limit of a body is {MOST_BYTES:,} bytes")
        if time.monotonic() > self._deadline_s:
            raise TimeoutError(f"it took over {TIMEOUT_S} s")
        return data


def _context(target: Target) -> ssl.SSLContext:
    # ab cannot verify a certificate, and nothing secret is sent. The key in it is checked below.
    context = host_context(target.exchange)
    context.check_hostname = False
    context.verify_mode = ssl.CERT_NONE
    return context


def _check_handshake(tls: ssl.SSLObject, target: Target) -> None:
    """The context offers one suite and holds no session, which leaves only the key to check."""
    shown = x509.load_der_x509_certificate(tls.getpeercert(binary_form=True) or b"")
    found, wanted = _kind(shown), _kind(target.exchange.identity.chain[0])
    if found != wanted:
        raise Crash(f"{target.url} has a key of the kind {found}, not {wanted}")


def _kind(certificate: x509.Certificate) -> str:
    key = certificate.public_key()
    if isinstance(key, ec.EllipticCurvePublicKey):
        return key.curve.name
    return f"rsa{key.key_size}" if isinstance(key, rsa.RSAPublicKey) else type(key).__name__


class _Received(io.BytesIO):
    """What `HTTPResponse` needs of a socket."""

    def makefile(self, mode: str) -> io.BytesIO:
        return self


def _check_answer(answer: bytes, target: Target) -> int:
    """The length of the body as it was sent."""
    response = HTTPResponse(_Received(answer))  # type: ignore[arg-type]
    try:
        response.begin()
        body = sent = response.read()
        if zipped := response.getheader("Content-Encoding") == "gzip":
            body = gzip.GzipFile(fileobj=io.BytesIO(sent)).read(_MOST_ANSWER_BYTES)
    except (HTTPException, OSError, EOFError, zlib.error) as error:
        raise Crash(f"{target.url} gave a broken answer: {error!r:.100}") from error
    exchange = target.exchange
    if response.status != HTTPStatus.OK:
        raise Crash(f"{target.url} answered with status {response.status}, not 200")
    if exchange.body_bytes not in (0, len(body)):
        raise Crash(f"{target.url} gave {len(body):,} bytes, not {exchange.body_bytes:,}")
    if target.ours and body != exchange.body:
        raise Crash(f"{target.url} gave a body other than its file")
    if zipped and not target.gzip:
        raise Crash(f"{target.url} used gzip without being asked to")
    if target.gzip and not zipped and len(body) >= SMALLEST_GZIP_BYTES:
        raise Crash(
            f"{target.url} did not use gzip; ab speaks HTTP/1.0, for which nginx needs"
            " `gzip_http_version 1.0`"
        )
    return len(sent)

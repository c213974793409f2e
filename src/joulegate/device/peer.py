"""The other end of the device's connections. It checks every byte that it is given."""

import socket
import ssl
from collections.abc import Iterator
from contextlib import closing, contextmanager
from http.client import HTTPException, HTTPResponse

from joulegate.clock import Clock
from joulegate.device.device import Account, Device
from joulegate.device.exchange import Exchange
from joulegate.device.tls import check_session, classify, host_context
from joulegate.errors import Crash, Fault, RigFault

_REQUEST = b"GET / HTTP/1.1\r\nHost: joulegate\r\nConnection: %s\r\n\r\n"
_RESPONSE = b"HTTP/1.1 200 OK\r\nContent-Type: application/json\r\nContent-Length: %d\r\n\r\n%s"


class Peer:
    def __init__(self, exchange: Exchange, clock: Clock) -> None:
        self._exchange = exchange
        self._clock = clock
        self._context = host_context(exchange)
        self._session: ssl.SSLSession | None = None

    def connect(self, device: Device) -> tuple[float, float, Account]:
        """One whole connection: when it began and ended, and the device's account of it."""
        if self._exchange.mode.device_is_client:
            with self._explained(device), socket.create_server((device.host_address, 0)) as server:
                server.settimeout(device.link.deadline_s)
                start_s = self._clock.now()
                device.begin_fetch(server.getsockname())
                self._serve(server, device.link.deadline_s)
                end_s = self._clock.now()
            return start_s, end_s, device.fetched()
        with self._explained(device):
            start_s = self._clock.now()
            self._fetch(device.address, device.link.deadline_s)
            end_s = self._clock.now()
        return start_s, end_s, device.served()

    @contextmanager
    def _explained(self, device: Device) -> Iterator[None]:
        try:
            try:
                yield
            except OSError as error:
                raise classify(error, self._exchange) from error
        except Fault as fault:
            raise device.link.explain(fault, device.mhz) from fault

    def _fetch(self, address: tuple[str, int], deadline_s: float) -> None:
        exchange, mode = self._exchange, self._exchange.mode
        connection = _prompt(socket.create_connection(address, deadline_s), deadline_s)
        if not mode.plain:
            hostname = exchange.identity.hostname
            connection = self._context.wrap_socket(
                connection, server_hostname=hostname, session=self._session
            )
        with connection:
            if isinstance(connection, ssl.SSLSocket):
                check_session(connection, exchange, resumed=self._session is not None)
                self._session = self._session or (connection.session if mode.resume else None)
            for left in reversed(range(mode.requests)):
                connection.sendall(_REQUEST % (b"keep-alive" if left else b"close"))
                _check_response(connection, exchange.body)
            _await_close(connection)

    def _serve(self, server: socket.socket, deadline_s: float) -> None:
        plain = _prompt(server.accept()[0], deadline_s)
        with self._context.wrap_socket(plain, server_side=True) as connection:
            check_session(connection, self._exchange, resumed=False)
            request = _REQUEST % b"close"
            with connection.makefile("rb") as reader:
                if reader.read(len(request)) != request:
                    raise Crash("the device sent a wrong request")
            connection.sendall(_RESPONSE % (len(self._exchange.body), self._exchange.body))
            _await_close(connection)


def _prompt(connection: socket.socket, deadline_s: float) -> socket.socket:
    connection.settimeout(deadline_s)
    connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return connection


def _check_response(connection: socket.socket, expected: bytes) -> None:
    with closing(HTTPResponse(connection)) as response:
        try:
            response.begin()
        except ConnectionError:
            raise
        except HTTPException as error:
            raise Crash(f"the device's response is not HTTP ({error!r})") from error
        if (response.status, response.length) != (200, len(expected)):
            got = f"status {response.status} and {response.length} bytes"
            raise Crash(f"the device answered with {got}, not 200 and {len(expected)}")
        body = response.read(len(expected))
    if len(body) < len(expected):
        raise RigFault(
            "the connection to the device broke in mid-response; check the access point"
        ) from EOFError()
    if body != expected:
        at = next(
            n for n, (got, wanted) in enumerate(zip(body, expected, strict=True)) if got != wanted
        )
        raise Crash(f"the body differs from the payload at byte {at}")


def _await_close(connection: socket.socket) -> None:
    """The request is over once the device has let go of it: TLS's close, and then TCP's."""
    if connection.recv(1):
        raise Crash("the device sent more than it should")
    socket.socket.recv(connection, 1)

"""A TLS connection whose outgoing records pass through our hands, so that they can be damaged."""

import socket
import ssl
from collections.abc import Callable
from functools import partial
from typing import TypeVar

from joulegate.device.exchange import Exchange

T = TypeVar("T")
Edit = Callable[[bytes], bytes]
_READ_BYTES = 64 * 1024


def unchanged(data: bytes) -> bytes:
    return data


class Channel:
    def __init__(
        self, context: ssl.SSLContext, exchange: Exchange, session: ssl.SSLSession | None = None
    ) -> None:
        self.incoming, self.outgoing = ssl.MemoryBIO(), ssl.MemoryBIO()
        serving = exchange.mode.device_is_client
        hostname = None if serving else exchange.identity.hostname
        self.tls = context.wrap_bio(self.incoming, self.outgoing, serving, hostname, session)
        self.answers: list[int] = []
        """The type of the record with which the device answered each of our flights."""
        self._exchange = exchange
        self._flights = 0

    def converse(self, connection: socket.socket, edit_flight: Edit, edit_data: Edit) -> None:
        """One request and its response. The edits are for our first flight, and our HTTP."""
        run = partial(self._run, connection, edit_flight)
        run(self.tls.do_handshake)
        if self.tls.server_side:
            run(self.tls.read)
        self.tls.write(
            self._exchange.response if self.tls.server_side else self._exchange.request()
        )
        connection.sendall(edit_data(self.outgoing.read()))
        while run(self.tls.read):
            pass

    def _run(self, connection: socket.socket, edit: Edit, operation: Callable[[], T]) -> T:
        while True:
            try:
                return operation()
            except ssl.SSLWantReadError:
                pass
            finally:
                if flight := self.outgoing.read():
                    connection.sendall(flight if self._flights else edit(flight))
                    self._flights += 1
            if data := connection.recv(_READ_BYTES):
                self.incoming.write(data)
            else:
                self.incoming.write_eof()
            if len(self.answers) < self._flights:
                self.answers += data[:1]

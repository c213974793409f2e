"""Shows the device peers that it must refuse. Firmware that checks nothing would be very fast."""

import ssl
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace

from joulegate.config.keys import Identity
from joulegate.device.channel import Channel, Edit, unchanged
from joulegate.device.device import Device
from joulegate.device.exchange import Exchange
from joulegate.device.forgeries import forgeries
from joulegate.device.peer import Peer
from joulegate.device.sockets import opener
from joulegate.device.tls import host_context
from joulegate.errors import Crash

# From RFC 5246 and RFC 5077.
_HANDSHAKE, _CERTIFICATE, _SESSION_TICKET = 22, 11, 35
_RECORD_HEAD_BYTES, _SESSION_ID_AT = 5, 43
_NO_CERTIFICATES = bytes([_CERTIFICATE, 0, 0, 3, 0, 0, 0])


@dataclass(frozen=True)
class BadPeer:
    fault: str
    presents: bytes | None = None
    """Its key and chain, if not the good peer's."""
    expected: Identity | None = None
    """The name and authority that the device is told to expect, if not the usual ones."""
    edit_flight: Edit = unchanged
    edit_data: Edit = unchanged
    gave_in: Callable[[Channel], bool] = lambda _: False
    """An edited handshake fails at its end in any case, so this must tell from what came before."""


def check_refusals(device: Device, peer: Peer) -> None:
    """The device is configured for this peer, and has had one connection with it."""
    if accepted := [bad.fault for bad in _bad_peers(peer) if _accepts(device, peer, bad)]:
        raise Crash("\n".join(f"the device accepted {fault}" for fault in accepted))


def _bad_peers(peer: Peer) -> Iterator[BadPeer]:
    mode, identity = peer.exchange.mode, peer.exchange.identity
    if mode.device_verifies:
        for fault, credentials, root in forgeries(identity):
            yield BadPeer(fault, credentials, replace(identity, trust=(root,)) if root else None)
    if mode.mutual:
        yield BadPeer("a client with no certificate", presents=b"")
    if mode.device_is_client:
        yield BadPeer(
            "a server with no certificate",
            edit_flight=_without_certificates,
            gave_in=lambda channel: channel.answer.startswith(bytes([_HANDSHAKE])),
        )
        misnamed = replace(identity, hostname=f"{identity.hostname}.bad")
        yield BadPeer("a certificate for the wrong host name", expected=misnamed)
    if mode.resume:
        yield BadPeer(
            "a session ticket with a bad tag",
            edit_flight=_with_bad_ticket,
            gave_in=lambda channel: bool(channel.tls.session_reused),
        )
    if not mode.plain:
        yield BadPeer("a record with a bad tag", edit_data=lambda data: _flipped(data, len(data)))


def _accepts(device: Device, peer: Peer, bad: BadPeer) -> bool:
    exchange = peer.exchange
    context = peer.context if bad.presents is None else host_context(exchange, bad.presents)
    channel = Channel(context, exchange, peer.session if bad.presents is None else None)
    if bad.expected:
        _expect(device, replace(exchange, identity=bad.expected))
    with (
        opener(device, exchange) as connect,
        connect() as connection,
        suppress(ssl.SSLError, ConnectionError),
    ):
        channel.converse(connection, bad.edit_flight, bad.edit_data)
    refused = device.refused_peer(exchange.mode.device_is_client)
    if bad.expected:
        _expect(device, exchange)
    return not refused or bad.gave_in(channel)


def _expect(device: Device, exchange: Exchange) -> None:
    device.trust(exchange.identity)
    device.configure(exchange)


def _flipped(data: bytes, end: int) -> bytes:
    """With the last bit before `end` turned over."""
    return data[: end - 1] + bytes([data[end - 1] ^ 1]) + data[end:]


def _after(data: bytes, at: int, length_bytes: int) -> int:
    """Where the field ends that begins with its length at `at`."""
    return at + length_bytes + int.from_bytes(data[at : at + length_bytes])


def _without_certificates(flight: bytes) -> bytes:
    """A server's first flight, in which OpenSSL gives each message a record of its own."""
    at = 0
    while flight[at + _RECORD_HEAD_BYTES] != _CERTIFICATE:
        at = _after(flight, at + 3, 2)
    record = flight[at : at + 3] + len(_NO_CERTIFICATES).to_bytes(2) + _NO_CERTIFICATES
    return flight[:at] + record + flight[_after(flight, at + 3, 2) :]


def _with_bad_ticket(hello: bytes) -> bytes:
    """A ClientHello. mbedTLS puts a ticket's tag at its end."""
    at = _SESSION_ID_AT
    for length_bytes in (1, 2, 1):  # past the session's id, the suites and the compression
        at = _after(hello, at, length_bytes)
    at += 2
    while hello[at : at + 2] != _SESSION_TICKET.to_bytes(2):
        if at >= len(hello):
            raise Crash("the device gave no session ticket")
        at = _after(hello, at + 2, 2)
    return _flipped(hello, _after(hello, at + 2, 2))

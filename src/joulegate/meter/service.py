"""The REST service that lends this host's meters to rigs on others. docs/meter.md has its API."""

import hmac
import json
import math
import socket
import sys
import time
from contextlib import suppress
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler
from socketserver import ThreadingTCPServer
from typing import Any
from urllib.parse import parse_qsl

from joulegate.errors import RigFault, UsageError
from joulegate.meter.leases import Lease, Leases, Refusal
from joulegate.meter.spec import DEFAULT_KIND
from joulegate.meter.token import TOKEN_VARIABLE, authorization
from joulegate.meter.trace import Trace

BODY_LIMIT_BYTES = 1024

Reply = dict[str, Any] | bytes | memoryview


class Service(ThreadingTCPServer):
    allow_reuse_address = True
    daemon_threads = True

    def __init__(self, host: str, port: int, leases: Leases) -> None:
        self.authorization = authorization().encode()
        self.leases = leases
        self.address_family = socket.AF_INET6 if ":" in host else socket.AF_INET
        try:
            super().__init__((host, port), _Handler)
        except OSError as error:
            raise UsageError(f"cannot listen on {host} port {port}: {error.strerror}") from error

    def service_actions(self) -> None:
        self.leases.release_expired(time.monotonic())

    def server_close(self) -> None:
        super().server_close()
        self.leases.release_expired(math.inf)

    def handle_error(self, request: Any, client_address: Any) -> None:
        if not isinstance(sys.exception(), OSError):  # A client may leave at any time.
            super().handle_error(request, client_address)


class _Handler(BaseHTTPRequestHandler):
    server: Service
    protocol_version = "HTTP/1.1"
    timeout = 30
    disable_nagle_algorithm = True  # It would hold replies back, and so skew the clock's offset.

    def _handle(self) -> None:
        try:
            self._check_token()
            self._send(HTTPStatus.OK, self._route(self._body()))
        except Refusal as error:
            self._send(error.status, {"error": str(error)})
        except UsageError as error:
            self._send(HTTPStatus.BAD_REQUEST, {"error": str(error)})
        except RigFault as error:
            self._send(HTTPStatus.SERVICE_UNAVAILABLE, {"error": str(error)})

    do_GET = do_POST = do_PUT = do_DELETE = _handle  # noqa: N815 - http.server's names
    do_HEAD = do_OPTIONS = do_PATCH = _handle  # noqa: N815 - or it would answer 501

    def log_message(self, format: str, *args: Any) -> None:
        """Log no requests: there are many a second, and their paths hold the leases' ids."""

    def _check_token(self) -> None:
        given = self.headers.get("Authorization", "").encode()
        if not hmac.compare_digest(given, self.server.authorization):
            raise Refusal(HTTPStatus.UNAUTHORIZED, f"wrong token; check {TOKEN_VARIABLE}")

    def _body(self) -> bytes:
        length = self.headers.get("Content-Length", "0")
        if "Transfer-Encoding" in self.headers or not length.isdecimal():
            raise Refusal(HTTPStatus.LENGTH_REQUIRED, "a body needs a Content-Length")
        if float(length) > BODY_LIMIT_BYTES:
            message = f"a request's body may have {BODY_LIMIT_BYTES} bytes at most"
            raise Refusal(HTTPStatus.REQUEST_ENTITY_TOO_LARGE, message)
        return self.rfile.read(int(float(length)))

    def _route(self, body: bytes) -> Reply:
        leases = self.server.leases
        path, _, query = self.path.partition("?")
        match self.command, *path.split("/")[1:]:
            case "GET", "clock":
                return {"now_s": time.monotonic()}
            case "POST", "meters", name, "lease":
                lease = leases.take(name, *_lease_request(body))
                facts = {
                    name: getattr(lease.meter, name)
                    for name in ("identity", "floor_a", "resolution_a")
                }
                return {"id": lease.id, "lease_s": leases.lease_s, **facts}
            case "PUT", "leases", lease_id:
                leases.renew(lease_id)
            case "DELETE", "leases", lease_id:
                leases.release(leases.renew(lease_id))
            case "POST", "leases", lease_id, "start":
                may_sleep = _may_sleep(body)
                with leases.using(lease_id) as lease:
                    lease.start(may_sleep=may_sleep)
            case "POST", "leases", lease_id, "stop":
                with leases.using(lease_id) as lease:
                    lease.stop()
            case "GET", "leases", lease_id, "samples":
                return _trace(leases.renew(lease_id)).rows
            case "GET", "leases", lease_id, "energy":
                return _energy(_trace(leases.renew(lease_id)), query)
            case _:
                raise Refusal(HTTPStatus.NOT_FOUND, "no such method and path")
        return {}

    def _send(self, status: HTTPStatus, reply: Reply) -> None:
        body = json.dumps(reply).encode() if isinstance(reply, dict) else reply
        self.send_response(status)
        self.send_header(
            "Content-Type", f"application/{'octet-stream' if body is reply else 'json'}"
        )
        self.send_header("Content-Length", str(len(body)))
        if status != HTTPStatus.OK:
            self.send_header("Connection", "close")  # The request's body may be unread.
        self.end_headers()
        view = memoryview(body)
        for start in range(0, len(view), 1 << 16):  # The timeout is for each write as a whole.
            self.wfile.write(view[start : start + (1 << 16)])


def _lease_request(body: bytes) -> tuple[str, str, dict[str, float]]:
    try:
        limits = json.loads(body)
        holder, kind = limits.pop("holder"), limits.pop("kind", DEFAULT_KIND)
        if holder.isprintable() and kind.isprintable():
            return holder, kind, {name: float(limit) for name, limit in limits.items()}
    except (ValueError, TypeError, KeyError, AttributeError, OverflowError, RecursionError):
        pass
    raise UsageError("a lease takes JSON: a holder, the meter's kind, and numbers for its limits")


def _may_sleep(body: bytes) -> bool:
    with suppress(ValueError, RecursionError):
        if (given := json.loads(body or b"{}")) in ({}, {"may_sleep": False}, {"may_sleep": True}):
            return any(given.values())
    raise UsageError('a start takes no body, or {"may_sleep": true}')


def _trace(lease: Lease) -> Trace:
    if (trace := lease.trace) is None:
        raise Refusal(HTTPStatus.CONFLICT, "no capture has been finished")
    return trace


def _energy(trace: Trace, query_text: str) -> Reply:
    query = dict(parse_qsl(query_text, keep_blank_values=True))
    first_s, last_s = trace.span_s
    try:
        start_s, end_s = float(query.pop("start_s", first_s)), float(query.pop("end_s", last_s))
    except ValueError as error:
        raise UsageError("start_s and end_s are seconds on the service's clock") from error
    if query:
        raise UsageError("the only parameters are start_s and end_s")
    if not first_s <= start_s < end_s <= last_s:
        raise UsageError(f"start_s must come before end_s, both from {first_s} to {last_s}")
    return {
        "start_s": start_s,
        "end_s": end_s,
        "energy_mj": trace.energy_mj(start_s, end_s),
        "mean_current_ma": trace.mean_current_ma(start_s, end_s),
    }

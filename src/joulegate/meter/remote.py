"""A meter behind `joulegate meter serve` on another host."""

import json
import os
import socket
import threading
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from http import HTTPStatus
from http.client import HTTPConnection, HTTPException, HTTPResponse, HTTPSConnection
from typing import Any, NamedTuple
from urllib.parse import urlsplit

from joulegate.errors import RigFault, UsageError
from joulegate.meter.spec import DEFAULT_KIND, MAX_GAP_ERROR
from joulegate.meter.spool import spooled
from joulegate.meter.token import authorization
from joulegate.meter.trace import Trace

_TIMEOUT_S = 15
"""Longer than the service waits for its sampler, so that its own account of a hang arrives."""
_CLOCK_READS = 4


class _Moment(NamedTuple):
    """One moment on both clocks, to within half the round trip."""

    round_trip_s: float
    here_s: float
    there_s: float


class RemoteMeter:
    """Holds the service's lease on one meter until `close`."""

    def __init__(
        self,
        url: str,
        name: str,
        limits: dict[str, float],
        max_gap_error: float = MAX_GAP_ERROR,
        kind: str = DEFAULT_KIND,
    ) -> None:
        self._url = urlsplit(url)
        self._headers = {"Authorization": authorization()}
        self._max_gap_error = max_gap_error
        self._started: _Moment | None = None
        self._closed = threading.Event()
        holder = f"process {os.getpid()} on {socket.gethostname()}"
        with self._connect() as link:
            # The service may be of a release that knows only the INA219, and nothing of sleep.
            wanted = limits if kind == DEFAULT_KIND else {**limits, "kind": kind}
            lease = self._call(link, "POST", f"/meters/{name}/lease", holder=holder, **wanted)
            self.identity: dict[str, str] = lease["identity"]
            self.floor_a: float = lease.get("floor_a", 0)
            self.resolution_a: float = lease.get("resolution_a", 0)
            self._lease = f"/leases/{lease['id']}"
            threading.Thread(target=self._renew, args=[lease["lease_s"] / 5], daemon=True).start()

    def start(self, *, may_sleep: bool = False) -> None:
        self._started = None
        with self._connect() as link:
            self._call(link, "POST", f"{self._lease}/start", may_sleep=may_sleep)
            self._started = self._compare_clocks(link)

    def stop(self) -> Trace:
        first, self._started = self._started, None
        if first is None:
            raise RigFault("the meter was stopped with no capture running")
        with self._connect() as link:
            last = self._compare_clocks(link)
            self._call(link, "POST", f"{self._lease}/stop")
            response = self._response(link, "GET", f"{self._lease}/samples", {})
            rows = spooled(response.read)
            if response.length:
                raise HTTPException("the samples were cut short")
        # A line through both moments takes out drift too. Both lie inside the capture, and the
        # caller's windows lie between them, so no error in either can push a window outside it.
        rate = (last.there_s - first.there_s) / (last.here_s - first.here_s)
        return Trace(
            rows,
            self._max_gap_error,
            lambda here_s: first.there_s + (here_s - first.here_s) * rate,
            self.floor_a,
        )

    def close(self) -> None:
        self._closed.set()
        with suppress(RigFault), self._connect(timeout_s=2) as link:  # or it ends by itself
            self._call(link, "DELETE", self._lease)

    def _renew(self, every_s: float) -> None:
        while not self._closed.wait(every_s):
            # If the lease is lost, the next `start` or `stop` says so.
            with suppress(RigFault), self._connect(timeout_s=every_s) as link:
                self._call(link, "PUT", self._lease)

    def _compare_clocks(self, link: HTTPConnection) -> _Moment:
        moments = []
        for _ in range(_CLOCK_READS):
            before_s = time.monotonic()
            there_s = self._call(link, "GET", "/clock")["now_s"]
            after_s = time.monotonic()
            moments.append(_Moment(after_s - before_s, (before_s + after_s) / 2, there_s))
        return min(moments)

    @contextmanager
    def _connect(self, timeout_s: float = _TIMEOUT_S) -> Iterator[HTTPConnection]:
        """A new connection each time, so that one dropped during a capture costs nothing."""
        kind = HTTPSConnection if self._url.scheme == "https" else HTTPConnection
        try:
            with closing(kind(self._url.netloc, timeout=timeout_s)) as link:
                yield link
        except (OSError, HTTPException, ValueError, KeyError, TypeError) as error:
            raise RigFault(
                f"no proper answer from the meter service at {self._url.geturl()} ({error});"
                " check the network or tunnel, and that `joulegate meter serve` runs there"
            ) from error

    def _call(self, link: HTTPConnection, method: str, path: str, **body: object) -> Any:
        return json.loads(self._response(link, method, path, body).read())

    def _response(
        self, link: HTTPConnection, method: str, path: str, body: dict[str, object]
    ) -> HTTPResponse:
        text = json.dumps(body) if body else ""
        link.request(method, self._url.path.rstrip("/") + path, text.encode(), self._headers)
        response = link.getresponse()
        if response.status != HTTPStatus.OK:
            kind = UsageError if response.status == HTTPStatus.BAD_REQUEST else RigFault
            raise kind(f"{self._url.geturl()}: {json.loads(response.read())['error']}")
        return response

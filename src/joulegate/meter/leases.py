"""Who has which of a service's meters. A lease that is not renewed ends by itself."""

import secrets
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from http import HTTPStatus

from joulegate.errors import UsageError, suggestion
from joulegate.meter.local import LocalMeter
from joulegate.meter.spec import Spec
from joulegate.meter.trace import Trace


class Refusal(Exception):
    def __init__(self, status: HTTPStatus, message: str) -> None:
        super().__init__(message)
        self.status = status


@dataclass
class Lease:
    name: str
    holder: str
    meter: LocalMeter
    expires_s: float
    capturing: bool = False
    trace: Trace | None = None
    id: str = field(default_factory=lambda: secrets.token_hex(16))
    busy: threading.Lock = field(default_factory=threading.Lock)

    def start(self, *, may_sleep: bool) -> None:
        self.capturing, self.trace = False, None
        self.meter.start(may_sleep=may_sleep)
        self.capturing = True

    def stop(self) -> None:
        if not self.capturing:
            raise Refusal(HTTPStatus.CONFLICT, "no capture has been started")
        self.capturing = False
        self.trace = self.meter.stop()


class Leases:
    """A meter's sampler runs only while it is leased, so its lock keeps local runs out too."""

    def __init__(self, specs: dict[str, Spec], lease_s: float) -> None:
        self.lease_s = lease_s
        self._specs = specs
        self._leases: dict[str, Lease] = {}
        self._changing = {name: threading.Lock() for name in specs}

    def take(self, name: str, holder: str, kind: str, limits: dict[str, float]) -> Lease:
        if name not in self._specs:
            hint = suggestion(name, self._specs)
            raise Refusal(HTTPStatus.NOT_FOUND, f"no meter is called {name}{hint}")
        spec = self._specs[name]
        if kind != spec.kind:
            raise UsageError(f"the meter {name} is of the kind {spec.kind}, not {kind}")
        if not limits.keys() <= set(spec.limits):
            raise UsageError(f"the limits of the meter {name} are {', '.join(spec.limits)}")
        spec = spec.within(limits)
        with self._changing[name]:
            for lease in list(self._leases.values()):
                if lease.name == name:
                    raise Refusal(
                        HTTPStatus.CONFLICT,
                        f"the meter {name} is in use by {lease.holder}; it is free when that run"
                        f" ends, or {self.lease_s:g} s after it vanishes",
                    )
            meter = LocalMeter(spec)
            lease = Lease(name, holder, meter, time.monotonic() + self.lease_s)
            self._leases[lease.id] = lease
            return lease

    def renew(self, lease_id: str) -> Lease:
        if not (lease := self._leases.get(lease_id)):
            raise Refusal(
                HTTPStatus.GONE,
                "the lease on the meter has ended; check the network, and whether the service"
                " was restarted",
            )
        lease.expires_s = time.monotonic() + self.lease_s
        return lease

    @contextmanager
    def using(self, lease_id: str) -> Iterator[Lease]:
        with self.renew(lease_id).busy:
            yield self.renew(lease_id)  # It may have ended during the wait.

    def release(self, lease: Lease) -> None:
        with lease.busy, self._changing[lease.name]:
            self._leases.pop(lease.id, None)
            lease.meter.close()

    def release_expired(self, by_s: float) -> None:
        for lease in list(self._leases.values()):
            if lease.expires_s <= by_s:
                self.release(lease)

"""The `bench` that tests are given: a method for each kind of cell."""

from collections.abc import Callable, Sequence
from functools import cached_property
from itertools import repeat
from typing import TypeVar

from joulegate.cache import digest
from joulegate.config.base import key_name
from joulegate.config.keys import Identity, load_identity
from joulegate.config.settings import BODY_LIMIT_BYTES, PAYLOAD_LIMIT_BYTES, check_clock
from joulegate.device.exchange import Exchange
from joulegate.device.fitness import unfitness
from joulegate.device.modes import MODES, curve_obstacle
from joulegate.errors import UsageError, suggestion
from joulegate.options.sdkconfig import Sdkconfig, load_sdkconfig
from joulegate.payload import fake_json, project_payload
from joulegate.records.cell import Cell
from joulegate.records.metrics import (
    CODE_SIZE,
    CYCLES,
    FIRST_REQUEST,
    IDLE_CURRENT,
    REFUSAL_HEAP_LOST,
    SENT,
    STATIC_RAM,
    THROUGHPUT,
)
from joulegate.rigs.base import DeviceRig
from joulegate.suite import primitives
from joulegate.suite.jobs import Job, JobProbe, Trial
from joulegate.suite.memory import MEMORY_METRICS
from joulegate.suite.probe import COST_METRICS, Probe, measure_idle
from joulegate.suite.readings import ReadingProbe, SizeProbe
from joulegate.suite.requests import RequestProbe
from joulegate.suite.result import Result
from joulegate.suite.session import Session

T = TypeVar("T")

DEFAULT_KEY = "secp256r1"
_TILE_BYTES = 16 * 1024
"""A long body repeats a payload of this size, which is a whole number of TLS records."""


class Bench:
    def __init__(self, session: Session, seen: Callable[[Result], Result] = lambda r: r) -> None:
        """`seen` is shown every result before the caller is, and may add to it."""
        self.session = session
        self._project = session.project
        self._seen = seen

    def https_request(self, key: str = DEFAULT_KEY, mhz: int = 240) -> Result:
        """One GET over a fresh TLS 1.2 connection."""
        exchange = self._exchange("https", key)
        cell = _cell("https_request", self._inputs(key), key=key, mhz=mhz)
        metrics = (*COST_METRICS, FIRST_REQUEST.name, *MEMORY_METRICS)
        return self.measure(cell, metrics, lambda: RequestProbe(self._rig, mhz, exchange))

    def protocol(
        self, mode: str, key: str = DEFAULT_KEY, mhz: int = 240, size: int | None = None
    ) -> Result:
        """One GET in any of `MODES`, with a body of `size` bytes or else the project's payload."""
        exchange = self._exchange(mode, key, size)
        cell_key = None if exchange.mode.plain else key
        inputs = self._inputs(cell_key, payload=size is None)
        cell = _cell("protocol", inputs, mode=mode, key=cell_key, bytes=size, mhz=mhz)
        metrics = (*COST_METRICS, FIRST_REQUEST.name, SENT.name, *MEMORY_METRICS)
        return self._long_run(cell, metrics, mhz, exchange)

    def memory(self, key: str = DEFAULT_KEY, mhz: int = 240) -> Result:
        """A long run of requests with one key: their memory, and their time for a rare stall."""
        cell, exchange = _cell("memory", self._inputs(key), key=key), self._exchange("https", key)
        return self._long_run(cell, (*MEMORY_METRICS, CYCLES.name, THROUGHPUT.name), mhz, exchange)

    def primitive(
        self, operation: str, key: str | None = None, size: int | None = None, mhz: int = 240
    ) -> Result:
        """One operation with a `key`, or on `size` bytes."""
        inputs = self._inputs(key, chain=False, payload=False)
        cell = _cell("primitive", inputs, operation=operation, key=key, bytes=size, mhz=mhz)
        if key is not None and size is None:
            identity = self._identity(key)
            keyed = _choose(primitives.keyed_operations(identity), operation, f"{key} operation")
            return self._job(cell, mhz, lambda: keyed(identity))
        if size is not None and key is None:
            on_data = _choose(primitives.ON_DATA, operation, "operation on data")
            payload = fake_json(_within(size, PAYLOAD_LIMIT_BYTES))
            return self._job(cell, mhz, lambda: on_data(payload))
        raise UsageError(f"primitive {operation} takes either a key or a size")

    def workload(
        self,
        name: str,
        *,
        key: str | None = None,
        mhz: int = 240,
        payload: bytes | None = None,
        expect: bytes | None = None,
    ) -> Result:
        """A `JG_WORKLOAD` of your own. Any output other than `expect`, if given, is a crash."""
        size = None if payload is None else _within(len(payload), PAYLOAD_LIMIT_BYTES)
        inputs = self._inputs(key, chain=False, payload=payload is None)
        # Two payloads of one size may cost differently, so each is a cell of its own.
        content = payload and _fingerprint(payload)
        cell = _cell(name, inputs, payload=content or None, key=key, bytes=size, mhz=mhz)
        identity = self._identity(key) if key else None
        trials = repeat(Trial(b"", lambda output: expect in (None, output)))
        job = Job(name, trials, identity, payload or self.payload)
        return self._job(cell, mhz, lambda: job, long_run=True)

    def idle(self, mhz: int = 240) -> Result:
        """The current while the device is on the network with nothing to do."""

        def probe() -> Probe:
            device = self._rig.boot(mhz)

            def read_ma() -> float:
                current_ma = measure_idle(self._rig)[1]
                device.check_online()  # a device that has panicked or lost Wi-Fi draws less
                return current_ma

            return ReadingProbe({IDLE_CURRENT.name: read_ma})

        return self.measure(_cell("idle", {}, mhz=mhz), [IDLE_CURRENT.name], probe)

    def code_size(self) -> Result:
        """The image's bytes in flash, and in RAM before anything is allocated."""
        metrics = (CODE_SIZE.name, STATIC_RAM.name)
        return self.measure(_cell("code_size", {}), metrics, lambda: SizeProbe(self._rig.sizes))

    def gateway(
        self,
        server: str,
        key: str,
        size: int | None = None,
        clients: int = 16,
        encoding: str | None = None,
    ) -> Result:
        """Load on a gateway rig, with a full handshake a request. `encoding` may be "gzip"."""
        from joulegate.suite.gateway import plan_gateway

        return self.measure(*plan_gateway(self.session, server, key, size, clients, encoding))

    def measure(
        self, cell: Cell, metrics: Sequence[str], probe: Callable[[], Probe], long_run: bool = False
    ) -> Result:
        """Any cell at all, sampled by the probe that `probe` makes."""
        return self._seen(self.session.measure(cell, metrics, probe, long_run))

    @property
    def payload(self) -> bytes:
        """What the device serves, and gives to a workload, unless told otherwise."""
        return project_payload(self._project)

    @property
    def _rig(self) -> DeviceRig:
        rig = self.session.rig
        if not isinstance(rig, DeviceRig):
            raise UsageError(f"rig {self._project.rig_name} has no device to run this test on")
        return rig

    @cached_property
    def _sdkconfig(self) -> Sdkconfig:
        return load_sdkconfig(self._project)

    def _identity(self, key: str) -> Identity:
        identity = load_identity(self._project, key)
        if obstacle := curve_obstacle(identity.curve, self._sdkconfig):
            raise UsageError(f"{obstacle}; turn it on, or take {key} out of joulegate.toml's keys")
        return identity

    def _long_run(self, cell: Cell, metrics: Sequence[str], mhz: int, exchange: Exchange) -> Result:
        if bad_peers := not exchange.mode.plain:
            metrics = (*metrics, REFUSAL_HEAP_LOST.name)

        def probe() -> Probe:
            return RequestProbe(self._rig, mhz, exchange, bad_peers)

        return self.measure(cell, metrics, probe, long_run=True)

    def _job(self, cell: Cell, mhz: int, job: Callable[[], Job], long_run: bool = False) -> Result:
        metrics = (*COST_METRICS, *MEMORY_METRICS)
        return self.measure(cell, metrics, lambda: JobProbe(self._rig, mhz, job()), long_run)

    def _inputs(self, key: str | None, chain: bool = True, payload: bool = True) -> dict[str, str]:
        """How the key, and the project's chain and payload if they are used, are not standard."""
        inputs = {}
        if key:
            for part, kind in load_identity(self._project, key).kinds.items():
                if kind != key_name(key) and (chain or part == "key"):
                    inputs[part] = kind
        if payload and self._project.settings.matrix.payload:
            inputs["payload"] = f"{len(self.payload)} B {_fingerprint(self.payload)}"
        return inputs

    def _exchange(self, mode_name: str, key: str, size: int | None = None) -> Exchange:
        mode = _choose(MODES, mode_name, "mode")
        identity = load_identity(self._project, key) if mode.plain else self._identity(key)
        if obstacle := mode.obstacle(identity.curve, self._sdkconfig):
            raise UsageError(f"there is no {mode_name} request with {key}: {obstacle}")
        if size is None:
            payload = self.payload
        else:
            payload = fake_json(min(_within(size, BODY_LIMIT_BYTES), _TILE_BYTES))
        exchange = Exchange(mode, identity, payload, size or len(payload))
        if identity.own and (why := unfitness(exchange)):
            raise UsageError(f"key {key} cannot be used in {mode_name} mode: {why}")
        return exchange


def _fingerprint(payload: bytes) -> str:
    return digest(payload)[:8]


def _cell(workload: str, inputs: dict[str, str], **params: str | int | None) -> Cell:
    if key := params.get("key"):
        params["key"] = key_name(str(key))
    if isinstance(mhz := params.get("mhz"), int):
        try:
            check_clock(mhz)
        except ValueError as error:
            raise UsageError(str(error)) from error
    given = {name: value for name, value in params.items() if value is not None}
    return Cell(workload=workload, params=given, inputs=inputs)


def _choose(table: dict[str, T], name: str, what: str) -> T:
    if name not in table:
        raise UsageError(f"unknown {what} {name}{suggestion(name, table)}")
    return table[name]


def _within(size: int, limit_bytes: int) -> int:
    if not 1 <= size <= limit_bytes:
        raise UsageError(f"a size must be from 1 to {limit_bytes:,} bytes, not {size:,}")
    return size

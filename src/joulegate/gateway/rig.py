"""The gateway rig: one server at a time, load from this host, and a meter for either end."""

import math
import platform
import re
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TypeVar

from joulegate.cache import digest
from joulegate.config.keys import load_identity
from joulegate.config.project import Project
from joulegate.device.exchange import Exchange
from joulegate.device.modes import Mode
from joulegate.device.tls import OPENSSL_VERSION
from joulegate.errors import UsageError, suggestion
from joulegate.gateway import load, programs
from joulegate.gateway.metrics import CLIENT_ENERGY
from joulegate.gateway.server import PROGRAMS, Server, template
from joulegate.gateway.settings import PLAIN, SIZE_MARK, GatewaySettings
from joulegate.gateway.target import Target
from joulegate.gateway.wire import Wire, watch_request
from joulegate.meter.base import Meter
from joulegate.payload import fake_json
from joulegate.records.metrics import (
    ENERGY,
    THROUGHPUT,
    metric_named,
    revisions,
)
from joulegate.records.setup import Setup
from joulegate.rigs.base import Rig

T = TypeVar("T")

_SMALLEST_BITS = {"rsa": 2048, "ec": 256}


def declared_metrics(settings: GatewaySettings) -> list[str]:
    meters = {ENERGY.name: settings.meter, CLIENT_ENERGY.name: settings.client_meter}
    return [THROUGHPUT.name, *(name for name, meter in meters.items() if meter)]


def recorded_options(settings: GatewaySettings) -> dict[str, str]:
    return {
        f"{name} directives": " ".join(text.split()) for name, text in settings.directives.items()
    }


class GatewayRig(Rig):
    attempts = 2

    def __init__(self, project: Project) -> None:
        super().__init__(project)
        assert isinstance(project.rig, GatewaySettings)
        options = project.options
        if options.firmware or options.mbedtls_src or options.sdkconfig_set:
            raise UsageError(f"rig {project.rig_name} is a gateway, and has no firmware to change")
        self.settings = settings = project.rig
        self._server: Server | None = None
        self._serving: tuple[str, str] | None = None
        started = [] if settings.urls else settings.server_names
        versions = {name: programs.version(PROGRAMS[name]) for name in started}
        image = digest(*versions.values(), *map(template, started), *settings.directives.values())
        versions |= {"ab": programs.version("ab"), "client": OPENSSL_VERSION}
        identity = {"generator": "ab", "host": _host()}
        identity |= {f"{key} at": url for key, url in settings.urls.items()}
        identity |= revisions(metric_named(name) for name in declared_metrics(settings))
        self._meters: dict[str, Meter] = {}
        with ExitStack() as opened:
            for metric, end, wiring in (
                (ENERGY, "server", settings.meter),
                (CLIENT_ENERGY, "client", settings.client_meter),
            ):
                if wiring:
                    meter = opened.enter_context(closing(wiring.open()))
                    self._meters[metric.name] = meter
                    identity |= {f"{end} {name}": text for name, text in meter.identity.items()}
            opened.callback(self._stop_server)
            self._opened = opened.pop_all()
        self.setup = Setup(
            rig=project.rig_name,
            kind="gateway",
            modelled=False,
            identity=identity,
            image=image[:16],
            image_title="server configuration",
            versions=versions | {"Linux": platform.release()},
            options=recorded_options(settings),
        )

    @property
    def log(self) -> str:
        return self._server.log if self._server else ""

    @classmethod
    def is_current(cls, project: Project, setup: Setup) -> bool:
        assert isinstance(project.rig, GatewaySettings)
        return setup.options == recorded_options(project.rig)

    def serve(self, server: str, key: str, size: int | None, gzip: bool) -> Target:
        """Have the server ready for a cell. A `size` of None takes whatever a URL gives."""
        settings = self.settings
        _require(server, settings.server_names, "server")
        exchange = self._exchange(key, size)
        if settings.urls:
            _require(key, settings.key_names, "key")
            url = settings.urls[key].replace(SIZE_MARK, str(size))
            return Target(url, exchange, gzip, ours=False)
        exchange = replace(exchange, payload=fake_json(exchange.body_bytes))
        if not (self._server and self._server.alive and self._serving == (server, key)):
            self._stop_server()
            self._server = Server(server, exchange, settings.directives.get(server, ""))
        self._serving = server, key
        return Target(self._server.publish(exchange.payload), exchange, gzip)

    def watch(self, target: Target) -> Wire:
        with self._audited(1):
            return watch_request(target)

    def run_round(
        self, target: Target, wire: Wire, clients: int, requests: float
    ) -> dict[str, float]:
        """A sample of each declared metric, from at least `requests` requests."""
        a_client = max(math.ceil(requests / clients), load.FEWEST_A_CLIENT)
        total = a_client * clients
        with self._audited(total):
            work = partial(load.run_round, target, wire.body_bytes, clients, a_client)
            seconds, energies_mj, _ = self._metered(work)
        return {THROUGHPUT.name: total / seconds} | {n: mj / total for n, mj in energies_mj.items()}

    def idle_mw(self, seconds: float) -> dict[str, float]:
        """By the metric that its meter gives, each end's draw with the server up and no load."""
        if not self._meters:
            return {}
        _, energies_mj, taken_s = self._metered(lambda: time.sleep(seconds))
        return {name: mj / taken_s for name, mj in energies_mj.items()}

    def close(self) -> None:
        self._opened.close()

    def _exchange(self, key: str, size: int | None) -> Exchange:
        identity = load_identity(self.project, "secp256r1" if key == PLAIN else key)
        if identity.key.key_size < _SMALLEST_BITS["ec" if identity.curve else "rsa"]:
            raise UsageError(
                f"a gateway cannot use {key}: OpenSSL's defaults need RSA of 2048 bits or a curve"
                " of 256 bits, or more"
            )
        return Exchange(Mode(plain=key == PLAIN, aes_bits=128), identity, b"", size or 0)

    def _metered(self, work: Callable[[], T]) -> tuple[T, dict[str, float], float]:
        """What `work` gives, each meter's energy in mJ meanwhile, and the seconds."""
        for meter in self._meters.values():
            meter.start()
        start_s = time.monotonic()
        result = work()
        end_s = time.monotonic()
        traces = {name: meter.stop() for name, meter in self._meters.items()}
        energies_mj = {name: trace.energy_mj(start_s, end_s) for name, trace in traces.items()}
        return result, energies_mj, end_s - start_s

    @contextmanager
    def _audited(self, requests: int) -> Iterator[None]:
        # After a fault the server's log is out of step, so the next cell gets a new server.
        serving, self._serving = self._serving, None
        yield
        if self._server:
            self._server.audit(requests)
        self._serving = serving

    def _stop_server(self) -> None:
        server, self._server = self._server, None
        if server:
            server.close()


def _require(name: str, known: list[str], what: str) -> None:
    if name not in known:
        raise UsageError(f"this rig has no {what} {name}{suggestion(name, known)}")


def _host() -> str:
    model = re.search(r"^(model name|CPU part)\s*: (.+)", Path("/proc/cpuinfo").read_text(), re.M)
    return f"{load.cores()} cores of {model[2] if model else platform.machine()}"

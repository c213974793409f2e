"""The metrics: each one's unit, and which way is better."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache

from joulegate import plugins
from joulegate.records.setup import RELEASE

Samples = dict[str, list[float]]
"""Each metric's values, one a request, in the order taken."""


class Under(float):
    """A meter's floor, in place of a figure that lies somewhere below it."""


@dataclass(frozen=True)
class Metric:
    name: str
    title: str
    unit: str
    higher_is_better: bool = False
    waits_on_network: bool = False
    """A stalled packet makes a sample worse by any amount, and nothing makes one much better."""
    exact: bool = False
    """A count that does not drift between runs, and may be zero."""
    metered: bool = False
    """It comes from the current meter, and drifts as that does."""
    peak: bool = False
    """The largest sample counts, not the mean: memory must be there for the worst request."""
    revision: int = 1
    """Raise it when the metric comes to mean something else. Old figures then do not compare."""
    phase: str = ""
    """Which part of an application's cycle it is of."""

    @property
    def quantity(self) -> str:
        """Its name without the phase."""
        return self.name.removeprefix(f"{self.phase}.")

    def format(self, value: float) -> str:
        """The value with its unit, to about four figures."""
        if isinstance(value, Under):
            return f"under {self.format(float(f'{value:.3g}'))}"
        if self.phase and self.metered and 0 < abs(value) < 1:
            return f"{value * 1000:.4g} µ{self.unit[1:]}"
        if self.unit in ("cycles", "instr") and value >= 1e6:
            return f"{value / 1e6:,.2f} M{self.unit}"
        return f"{value:,.0f} {self.unit}" if abs(value) >= 1000 else f"{value:.4g} {self.unit}"


CYCLES = Metric("cycles", "cycles", "cycles")
INSTRUCTIONS = Metric("instructions", "instructions", "instr")
THROUGHPUT = Metric(
    "throughput_rps", "throughput", "req/s", higher_is_better=True, waits_on_network=True
)
ENERGY = Metric("energy_mj", "energy", "mJ", waits_on_network=True, metered=True)
ACTIVE_ENERGY = Metric("active_energy_mj", "active energy", "mJ", metered=True)
FIRST_REQUEST = Metric("first_request_cycles", "first request", "cycles", revision=2)
SENT = Metric("sent_bytes", "bytes sent", "B", exact=True)
RECEIVED = Metric("received_bytes", "bytes received", "B", exact=True)
ROUND_TRIPS = Metric("round_trips", "round trips", "trips", exact=True)
TRANSFER_RATE = Metric(
    "transfer_bytes_per_s", "transfer rate", "B/s", higher_is_better=True, waits_on_network=True
)
PEAK_HEAP = Metric("peak_heap_bytes", "peak heap", "B", exact=True, peak=True, revision=2)
HEAP_LOST = Metric("heap_lost_bytes", "heap lost", "B", exact=True)
REFUSAL_HEAP_LOST = Metric("refusal_heap_lost_bytes", "heap lost to bad peers", "B", exact=True)
PEAK_STACK = Metric("peak_stack_bytes", "peak stack", "B", exact=True, peak=True)
CODE_SIZE = Metric("code_bytes", "code size", "B", exact=True, revision=2)
STATIC_RAM = Metric("static_ram_bytes", "static RAM", "B", exact=True)
IDLE_CURRENT = Metric("idle_ma", "idle current", "mA", metered=True)

METRICS = {
    metric.name: metric
    for metric in (
        CYCLES,
        INSTRUCTIONS,
        THROUGHPUT,
        ENERGY,
        ACTIVE_ENERGY,
        FIRST_REQUEST,
        SENT,
        RECEIVED,
        ROUND_TRIPS,
        TRANSFER_RATE,
        PEAK_HEAP,
        HEAP_LOST,
        REFUSAL_HEAP_LOST,
        PEAK_STACK,
        CODE_SIZE,
        STATIC_RAM,
        IDLE_CURRENT,
    )
}
"""Joulegate's own. A plug-in adds others."""

WHOLE_CYCLE = "cycle"
PHASE_NAME = r"\w(?:[\w -]{0,30}\w)?"
DURATION, CHARGE, PHASE_ENERGY = "duration_s", "charge_mc", "energy_mj"
MEAN_CURRENT, PEAK_CURRENT = "mean_ma", "peak_ma"
QUANTITIES = {
    DURATION: ("duration", "s"),
    CHARGE: ("charge", "mC"),
    PHASE_ENERGY: ("energy", "mJ"),
    MEAN_CURRENT: ("mean current", "mA"),
    PEAK_CURRENT: ("peak current", "mA"),
}
"""What each phase has, with its title and unit."""
LOGGED_ERRORS = Metric(
    f"{WHOLE_CYCLE}.errors", "errors logged", "lines", exact=True, phase=WHOLE_CYCLE
)
"""A request that fails early would otherwise be a saving."""
QUIET_PEAK_MA = 5
"""Under this, the highest of single readings is mostly the meter's noise."""


@cache
def phase_metric(phase: str, quantity: str) -> Metric:
    """Such as `join.charge_mc`."""
    title, unit = QUANTITIES[quantity]
    # A longer wait for the network is a larger share of a cycle awake, so it raises that mean too.
    waits = quantity != PEAK_CURRENT and (quantity != MEAN_CURRENT or phase == WHOLE_CYCLE)
    return Metric(
        f"{phase}.{quantity}",
        f"{phase} {title}",
        unit,
        waits_on_network=waits,
        metered=quantity != DURATION,
        phase=phase,
    )


def find_metric(name: str) -> Metric | None:
    if name == LOGGED_ERRORS.name:
        return LOGGED_ERRORS
    phase, _, quantity = name.rpartition(".")
    if quantity in QUANTITIES and re.fullmatch(PHASE_NAME, phase):
        return phase_metric(phase, quantity)
    found: Metric | None = METRICS.get(name) or plugins.find("metrics", name)
    return found


def metric_named(name: str) -> Metric:
    """A stored file may have a metric of another release, or of a plug-in that is not here."""
    return find_metric(name) or Metric(name, name, "")


def metric_names() -> list[str]:
    return [*METRICS, *plugins.names("metrics")]


def revisions(metrics: Iterable[Metric]) -> dict[str, str]:
    """For a rig's identity: those of its metrics that have been redefined."""
    return {f"{RELEASE} {m.title}": f"revision {m.revision}" for m in metrics if m.revision > 1}

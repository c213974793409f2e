"""The metrics: each one's unit, and which way is better."""

from dataclasses import dataclass

Samples = dict[str, list[float]]
"""Each metric's values, one a request, in the order taken."""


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

    def format(self, value: float) -> str:
        """The value with its unit, to about four figures."""
        if self.unit == "cycles" and value >= 1e6:
            return f"{value / 1e6:,.2f} Mcycles"
        return f"{value:,.0f} {self.unit}" if abs(value) >= 1000 else f"{value:.4g} {self.unit}"


CYCLES = Metric("cycles", "cycles", "cycles")
THROUGHPUT = Metric(
    "throughput_rps", "throughput", "req/s", higher_is_better=True, waits_on_network=True
)
ENERGY = Metric("energy_mj", "energy", "mJ", waits_on_network=True)
ACTIVE_ENERGY = Metric("active_energy_mj", "active energy", "mJ")
FIRST_REQUEST = Metric("first_request_cycles", "first request", "cycles")
SENT = Metric("sent_bytes", "bytes sent", "B", exact=True)
PEAK_HEAP = Metric("peak_heap_bytes", "peak heap", "B", exact=True)
HEAP_LOST = Metric("heap_lost_bytes", "heap lost", "B", exact=True)
CODE_SIZE = Metric("code_bytes", "code size", "B", exact=True)
IDLE_CURRENT = Metric("idle_ma", "idle current", "mA")
CLIENT_ENERGY = Metric("client_energy_mj", "client energy", "mJ", waits_on_network=True)

METRICS = {
    metric.name: metric
    for metric in (
        CYCLES,
        THROUGHPUT,
        ENERGY,
        ACTIVE_ENERGY,
        FIRST_REQUEST,
        SENT,
        PEAK_HEAP,
        HEAP_LOST,
        CODE_SIZE,
        IDLE_CURRENT,
        CLIENT_ENERGY,
    )
}

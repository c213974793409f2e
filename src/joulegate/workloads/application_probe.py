"""What the probes of the user's own application share."""

from collections import defaultdict
from collections.abc import Callable, Mapping
from contextlib import suppress

from joulegate.build.esp_idf.application import Application
from joulegate.clock import slices
from joulegate.errors import Fault, RigFault
from joulegate.meter.guard import too_little
from joulegate.meter.settings import kinds_that_see
from joulegate.meter.trace import Trace
from joulegate.records.cell import Floor
from joulegate.records.metrics import Samples, phase_metric
from joulegate.rigs.base import ApplicationRig, Rig
from joulegate.workloads.cutting import Span

WORKLOAD = "app"

_SLEEPING_CHIP_A = 10e-6
"""Espressif gives 5 to 10 µA for a bare module in deep sleep."""
_AWAKE_BIN_S = 0.02
_BACKTRACE_S = 0.3
_DROPPED_ANYWAY = 3


class ApplicationProbe:
    def __init__(self, rig: Rig, application: Application) -> None:
        assert isinstance(rig, ApplicationRig)
        self.samples: Samples = defaultdict(list)
        self.supply_volts: float | None = None
        floor_a, resolution_a = rig.meter.floor_a, rig.meter.resolution_a
        self.floor = Floor(
            current_ma=float(f"{floor_a * 1000:.3g}"),
            resolution_ma=float(f"{resolution_a * 1000:.3g}"),
            finer_meters=kinds_that_see(min(_SLEEPING_CHIP_A, floor_a / 2)),
        )
        self._rig = rig
        self._application = application
        self._booked: list[Mapping[str, Span]] = []
        self._dropped = 0

    def _book(self, cut: Callable[[], Mapping[str, Span]]) -> bool:
        """Samples that gaps in the capture leave in doubt are dropped, while they are the fewer."""
        try:
            spans = cut()
        except RigFault:
            self._dropped += 1
            if self._dropped > len(self._booked) + _DROPPED_ANYWAY:
                raise
            return False
        self._booked.append(spans)
        for name, span in spans.items():
            for quantity, value in span.cost._asdict().items():
                self.samples[phase_metric(name, quantity).name].append(value)
        dearest = max((span.cost for span in spans.values()), key=lambda cost: cost.charge_mc)
        if dearest.mean_ma > self.floor.current_ma:
            self.supply_volts = round(dearest.energy_mj / dearest.charge_mc, 2)
        return True

    def _check_awake(self, trace: Trace, start_s: float, end_s: float) -> None:
        """With low current no fault, a bypassed meter would pass for a great saving."""
        since_s, charge_mc, highest_ma = start_s, 0.0, 0.0
        for step in trace.steps(start_s, end_s):
            charge_mc += step.current_ma * (step.end_s - step.start_s)
            if step.end_s - since_s >= _AWAKE_BIN_S:
                highest_ma = max(highest_ma, charge_mc / (step.end_s - since_s))
                if highest_ma >= self._rig.awake_ma:
                    return
                since_s, charge_mc = step.end_s, 0
        raise too_little(highest_ma, self._rig.awake_ma)

    def _with_last_words(self, fault: Fault) -> Fault:
        """A panic's backtrace follows its first line."""
        with suppress(Fault):
            for timeout_s in slices(_BACKTRACE_S):
                self._rig.serial.read_line(timeout_s)
        fault.log = self._rig.log
        return fault

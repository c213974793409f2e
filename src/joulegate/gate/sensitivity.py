"""What a baseline and its settings can catch in the firmware that comes after it."""

from statistics import median
from typing import NamedTuple

from joulegate.config.gating import Gating
from joulegate.gate.judge import Gate
from joulegate.gate.yardstick import Yardstick
from joulegate.records.baseline import Baseline
from joulegate.records.metrics import METRICS, Metric


class Sensitivity(NamedTuple):
    """Fractions of the baseline, each for the median cell but the last."""

    metric: Metric
    request_noise: float
    run_noise: float
    layout: float
    detectable: float
    worst_detectable: float


def yardsticks(gating: Gating, baseline: Baseline) -> dict[str, dict[str, Yardstick]]:
    """By cell id and metric, the tests that another image on the same rig would be put to."""
    gates = {
        serial: Gate(gating, baseline, baseline.setup_at(serial).model_copy(update={"image": ""}))
        for serial in baseline.updates
    }
    return {
        cell_id: {
            name: stick
            for name in entry.metrics
            if (stick := gates[entry.update].yardstick(entry.cell, METRICS[name]))
        }
        for cell_id, entry in baseline.cells.items()
    }


def sensitivity(gating: Gating, baseline: Baseline) -> list[Sensitivity]:
    cells = yardsticks(gating, baseline).values()
    found = []
    for name, metric in METRICS.items():
        rows = [_fractions(cell[name]) for cell in cells if name in cell and cell[name].base.value]
        if rows and not metric.exact:
            request, run, layout, detectable = zip(*rows, strict=True)
            medians = median(request), median(run), median(layout), median(detectable)
            found.append(Sensitivity(metric, *medians, max(detectable)))
    return found


def _fractions(stick: Yardstick) -> tuple[float, float, float, float]:
    level = abs(stick.level)
    run = (stick.drift.relative**2 + (stick.drift.absolute / level) ** 2) ** 0.5
    request = stick.base.spread / abs(stick.base.value)
    return request, run, stick.layout / level, stick.size(stick.detectable) or 0

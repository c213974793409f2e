"""What a baseline and its settings can catch in the firmware that comes after it."""

from statistics import median
from typing import NamedTuple

from joulegate.config.gating import Gating
from joulegate.gate import phases
from joulegate.gate.judge import Gate
from joulegate.gate.threshold import Threshold
from joulegate.records.baseline import Baseline
from joulegate.records.metrics import Metric, Under, metric_named


class Sensitivity(NamedTuple):
    """Fractions of the baseline, each for the median cell but the last."""

    metric: Metric
    request_noise: float
    run_noise: float
    layout: float
    detectable: float
    worst_detectable: float


def thresholds(gating: Gating, baseline: Baseline) -> dict[str, dict[str, Threshold]]:
    """By cell id and metric, the tests that another image on the same rig would be put to."""
    gates = {
        serial: Gate(gating, baseline, baseline.setup_at(serial).model_copy(update={"image": ""}))
        for serial in baseline.updates
    }
    return {
        cell_id: {
            name: threshold
            for name in entry.metrics
            if (threshold := gates[entry.update].threshold(entry.cell, metric_named(name)))
        }
        for cell_id, entry in baseline.cells.items()
    }


def sensitivity(gating: Gating, baseline: Baseline) -> list[Sensitivity]:
    cells = []
    for cell_id, tests in thresholds(gating, baseline).items():
        shown = phases.shown(baseline.cells[cell_id])
        cells.append({name: t for name, t in tests.items() if not isinstance(shown[name], Under)})
    found = []
    for name in dict.fromkeys(name for cell in cells for name in cell):
        metric = metric_named(name)
        rows = [_fractions(cell[name]) for cell in cells if name in cell and cell[name].base.value]
        if rows and not metric.exact:
            request, run, layout, detectable = zip(*rows, strict=True)
            medians = median(request), median(run), median(layout), median(detectable)
            found.append(Sensitivity(metric, *medians, max(detectable)))
    return found


def _fractions(threshold: Threshold) -> tuple[float, float, float, float]:
    level = abs(threshold.level)
    run = (threshold.drift.relative**2 + (threshold.drift.absolute / level) ** 2) ** 0.5
    request = threshold.base.spread / abs(threshold.base.value)
    return request, run, threshold.layout / level, threshold.size(threshold.detectable) or 0

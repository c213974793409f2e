"""What repeated runs of unchanged firmware say of a rig's noise."""

import math
from collections.abc import Collection, Sequence
from datetime import datetime
from itertools import chain
from typing import NamedTuple

from joulegate.errors import UsageError
from joulegate.gate import phases
from joulegate.gate.cause import differences
from joulegate.gate.figures import cost, cost_spread, mean_and_deviation, pool, rounded
from joulegate.gate.judge import moved_by_layout
from joulegate.gate.recording import Recording
from joulegate.records.baseline import Baseline, Calibration, Drift, Figure, hardware
from joulegate.records.metrics import ENERGY, THROUGHPUT, Metric, metric_named
from joulegate.records.setup import Setup

FEWEST_RUNS = 3

_FIT_ROUNDS = 12
_Z_STANDS_OUT = 3.5
_OWN_DRIFT_MARGIN = 1.5
"""A cell's own drift rests on a few runs, so it is rounded well up."""


class _Scatter(NamedTuple):
    """One cell's costs over the runs."""

    level: float
    variance: float
    sampling: float
    """The part of the variance that comes from taking only so many requests."""
    dof: int


def check_rig(baseline: Baseline, setup: Setup) -> None:
    if changed := differences(hardware(baseline.setup.identity), hardware(setup.identity)):
        raise UsageError(
            f"the baseline is from another rig ({', '.join(changed)}); "
            "run `joulegate baseline update` first"
        )


def calibrated(
    baseline: Baseline, repeats: Recording, padded: Sequence[Recording], when: datetime
) -> Baseline:
    """The baseline with a new calibration. With no padded builds, the old layout floor stays."""
    for each in (repeats, *padded):
        check_rig(baseline, each.setup)
    drift: dict[str, Drift] = {}
    own: dict[str, dict[str, Drift]] = {}
    unseen = {cell_id: _under_floor(repeats, cell_id) for cell_id in repeats.figures}
    for name in dict.fromkeys(chain(*repeats.figures.values())):
        metric = metric_named(name)
        scatters = {
            cell_id: scatter
            for cell_id, figures in repeats.figures.items()
            if name not in unseen[cell_id]
            if (scatter := _scatter(metric, figures.get(name, [])))
        }
        if scatters:
            drift[name], outliers = _drift(metric, scatters)
            for cell_id, outlier in outliers.items():
                own.setdefault(cell_id, {})[name] = outlier
    if not drift:
        raise UsageError(f"a calibration needs at least {FEWEST_RUNS} runs of the same cells")
    if ENERGY.name in drift and THROUGHPUT.name in drift:
        wait_s = drift[THROUGHPUT.name].absolute
        drift[ENERGY.name] = _with_waiting(drift[ENERGY.name], wait_s, repeats)
    identity, old = repeats.setup.identity, baseline.calibration
    old = old if old and old.fits(repeats.setup) else None
    # What this calibration did not measure again still holds.
    kept = (
        {cell: each for cell, each in old.cells.items() if cell not in repeats.cells} if old else {}
    )
    calibration = Calibration(
        updated=when,
        identity=identity,
        drift=(old.drift if old else {}) | drift,
        cells=kept | own,
        layout=(old.layout if old else {}) | _layout(repeats, padded),
    )
    return baseline.model_copy(update={"calibration": calibration})


def _under_floor(repeats: Recording, cell_id: str) -> Collection[str]:
    values = {name: runs[0].value for name, runs in repeats.figures[cell_id].items()}
    return phases.under_floor(repeats.cells[cell_id], values)


def _scatter(metric: Metric, runs: Sequence[Figure]) -> _Scatter | None:
    if metric.exact or len(runs) < FEWEST_RUNS:
        return None
    level, deviation = mean_and_deviation([cost(metric, run.value) for run in runs])
    sampling = sum(cost_spread(metric, run.value, run.spread) ** 2 / run.n for run in runs)
    if metric.phase:  # with no other cells to pool, taking that away would often leave nothing
        sampling = 0
    return _Scatter(level, deviation**2, sampling / len(runs), len(runs) - 1) if level else None


def _drift(metric: Metric, cells: dict[str, _Scatter]) -> tuple[Drift, dict[str, Drift]]:
    """The drift that the cells share, since each has too few runs, and that of any far above it."""
    rest, own = dict(cells), {}
    fit = _fit(rest.values(), metric.waits_on_network)
    while len(rest) > len(cells) / 2 + 1 and any(fit):
        name = max(rest, key=lambda each: rest[each].variance / _expected(rest[each], *fit))
        cell = rest[name]
        # Held to the fit of the others, since its own variance drags a fit of all towards it.
        others = _fit([rest[each] for each in rest if each != name], metric.waits_on_network)
        if cell.variance <= _chi_square_ratio(cell.dof) * _expected(cell, *others):
            break
        relative = _OWN_DRIFT_MARGIN * math.sqrt(cell.variance) / abs(cell.level)
        own[name], fit = Drift(relative=rounded(relative, 3)), others
        del rest[name]
    relative, absolute = (rounded(math.sqrt(variance), 3) for variance in fit)
    return Drift(relative=relative, absolute=absolute, dof=sum(c.dof for c in rest.values())), own


def _with_waiting(energy: Drift, wait_s: float, repeats: Recording) -> Drift:
    """The drift of energy, given that the device draws power all through a drifting wait.

    Throughput shows that drift clearly, while in energy the drift of the current hides it.
    """
    power_mw = min(
        (
            figures[ENERGY.name][0].value * figures[THROUGHPUT.name][0].value
            for figures in repeats.figures.values()
            if ENERGY.name in figures and THROUGHPUT.name in figures
        ),
        default=0,
    )
    absolute = max(energy.absolute, rounded(wait_s * power_mw, 3))
    return energy.model_copy(update={"absolute": absolute})


def _expected(cell: _Scatter, relative: float, absolute: float) -> float:
    return relative * cell.level**2 + absolute + cell.sampling


def _fit(cells: Collection[_Scatter], waits: bool) -> tuple[float, float]:
    """The most likely relative and absolute variances, by multiplicative updates.

    Only waiting adds the same to long and short requests, so only it has an absolute part.
    """
    relative = sum(cell.variance / cell.level**2 for cell in cells) / len(cells)
    if not relative:
        return 0, 0
    absolute = relative * min(cell.level**2 for cell in cells) if waits else 0
    for _ in range(_FIT_ROUNDS):
        seen = expected = seen_relative = expected_relative = 0.0
        for cell in cells:
            weight = 1 / _expected(cell, relative, absolute)
            surprise = cell.variance * weight**2
            seen, expected = seen + surprise, expected + weight
            seen_relative += surprise * cell.level**2
            expected_relative += weight * cell.level**2
        relative *= seen_relative / expected_relative
        absolute *= seen / expected
    return relative, absolute


def _chi_square_ratio(dof: int) -> float:
    """How many times its true value a variance rarely exceeds (Wilson-Hilferty)."""
    return (1 - 2 / (9 * dof) + _Z_STANDS_OUT * math.sqrt(2 / (9 * dof))) ** 3


def _layout(repeats: Recording, padded: Sequence[Recording]) -> dict[str, float]:
    if all(cell.floor for cell in repeats.cells.values()):  # an application is not padded
        return {}
    builds = (repeats, *padded)
    if len({build.setup.image for build in builds}) < len(builds):
        raise UsageError("two of the builds are the same image, so their padding moved no code")
    widest: dict[str, float] = {}
    for cell_id, figures in repeats.figures.items():
        for name in figures:
            metric = metric_named(name)
            runs = (build.figures.get(cell_id, {}).get(name) for build in builds)
            levels = [cost(metric, pool(metric, each).value) for each in runs if each]
            if moved_by_layout(metric) and len(levels) > 1 and min(levels) > 0:
                widest[name] = max(widest.get(name, 0), rounded(max(levels) / min(levels) - 1, 3))
    return widest

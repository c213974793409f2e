"""A new baseline from an old one and fresh runs, and what that changes."""

from collections.abc import Collection
from dataclasses import dataclass
from datetime import datetime

from joulegate.errors import UsageError
from joulegate.gate import phases
from joulegate.gate.figures import change, pool, rounded
from joulegate.gate.recording import Recording
from joulegate.records.baseline import Baseline, Entry, Figure, Overrides, Update, overrides
from joulegate.records.cell import Cell
from joulegate.records.metrics import Metric, Under, metric_named
from joulegate.records.setup import Setup


@dataclass(frozen=True)
class Change:
    """One metric of one cell, in two baselines. Fractions are signed, as in a `Comparison`."""

    cell: Cell
    metric: str
    before: float | None
    """None if it is new, or was measured on a rig or with inputs that do not compare."""
    after: float | None
    """None if it was dropped."""
    change: float | None = None
    total_drift: float | None = None
    """Since the first baseline of this rig."""


def updated(old: Baseline | None, fresh: Recording, reason: str, when: datetime) -> Baseline:
    """`old` with the cells of `fresh` replaced. Each other cell keeps its figures and origin."""
    setup = fresh.setup.model_copy(update={"applications": {}})  # each cell's details name its own
    if old and not setup.image and old.setup.identity == setup.identity:
        setup = old.setup  # only applications ran, and the file need not change for the rest
    if old and old.setup.kind != setup.kind:
        raise UsageError(
            f"the baseline is of a {old.setup.kind} rig ({old.setup.rig}) and the run of a "
            f"{setup.kind} rig ({setup.rig}); choose another file, or delete that one"
        )
    serial = str(max(map(int, old.updates)) + 1) if old else "1"
    updates = (
        {
            number: update.model_copy(update={"differs": _differs(old.setup_at(number), setup)})
            for number, update in old.updates.items()
        }
        if old
        else {}
    )
    updates[serial] = Update(updated=when, reason=reason, source=fresh.source, image=setup.image)
    entries = dict(old.cells) if old else {}
    for cell_id, cell in fresh.cells.items():
        previous = _comparable(old, cell, setup)
        if old and previous:  # no drift is counted from a figure that the meter could not see
            was = phases.shown(old.cells[cell_id])
            previous = {n: each for n, each in previous.items() if not isinstance(was[n], Under)}
        metrics = {
            name: _stored(metric_named(name), pool(metric_named(name), runs), previous.get(name))
            for name, runs in fresh.figures[cell_id].items()
        }
        entries[cell_id] = Entry(cell=cell, update=serial, metrics=metrics)
    calibration = old.calibration if old else None
    new = Baseline(setup=setup, updates=updates, calibration=calibration, cells=entries)
    return keeping(new, entries)


def _differs(earlier: Setup, latest: Setup) -> Overrides:
    """An update of applications alone had no firmware of ours, whose options could differ."""
    found = overrides(earlier, latest)
    return found if earlier.image else {t: each for t, each in found.items() if t == "identity"}


def keeping(baseline: Baseline, cell_ids: Collection[str]) -> Baseline:
    """The baseline with only these cells, in an order that does not depend on the run's."""
    cells = {name: baseline.cells[name] for name in sorted(baseline.cells) if name in cell_ids}
    used = {entry.update for entry in cells.values()} | {max(baseline.updates, key=int)}
    updates = {serial: each for serial, each in baseline.updates.items() if serial in used}
    return baseline.model_copy(update={"cells": cells, "updates": updates})


def changes(old: Baseline | None, new: Baseline) -> list[Change]:
    """Before, after and total drift of each metric, in the cells that differ between the two."""
    found = []
    before_cells = old.cells if old else {}
    for cell_id, entry in new.cells.items():
        if entry == before_cells.get(cell_id):
            continue
        previous = _comparable(old, entry.cell, new.setup_at(entry.update))
        was = phases.shown(before_cells[cell_id]) if previous else {}
        for name, after in phases.shown(entry).items():
            before, original = was.get(name), entry.metrics[name].original
            seen = not isinstance(before, Under) and not isinstance(after, Under)
            step = change(before, after) if seen and before is not None else None
            total = change(original, after) if seen and original is not None else None
            found.append(Change(entry.cell, name, before, after, step, total))
    for cell_id, entry in before_cells.items():
        kept = new.cells[cell_id].metrics if cell_id in new.cells else {}
        dropped = (name for name in entry.metrics if name not in kept)
        found += [Change(entry.cell, name, entry.metrics[name].value, None) for name in dropped]
    return found


def stale_cells(baseline: Baseline) -> list[str]:
    """The cells measured before the rig's identity changed, which no run compares with."""
    updates = baseline.updates
    return [name for name, e in baseline.cells.items() if "identity" in updates[e.update].differs]


def _comparable(baseline: Baseline | None, cell: Cell, setup: Setup) -> dict[str, Figure]:
    if not baseline or not (entry := baseline.cells.get(cell.id)):
        return {}
    before = baseline.setup_at(entry.update).identity, entry.cell.inputs
    return entry.metrics if before == (setup.identity, cell.inputs) else {}


def _stored(metric: Metric, figure: Figure, previous: Figure | None) -> Figure:
    original = previous and (previous.value if previous.original is None else previous.original)
    value = rounded(figure.value, 9 if metric.exact else 6)
    spread = rounded(figure.spread, 2)
    return figure.model_copy(update={"value": value, "spread": spread, "original": original})

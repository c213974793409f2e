"""How one baseline and its settings let through more than another pair did."""

from collections import defaultdict
from collections.abc import Iterator

from joulegate.config.gating import Gating
from joulegate.gate import phases, wording
from joulegate.gate.cause import differences, input_changes, some
from joulegate.gate.figures import cost
from joulegate.gate.sensitivity import thresholds
from joulegate.gate.threshold import Threshold
from joulegate.records.baseline import Baseline, Entry
from joulegate.records.cell import Cell
from joulegate.records.metrics import Under, metric_named

_MOST_CELLS = 3
_NOTABLE_SHARE = 0.1
"""A baseline that is worse by less than this share of its tolerance is not worth a flag."""
_NOTABLE_RISE = 1.25
"""Recording again moves a noise floor by less than this."""


def loosenings(
    old_gating: Gating, old: Baseline | None, new_gating: Gating, new: Baseline | None
) -> list[str]:
    """A sentence for each way in which one rig's new pair is looser than its old one."""
    lines = []
    if new_gating.tolerance > old_gating.tolerance:
        lines.append(f"the tolerance {_widens(old_gating.tolerance, new_gating.tolerance)}")
    if old is None:
        return lines
    if new is None:
        return [*lines, "the baseline is deleted"]
    cells_by_finding: dict[str, list[str]] = defaultdict(list)
    old_thresholds, new_thresholds = thresholds(old_gating, old), thresholds(new_gating, new)
    for cell_id, entry in old.cells.items():
        findings = [*_of_settings(old_gating, new_gating, entry), *_of_origin(old, new, entry.cell)]
        for name, threshold in old_thresholds[cell_id].items() if cell_id in new_thresholds else ():
            if not isinstance(phases.shown(new.cells[cell_id]).get(name), Under):
                findings += _of_metric(threshold, new_thresholds[cell_id].get(name))
        for finding, detail in dict(findings).items():
            cells_by_finding[finding].append(cell_id + detail)
    return lines + [
        f"{finding}: {some(cells, _MOST_CELLS)}" for finding, cells in cells_by_finding.items()
    ]


def _widens(before: float, now: float) -> str:
    return f"widens from {before * 100:g}% to {now * 100:g}%"


def _of_settings(old: Gating, new: Gating, entry: Entry) -> Iterator[tuple[str, str]]:
    for name in entry.metrics:
        metric = metric_named(name)
        before, now = (gating.tolerance_of(entry.cell, name) for gating in (old, new))
        if now > before and (before, now) != (old.tolerance, new.tolerance):
            yield f"the tolerance of {metric.title} {_widens(before, now)}", ""
        bound, new_bound = (gating.bound_of(entry.cell, name) for gating in (old, new))
        if bound is None:
            continue
        limit = f"the limit of {metric.format(bound)} on {metric.title}"
        if new_bound is None:
            yield f"{limit} is removed", ""
        elif cost(metric, new_bound) > cost(metric, bound):
            yield f"{limit} becomes {metric.format(new_bound)}", ""


def _of_origin(old: Baseline, new: Baseline, cell: Cell) -> Iterator[tuple[str, str]]:
    before, now = old.setup_of(cell), new.setup_of(cell)
    if before is None or now is None:
        yield "dropped from the baseline", ""
        return
    if changed := differences(before.identity, now.identity):
        yield f"recorded on another rig, which may hide a loss ({', '.join(changed)})", ""
    if inputs := input_changes(cell, new.cells[cell.id].cell):
        yield f"recorded with other inputs, which may hide a loss ({inputs})", ""
    if changed := differences(cell.negotiated, new.cells[cell.id].cell.negotiated):
        yield f"another negotiation is accepted ({', '.join(changed)})", ""
    if changed := differences(before.unmodelled, now.unmodelled):
        yield f"options that the rig does not model are accepted ({', '.join(changed)})", ""


def _of_metric(old: Threshold, new: Threshold | None) -> Iterator[tuple[str, str]]:
    title = old.metric.title
    if new is None:
        yield f"{title} is dropped from the baseline", ""
        return
    excess = old.excess(new.base)
    if excess > min(max(old.z * old.error(new.base), old.tolerance * _NOTABLE_SHARE), old.limit):
        yield f"the baseline of {title} is worse", f" by {wording.amount(old, excess)}"
    # Fewer requests, a noisier calibration or rarer false alarms loosen without a word.
    scale = abs(new.level / old.level) if old.level and new.level else 1
    if new.limit > max(new.tolerance, old.limit * scale * _NOTABLE_RISE):
        sizes = f" from {wording.amount(old, old.limit)} to {wording.amount(new, new.limit)}"
        yield f"noise or layout raises the limit of {title}", sizes

"""What every report says about a run, whatever it is written in."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence

from joulegate.gate.cause import some
from joulegate.gate.figures import estimate
from joulegate.gate.phases import NOT_MEASURED as NOT_MEASURED
from joulegate.gate.phases import finer_meter
from joulegate.records.cell import Cell, label
from joulegate.records.metrics import (
    ENERGY,
    MEAN_CURRENT,
    THROUGHPUT,
    Metric,
    find_metric,
    metric_named,
)
from joulegate.records.run import CellResult, Comparison, Run
from joulegate.verdict import Verdict

CONNECTIONS = ("https_request", "protocol", "client")
"""The workloads in which a device serves or makes a request."""

# A shape beside each colour, for readers who cannot tell the colours apart.
SYMBOLS = {
    Verdict.REGRESSION: "✗",
    Verdict.CRASH: "‼",
    Verdict.INCONCLUSIVE: "?",
    Verdict.NO_BASELINE: "○",
    Verdict.RIG_FAULT: "⚠",
    Verdict.IMPROVED: "★",
    Verdict.PASS: "✓",
}
_PHRASES = {
    Verdict.REGRESSION: "regressed",
    Verdict.CRASH: "crashed",
    Verdict.INCONCLUSIVE: "inconclusive",
    Verdict.NO_BASELINE: "with no baseline",
    Verdict.RIG_FAULT: "lost to a rig fault",
    Verdict.IMPROVED: "improved",
    Verdict.PASS: "passed",
}
_LEFT_OUT_NAMED = 10
_ORDER = list(Verdict)


def amount(name: str, value: float | None) -> str:
    return "" if value is None else metric_named(name).format(value)


def now(comparison: Comparison) -> str:
    return amount(comparison.metric, comparison.shown_now)


def before(comparison: Comparison) -> str:
    return amount(comparison.metric, comparison.shown_baseline)


def change(comparison: Comparison) -> str:
    return NOT_MEASURED if is_unmeasured(comparison) else percent(comparison.change)


def is_unmeasured(comparison: Comparison) -> bool:
    return comparison.now_under and comparison.baseline_under


def under_floor(run: Run) -> list[str]:
    """A sentence for each phase that drew less than the meter can see."""
    return [
        f"{metric.title} of {on_rig(run, result.rig, result.cell.id)}: "
        f"{f'{NOT_MEASURED}, ' * each.baseline_under}{now(each)}{finer_meter(result.cell, metric)}."
        for result in run.cells
        for each in result.comparisons
        if each.now_under and (metric := metric_named(each.metric)).quantity == MEAN_CURRENT
    ]


def scale(metric: Metric, typical: float) -> tuple[float, str]:
    """What to divide values by on a chart's axis, and the unit that results."""
    unit = metric.format(typical).rpartition(" ")[2]
    return (1.0 if unit == metric.unit else 1e-3 if unit.startswith("µ") else 1e6), unit


def percent(share: float | None) -> str:
    if share is None:
        return ""
    digits = 2 if abs(share) < 0.1 else 1 if abs(share) < 1 else 0
    return f"{share:+,.{digits}%}" if round(share * 100, digits) else "0.00%"


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def columns(rows: Sequence[Sequence[str]], text_columns: int) -> str:
    """A plain table, with numbers after the first few columns. Rich takes a millisecond a row."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    form = "  ".join(f"{{:{'<' if n < text_columns else '>'}{w}}}" for n, w in enumerate(widths))
    return "\n".join(form.format(*row).rstrip() for row in rows)


def tally(run: Run) -> str:
    """Such as `3 of 70 cells regressed, 67 passed`."""
    counts = Counter(result.verdict for result in run.cells)
    if not counts:
        return "no cell was run"
    first, *rest = sorted(counts, key=_ORDER.index)
    share = f"{counts[first]:,} of " if rest else ""
    lead = f"{share}{count(len(run.cells), 'cell')} {_PHRASES[first]}"
    return ", ".join([lead, *(f"{counts[each]:,} {_PHRASES[each]}" for each in rest)])


def left_out(run: Run) -> str:
    """A sentence on the baseline's cells that the run lacks, if it lacks any."""
    cells = [cell for rig in rigs(run) for cell in run.left_out.get(rig, ())]
    cells += [result.cell.id for result in run.cells if result.vanished]
    if not cells:
        return ""
    return f"Left out, though in the baseline: {some(cells, _LEFT_OUT_NAMED)}."


def badge(verdict: Verdict) -> str:
    return f"{SYMBOLS[verdict]} {verdict}"


def params(cell: Cell) -> str:
    """What tells a cell from the others of its workload."""
    return "-".join(label(*param) for param in cell.params.items())


def group_name(group: list[CellResult]) -> str:
    more = f" and {len(group) - 1:,} more" if len(group) > 1 else ""
    return f"{group[0].cell.id}{more}"


def on_rig(run: Run, rig: str, text: str) -> str:
    return f"{text} on {rig}" if len(rigs(run)) > 1 else text


def rigs(run: Run) -> list[str]:
    return list(dict.fromkeys([*(result.rig for result in run.cells), *run.setups]))


def is_modelled(run: Run, rig: str) -> bool:
    return rig in run.setups and run.setups[rig].modelled


def rig_label(run: Run, rig: str) -> str:
    """With the chip and the release that were measured."""
    if not (setup := run.setups.get(rig)):
        return rig
    release, toolchain = setup.versions.get("ESP-IDF"), setup.identity.get("toolchain")
    facts = [
        setup.identity.get("chip"),
        release and f"ESP-IDF {release}",
        toolchain and f"{toolchain} toolchain",
        "modelled" * setup.modelled,
        (cycles := setup.conditions.get("cycles")) and f"cycles {cycles}",
    ]
    return f"{rig} ({named})" if (named := ", ".join(filter(None, facts))) else rig


def worsening(comparison: Comparison) -> float:
    """The change, signed so that more is worse."""
    share = comparison.change or 0.0
    return -share if metric_named(comparison.metric).higher_is_better else share


def _urgency(comparison: Comparison) -> tuple[int, float]:
    """A phase's rise above the floor has no size, and is news before any that has."""
    is_mean = metric_named(comparison.metric).quantity == MEAN_CURRENT
    rose = is_mean and comparison.baseline_under and not comparison.now_under
    return _ORDER.index(comparison.verdict), -math.inf if rose else -abs(comparison.change or 0.0)


def worst_comparison(result: CellResult) -> Comparison | None:
    return min(result.comparisons, key=_urgency, default=None)


def worst_first(results: Iterable[CellResult]) -> list[CellResult]:
    """The cells that did not simply pass, by verdict and then by how far they moved."""

    def rank(result: CellResult) -> tuple[int, float]:
        comparison = worst_comparison(result)
        return _ORDER.index(result.verdict), _urgency(comparison)[1] if comparison else 0.0

    return sorted((each for each in results if each.verdict is not Verdict.PASS), key=rank)


def moved(result: CellResult) -> list[Comparison]:
    """The metrics that have a baseline and did not simply pass."""
    return [
        each
        for each in result.comparisons
        if each.verdict is not Verdict.PASS and each.baseline is not None
    ]


def standing(result: CellResult, comparison: Comparison) -> Verdict:
    """What to mark a figure with. It is never green in a cell that is red for another reason."""
    overruled = comparison.verdict.green and not (result.verdict.green or _explained(result))
    return result.verdict if overruled else comparison.verdict


def _explained(result: CellResult) -> bool:
    return any(each.verdict is result.verdict for each in moved(result))


def by_reason(results: Iterable[CellResult]) -> list[list[CellResult]]:
    """Cells whose verdict no figure explains. One pulled cable is one group, not seventy."""
    groups = defaultdict(list)
    for result in worst_first(results):
        if not _explained(result):
            groups[result.verdict, result.rig, result.reason].append(result)
    return list(groups.values())


def by_workload(results: Iterable[CellResult]) -> dict[str, list[CellResult]]:
    groups = defaultdict(list)
    for result in results:
        groups[result.cell.workload].append(result)
    return groups


def figures(result: CellResult) -> dict[str, Comparison]:
    """Each metric that was measured, by name, whether or not it was compared."""
    compared = {each.metric: each for each in result.comparisons}
    return compared | {
        name: Comparison(metric=name, verdict=result.verdict, now=estimate(name, values))
        for name, values in result.samples.items()
        if values and find_metric(name) and name not in compared
    }


def lacks_energy(result: CellResult) -> bool:
    """Requests were timed on a rig with no meter."""
    names = {*result.samples, *(each.metric for each in result.comparisons)}
    return THROUGHPUT.name in names and ENERGY.name not in names

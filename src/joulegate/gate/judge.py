"""How many samples a cell needs, and what they come to."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import NormalDist, quantiles

from joulegate.config.gating import FEWEST_REQUESTS, Gating
from joulegate.gate import phases, wording
from joulegate.gate.cause import differences, input_changes
from joulegate.gate.figures import (
    by_best_tenth,
    change,
    cost,
    cost_spread,
    costs,
    estimate,
    mean_and_deviation,
    of_all,
    summarise,
)
from joulegate.gate.means import mean_threshold
from joulegate.gate.stalls import StallTest
from joulegate.gate.threshold import Z_EARLY_PASS, Z_INTERVAL, Threshold, unseen
from joulegate.options.bearing import bearing_on
from joulegate.records.baseline import Baseline, Drift, Figure
from joulegate.records.cell import Cell
from joulegate.records.metrics import (
    CYCLES,
    FIRST_REQUEST,
    HEAP_LOST,
    IDLE_CURRENT,
    INSTRUCTIONS,
    PEAK_HEAP,
    PEAK_STACK,
    Metric,
    Samples,
    metric_named,
)
from joulegate.records.run import Comparison
from joulegate.records.setup import Setup
from joulegate.verdict import Verdict, worst

_METER_ROUNDING = 0.0002
"""The meter's steps leave an error of about this size, which repeating does not average out."""
_HALF_A_BYTE = 0.5
_SMALLEST_LEAK_BYTES = 1e-9
"""Any loss counts where the baseline has none, however few requests it falls on."""
_RANDOM_HEAP_BYTES = 16
"""A signature's length varies by chance, and moves the peak by up to about 12 bytes."""
_SUSPICIOUS = 0.02
"""Stalls with less than this chance of being the network's are judged at the last look."""
_SWING_SPREADS = 15
_BLIND = 0.5
"""A rig whose noise hides a change of this size cannot pass anything."""


@dataclass(frozen=True)
class Judgement:
    verdict: Verdict
    reason: str
    comparisons: list[Comparison]


def first_requests(requests: int) -> int:
    """How many first requests go with so many steady ones. Each costs a key reload."""
    return min(requests, max(FEWEST_REQUESTS, requests // 5))


def moved_by_layout(metric: Metric) -> bool:
    """Not an application's: its layout is the one that ships."""
    return not metric.exact and metric is not IDLE_CURRENT and not metric.phase


class Gate:
    """Holds the cells of one rig and firmware to a baseline."""

    _stall_test = StallTest

    def __init__(
        self,
        gating: Gating,
        baseline: Baseline | None,
        setup: Setup,
        *,
        tolerance: float | None = None,
        requests: int | None = None,
    ) -> None:
        self._gating = gating
        self._setup = setup
        self._tolerance = tolerance
        self._requests = requests
        self._entries = baseline.cells if baseline else {}
        self._setups = {n: baseline.setup_at(n) for n in baseline.updates} if baseline else {}
        calibration = baseline.calibration if baseline else None
        calibration = calibration if calibration and calibration.fits(setup) else None
        self._drift = calibration.drift if calibration else {}
        self._own_drift = calibration.cells if calibration else {}
        self._layout = calibration.layout if calibration else {}
        self._thresholds: dict[tuple[str, str], Threshold | None] = {}
        # The whole baseline shares the false alarms, so that `-k` changes no cell's verdict.
        tests = sum(
            not metric_named(name).exact for e in self._entries.values() for name in e.metrics
        )
        self._false_alarms = gating.false_alarms / max(tests, 2)
        self._z = -NormalDist().inv_cdf(self._false_alarms)

    def wanted(
        self, cell: Cell, metrics: Sequence[str], samples: Samples, long_run: bool = False
    ) -> dict[str, int]:
        """For each metric that needs more, how many samples to have in all at the next look."""
        gating = self._gating
        fewest = max(gating.min_requests, gating.long_run_requests * long_run)
        if cell.floor and "min_requests" not in gating.model_fields_set:
            fewest = max(fewest, min(phases.FEWEST_CYCLES, gating.max_requests))
        blind = self._not_measured(cell, samples, self._requests or fewest)
        totals = {
            name: self._next_look(cell, metric_named(name), samples.get(name, []), fewest)
            for name in metrics
            if name not in blind
        }
        return {name: n for name, n in totals.items() if n > len(samples.get(name, []))}

    def judge(self, cell: Cell, metrics: Sequence[str], samples: Samples) -> Judgement:
        usable = [name for name in metrics if is_usable(samples.get(name, []))]
        figures = {name: self._figure(metric_named(name), samples[name]) for name in usable}
        comparisons = self._compare_all(cell, figures, samples)
        missing = ", ".join(metric_named(name).title for name in metrics if name not in usable)
        if missing or not metrics:
            fault = f"the rig gave no valid samples of {missing or 'any metric'}"
            return self._conclude(cell, comparisons, (Verdict.RIG_FAULT, fault))
        return self._conclude(cell, comparisons)

    def judge_figures(self, cell: Cell, figures: dict[str, Figure]) -> Judgement:
        """The same for samples that are already summed up, as another baseline's are."""
        return self._conclude(cell, self._compare_all(cell, figures, {}))

    def threshold(self, cell: Cell, metric: Metric) -> Threshold | None:
        """The test that a metric is put to; None without a comparable baseline."""
        key = cell.id, metric.name
        if key not in self._thresholds:
            base = self._base(cell, metric)
            self._thresholds[key] = self._make_threshold(cell, metric, base) if base else None
        return self._thresholds[key]

    def _not_measured(self, cell: Cell, samples: Samples, fewest: int) -> set[str]:
        """The metrics under the meter's floor on both sides, which more samples would not help."""
        if not cell.floor or self._obstacle(cell):
            return set()
        before = self._entries[cell.id]
        now = {name: estimate(name, taken) for name, taken in samples.items() if is_usable(taken)}
        was_under = phases.under_floor(before.cell, phases.values_of(before))
        both = was_under.keys() & phases.under_floor(cell, now)
        return {
            name
            for name in both
            if len(samples[name]) >= fewest and not phases.cycles_seen(cell, name, samples)
        }

    def _next_look(self, cell: Cell, metric: Metric, values: list[float], requests: int) -> int:
        n = len(values)
        if self._requests:
            return _count(metric, self._requests)
        fewest = 1 if metric is FIRST_REQUEST else _count(metric, requests)
        if n < fewest:
            return fewest
        if not is_usable(values) or self._settled(cell, metric, values):
            return n
        return min(n + max(n // 2, 1), self._last(metric))

    def _settled(self, cell: Cell, metric: Metric, values: list[float]) -> bool:
        if (bound := self._gating.bound_of(cell, metric.name)) is not None and not metric.peak:
            mean, spread = mean_and_deviation(costs(metric, values))
            if base := self._base(cell, metric):
                spread = max(spread, cost_spread(metric, base.value, base.spread))
            moves = unseen(spread, len(values), self._last(metric))
            excess = mean - cost(metric, bound)
            if -Z_EARLY_PASS * moves < excess < self._z * moves:
                return False
        threshold = self.threshold(cell, metric)
        if threshold is None:
            return True
        now = self._figure(metric, values)
        if not threshold.settled(now) or _swings(threshold, values):
            return False
        if (means := self._means(threshold, now)) and not means[0].settled(means[1]):
            return threshold.verdict(now) is Verdict.REGRESSION
        return self._stall_chance(cell, threshold, now) >= _SUSPICIOUS

    def _means(self, threshold: Threshold, now: Figure) -> tuple[Threshold, Figure] | None:
        """The test of an application's mean cycle, and the figure for it."""
        test, figure = mean_threshold(threshold, self._last(threshold.metric)), of_all(now)
        return (test, figure) if test and figure else None

    def _figure(self, metric: Metric, values: Sequence[float]) -> Figure:
        return summarise(metric, values, self._gating.stalls)

    def _stall_chance(self, cell: Cell, threshold: Threshold, now: Figure) -> float:
        """That the network explains a cell's stalls. It is 1 if they are within the tolerance."""
        if not now.stalls_s or threshold.base.stalls_s is None:
            return 1
        alike = [
            figure
            for entry in self._entries.values()
            if entry.cell.workload == cell.workload
            if (figure := entry.metrics.get(threshold.metric.name)) and figure.stalls_s is not None
        ]
        base = threshold.base
        if cell.floor:
            base, now = (phases.long_stalls(each, threshold.base) for each in (base, now))
        test = self._stall_test(base, alike)
        return test.chance(now) if test.added_s(now) > threshold.tolerance else 1

    def _last(self, metric: Metric) -> int:
        return _count(metric, self._gating.max_requests)

    def _before(self, cell: Cell) -> Setup | None:
        entry = self._entries.get(cell.id)
        return self._setups[entry.update] if entry else None

    def _base(self, cell: Cell, metric: Metric) -> Figure | None:
        return None if self._obstacle(cell) else self._entries[cell.id].metrics.get(metric.name)

    def _obstacle(self, cell: Cell) -> str:
        """Why the baseline has nothing that this cell compares with, if it has not."""
        before, now = self._before(cell), self._setup
        if before is None:
            has_others = bool(self._entries)
            return (
                f"the baseline has no {cell.id}" if has_others else f"rig {now.rig} has no baseline"
            )
        old, new = ({"kind": each.kind, **each.identity} for each in (before, now))
        if rig := ", ".join(differences(old, new)):
            return f"the baseline is from another rig, or another version of it: {rig}"
        if inputs := input_changes(self._entries[cell.id].cell, cell):
            return f"the baseline was measured with other inputs: {inputs}"
        return ""

    def _relinked(self, cell: Cell, metric: Metric) -> bool:
        before = self._before(cell)
        return before is not None and before.image != self._setup.image and moved_by_layout(metric)

    def _make_threshold(self, cell: Cell, metric: Metric, base: Figure) -> Threshold:
        tolerance = _cost_of(metric, base, self._tolerance_of(cell, metric))
        layout = self._layout.get(metric.name, 0) if self._relinked(cell, metric) else 0
        best_tenth = by_best_tenth(metric, self._gating.stalls)
        least = self._least_tolerance(metric)
        if cell.floor and not metric.exact:
            values = phases.values_of(self._entries[cell.id])
            least = phases.least_tolerance(cell.floor, metric, values)
        return Threshold(
            metric=metric,
            base=base,
            drift=self._drift_of(cell, metric, base, best_tenth),
            tolerance=max(tolerance, least),
            layout=layout * abs(cost(metric, base.value)),
            z=self._z,
            last=self._last(metric),
            stalls=self._gating.stalls,
        )

    def _least_tolerance(self, metric: Metric) -> float:
        least = {
            HEAP_LOST: _SMALLEST_LEAK_BYTES,
            PEAK_HEAP: _RANDOM_HEAP_BYTES,
            PEAK_STACK: self._gating.interrupt_bytes,
        }
        return least.get(metric, _HALF_A_BYTE * metric.exact)

    def _tolerance_of(self, cell: Cell, metric: Metric) -> float:
        return self._tolerance or self._gating.tolerance_of(cell, metric.name)

    def _drift_of(self, cell: Cell, metric: Metric, base: Figure, best_tenth: bool) -> Drift:
        if metric.exact:
            return Drift(relative=0)
        drift = self._own_drift.get(cell.id, {}).get(metric.name) or self._drift.get(metric.name)
        gating = self._gating
        # A network that varies much between requests is taken to vary between runs too.
        network = cost_spread(metric, base.value, base.spread) / 3 if best_tenth else 0
        relative = gating.assumed_meter_drift if metric.metered else gating.assumed_drift
        assumed = Drift(relative=relative, absolute=network)
        if cell.floor:
            drift = phases.drift_of(self._entries[cell.id], metric, assumed, drift, self._z)
        drift = drift or assumed
        if metric.metered and drift.relative < _METER_ROUNDING:
            return drift.model_copy(update={"relative": _METER_ROUNDING})
        return drift

    def _compare_all(
        self, cell: Cell, figures: dict[str, Figure], samples: Samples
    ) -> list[Comparison]:
        comparisons = [
            self._compare(cell, metric_named(name), now, samples.get(name, ()))
            for name, now in figures.items()
        ]
        if cell.floor:
            comparisons = phases.reviewed(cell, self._entries.get(cell.id), comparisons, samples)
        return [self._bounded(cell, each, samples.get(each.metric, ())) for each in comparisons]

    def _compare(
        self, cell: Cell, metric: Metric, now: Figure, values: Sequence[float]
    ) -> Comparison:
        if not (threshold := self.threshold(cell, metric)):
            return Comparison(metric=metric.name, verdict=Verdict.NO_BASELINE, now=now.value)
        verdict, why = self._weigh(cell, threshold, now, values)
        if verdict is not Verdict.REGRESSION and (means := self._means(threshold, now)):
            test, figure = means
            if test.verdict(figure) is Verdict.REGRESSION:
                why = wording.in_some_cycles(test)
                return _comparison(test, figure, Verdict.REGRESSION, why)
        return _comparison(threshold, now, verdict, why)

    def _bounded(self, cell: Cell, comparison: Comparison, values: Sequence[float]) -> Comparison:
        metric = metric_named(comparison.metric)
        if (bound := self._gating.bound_of(cell, metric.name)) is None:
            return comparison
        if comparison.now_under:
            return phases.held_to(bound, cell, comparison)
        mean = estimate(metric.name, values) if values else comparison.now
        if cost(metric, mean) <= cost(metric, bound):
            return comparison
        message = wording.past_bound(metric, mean, bound, comparison.shown_baseline)
        return comparison.model_copy(update={"verdict": Verdict.REGRESSION, "message": message})

    def _weigh(
        self, cell: Cell, threshold: Threshold, now: Figure, values: Sequence[float]
    ) -> tuple[Verdict, str]:
        """The threshold's verdict, unless there is cause to doubt it, and the end of a message."""
        metric, verdict = threshold.metric, threshold.verdict(now)
        limit = wording.amount(threshold, threshold.limit)
        detectable = wording.amount(threshold, threshold.detectable)
        if _swings(threshold, values):
            low, high = metric.format(min(values)), metric.format(max(values))
            return Verdict.INCONCLUSIVE, f"it swings from {low} to {high}, too much to tell"
        if self._stall_chance(cell, threshold, now) < self._false_alarms:
            return Verdict.REGRESSION, wording.more_stalls(metric, threshold.base, now)
        layout = self._gating.assumed_layout
        unmeasured = self._relinked(cell, metric) and metric.name not in self._layout
        if unmeasured and abs(threshold.excess(now)) < layout * abs(threshold.level):
            if verdict is Verdict.REGRESSION:
                return Verdict.INCONCLUSIVE, wording.layout_unknown(limit, layout, self._setup.rig)
            verdict = Verdict.PASS if verdict is Verdict.IMPROVED else verdict
        if verdict is Verdict.INCONCLUSIVE:
            return verdict, f"{now.n} samples neither show {limit} worse nor rule out {detectable}"
        if verdict is not Verdict.PASS:
            return verdict, wording.beyond_limit(threshold, values, verdict)
        floor = None if metric.exact else threshold.size(threshold.noise_floor)
        blind = floor and floor > _BLIND and threshold.noise_floor > threshold.tolerance
        if blind and phases.may_be_blind(self._entries[cell.id], threshold):
            return Verdict.INCONCLUSIVE, f"the rig's noise would hide a change of {limit}"
        noisy = threshold.noise_floor > threshold.allowed
        return verdict, f"noise raises the limit to {limit}; {detectable} is ruled out" * noisy

    def _conclude(
        self, cell: Cell, comparisons: list[Comparison], *faults: tuple[Verdict, str]
    ) -> Judgement:
        comparisons = _excuse_instructions(comparisons)
        findings = [(each.verdict, each.message) for each in comparisons] + list(faults)
        before = self._before(cell)
        lacking = [metric_named(each.metric).title for each in comparisons if each.baseline is None]
        if lacking:
            why = self._obstacle(cell) or f"the baseline has no {', '.join(lacking)}"
            findings.append((Verdict.NO_BASELINE, wording.no_baseline(why, self._setup)))
        if before and len(lacking) < len(comparisons):
            measured = {each.metric for each in comparisons}
            if not faults and (
                lost := [name for name in self._entries[cell.id].metrics if name not in measured]
            ):
                findings.append((Verdict.INCONCLUSIVE, wording.lost(lost, self._setup)))
            if changed := differences(self._entries[cell.id].cell.negotiated, cell.negotiated):
                findings.append((Verdict.INCONCLUSIVE, wording.negotiated(changed, self._setup)))
            networked = any(metric_named(name).waits_on_network for name in measured)
            old, new = (
                bearing_on(cell, setup.unmodelled, networked=networked)
                for setup in (before, self._setup)
            )
            if not cell.floor and (unmodelled := differences(old, new)):
                findings.append((Verdict.INCONCLUSIVE, wording.unmodelled(unmodelled, self._setup)))
        lines = [line for verdict, line in findings if line and verdict is not Verdict.PASS]
        return Judgement(worst(verdict for verdict, _ in findings), "\n".join(lines), comparisons)


def _excuse_instructions(comparisons: list[Comparison]) -> list[Comparison]:
    """More instructions are no loss if they take fewer cycles, as in place of a slow division."""
    verdicts = {each.metric: each.verdict for each in comparisons}
    if verdicts.get(CYCLES.name) is not Verdict.IMPROVED:
        return comparisons
    return [
        each.model_copy(update={"verdict": Verdict.PASS, "message": ""})
        if each.metric == INSTRUCTIONS.name and each.verdict is Verdict.REGRESSION
        else each
        for each in comparisons
    ]


def _count(metric: Metric, requests: int) -> int:
    """How many samples of a metric go with so many requests."""
    if metric is HEAP_LOST:  # the heap may settle in the first of them
        return max(requests - 1, 1)
    return first_requests(requests) if metric is FIRST_REQUEST else requests


def is_usable(values: Sequence[float]) -> bool:
    return bool(values) and all(map(math.isfinite, values))


def _cost_of(metric: Metric, base: Figure, fraction: float) -> float:
    """What it adds to the cost to be worse than `base` by this fraction."""
    if metric.higher_is_better:
        return cost(metric, base.value * (1 - fraction)) - cost(metric, base.value)
    return abs(base.value) * fraction


def _swings(threshold: Threshold, values: Sequence[float]) -> bool:
    """Whether a quarter of the requests are so far behind the best that no one figure is fair."""
    metric, base = threshold.metric, threshold.base
    if not metric.waits_on_network or len(values) < 2:
        return False
    if metric.phase and not phases.may_swing(threshold):
        return False
    spent = costs(metric, values)
    best = min(spent)
    usual = _SWING_SPREADS * cost_spread(metric, base.value, base.spread)
    return quantiles(spent, n=4, method="inclusive")[2] - best > max(best / 2, usual)


def _comparison(threshold: Threshold, now: Figure, verdict: Verdict, why: str) -> Comparison:
    excess, reach = threshold.excess(now), Z_INTERVAL * threshold.error(now)
    # A cost cannot fall to nothing, however wide the interval: throughput would be infinite.
    least = excess - reach
    if threshold.metric.higher_is_better:
        least = max(least, (threshold.level + excess) / 10 - threshold.level)
    one, other = threshold.change(least), threshold.change(excess + reach)
    interval = None if one is None or other is None else (min(one, other), max(one, other))
    original = threshold.base.original
    comparison = Comparison(
        metric=threshold.metric.name,
        verdict=verdict,
        now=now.value,
        baseline=threshold.base.value,
        change=change(threshold.base.value, now.value),
        interval=interval,
        tolerance=threshold.size(threshold.limit),
        total_drift=None if original is None else change(original, now.value),
    )
    if not why:
        return comparison
    message = f"{wording.both_values(comparison, threshold.best_tenth)}; {why}"
    return comparison.model_copy(update={"message": message})

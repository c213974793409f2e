"""How strictly a rig's results are held to its baseline."""

from typing import Annotated, ClassVar, Self

from pydantic import AfterValidator, Field, PositiveFloat, model_validator

from joulegate.config.base import KeyName, Percent, Table, UnknownName
from joulegate.records.cell import Cell
from joulegate.records.metrics import THROUGHPUT, find_metric, metric_named, metric_names

FEWEST_REQUESTS = 3
"""Fewer say nothing of how much they vary."""


def _metric_name(text: str) -> str:
    phase, dot, quantity = text.strip().rpartition(".")
    name = phase + dot + quantity.lower()
    if not find_metric(name):
        raise UnknownName("metric", text, metric_names())
    return name


Requests = Annotated[int, Field(ge=FEWEST_REQUESTS)]


class Limit(Table):
    """A tolerance or an absolute limit, for whatever matches all the selectors that it gives."""

    workload: str | None = None
    key: KeyName | None = None
    mhz: int | None = None
    metric: Annotated[str, AfterValidator(_metric_name)] | None = None

    tolerance: Percent | None = None
    at_most: float | None = None
    at_least: float | None = None
    under_s: PositiveFloat | None = None
    """The longest that a mean request may take: `at_least` for throughput, turned over."""

    @model_validator(mode="after")
    def _makes_sense(self) -> Self:
        if all(v is None for v in (self.tolerance, self.at_most, self.at_least, self.under_s)):
            raise ValueError("give a tolerance, at_most, at_least or under_s")
        if self.under_s and self.metric not in (None, THROUGHPUT.name):
            raise ValueError(f"under_s limits {THROUGHPUT.name}, not {self.metric}")
        if self.at_most is None and self.at_least is None:
            return self
        if self.metric is None:
            raise ValueError("at_most and at_least need a metric")
        rises = metric_named(self.metric).higher_is_better
        if (self.at_most if rises else self.at_least) is not None:
            raise ValueError(f"{self.metric} takes {'at_least' if rises else 'at_most'}")
        return self

    def selects(self, cell: Cell, metric: str) -> bool:
        return (
            self.workload in (None, cell.workload)
            and self.key in (None, cell.params.get("key"))
            and self.mhz in (None, cell.params.get("mhz"))
            and self.metric in (None, metric)
        )


class Gating(Table):
    """The settings that every kind of rig has for the gate. The defaults are the virtual rig's."""

    tolerance: Percent = 0.01
    false_alarms: Percent = 0.001
    """The share of whole runs of unchanged firmware that may fail."""
    min_requests: Requests = 3
    max_requests: Requests = 400
    long_run_requests: Requests = 60
    """The fewest in a cell that looks for rare costs. It meets a 1-in-20 cost 95 times in 100."""
    baseline_requests: Requests = 60
    baseline_runs: Annotated[int, Field(ge=1)] = 1
    limits: list[Limit] = []

    stalls: ClassVar[bool] = False
    """A real network or host delays some requests by any amount."""
    assumed_drift: ClassVar[float] = 0.0
    """The standard deviation between runs, until `joulegate calibrate` has measured it."""
    assumed_meter_drift: ClassVar[float] = 0.0
    """The same, for what the current meter reads."""
    assumed_layout: ClassVar[float] = 0.0
    """How far code placement alone may move a result, until padded builds have shown it."""
    interrupt_bytes: ClassVar[int] = 0
    """What an interrupt may add to the peak of the stack."""

    @model_validator(mode="after")
    def _requests_in_order(self) -> Self:
        if self.min_requests > self.max_requests:
            raise ValueError(f"min_requests is more than max_requests ({self.max_requests})")
        return self

    def tolerance_of(self, cell: Cell, metric: str) -> float:
        """That of the last limit that selects this metric, or else the rig's."""
        given = (limit.tolerance for limit in reversed(self.limits) if limit.selects(cell, metric))
        return next(filter(None, given), self.tolerance)

    def bound_of(self, cell: Cell, metric: str) -> float | None:
        """The worst value that is allowed whatever the baseline: the strictest one given."""
        bounds = []
        for limit in self.limits:
            if limit.selects(cell, metric):
                bounds += [bound for bound in (limit.at_most, limit.at_least) if bound is not None]
                if limit.under_s and metric == THROUGHPUT.name:
                    bounds.append(1 / limit.under_s)
        return (max if metric_named(metric).higher_is_better else min)(bounds, default=None)

"""A rig's baseline: what each cell measured when it was last accepted, and where that came from."""

import hashlib
import json
from pathlib import Path
from typing import Any, Self

from filelock import BaseFileLock, FileLock
from pydantic import (
    AwareDatetime,
    NonNegativeFloat,
    PositiveInt,
    model_validator,
)

from joulegate.files import write_together
from joulegate.paths import cache_dir
from joulegate.records.base import FORMAT, Format, Record, load
from joulegate.records.cell import Cell
from joulegate.records.detail import Detail, details_file
from joulegate.records.run import BaselineStamp
from joulegate.records.setup import RELEASE, Setup, Source

Overrides = dict[str, dict[str, str | None]]
"""By table of a `Setup`, the entries that differ from another's. None is an absent entry."""

_TABLES = ("identity", "versions", "options", "unmodelled")


class Figure(Record):
    """The samples of one metric, summed up in the metric's unit."""

    value: float
    spread: NonNegativeFloat
    """The standard error of `value` within a run is this over the root of `n`."""
    n: PositiveInt
    runs: PositiveInt = 1
    original: float | None = None
    """The value in the first baseline, once an update has replaced it."""
    stalls_s: list[float] | None = None
    """How late each stalled request was, where `value` is of the best tenth and leaves them out."""
    mean: float | None = None
    deviation: NonNegativeFloat | None = None
    """Of all of an application's cycles, where `value` is of the best tenth."""


class Entry(Record):
    cell: Cell
    update: str
    """Which of the baseline's updates measured it."""
    metrics: dict[str, Figure]


class Update(Record):
    updated: AwareDatetime
    reason: str
    source: Source
    image: str
    differs: Overrides = {}
    """How its setup differed from the baseline's, which is the latest update's."""


class Drift(Record):
    """The standard deviation of a metric between runs, as two independent parts."""

    relative: NonNegativeFloat
    absolute: NonNegativeFloat = 0
    """The part that is the same in long and short requests. For throughput it is in seconds."""
    dof: PositiveInt | None = None
    """The degrees of freedom behind a measured drift."""


class Calibration(Record):
    updated: AwareDatetime
    identity: dict[str, str]
    drift: dict[str, Drift]
    cells: dict[str, dict[str, Drift]] = {}
    """By cell id, the drift of those that stand out from the rest."""
    layout: dict[str, NonNegativeFloat] = {}
    """The widest range of a cell over builds that differ only in padding, as a fraction."""

    def fits(self, setup: Setup) -> bool:
        return hardware(self.identity) == hardware(setup.identity)


def hardware(identity: dict[str, str]) -> dict[str, str]:
    """The parts of an identity that a rig's noise depends on. A release leaves that as it was."""
    return {name: value for name, value in identity.items() if not name.startswith(RELEASE)}


class Baseline(Record):
    format: Format = FORMAT
    setup: Setup
    updates: dict[str, Update]
    """By serial number, oldest first. Only those that some cell still comes from."""
    calibration: Calibration | None = None
    cells: dict[str, Entry]
    """By cell id."""

    @model_validator(mode="after")
    def _holds_together(self) -> Self:
        if not self.updates or not all(serial.isdecimal() for serial in self.updates):
            raise ValueError("updates must be numbered, and there must be one")
        if any(set(update.differs) - set(_TABLES) for update in self.updates.values()):
            raise ValueError(f"an update may differ only in {', '.join(_TABLES)}")
        for cell_id, entry in self.cells.items():
            if entry.update not in self.updates:
                raise ValueError(f"{cell_id} comes from update {entry.update}, which is not listed")
            if entry.cell.id != cell_id:
                raise ValueError(f"{cell_id} holds {entry.cell.id}")
        return self

    @property
    def latest(self) -> Update:
        return self.updates[max(self.updates, key=int)]

    @property
    def stamp(self) -> BaselineStamp:
        latest = self.latest
        return BaselineStamp(
            commit=latest.source.commit, reason=latest.reason, updated=latest.updated
        )

    def setup_at(self, serial: str) -> Setup:
        """The rig and firmware that an update measured."""
        update = self.updates[serial]
        tables = {
            table: {
                name: value
                for name, value in (getattr(self.setup, table) | entries).items()
                if value is not None
            }
            for table, entries in update.differs.items()
        }
        return self.setup.model_copy(update={"image": update.image, **tables})

    def setup_of(self, cell: Cell) -> Setup | None:
        """The rig and firmware that a cell was measured on."""
        entry = self.cells.get(cell.id)
        return self.setup_at(entry.update) if entry else None


def overrides(setup: Setup, over: Setup) -> Overrides:
    """The entries that turn the tables of `over` into those of `setup`."""
    found: Overrides = {}
    for table in _TABLES:
        ours, theirs = getattr(setup, table), getattr(over, table)
        for name in sorted(ours | theirs):
            if ours.get(name) != theirs.get(name):
                found.setdefault(table, {})[name] = ours.get(name)
    return found


def load_baseline(path: Path) -> Baseline | None:
    return load(path, Baseline) if path.exists() else None


def save_baseline(path: Path, baseline: Baseline, details: dict[str, Detail] | None = None) -> None:
    data = baseline.model_dump(mode="json", exclude_defaults=True)
    text = _lay_out({"format": baseline.format, **data}) + "\n"
    write_together({**({} if details is None else details_file(path, details)), path: text})


def lock_baseline(path: Path) -> BaseFileLock:
    """To hold from reading a baseline until it is rewritten, so that no other update is lost."""
    name = hashlib.sha256(bytes(path.resolve())).hexdigest()[:16]
    return FileLock(cache_dir() / "locks" / f"baseline-{name}.lock")


def _lay_out(value: Any, indent: str = "", inline: bool = False) -> str:
    """JSON for review: a line for each option and each metric, and no `.0` on whole numbers."""
    if not isinstance(value, dict):
        whole = isinstance(value, float) and value.is_integer()
        return json.dumps(int(value) if whole else value, ensure_ascii=False)
    inline = (
        inline or not value or any(name in value for name in ("spread", "relative", "workload"))
    )
    items = [
        f"{json.dumps(name, ensure_ascii=False)}: {_lay_out(item, indent + '  ', inline)}"
        for name, item in value.items()
    ]
    if inline:
        return "{" + ", ".join(items) + "}"
    return "{\n" + ",\n".join(f"{indent}  {item}" for item in items) + f"\n{indent}}}"

"""The run record, `run.json`: all that the reports are drawn from."""

from pathlib import Path

from pydantic import AwareDatetime

from joulegate.files import write_atomically
from joulegate.records.base import FORMAT, Format, Record, load
from joulegate.records.cell import Cell
from joulegate.records.metrics import Samples, Under
from joulegate.records.setup import Setup, Source
from joulegate.verdict import Verdict, worst

RUN_FILE = "run.json"


class Comparison(Record):
    """One metric of one cell against its baseline. Changes are signed fractions of the baseline."""

    metric: str
    verdict: Verdict
    now: float
    baseline: float | None = None
    change: float | None = None
    interval: tuple[float, float] | None = None
    tolerance: float | None = None
    total_drift: float | None = None
    """The change since the cell's first baseline, if an update has replaced that one."""
    message: str = ""
    """Why it is not a pass: both values and the limit, in a sentence."""
    now_under: bool = False
    baseline_under: bool = False
    """The meter could not see that side. Its figure is the floor, and there is no change."""

    @property
    def shown_now(self) -> float:
        return Under(self.now) if self.now_under else self.now

    @property
    def shown_baseline(self) -> float | None:
        return Under(self.baseline or 0) if self.baseline_under else self.baseline


class CellResult(Record):
    cell: Cell
    rig: str
    verdict: Verdict
    reason: str = ""
    """Why it is not a pass, a line for each metric or fault."""
    comparisons: list[Comparison] = []
    cause: list[str] = []
    """What differs from the baseline and where the change lies, a sentence each."""
    samples: Samples = {}
    supply_volts: float | None = None
    """Where the meter is. Energy over this is the charge that the device took."""
    log: str = ""
    """The end of the device's output, after a fault."""
    test: str = ""
    """The node id of the test that measured it."""
    repeat: str = ""
    """The command that measures this cell again."""
    vanished: bool = False
    """It is in the baseline, and no test of the whole suite measured it."""


class BaselineStamp(Record):
    """Which baseline a run was held to, so that history can mark updates."""

    commit: str
    reason: str
    updated: AwareDatetime


class Run(Record):
    format: Format = FORMAT
    started: AwareDatetime
    elapsed_s: float
    source: Source
    setups: dict[str, Setup]
    """By rig name. A rig that never came up has none; a merged run has several."""
    baselines: dict[str, BaselineStamp] = {}
    """By rig name."""
    cells: list[CellResult]
    """Every selected cell. One that was not measured is here too, and is not green."""
    whole: list[str] = []
    """The rigs whose whole suite this is."""
    left_out: dict[str, list[str]] = {}
    """By rig name, cells of its baseline that are only listed as absent, and bear on no verdict.

    `compare` lists them for a run of some tests. Format 1 did so for a whole run too.
    """

    @property
    def verdict(self) -> Verdict:
        return worst(result.verdict for result in self.cells)

    @property
    def tested(self) -> "Run":
        """What its tests did, without the cells that stand in for those that vanished."""
        return self.model_copy(update={"cells": [each for each in self.cells if not each.vanished]})

    @property
    def modelled(self) -> bool:
        return any(setup.modelled for setup in self.setups.values())

    @property
    def text(self) -> str:
        return self.model_dump_json() + "\n"


def run_file(path: Path) -> Path:
    """Users name a run by its file, or by its results folder."""
    return path / RUN_FILE if path.is_dir() else path


def load_run(path: Path) -> Run:
    return load(run_file(path), Run)


def save_run(path: Path, run: Run) -> None:
    write_atomically(path, run.text)

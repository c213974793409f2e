"""What a kind of cell hands over to have one cell measured."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from joulegate.build.esp_idf.application import Application
from joulegate.errors import UsageError
from joulegate.records.cell import Cell, label
from joulegate.rigs.base import DeviceRig, Rig
from joulegate.workloads.probe import Probe

Case = dict[str, str | int]
"""Keyword arguments for a kind's `plan`."""


@dataclass(frozen=True)
class Plan:
    cell: Cell
    metrics: Sequence[str]
    probe: Callable[[Rig], Probe]
    long_run: bool = False
    """Do not stop until a rare cost has had its chance to show."""
    application: Callable[[], Application] | None = None
    """Reads the user's own build, if the cell runs that in place of Joulegate's firmware."""


def on_device(probe: Callable[[DeviceRig], Probe]) -> Callable[[Rig], Probe]:
    def checked(rig: Rig) -> Probe:
        if not isinstance(rig, DeviceRig):
            raise UsageError(f"rig {rig.setup.rig} has no device to run this test on")
        return probe(rig)

    return checked


def cell_params(case: Case) -> Case:
    return {"bytes" if name == "size" else name: value for name, value in case.items()}


def case_id(case: Case) -> str:
    return "-".join(label(*param) for param in cell_params(case).items())

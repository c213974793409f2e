"""A run together with its details."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from joulegate.records.detail import Detail, details_if_readable
from joulegate.records.run import CellResult, Run, load_run, run_file
from joulegate.verdict import Verdict


@dataclass(frozen=True)
class Results:
    run: Run
    details: Mapping[str, Detail] = field(default_factory=dict)
    """By cell id or, in a run of several rigs, by `detail_key`."""
    baseline_details: Mapping[str, Detail] = field(default_factory=dict)
    status: int = 0
    """The exit code of the pytest that made it, in which other tests may have failed."""

    @property
    def verdict(self) -> Verdict:
        return self.run.verdict

    @property
    def exit_code(self) -> int:
        return self.status or self.verdict.exit_code

    def details_on(self, rig: str) -> dict[str, Detail]:
        """By cell id."""
        found = {
            result.cell.id: detail_of(self.details, self.run, result)
            for result in self.run.cells
            if result.rig == rig
        }
        return {cell_id: detail for cell_id, detail in found.items() if detail}


def load_results(path: Path) -> Results:
    """From a run.json or its folder."""
    return Results(load_run(path), details_if_readable(run_file(path)))


def detail_key(rig: str, cell_id: str) -> str:
    return f"{cell_id} on {rig}"


def detail_of(details: Mapping[str, Detail], run: Run, result: CellResult) -> Detail | None:
    """A cell id alone will do unless two rigs ran that cell, as in a merged run of format 1."""
    if found := details.get(detail_key(result.rig, result.cell.id)):
        return found
    is_alone = sum(each.cell.id == result.cell.id for each in run.cells) == 1
    return details.get(result.cell.id) if is_alone else None

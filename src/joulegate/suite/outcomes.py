"""What became of each selected test. A test that measured nothing still has a cell in the run."""

from dataclasses import dataclass, field

from joulegate.records.cell import Cell
from joulegate.records.run import CellResult
from joulegate.verdict import Verdict, worst


@dataclass
class Outcomes:
    """Each field is by node id."""

    selected: dict[str, Cell] = field(default_factory=dict)
    """The cell that each test's name suggests."""
    results: dict[str, list[CellResult]] = field(default_factory=dict)
    failures: dict[str, str] = field(default_factory=dict)
    """Why a test was skipped, or failed other than by a verdict."""
    faults: dict[str, Verdict] = field(default_factory=dict)

    def cells(self, rig: str, stopped_by_failure: bool) -> list[CellResult]:
        # After -x, the cells that were never reached must not outrank the one that stopped it.
        so_far = worst(result.verdict for each in self.results.values() for result in each)
        outranked = so_far.exit_code > Verdict.INCONCLUSIVE.exit_code
        unreached = so_far if outranked and stopped_by_failure else None
        cells: dict[str, CellResult] = {}
        for node_id, planned in self.selected.items():
            failure = self.failures.get(node_id)
            results = self.results.get(node_id) or [
                CellResult(
                    cell=planned,
                    rig=rig,
                    test=node_id,
                    verdict=self.faults.get(node_id)
                    or (not failure and unreached)
                    or Verdict.INCONCLUSIVE,
                    reason=f"not measured: {failure or 'the run or the test ended first'}",
                )
            ]
            for result in results:
                if failure and result.comparisons:
                    reason = f"the test failed after measuring: {failure}"
                    result = result.model_copy(update={"verdict": Verdict.CRASH, "reason": reason})
                # A cell measured twice, as by a plugin that reruns, keeps its worse verdict.
                other = cells.get(result.cell.id)
                if not other or worst([other.verdict, result.verdict]) is not other.verdict:
                    cells[result.cell.id] = result
        return list(cells.values())

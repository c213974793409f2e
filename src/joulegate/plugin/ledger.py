"""Gathers the workers' messages into a run, in which every selected test is accounted for."""

import re
import sys
import time
from contextlib import suppress
from datetime import UTC, datetime

import pytest
from _pytest._io import TerminalWriter
from rich.console import Console

from joulegate.config.project import Project
from joulegate.errors import UsageError
from joulegate.plugin.message import Message
from joulegate.plugin.settings import project_of, results_dir
from joulegate.records.baseline import load_baseline
from joulegate.records.cell import Cell
from joulegate.records.detail import Detail, details_if_readable
from joulegate.records.run import RUN_FILE, BaselineStamp, CellResult, Run
from joulegate.records.setup import Setup
from joulegate.report.files import write_results
from joulegate.report.terminal import print_run
from joulegate.suite.signals import interrupt_on_sigterm, uninterrupted
from joulegate.suite.source import describe_source
from joulegate.verdict import Verdict, worst

_USES_BENCH = re.compile(rb"def test\w*\([^)]*\bbench\b")


class Ledger:
    def __init__(self, config: pytest.Config, started_s: float) -> None:
        self._config = config
        self._started_s = started_s
        self._selected: dict[str, Cell] = {}
        self._results: dict[str, list[CellResult]] = {}
        self._failures: dict[str, str] = {}
        self._faults: dict[str, Verdict] = {}
        self._details: dict[str, Detail] = {}
        self._setups: list[Setup] = []
        self._baseline: BaselineStamp | None = None
        self._usage_error = ""
        self._folder = results_dir(config)
        # Now, since on a board there is time to commit or to switch branches before the end.
        self._source = describe_source(config.rootpath)
        config.add_cleanup(interrupt_on_sigterm().close)

    def enter(self, node_id: str, text: str) -> None:
        message = Message.model_validate_json(text)
        self._selected |= message.selected
        self._results.setdefault(node_id, []).extend(message.results)
        self._details |= message.details
        self._baseline = self._baseline or message.baseline
        self._usage_error = self._usage_error or message.usage_error
        if message.failure:
            self._failures.setdefault(node_id, message.failure)
        if message.fault:
            self._faults[node_id] = message.fault
        if message.setup:
            self._setups.append(message.setup)

    def enter_uncollected(self, outcomes: dict[str, str]) -> None:
        """A file that is skipped whole, or cannot be imported, takes its tests with it."""
        for node_id, outcome in outcomes.items() if self._selected else ():
            file = self._config.rootpath / node_id.partition("::")[0]
            wanted = outcome == "failed" or not self._config.option.keyword
            if wanted and file.is_file() and _USES_BENCH.search(file.read_bytes()):
                self._selected[node_id] = Cell(workload=node_id)
                self._failures[node_id] = (
                    f"its collection {outcome.replace('skipped', 'was skipped')}"
                )

    def close(self, status: int, terminal: TerminalWriter) -> int:
        """Write and show the run, and return the exit code. `status` is pytest's own."""
        try:
            with uninterrupted():
                return self._close(status, terminal)
        except UsageError as error:
            terminal.line(f"joulegate: {error}", red=True)
            with suppress(OSError):
                if (self._folder / RUN_FILE).stat().st_mtime < self._started_s:
                    terminal.line(f"joulegate: {self._folder} still holds an earlier run")
            return error.exit_code

    def _close(self, status: int, terminal: TerminalWriter) -> int:
        if self._usage_error:
            raise UsageError(self._usage_error)
        if not self._selected:
            return status
        if len({setup.image for setup in self._setups}) > 1:
            raise UsageError("the firmware's sources changed while the workers built it; run again")
        project = project_of(self._config)
        ended_early = status not in (pytest.ExitCode.OK, pytest.ExitCode.TESTS_FAILED)
        run, folder = self._run(project, ended_early), self._folder
        before = {} if self._config.option.record else details_if_readable(project.baseline_path)
        write_results(folder, run, self._details, before, project.settings.battery)
        if not self._config.option.record:
            colour = terminal.hasmarkup
            console = Console(
                file=sys.stdout,
                width=terminal.fullwidth,
                force_terminal=colour,
                no_color=not colour,
            )
            console.print(f"\nThe report is {folder / 'report.html'}", markup=False, soft_wrap=True)
            print_run(run, console)
        return status if ended_early else run.verdict.exit_code or status

    def _run(self, project: Project, interrupted: bool) -> Run:
        rig = project.rig_name
        # After -x, the cells that were never reached must not outrank the one that stopped it.
        so_far = worst(result.verdict for each in self._results.values() for result in each)
        outranked = so_far.exit_code > Verdict.INCONCLUSIVE.exit_code
        unreached = (
            so_far if outranked and self._config.option.maxfail and not interrupted else None
        )
        cells: dict[str, CellResult] = {}
        for node_id, planned in self._selected.items():
            failure = self._failures.get(node_id)
            results = self._results.get(node_id) or [
                CellResult(
                    cell=planned,
                    rig=rig,
                    test=node_id,
                    verdict=self._faults.get(node_id)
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
        return Run(
            started=datetime.fromtimestamp(self._started_s, UTC),
            elapsed_s=round(time.time() - self._started_s, 3),
            source=self._source,
            setups={rig: self._setups[-1]} if self._setups else {},
            baselines={rig: self._baseline} if self._baseline else {},
            cells=list(cells.values()),
            left_out={rig: names} if (names := self._left_out(project, cells)) else {},
        )

    def _left_out(self, project: Project, cells: dict[str, CellResult]) -> list[str]:
        """The baseline's cells whose tests are gone, which only a whole run can tell."""
        narrowing = ("file_or_dir", "keyword", "markexpr", "deselect", "ignore", "lf", "stepwise")
        narrowed = any(self._config.getoption(name, None) for name in narrowing)
        # A test that did not get as far as measuring may stand under another name than its cell's.
        if narrowed or not self._baseline or not all(map(self._results.get, self._selected)):
            return []
        baseline = load_baseline(project.baseline_path)
        return [name for name in baseline.cells if name not in cells] if baseline else []

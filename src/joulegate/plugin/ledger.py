"""Gathers the workers' messages into a run, in which every selected test is accounted for."""

import time
from contextlib import suppress
from datetime import UTC, datetime

import pytest
from _pytest._io import TerminalWriter

from joulegate.config.project import Project
from joulegate.errors import UsageError
from joulegate.gate.coverage import as_whole_suite
from joulegate.plugin import invocation
from joulegate.plugin.message import Message
from joulegate.plugin.output import add_to_junit, save, show
from joulegate.plugin.settings import project_of
from joulegate.records.baseline import load_baseline
from joulegate.records.cell import Cell
from joulegate.records.detail import Detail
from joulegate.records.run import BaselineStamp, CellResult, Run
from joulegate.records.setup import Setup
from joulegate.report.files import set_aside
from joulegate.suite.signals import interrupt_on_sigterm, uninterrupted
from joulegate.suite.source import describe_source
from joulegate.text import printable
from joulegate.verdict import USAGE_EXIT_CODE, Verdict, worst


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
        self._concluded: Run | None = None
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

    def conclude(self, status: int, uncollected: dict[str, str]) -> None:
        """Make the run, before pytest writes its JUnit file. `status` is pytest's own."""
        with uninterrupted():
            self._enter_uncollected(uncollected)
            try:
                self._conclude(ended_early=status not in invocation.COMPLETE)
            except UsageError as error:
                self._usage_error = str(error)

    def close(self, status: int, terminal: TerminalWriter) -> int:
        """Write and show the run, and return the exit code."""
        run = self._concluded
        with uninterrupted():
            if run and run.cells and not self._usage_error and status != USAGE_EXIT_CODE:
                try:
                    return self._publish(run, status, terminal)
                except UsageError as error:
                    self._usage_error = str(error)
            if self._usage_error:
                terminal.line(printable(f"joulegate: {self._usage_error}"), red=True)
            if run and any(result.samples for result in run.cells):  # perhaps an hour's work
                with suppress(UsageError, OSError):  # the disk may be full
                    kept = set_aside(run, self._details)
                    terminal.line(f"joulegate: there are no results; the samples are in {kept}")
        return USAGE_EXIT_CODE if self._usage_error else status

    def _publish(self, run: Run, status: int, terminal: TerminalWriter) -> int:
        save(self._config, run, self._details)
        if not self._config.option.record:
            show(self._config, run, terminal)
        ended_early = status not in invocation.COMPLETE
        return status if ended_early else run.verdict.exit_code or status

    def _enter_uncollected(self, outcomes: dict[str, str]) -> None:
        """A file that is skipped whole, or cannot be imported, takes its tests with it."""
        for node_id, outcome in outcomes.items() if self._selected else ():
            file = self._config.rootpath / node_id.partition("::")[0]
            wanted = outcome == "failed" or not self._config.option.keyword
            if wanted and any(invocation.tests_ask_for_bench(file)):
                self._selected[node_id] = Cell(workload=node_id)
                self._failures[node_id] = (
                    f"its collection {outcome.replace('skipped', 'was skipped')}"
                )

    def _conclude(self, ended_early: bool) -> None:
        config = self._config
        if self._usage_error or (ended_early and not self._selected):
            return
        if len({setup.image for setup in self._setups}) > 1:
            raise UsageError("the firmware's sources changed while the workers built it; run again")
        project = project_of(config)
        if not self._selected and project.rig.tests and not config.option.rig:
            return  # only --rig looks where this rig's tests are
        self._concluded = run = self._run(project, ended_early)
        if ended_early or not invocation.is_whole_suite(config):
            return
        if config.option.record:
            self._concluded = as_whole_suite(run, project.rig_name, None)
        else:
            baseline = load_baseline(project.baseline_path)
            self._concluded = as_whole_suite(run, project.rig_name, baseline, project.rig.limits)
            add_to_junit(config, [each for each in self._concluded.cells if each.vanished])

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
        )

"""Gathers the workers' messages into a run, and writes and shows it."""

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
from joulegate.records.run import BaselineStamp, Run
from joulegate.records.setup import Setup
from joulegate.report.files import set_aside
from joulegate.signals import interrupt_on_sigterm, uninterrupted
from joulegate.suite.outcomes import Outcomes
from joulegate.suite.source import describe_source
from joulegate.text import printable
from joulegate.verdict import USAGE_EXIT_CODE


class RunWriter:
    def __init__(self, config: pytest.Config, started_s: float) -> None:
        self._config = config
        self._started_s = started_s
        self._outcomes = Outcomes()
        self._details: dict[str, Detail] = {}
        self._details_before: dict[str, Detail] = {}
        self._setups: list[Setup] = []
        self._baseline: BaselineStamp | None = None
        self._usage_error = ""
        self._notes: list[str] = []
        self._concluded: Run | None = None
        # Now, since on a board there is time to commit or to switch branches before the end.
        self._source = describe_source(config.rootpath)
        config.add_cleanup(interrupt_on_sigterm().close)

    def enter(self, node_id: str, text: str) -> None:
        message = Message.model_validate_json(text)
        self._outcomes.selected |= message.selected
        self._outcomes.results.setdefault(node_id, []).extend(message.results)
        self._notes = self._notes or message.notes
        self._details |= message.details
        self._details_before |= message.details_before
        self._baseline = self._baseline or message.baseline
        self._usage_error = self._usage_error or message.usage_error
        if message.failure:
            self._outcomes.failures.setdefault(node_id, message.failure)
        if message.fault:
            self._outcomes.faults[node_id] = message.fault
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
            for note in self._notes:
                terminal.line(note)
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
        save(self._config, run, self._details, self._details_before)
        if not self._config.option.record:
            show(self._config, run, terminal)
        ended_early = status not in invocation.COMPLETE
        return status if ended_early else run.verdict.exit_code or status

    def _enter_uncollected(self, outcomes: dict[str, str]) -> None:
        """A file that is skipped whole, or cannot be imported, takes its tests with it."""
        for node_id, outcome in outcomes.items() if self._outcomes.selected else ():
            file = self._config.rootpath / node_id.partition("::")[0]
            wanted = outcome == "failed" or not self._config.option.keyword
            if wanted and any(invocation.tests_ask_for_bench(file)):
                self._outcomes.selected[node_id] = Cell(workload=node_id)
                self._outcomes.failures[node_id] = (
                    f"its collection {outcome.replace('skipped', 'was skipped')}"
                )

    def _conclude(self, ended_early: bool) -> None:
        config = self._config
        if self._usage_error or (ended_early and not self._outcomes.selected):
            return
        if len({setup.image for setup in self._setups if setup.image}) > 1:
            raise UsageError("the firmware's sources changed while the workers built it; run again")
        project = project_of(config)
        if not self._outcomes.selected and project.rig.tests and not config.option.rig:
            return  # only --rig looks where this rig's tests are
        self._concluded = run = self._run(project, ended_early)
        if ended_early or not invocation.is_whole_suite(config):
            return
        if not invocation.uses_baseline(config):
            self._concluded = as_whole_suite(run, project.rig_name, None)
        else:
            baseline = load_baseline(project.baseline_path)
            self._concluded = as_whole_suite(run, project.rig_name, baseline, project.rig.limits)
            add_to_junit(config, [each for each in self._concluded.cells if each.vanished])

    def _run(self, project: Project, interrupted: bool) -> Run:
        rig = project.rig_name
        cells = self._outcomes.cells(rig, self._config.option.maxfail and not interrupted)
        return Run(
            started=datetime.fromtimestamp(self._started_s, UTC),
            elapsed_s=round(time.time() - self._started_s, 3),
            source=self._source,
            setups={rig: self._setups[-1]} if self._setups else {},
            baselines={rig: self._baseline} if self._baseline else {},
            cells=cells,
        )

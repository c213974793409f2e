"""The part of the plugin that ends a run: its files, its closing table and its exit code."""

import time
from collections.abc import Generator
from typing import TYPE_CHECKING

import pytest

from joulegate.config.root import SETTINGS_FILE
from joulegate.plugin import invocation, left_out
from joulegate.plugin.sweeper import SWEEPER
from joulegate.verdict import NO_TESTS_EXIT_CODE, USAGE_EXIT_CODE

if TYPE_CHECKING:
    from joulegate.plugin.run_writer import RunWriter


class Controller:
    """Sleeps until a report carries a message from a worker."""

    def __init__(self, config: pytest.Config) -> None:
        self._config = config
        self._started_s = time.time()
        self._writer: RunWriter | None = None
        self._uncollected: dict[str, str] = {}

    def pytest_runtest_logreport(self, report: pytest.TestReport | pytest.CollectReport) -> None:
        if message := getattr(report, "joulegate", None):
            self._config.stash[SWEEPER].claim()
            (self._writer or self._open_writer()).enter(report.nodeid, message)
            del report.joulegate  # pytest keeps every report

    def pytest_collectreport(self, report: pytest.CollectReport) -> None:
        if not report.passed:
            self._uncollected[report.nodeid] = report.outcome
        self.pytest_runtest_logreport(report)

    @pytest.hookimpl(optionalhook=True)
    def pytest_testnodedown(self, node: object) -> None:
        left_out.take_from(node, self._config)

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_sessionfinish(self, session: pytest.Session) -> Generator[None]:
        """Around all others, so that the rig is let go first and our verdict is printed last."""
        config, terminal = self._config, self._config.get_terminal_writer()
        if not self._writer and self._suite_is_gone(session.exitstatus):
            self._open_writer()
        if self._writer:
            self._writer.conclude(session.exitstatus, self._uncollected)
        try:
            yield
        except OSError as error:  # a full disk stops pytest's JUnit file too
            if not self._writer:
                raise
            terminal.line(f"\njoulegate: pytest could not finish: {error}", red=True)
            session.exitstatus = USAGE_EXIT_CODE
        finally:
            if self._writer:
                session.exitstatus = self._writer.close(session.exitstatus, terminal)
            status = session.exitstatus
            config.stash[SWEEPER].keep = status not in (USAGE_EXIT_CODE, NO_TESTS_EXIT_CODE)
            if status == NO_TESTS_EXIT_CODE and (config.rootpath / SETTINGS_FILE).exists():
                terminal.line(self._nothing_selected(), red=True)

    def _open_writer(self) -> "RunWriter":
        from joulegate.plugin.run_writer import RunWriter

        self._writer = RunWriter(self._config, self._started_s)
        return self._writer

    def _suite_is_gone(self, status: int) -> bool:
        """The command was the one for a rig's whole suite, and no test asked for `bench`."""
        config = self._config
        lists = invocation.only_lists(config)
        if lists or not invocation.uses_baseline(config) or status not in invocation.COMPLETE:
            return False
        ours = config.option.rig or invocation.has_suites_settings(config)
        return bool(ours) and invocation.is_whole_suite(config)

    def _nothing_selected(self) -> str:
        if reasons := "; ".join(left_out.reasons(self._config)):
            return f"joulegate: every selected test is left out, so nothing was measured: {reasons}"
        keyword = self._config.option.keyword
        why = f"no test matches -k {keyword!r}" if keyword else "no test was selected"
        return f"joulegate: {why}, so nothing was measured; `pytest --co -q` lists the tests"

"""The part of the plugin that ends a run: its files, its closing table and its exit code."""

import time
from collections.abc import Generator
from typing import TYPE_CHECKING

import pytest

from joulegate.verdict import USAGE_EXIT_CODE

if TYPE_CHECKING:
    from joulegate.plugin.ledger import Ledger


class Controller:
    """Sleeps until a report carries a message from a worker."""

    def __init__(self, config: pytest.Config) -> None:
        self._config = config
        self._started_s = time.time()
        self._ledger: Ledger | None = None
        self._uncollected: dict[str, str] = {}

    def pytest_runtest_logreport(self, report: pytest.TestReport | pytest.CollectReport) -> None:
        if message := getattr(report, "joulegate", None):
            if not self._ledger:
                from joulegate.plugin.ledger import Ledger

                self._ledger = Ledger(self._config, self._started_s)
            self._ledger.enter(report.nodeid, message)
            del report.joulegate  # pytest keeps every report

    def pytest_collectreport(self, report: pytest.CollectReport) -> None:
        if not report.passed:
            self._uncollected[report.nodeid] = report.outcome
        self.pytest_runtest_logreport(report)

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_sessionfinish(self, session: pytest.Session) -> Generator[None]:
        """Around all others, so that the rig is let go first and our verdict is printed last."""
        terminal = self._config.get_terminal_writer()
        try:
            yield
        except OSError as error:  # a full disk stops pytest's JUnit file too
            if not self._ledger:
                raise
            terminal.line(f"\njoulegate: pytest could not finish: {error}", red=True)
            session.exitstatus = USAGE_EXIT_CODE
        finally:
            if self._ledger:
                self._ledger.enter_uncollected(self._uncollected)
                session.exitstatus = self._ledger.close(session.exitstatus, terminal)
            elif session.exitstatus == pytest.ExitCode.NO_TESTS_COLLECTED and self._is_ours():
                terminal.line(self._nothing_selected(), red=True)

    def _is_ours(self) -> bool:
        return (self._config.rootpath / "joulegate.toml").exists()

    def _nothing_selected(self) -> str:
        keyword = self._config.option.keyword
        why = f"no test matches -k {keyword!r}" if keyword else "no test was selected"
        return f"joulegate: {why}, so nothing was measured; `pytest --co -q` lists the tests"

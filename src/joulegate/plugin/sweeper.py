"""Sees to it that the results folder never holds a verdict that is not this run's.

An earlier run's files go as soon as it is plain that this run is of the suite, since SIGKILL gives
no warning. A run of other tests leaves them alone.
"""

import os
import sys
from pathlib import Path

import pytest

from joulegate.errors import UsageError
from joulegate.plugin import invocation
from joulegate.report.folder import clear_results, results_in

SWEEPER = pytest.StashKey["Sweeper"]()


class Sweeper:
    def __init__(self, config: pytest.Config) -> None:
        self._config = config
        self.ours = False
        """The run is known to be of the suite."""
        self.keep = False
        """What is in the folder at the end stays. Not so after exit code 4 or 5."""

    def begin(self) -> None:
        """Before collection, which may take long, and before the conftest.py files if it can."""
        config = self._config
        if self.ours or not self._may_write():
            return
        if invocation.has_our_options(config):
            self.claim()
        elif invocation.has_suites_settings(config) and results_in(invocation.results_dir(config)):
            given, asks = config.known_args_namespace, invocation.asks_for_bench(config)
            bare = not (given.file_or_dir or given.keyword or given.markexpr)
            if asks == {True} or (bare and asks != {False}):
                self.claim()

    def claim(self) -> None:
        """Take the folder for this run."""
        if not self.ours and not invocation.only_lists(self._config):
            self.ours = True
            self._clear()

    def end(self) -> None:
        """After pytest has written its JUnit file, or has refused its command line."""
        config = self._config
        if self.keep or not self._may_write():
            return
        if (
            self.ours
            or invocation.has_our_options(config)
            or (
                invocation.has_suites_settings(config)
                and invocation.asks_for_bench(config) != {False}
            )
        ):
            self._clear()

    def _may_write(self) -> bool:
        return not (invocation.only_lists(self._config) or hasattr(self._config, "workerinput"))

    def _clear(self) -> None:
        config = self._config
        named = getattr(config.known_args_namespace, "xmlpath", None)
        junit = (
            named and config.invocation_params.dir / Path(os.path.expandvars(named)).expanduser()
        )
        try:
            clear_results(invocation.results_dir(config), junit)
        except UsageError as error:  # the run fails too, when it cannot write its own
            print(f"joulegate: {error}", file=sys.stderr)

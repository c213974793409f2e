"""Where a finished run goes: its folder, the terminal and pytest's JUnit file."""

import sys

import pytest
from _pytest._io import TerminalWriter
from _pytest.junitxml import xml_key
from rich.console import Console

from joulegate.plugin.invocation import results_dir, uses_baseline
from joulegate.plugin.settings import project_of
from joulegate.plugin.sweeper import SWEEPER
from joulegate.records.detail import Detail, details_if_readable
from joulegate.records.run import CellResult, Run
from joulegate.report.files import write_results
from joulegate.report.folder import REPORT_FILE
from joulegate.report.terminal import print_run
from joulegate.text import escape_unencodable_output


def save(
    config: pytest.Config, run: Run, details: dict[str, Detail], before: dict[str, Detail]
) -> None:
    project = project_of(config)
    before = details_if_readable(project.baseline_path) if uses_baseline(config) else before
    write_results(results_dir(config), run, details, before, project.settings.battery)
    config.stash[SWEEPER].keep = True  # even if the terminal is gone, as after `pytest | head`


def show(config: pytest.Config, run: Run, terminal: TerminalWriter) -> None:
    escape_unencodable_output()
    colour = terminal.hasmarkup
    console = Console(
        file=sys.stdout, width=terminal.fullwidth, force_terminal=colour, no_color=not colour
    )
    report = results_dir(config) / REPORT_FILE
    console.print(f"\nThe report is {report}", markup=False, soft_wrap=True)
    print_run(run, console)


def add_to_junit(config: pytest.Config, untested: list[CellResult]) -> None:
    """A failed test for each of these cells, or the file would say that all is well."""
    if not (junit := config.stash.get(xml_key, None)):
        return
    for result in untested:
        name, why = f"baseline::{result.cell.id}", f"{result.verdict}: {result.reason}"
        report = pytest.TestReport(name, ("baseline", None, name), {}, "failed", why, "call")
        junit.pytest_runtest_logreport(report)
        junit.node_reporter(report).add_property("verdict", result.verdict)
        junit.finalize(report)

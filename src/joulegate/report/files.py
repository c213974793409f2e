"""The files of a run's results folder."""

from pathlib import Path

from joulegate.config.battery import Battery
from joulegate.files import write_atomically
from joulegate.records.detail import Detail, save_details
from joulegate.records.run import RUN_FILE, Run, save_run
from joulegate.report.markdown import summary

SUMMARY_FILE = "summary.md"
REPORT_FILE = "report.html"


def write_results(
    folder: Path,
    run: Run,
    details: dict[str, Detail],
    baseline_details: dict[str, Detail],
    battery: Battery | None = None,
) -> None:
    """Write the measurements first: the rest can be drawn again from them."""
    save_details(folder / RUN_FILE, details)
    save_run(folder / RUN_FILE, run)
    write_atomically(folder / SUMMARY_FILE, summary(run, battery))

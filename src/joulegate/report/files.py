"""The files of a run's results folder."""

from contextlib import suppress
from pathlib import Path

from joulegate.config.battery import Battery
from joulegate.files import write_atomically
from joulegate.records.detail import Detail, load_details, save_details
from joulegate.records.run import RUN_FILE, Run, load_run, save_run
from joulegate.report.close_up import chosen_cells
from joulegate.report.markdown import summary
from joulegate.report.run_page import run_page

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
    record = folder / RUN_FILE
    shown = {result.cell.id for result in chosen_cells(run)}
    save_details(record, details)
    save_details(
        _baseline_of(record),
        {cell: each for cell, each in baseline_details.items() if cell in shown},
    )
    save_run(record, run)
    try:
        write_atomically(folder / SUMMARY_FILE, summary(run, battery))
        html = run_page(run, details, baseline_details, battery).html()
        write_atomically(folder / REPORT_FILE, html)
    except BaseException:
        # An earlier run's green report must not pass for this one's.
        for name in (SUMMARY_FILE, REPORT_FILE):
            with suppress(OSError):
                (folder / name).unlink()
        raise


def redraw(record: Path, battery: Battery | None = None) -> str:
    """The report of a stored run."""
    baseline_details = load_details(_baseline_of(record))
    return run_page(load_run(record), load_details(record), baseline_details, battery).html()


def _baseline_of(record: Path) -> Path:
    """A name under which to keep those details of the baseline that the report shows."""
    return record.with_suffix(".baseline.json")

"""The files of a run's results folder."""

from contextlib import suppress
from pathlib import Path

from joulegate.config.battery import Battery
from joulegate.files import write_together
from joulegate.records.detail import Detail, details_file, load_details
from joulegate.records.run import RUN_FILE, Run, load_run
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
    """Replace an earlier run's files, or leave them whole."""
    record = folder / RUN_FILE
    shown = {result.cell.id for result in chosen_cells(run)}
    before = {cell: each for cell, each in baseline_details.items() if cell in shown}
    measured: dict[Path, bytes | str] = {
        **details_file(record, details),
        **details_file(_baseline_of(record), before),
        record: run.text,
    }
    try:
        pages = {
            folder / SUMMARY_FILE: summary(run, battery),
            folder / REPORT_FILE: run_page(run, details, before, battery).html(),
        }
        write_together(measured | pages)
    except BaseException:
        write_together(measured)  # the pages can be drawn again from these
        for name in (SUMMARY_FILE, REPORT_FILE):  # an earlier run's must not pass for this one's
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

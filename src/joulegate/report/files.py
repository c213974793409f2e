"""The files of a run's results folder."""

import tempfile
from collections.abc import Mapping
from pathlib import Path

from joulegate.config.battery import Battery
from joulegate.files import write_together
from joulegate.records.detail import Detail, details_file, load_details
from joulegate.records.results import detail_key, detail_of
from joulegate.records.run import RUN_FILE, Run, load_run
from joulegate.report.close_up import chosen_cells
from joulegate.report.folder import REPORT_FILE, SUMMARY_FILE
from joulegate.report.markdown import summary
from joulegate.report.run_page import run_page


def write_results(
    folder: Path,
    run: Run,
    details: Mapping[str, Detail],
    baseline_details: Mapping[str, Detail],
    battery: Battery | None = None,
) -> None:
    """Write all of a run's files, or none. The folder was cleared when the run began."""
    record = folder / RUN_FILE
    before = {
        detail_key(result.rig, result.cell.id): detail
        for result in chosen_cells(run)
        if (detail := detail_of(baseline_details, run, result))
    }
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
    except Exception as error:
        error.add_note(f"The samples are in {set_aside(run, details)}")
        raise
    write_together(measured | pages)


def set_aside(run: Run, details: Mapping[str, Detail]) -> Path:
    """Keep the measurements of a run that ends in an error, where no one takes them for results."""
    record = Path(tempfile.mkdtemp(prefix="joulegate-unfinished-"), RUN_FILE)
    write_together({**details_file(record, details), record: run.text})
    return record


def redraw(record: Path, battery: Battery | None = None) -> str:
    """The report of a stored run."""
    baseline_details = load_details(_baseline_of(record))
    return run_page(load_run(record), load_details(record), baseline_details, battery).html()


def _baseline_of(record: Path) -> Path:
    """A name under which to keep those details of the baseline that the report shows."""
    return record.with_suffix(".baseline.json")

"""Takes a run's files out of a results folder. It loads as pytest starts, so it stays light."""

from pathlib import Path

from joulegate.errors import UsageError

SUMMARY_FILE = "summary.md"
REPORT_FILE = "report.html"

_FILES = (
    SUMMARY_FILE,
    REPORT_FILE,
    "run.json",
    "run.details.json.gz",
    "run.baseline.details.json.gz",
)
_JUNIT_MARKS = (b"<testsuite ", b'<property name="verdict"', b'<property name="modelled"')
_JUNIT_HEAD_BYTES = 1024 * 1024


def results_in(folder: Path) -> list[Path]:
    """The files that a run left there. Its JUnit file may have any name."""
    ours = [folder / name for name in _FILES if (folder / name).is_file()]
    return ours + list(filter(_is_our_junit, folder.glob("*.xml")))


def clear_results(folder: Path, junit: Path | None = None) -> None:
    """So that no one takes them for a later run's. `junit` goes too, if it is in the folder."""
    try:
        files = results_in(folder)
        if junit and junit.is_file() and junit.resolve().is_relative_to(folder.resolve()):
            files.append(junit)
        for file in files:
            file.resolve().unlink(missing_ok=True)  # a link stays, to be written through
    except OSError as error:
        raise UsageError(
            f"{folder} still holds an earlier run: cannot remove {error.filename}: {error.strerror}"
        ) from error


def _is_our_junit(path: Path) -> bool:
    try:
        if not path.is_file():
            return False
        with path.open("rb") as file:
            head = file.read(_JUNIT_HEAD_BYTES)
    except OSError:
        return False
    return all(mark in head for mark in _JUNIT_MARKS)

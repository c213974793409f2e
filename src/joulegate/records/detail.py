"""Profiles and current traces. They explain a verdict and never decide one.

They are bulky, so they live in a compressed file beside their run or baseline.
"""

import gzip
import zlib
from collections.abc import Mapping
from pathlib import Path

from joulegate.errors import UsageError
from joulegate.files import read_bytes, write_together
from joulegate.records.base import FORMAT, RECORD_LIMIT_BYTES, Format, Record, parse


class Profile(Record):
    """Where the cycles of a mean request went."""

    steps: dict[str, float] = {}
    """By handshake step, in order."""
    functions: dict[str, float] = {}
    """By function, without its callees. Empty on a rig that cannot count them."""
    paths: dict[str, float] = {}
    """By call path (`outer;inner`), without callees. The smallest are folded into their callers."""
    flash_misses: dict[str, float] = {}
    """By function, in a model of the cache. Empty unless an ESP-IDF image was emulated."""


class Waveform(Record):
    """The current through one request or phase, at even intervals."""

    duration_s: float
    current_ma: list[float]
    marks: dict[str, float] = {}
    """When each handshake step began, in seconds."""


class Breakdown(Record):
    """Where the bytes of one metric are."""

    symbols: dict[str, float] = {}
    """By function or variable. Empty on a rig that cannot tell."""
    steps: dict[str, float] = {}
    """The peak during each handshake step, in order."""


class Build(Record):
    """The user's own application. The fields are those of a `Setup`."""

    image: str
    versions: dict[str, str] = {}
    options: dict[str, str] = {}


class Detail(Record):
    steady: Profile = Profile()
    first: Profile | None = None
    """The first request after a key is loaded."""
    waveform: Waveform | None = None
    memory: dict[str, Breakdown] = {}
    """By metric."""
    application: Build | None = None
    phases: dict[str, Waveform] = {}
    """The current through a typical cycle of an application, in order."""


class Details(Record):
    format: Format = FORMAT
    cells: dict[str, Detail] = {}
    """By cell id."""


def details_path(record_path: Path) -> Path:
    return record_path.with_suffix(".details.json.gz")


def load_details(record_path: Path) -> dict[str, Detail]:
    """The details beside a run or a baseline; none if it has no such file."""
    path = details_path(record_path)
    if not path.exists():
        return {}
    try:
        text = gzip.decompress(read_bytes(path, RECORD_LIMIT_BYTES)).decode()
    except (OSError, EOFError, UnicodeDecodeError, zlib.error) as error:
        raise UsageError(f"{path}: damaged ({error}); restore or delete it") from error
    return parse(text, path, Details).cells


def details_if_readable(record_path: Path) -> dict[str, Detail]:
    """They only explain a verdict, so a damaged file costs the explanation and nothing else."""
    try:
        return load_details(record_path)
    except UsageError:
        return {}


def details_file(record_path: Path, cells: Mapping[str, Detail]) -> dict[Path, bytes]:
    """To write together with their run or baseline, so that they never explain another."""
    text = Details(cells=dict(cells)).model_dump_json()
    return {details_path(record_path): gzip.compress(text.encode(), 5, mtime=0)}


def save_details(record_path: Path, cells: Mapping[str, Detail]) -> None:
    write_together(details_file(record_path, cells))

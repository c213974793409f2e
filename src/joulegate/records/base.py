"""What all stored records share: strict validation, a format version and plain errors."""

import re
from pathlib import Path
from typing import Annotated, Final, Literal, TypeVar

from pydantic import AfterValidator, BaseModel, ConfigDict, ValidationError

from joulegate.errors import UsageError
from joulegate.files import MIB, parse_json, read_text

FORMAT: Final = 4
Format = Annotated[Literal[1, 2, 3, 4], AfterValidator(lambda _: FORMAT)]
"""Each format so far only adds to the one before, so an older file is read as it is."""
RECORD_LIMIT_BYTES = 128 * MIB


class Record(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False, defer_build=True)


R = TypeVar("R", bound=Record)


def load(path: Path, kind: type[R]) -> R:
    return parse(read_text(path, RECORD_LIMIT_BYTES), path, kind)


def parse(text: str, path: Path, kind: type[R]) -> R:
    """The record in `text`, or an error that names `path` and what is wrong with it."""
    try:
        return kind.model_validate_json(text)
    except ValidationError as error:
        raise UsageError(f"{path}{_diagnose(text, path, kind, error)}") from error


def _diagnose(text: str, path: Path, kind: type[Record], error: ValidationError) -> str:
    if not text.strip():
        return ": the file is empty"
    if conflict := re.search(r"^<{7} ", text, re.MULTILINE):
        line = text.count("\n", 0, conflict.start()) + 1
        return f":{line}: unresolved merge conflict"
    data = parse_json(text, path)
    stored = data.get("format") if isinstance(data, dict) else None
    if isinstance(stored, int) and stored > FORMAT:
        return f": format {stored} is newer than this Joulegate reads ({FORMAT}); upgrade it"
    first = error.errors()[0]
    if not first["loc"] and "recursion limit" in first["msg"]:  # pydantic's is below Python's
        return ": nested too deeply"
    where = ".".join(map(str, first["loc"]))
    return f": not a valid {kind.__name__.lower()} file ({where}: {first['msg']})"

"""Reading users' files, and writing ours so that a kill or a full disk loses nothing."""

import json
import os
import uuid
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from joulegate.errors import UsageError

KIB = 1024
MIB = 1024 * KIB


def read_bytes(path: Path, limit_bytes: int) -> bytes:
    try:
        with path.open("rb") as file:
            data = file.read(limit_bytes + 1)
    except OSError as error:
        raise UsageError(f"{path}: {error.strerror}") from error
    if len(data) > limit_bytes:
        raise UsageError(f"{path}: larger than the limit of {limit_bytes // KIB:,} KiB")
    return data


def read_text(path: Path, limit_bytes: int = MIB) -> str:
    try:
        return read_bytes(path, limit_bytes).decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise UsageError(f"{path}:{line}: not UTF-8 text; save the file as UTF-8") from error


def parse_json(text: str, path: Path) -> Any:
    try:
        return json.loads(text)
    except json.JSONDecodeError as error:
        raise UsageError(f"{path}:{error.lineno}: truncated or not JSON ({error.msg})") from error
    except RecursionError as error:
        raise UsageError(f"{path}: nested too deeply") from error
    except ValueError as error:
        raise UsageError(f"{path}: a number has too many digits") from error


def read_json(path: Path, limit_bytes: int = MIB) -> Any:
    return parse_json(read_text(path, limit_bytes), path)


def write_atomically(path: Path, data: bytes | str) -> None:
    """Replace `path` whole, or leave it as it was."""
    write_together({path: data})


def write_together(files: Mapping[Path, bytes | str]) -> None:
    """Replace none of these files until all are on the disk."""
    drafts: dict[Path, Path] = {}
    try:
        try:
            for name, data in files.items():
                if name.exists() and not name.is_file():  # a rename would replace even a device
                    raise UsageError(f"cannot write {name}: it is not a regular file")
                path = name.resolve()
                path.parent.mkdir(parents=True, exist_ok=True)
                draft = path.with_name(f".{path.name}.{uuid.uuid4().hex}.tmp")
                with draft.open("xb") as file:
                    drafts[name] = draft
                    file.write(data.encode() if isinstance(data, str) else data)
                    file.flush()
                    os.fsync(file.fileno())
            for name, draft in drafts.items():
                draft.replace(name.resolve())
        finally:
            for draft in drafts.values():
                draft.unlink(missing_ok=True)
    except OSError as error:
        raise UsageError(f"cannot write {name}: {error.strerror}") from error

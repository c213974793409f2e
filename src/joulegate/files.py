"""Reading users' files, and writing ours so that a kill or a full disk loses nothing."""

import glob
import json
import os
import tempfile
import uuid
from collections.abc import Mapping
from contextlib import ExitStack, closing
from pathlib import Path
from typing import Any

from joulegate.errors import UsageError

KIB = 1024
MIB = 1024 * KIB


def read_bytes(path: Path, limit_bytes: int) -> bytes:
    try:
        with path.open("rb") as file:
            # Python sets aside all that it is asked for. A pipe has no size.
            size = os.fstat(file.fileno()).st_size or limit_bytes
            data = file.read(min(size, limit_bytes) + 1)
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
    try:
        with ExitStack() as cleanup:
            drafts = {}
            for name, data in files.items():
                if name.exists() and not name.is_file():  # a rename would replace even a device
                    raise UsageError(f"cannot write {name}: it is not a regular file")
                drafts[name] = draft = cleanup.enter_context(closing(_Draft(name.resolve())))
                draft.write(data.encode() if isinstance(data, str) else data)
            for name in files:
                drafts[name].publish()
    except OSError as error:
        raise UsageError(f"cannot write {name}: {error.strerror}") from error


class _Draft:
    """A file's next content. It has no name in the file's folder, so SIGKILL leaves none there."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._name = f".{path.name}.{uuid.uuid4().hex}.tmp"
        self._named: Path | None = None
        path.parent.mkdir(parents=True, exist_ok=True)
        for left in path.parent.glob(f".{glob.escape(path.name)}.{'[0-9a-f]' * 32}.tmp"):
            left.unlink(missing_ok=True)
        try:
            self._descriptor = os.open(path.parent, os.O_TMPFILE | os.O_WRONLY, 0o666)
        except (OSError, AttributeError):  # on NFS, FAT or another system, the next write clears up
            self._named = path.with_name(self._name)
            self._descriptor = os.open(self._named, os.O_CREAT | os.O_EXCL | os.O_WRONLY, 0o666)

    def write(self, data: bytes) -> None:
        with os.fdopen(self._descriptor, "wb", closefd=False) as file:
            file.write(data)
        os.fsync(self._descriptor)

    def publish(self) -> None:
        (self._named or self._link()).replace(self._path)

    def close(self) -> None:
        os.close(self._descriptor)
        if self._named:
            self._named.unlink(missing_ok=True)

    def _link(self) -> Path:
        """Only a file with a name can replace another. On one file system, it gets it elsewhere."""
        try:
            return self._link_in(Path(tempfile.gettempdir()))
        except OSError:
            return self._link_in(self._path.parent)

    def _link_in(self, folder: Path) -> Path:
        # Python follows the link in /proc only if it is given a descriptor, which is then unused.
        os.link(
            f"/proc/self/fd/{self._descriptor}", folder / self._name, src_dir_fd=self._descriptor
        )
        self._named = folder / self._name
        return self._named

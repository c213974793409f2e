"""The build cache: entries named by content, and made once however many runs want them."""

import hashlib
import os
import re
import shutil
from collections.abc import Callable, Iterable, Sequence
from itertools import product
from pathlib import Path

from filelock import FileLock

from joulegate.errors import RigFault
from joulegate.paths import cache_dir

_INCLUDE = re.compile(rb'include[ \t]*["<]([^">\n\0]{1,200})[">]')


def digest(*parts: str | bytes) -> str:
    hasher = hashlib.sha256()
    for part in parts:
        data = part.encode(errors="surrogateescape") if isinstance(part, str) else part
        hasher.update(len(data).to_bytes(8) + data)
    return hasher.hexdigest()


def digest_files(root: Path, files: Iterable[Path]) -> str:
    """Of the files' names from `root` and their text, whichever line ends it has."""
    by_name = {os.path.relpath(file, root): file for file in files if file.is_file()}
    parts: list[str | bytes] = []
    for name, file in sorted(by_name.items()):
        parts += [name, file.read_bytes().replace(b"\r\n", b"\n")]
    return digest(*parts)


def included_by(sources: Iterable[Path], folders: Sequence[Path]) -> set[Path]:
    """What C files may read from beside them or from `folders`, whatever any #if says."""
    found: set[Path] = set()
    tried: set[str] = set()
    unread = [source for source in sources if source.is_file()]
    while unread:
        file = unread.pop()
        names = map(os.fsdecode, _INCLUDE.findall(file.read_bytes()))
        for folder, name in product((file.parent, *folders), names):
            if (place := os.path.normpath(f"{folder}/{name}")) not in tried:
                tried.add(place)
                if os.path.isfile(place):  # noqa: PTH113, since it takes any name
                    found.add(Path(place))
                    unread.append(Path(place))
    return found


def cached(kind: str, key: str, make: Callable[[Path], object]) -> Path:
    """The entry for `key`. If there is none, `make` writes a file or folder at the path given."""
    entry = cache_dir() / kind / key[:32]
    if entry.exists():
        return entry
    drafts = entry.with_suffix(".draft")
    try:
        entry.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(entry.with_suffix(".lock")):
            if not entry.exists():
                shutil.rmtree(drafts, ignore_errors=True)  # what a killed run left
                drafts.mkdir()
                make(drafts / entry.name)
                (drafts / entry.name).rename(entry)
                shutil.rmtree(drafts)
    except OSError as error:
        raise RigFault(f"cannot fill the build cache in {cache_dir()}: {error}") from error
    return entry

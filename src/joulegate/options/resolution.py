"""Resolves options with esp-idf-kconfig, once for each content of what it reads."""

import json
import re
import sys
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from joulegate import programs
from joulegate.cache import cached, digest, digest_files
from joulegate.errors import UsageError
from joulegate.files import read_text
from joulegate.options.bearing import is_tracked
from joulegate.options.syntax import Assignment
from joulegate.options.table import TABLE

_DEADLINE_S = 300
_HERE = Path(__file__).parent
_MENTION = re.compile(r"^\s*(?:select|imply|config)\s+(\w+)", re.MULTILINE)


class Resolution(NamedTuple):
    values: dict[str, str]
    """Each tracked option that the release has, but for strings; "n" if it is off or hidden."""
    unknown: list[str]
    """Of the names asked for, those that the release lacks."""
    dropped: dict[str, str]
    """Why each of the other assignments had no effect."""


def resolve(
    release: str, target: str, esp_idf: Path | None, app: Path, asked: Iterable[Assignment]
) -> Resolution:
    """With ESP-IDF's Kconfig, or with none by the table."""
    own = _own_kconfigs(app)
    request = {
        "release": release,
        "target": target,
        "esp_idf": esp_idf and str(esp_idf),
        "own": list(map(str, own)),
        "asked": [(each.name, '""' if each.is_string else each.value) for each in asked],
    }
    inputs = [_HERE / "kconfig.py", _HERE / "bearing.py", *own]
    inputs += sorted(esp_idf.glob("components/*/Kconfig*")) if esp_idf else [TABLE]
    key = digest(json.dumps(request), *(path.read_bytes() for path in inputs if path.is_file()))
    answer = _answer(key, request)
    # Only Kconfig knows which other files those take in.
    if (now := digest_files(Path("/"), map(Path, answer["files"]))) != answer["digest"]:
        answer = _answer(digest(key, now), request)
    return Resolution(answer["values"], answer["unknown"], answer["dropped"])


def tracked_values(config: Mapping[str, Any]) -> dict[str, str]:
    """From the form of a build's sdkconfig.json. No strings: projects keep passwords in them."""
    return {
        f"CONFIG_{name}": ("y" if value else "n") if isinstance(value, bool) else str(value)
        for name, value in config.items()
        if isinstance(value, int) and is_tracked(f"CONFIG_{name}")
    }


def _own_kconfigs(app: Path) -> list[Path]:
    """Those of the project's components that can change a tracked option."""
    folders = [app / "main", *sorted(app.glob("components/*"))]
    paths = (folder / name for folder in folders for name in ("Kconfig", "Kconfig.projbuild"))
    return [
        path
        for path in filter(Path.is_file, paths)
        if any(is_tracked(f"CONFIG_{name}") for name in _MENTION.findall(read_text(path)))
    ]


def _answer(key: str, request: Mapping[str, object]) -> Any:
    def make(path: Path) -> None:
        # In a process of its own, since Kconfig reads the environment and prints as it likes.
        (question := path.with_name("request.json")).write_text(json.dumps(request))
        command = [sys.executable, "-P", "-m", "joulegate.options.kconfig", question, path]
        if (output := programs.run(list(map(str, command)), _DEADLINE_S)) is not None:
            why = output.rpartition("\n")[2]
            raise UsageError(f"cannot read the Kconfig of ESP-IDF {request['release']}: {why}")

    return json.loads(cached("options", key, make).read_bytes())

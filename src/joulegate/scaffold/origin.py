"""Where this Joulegate was installed from, as a line that pip can install it by again."""

import json
from importlib import metadata
from pathlib import Path
from typing import NamedTuple
from urllib.parse import urlsplit
from urllib.request import url2pathname

from joulegate.errors import UsageError

_WHEELS = "vendor"


class Origin(NamedTuple):
    url: str

    @property
    def wheel(self) -> Path | None:
        """A wheel on this machine, which the project takes a copy of."""
        parts = urlsplit(self.url)
        local = parts.scheme == "file" and parts.path.endswith(".whl")
        return Path(url2pathname(parts.path)) if local else None

    @property
    def copy(self) -> Path | None:
        return Path(_WHEELS, self.wheel.name) if self.wheel else None

    @property
    def requirement(self) -> str:
        """Never the bare name: on a package index, that is nothing or a stranger's."""
        return f"./{self.copy.as_posix()}" if self.copy else f"joulegate @ {self.url}"

    @property
    def only_here(self) -> bool:
        return urlsplit(self.url).scheme.rpartition("+")[2] == "file" and not self.wheel


def given_origin(source: str) -> Origin:
    if "://" in source and not any(map(str.isspace, source)):
        return Origin(source)
    if not Path(source).exists():
        raise UsageError(f"--source {source}: give a wheel, a checkout, or a URL that pip takes")
    return Origin(Path(source).resolve().as_uri())


def installed_origin() -> Origin:
    """From the record that installers keep (PEP 610). It holds no password."""
    try:
        record = json.loads(metadata.distribution("joulegate").read_text("direct_url.json") or "{}")
    except metadata.PackageNotFoundError:
        record = {}
    if not (url := record.get("url")):
        raise UsageError("the installer did not record where Joulegate came from; give --source")
    if vcs := record.get("vcs_info"):
        url = f"{vcs['vcs']}+{url}@{vcs['commit_id']}"
    fragments = list(record.get("archive_info", {}).get("hashes", {}).items())[:1]
    if subdirectory := record.get("subdirectory"):
        fragments.append(("subdirectory", subdirectory))
    origin = Origin("#".join(filter(None, [url, "&".join(map("=".join, fragments))])))
    if origin.wheel and not origin.wheel.exists():
        raise UsageError(f"Joulegate came from {origin.wheel}, which is gone; give --source")
    return origin

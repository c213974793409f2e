"""Packs this very Joulegate for the playbook: `python -m joulegate.scaffold.bundle`.

Joulegate is on no package index, and a rig's host may not reach wherever it was installed from.
"""

import hashlib
import io
import tarfile
from collections.abc import Iterator
from pathlib import Path

import joulegate
from joulegate.files import write_atomically
from joulegate.paths import ASSETS, cache_dir

_ASSETS_ON_A_HOST = ("certs", "requirements")


def files_under(folder: Path) -> Iterator[Path]:
    """The source files in a folder, as paths relative to it."""
    for path in sorted(folder.rglob("*")):
        if path.is_file() and "__pycache__" not in path.parts:
            yield path.relative_to(folder)


def pack() -> bytes:
    """A tar file laid out as the installed package is. The same source gives the same bytes."""
    package = Path(joulegate.__file__).parent
    members = {name: package / name for name in files_under(package) if name.parts[0] != "assets"}
    for asset in _ASSETS_ON_A_HOST:
        for name in files_under(ASSETS / asset):
            members["assets" / (asset / name)] = ASSETS / asset / name
    members[Path("assets/pyproject.toml")] = ASSETS / "pyproject.toml"
    archive = io.BytesIO()
    with tarfile.open(fileobj=archive, mode="w") as tar:
        for name, path in members.items():
            data = path.read_bytes()
            member = tarfile.TarInfo(f"joulegate/{name.as_posix()}")
            member.size = len(data)
            tar.addfile(member, io.BytesIO(data))
    return archive.getvalue()


if __name__ == "__main__":
    # One file for each installation, so that two projects on one machine do not cross.
    _path = cache_dir() / "bundles" / f"{hashlib.sha256(bytes(ASSETS)).hexdigest()[:16]}.tar"
    write_atomically(_path, pack())
    print(_path)

"""A virtual environment to install Joulegate in."""

import site
import venv
from pathlib import Path


def new_environment(folder):
    """It borrows this one's dependencies, to save their download, but not its Joulegate."""
    venv.create(folder, symlinks=True)
    (packages,) = folder.glob("lib/*/site-packages")
    (borrowed := folder / "borrowed").mkdir()
    for entry in Path(site.getsitepackages()[0]).iterdir():
        if "joulegate" not in entry.name:
            (borrowed / entry.name).symlink_to(entry)
    (packages / "borrowed.pth").write_text(f"{borrowed}\n")
    return folder / "bin"

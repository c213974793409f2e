"""Which C sources a project's firmware is built from."""

from pathlib import Path

from joulegate.cache import digest_files
from joulegate.config.project import Project
from joulegate.errors import UsageError
from joulegate.files import read_text
from joulegate.paths import ASSETS
from joulegate.records.metrics import METRICS, revisions
from joulegate.records.setup import RELEASE

PACKAGED_FIRMWARE = ASSETS / "firmware"
PROTOCOL = 3
RELEASED_DIGEST = "0921acc4"
"""`packaged_digest()` as released. A test holds the two together."""

_CORE = Path("components", "joulegate")
_PORT_HEADER = _CORE / "include" / "joulegate_port.h"


def firmware_dir(project: Project) -> Path:
    """The project's own copy of Joulegate's firmware if it has one, else the packaged one."""
    firmware = project.settings.firmware
    own = firmware.directory
    if "directory" in firmware.model_fields_set and not own.is_dir():
        raise UsageError(f"{own}: no such folder, though `directory` under [firmware] names it")
    if not (own / _CORE).is_dir():
        return PACKAGED_FIRMWARE
    if f'JG_PROTOCOL "{PROTOCOL}"' not in read_text(own / _PORT_HEADER):
        raise UsageError(
            f"{own} is the firmware of another release of Joulegate; copy main/ and components/ "
            f"from {PACKAGED_FIRMWARE} over it, and make your changes again"
        )
    return own


def core_dir(project: Project) -> Path:
    return firmware_dir(project) / _CORE


def board_sources(firmware: Path) -> list[Path]:
    """All in a firmware folder that goes into a board's image, but for the options."""
    files = [firmware / "CMakeLists.txt", *firmware.glob("main/**/*")]
    files += firmware.glob("components/**/*")
    return [file for file in files if file.is_file() and not file.name.startswith(".")]


def virtual_sources() -> list[Path]:
    """The virtual rig's port. It is always the packaged one."""
    files = (PACKAGED_FIRMWARE / "virtual").rglob("*")
    return [file for file in files if file.suffix in (".c", ".cpp", ".h", ".ld")]


def packaged_digest() -> str:
    root = PACKAGED_FIRMWARE
    files = [*board_sources(root), *root.glob("sdkconfig.board*"), *virtual_sources()]
    return digest_files(root, files)[:8]


def release_identity(project: Project) -> dict[str, str]:
    """What a release of Joulegate decides of a device's figures. Its changes are not the user's."""
    # In a checkout of Joulegate, an edit to firmware/ is the very change to be measured.
    is_checkout = project.settings.firmware.directory.resolve() == PACKAGED_FIRMWARE.resolve()
    digest = RELEASED_DIGEST if is_checkout else packaged_digest()
    return {f"{RELEASE} firmware": digest, **revisions(METRICS.values())}

"""The build folder of a user's own application, and the checks before it is flashed."""

import hashlib
import re
import struct
from pathlib import Path
from typing import Any

from joulegate.build.esp_idf.efuses import refuse_burning
from joulegate.build.esp_idf.image import APP_DESCRIPTION, FILE_LIMIT_BYTES, FLASHER_FILE
from joulegate.errors import UsageError
from joulegate.files import MIB, read_bytes, read_json
from joulegate.options.sdkconfig import BUILT_CONFIG
from joulegate.records.detail import Build

_SECRET_NAME = re.compile(r"PASS|PSK|SSID|SECRET|TOKEN|KEY|CREDENTIAL|AUTH|(^|_)(PWD?|PIN|POP)$")
_SECRET_OF_URL = re.compile(r"(?<=//)[^/@]+(?=@)|(?<=\?).+|(?<=[^/]/)[^/?]{20,}")
"""Its user, its query, and a token in its path, as a webhook has."""
_INPUTS = re.compile(
    r"Kconfig.*|CMakeLists\.txt|.*\.(h|hh|hpp|inc|cmake|yml|csv|lf|ld|pem|crt|der)"
)
_USB_CONSOLES = ("ESP_CONSOLE_USB_SERIAL_JTAG", "ESP_CONSOLE_USB_CDC")
_REBUILD = "run `idf.py build`"


class Application:
    """Any ordinary build of ESP-IDF's. Nothing in it needs to know of Joulegate."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        if not (folder / FLASHER_FILE).is_file():
            raise UsageError(
                f"{folder} is not an ESP-IDF build folder: it has no {FLASHER_FILE}; {_REBUILD}"
            )
        try:
            self._read(read_json(folder / FLASHER_FILE), read_json(folder / BUILT_CONFIG, 16 * MIB))
        except (ValueError, LookupError, TypeError, AttributeError, struct.error) as error:
            raise UsageError(f"{folder} is damaged ({error!r}); {_REBUILD}") from error

    def _read(self, flasher: Any, config: dict[str, Any]) -> None:
        refuse_burning(config)
        self.target: str = config["IDF_TARGET"]
        on_usb = any(map(config.get, _USB_CONSOLES))
        self.baud: int | None = None if on_usb else config.get("ESP_CONSOLE_UART_BAUDRATE", 115200)
        """None if its console is the chip's own USB port."""
        self.secrets = _secrets(config)
        """What its options hold that its log must not give away."""

        app = self.folder / flasher["app"]["file"]
        digest = hashlib.sha256()
        for offset, name in sorted(flasher["flash_files"].items()):
            digest.update(offset.encode() + read_bytes(self.folder / name, FILE_LIMIT_BYTES))
        version, _ = APP_DESCRIPTION.unpack_from(read_bytes(app, FILE_LIMIT_BYTES))
        self.build = Build(
            image=digest.hexdigest()[:16],
            versions={"ESP-IDF": version.rstrip(b"\0").decode(errors="replace")},
            options=_options(config),
        )
        if changed := self._changed_since(app):
            how = "is newer" if changed.exists() else "is gone"
            raise UsageError(f"{self.folder} is stale: {changed} {how}; {_REBUILD}")

    def _changed_since(self, app: Path) -> Path | None:
        """A source or option that the image lacks. Times say nothing of a build made elsewhere."""
        described, log = self.folder / "project_description.json", self.folder / ".ninja_log"
        plan = self.folder / "build.ninja"
        if not all(file.is_file() for file in (described, log, plan)):
            return None
        description = read_json(described, 16 * MIB)
        if Path(description["build_dir"]).resolve() != self.folder.resolve():
            return None
        components = description.get("build_component_info", {}).values()
        own = [each for each in components if not each["dir"].startswith(description["idf_path"])]
        compiled = [Path(name) for each in own for name in each["sources"]]
        if gone := [file for file in compiled if not file.exists()]:
            return gone[0]
        project = Path(description["project_path"])
        found = [
            *(file for each in own for file in Path(each["dir"]).rglob("*")),
            project / "CMakeLists.txt",
            *project.glob("partition*.csv"),
        ]
        read = [f for f in found if _INPUTS.fullmatch(f.name) and not f.is_relative_to(self.folder)]
        dependencies = self.folder / ".ninja_deps"
        paths = dependencies.read_bytes() if dependencies.is_file() else b""
        included = [file for file in read if bytes(file) in paths]
        # Ninja's log is written by a build that fails, and by menuconfig. So it answers only for
        # the files that need not change the image.
        for files, product in (
            ([*compiled, *included, self.folder / "config" / "sdkconfig.h"], app),
            ([Path(description["config_file"])], plan),
            (read, log),
        ):
            made_s = product.stat().st_mtime
            if newer := [file for file in files if file.exists() and file.stat().st_mtime > made_s]:
                return newer[0]
        return None


def _options(config: dict[str, Any]) -> dict[str, str]:
    """Those that are on, and numbers. Strings stay behind: projects keep passwords in them."""
    return {
        f"CONFIG_{name}": "y" if value is True else str(value)
        for name, value in sorted(config.items())
        if not name.startswith("SOC_")
        if value is True or (type(value) is int and not _SECRET_NAME.search(name))
    }


def _secrets(config: dict[str, Any]) -> list[str]:
    strings = {name: value for name, value in config.items() if isinstance(value, str)}
    named = [value for name, value in strings.items() if _SECRET_NAME.search(name)]
    urls = (value for value in strings.values() if "://" in value)
    return named + [part for url in urls for part in _SECRET_OF_URL.findall(url)]

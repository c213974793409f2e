"""An ESP-IDF build folder, and the checks that it must pass before it is measured."""

import hashlib
import os
import struct
from collections.abc import Callable
from functools import cached_property
from pathlib import Path
from typing import TypeVar

from elftools.common.exceptions import ELFError

from joulegate.build.esp_idf.elf import elf_compiler, elf_sizes
from joulegate.build.esp_idf.options import CONFIG_FILES, check_options
from joulegate.build.esp_idf.recipe import (
    MANIFEST_FILE,
    Manifest,
    component_files,
    firmware_files,
    recipe_of,
    workload_files,
)
from joulegate.build.sizes import Sizes
from joulegate.config.project import SETTINGS_FILE, Project
from joulegate.errors import UsageError
from joulegate.files import MIB, read_bytes, read_json
from joulegate.options.sdkconfig import load_sdkconfig
from joulegate.records.base import load

T = TypeVar("T")

_ELF, _APP, FLASHER_FILE = "joulegate.elf", "joulegate.bin", "flasher_args.json"
FILE_LIMIT_BYTES = 128 * MIB
# The fields of esp_app_desc_t that follow the image's headers: ESP-IDF's version, the ELF's hash.
APP_DESCRIPTION = struct.Struct("144x32s32s")
_REBUILD = "build it again with `joulegate build --out DIR` and the same options"


class Image:
    def __init__(self, folder: Path) -> None:
        self.folder, self.elf = folder, folder / _ELF
        if not (folder / FLASHER_FILE).is_file():
            raise UsageError(f"{folder} is not an ESP-IDF build folder: it has no {FLASHER_FILE}")
        elf = read_bytes(self.elf, FILE_LIMIT_BYTES)
        self.elf_sha256 = hashlib.sha256(elf).hexdigest()
        try:
            version, elf_sha256 = APP_DESCRIPTION.unpack_from(
                read_bytes(folder / _APP, FILE_LIMIT_BYTES)
            )
            binaries = read_json(folder / FLASHER_FILE)["flash_files"].values()
            self.files: list[str] = [_ELF, FLASHER_FILE, *CONFIG_FILES, *map(os.fspath, binaries)]
        except (ValueError, LookupError, TypeError, AttributeError, struct.error) as error:
            raise UsageError(f"{folder} is damaged ({error}); {_REBUILD}") from error
        if elf_sha256.hex() != self.elf_sha256:
            raise UsageError(f"{folder}: {_APP} was not made from {_ELF}; {_REBUILD}")
        if missing := [name for name in self.files if not (folder / name).is_file()]:
            raise UsageError(f"{folder} lacks {', '.join(missing)}; {_REBUILD}")
        self.esp_idf: str = version.rstrip(b"\0").decode(errors="replace")

    @property
    def flash_files(self) -> dict[int, bytes]:
        """By offset."""
        named = read_json(self.folder / FLASHER_FILE)["flash_files"].items()
        return {int(at, 0): read_bytes(self.folder / name, FILE_LIMIT_BYTES) for at, name in named}

    @cached_property
    def sizes(self) -> Sizes:
        return self._read_elf(elf_sizes)

    @cached_property
    def compiler(self) -> str:
        return self._read_elf(elf_compiler)

    def _read_elf(self, read: Callable[[Path], T]) -> T:
        try:
            return read(self.elf)
        except ELFError as error:
            raise UsageError(f"{self.folder} is damaged ({error}); {_REBUILD}") from error

    @property
    def manifest(self) -> Manifest | None:
        """None for the folder of a plain `idf.py build`."""
        path = self.folder / MANIFEST_FILE
        return load(path, Manifest) if path.exists() else None

    def check_build(self, project: Project) -> None:
        """That it is safe to flash, and has the ESP-IDF and the options that were asked for."""
        wanted = load_sdkconfig(project).release
        if self.esp_idf.removesuffix("-dirty") != wanted:
            raise UsageError(
                f"the firmware is built with ESP-IDF {self.esp_idf}, but {SETTINGS_FILE} names "
                f"{wanted}; use that one, or set `esp_idf` under [firmware]"
            )
        check_options(project, self.folder)

    def check_fresh(self, project: Project) -> None:
        """That it was built from what is here now."""
        if not (manifest := self.manifest):
            why = self._doubt(project)
        elif manifest.elf_sha256 != self.elf_sha256:
            why = f"its {MANIFEST_FILE} is that of another image"
        else:
            why = recipe_of(project).difference(manifest.recipe)
        if why:
            raise UsageError(f"{self.folder} is stale: {why}; {_REBUILD}")

    def _doubt(self, project: Project) -> str | None:
        """With no manifest, only the resolved options and the files' times can tell."""
        settings = project.settings.firmware
        if project.options.mbedtls_src or settings.mbedtls or settings.patches:
            return "a plain `idf.py build` leaves out this project's own mbedTLS and patches"
        built_s = self.elf.stat().st_mtime
        sources = [
            *firmware_files(project),
            *workload_files(project),
            *(file for folder in settings.components for file in component_files(folder)),
            *load_sdkconfig(project).paths,
        ]
        newer = (file for file in sources if file.stat().st_mtime > built_s)
        return next((f"{file} is newer" for file in newer), None)

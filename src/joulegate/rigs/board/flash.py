"""Keeps two images in a board's flash, so that changing between them writes little.

The second lies 2 MiB higher. ESP-IDF's images run from any 64 KiB boundary, and the partition
table says which one the bootloader starts.
"""

import hashlib
import struct
from collections.abc import Mapping

from joulegate.build.esp_idf.image import Image

UPPER_HALF = 0x200000

# esp_partition_info_t, in ESP-IDF's esp_flash_partitions.h.
_ENTRY = struct.Struct("<2sBBII20s")
_PARTITION, _CHECKSUM = b"\xaa\x50", b"\xeb\xeb"
_APP = 0


class Flash:
    """What the board holds, as far as this run has written it."""

    def __init__(self) -> None:
        self.has_room = True
        self._lower: Image | None = None
        self._upper: Image | None = None

    def writes_for(self, image: object) -> dict[int, bytes] | None:
        """By offset, what makes the board start it. None if it must be flashed as it was built."""
        if not (self.has_room and self._lower and isinstance(image, Image)):
            return None
        files = image.flash_files
        if not (_fits_below(files) and _fits_below(self._lower.flash_files)):
            return None
        (table_at,) = (at for at, data in files.items() if data.startswith(_PARTITION))
        app_at = next(at for _, kind, _, at, *_ in _partitions(files[table_at]) if kind == _APP)
        app = files.pop(app_at)
        if image is not self._lower:
            files[table_at] = _with_app_moved(files[table_at])
            if image is not self._upper:
                files[app_at + UPPER_HALF] = app
        return files

    def forget(self) -> None:
        self._lower = self._upper = None

    def wrote(self, image: object, writes: Mapping[int, bytes] | None) -> None:
        if not isinstance(image, Image):
            self.forget()
        elif writes is None:
            self._lower, self._upper = image, None
        elif image is not self._lower:
            self._upper = image


def _partitions(table: bytes) -> list[tuple[bytes, int, int, int, int, bytes]]:
    return [each for each in _ENTRY.iter_unpack(table) if each[0] == _PARTITION]


def _fits_below(files: Mapping[int, bytes]) -> bool:
    """With one application, which is all that the packaged firmware's table has."""
    tables = (data for data in files.values() if data.startswith(_PARTITION))
    partitions = [each for table in tables for each in _partitions(table)]
    has_one_app = sum(kind == _APP for _, kind, *_ in partitions) == 1
    return has_one_app and all(at + size <= UPPER_HALF for *_, at, size, _ in partitions)


def _with_app_moved(table: bytes) -> bytes:
    moved = b"".join(
        _ENTRY.pack(magic, kind, subtype, at + UPPER_HALF * (kind == _APP), size, rest)
        for magic, kind, subtype, at, size, rest in _partitions(table)
    )
    if table[len(moved) :].startswith(_CHECKSUM):
        moved += _CHECKSUM.ljust(16, b"\xff") + hashlib.md5(moved, usedforsecurity=False).digest()
    return moved.ljust(len(table), b"\xff")

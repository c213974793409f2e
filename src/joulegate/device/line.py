"""The line protocol's framing. firmware/components/joulegate/src/line.h describes it."""

import re
import zlib
from dataclasses import dataclass

from joulegate.build.firmware import PROTOCOL
from joulegate.errors import Crash, RigFault

_FRAME = re.compile(rb"@jg(\d{1,4}) (\d{1,4}) ([0-9a-f]{8}) ([ -~]*)")


@dataclass(frozen=True)
class Line:
    verb: str
    fields: tuple[tuple[str, str], ...]

    def all(self, name: str) -> list[str]:
        return [value for field, value in self.fields if field == name]

    def get(self, name: str) -> str:
        return next(iter(self.all(name)), "")

    def number(self, name: str) -> int:
        try:
            return int(self.get(name))
        except ValueError as error:
            raise Crash(f"the device's `{self.verb}` line has no number for `{name}`") from error


def encode(verb: str, **fields: int | str | bytes) -> bytes:
    """Text and bytes both travel as hex."""
    words = [verb]
    for name, value in fields.items():
        data = value.encode() if isinstance(value, str) else value
        words.append(f"{name}={data.hex() if isinstance(data, bytes) else int(data)}")
    body = " ".join(words).encode()
    return b"@jg%d %d %08x %s\n" % (PROTOCOL, len(body), zlib.crc32(body), body)


def decode(text: bytes) -> Line | None:
    """The protocol line in a line of output. None for the device's ordinary logging."""
    frame = _FRAME.search(text)
    if not frame:
        return None
    version, length, crc, body = frame.groups()
    if (int(length), int(crc, 16)) != (len(body), zlib.crc32(body)):
        raise RigFault("a line from the device arrived damaged; check the USB cable")
    if int(version) != PROTOCOL:
        raise RigFault(f"the firmware speaks protocol {int(version)}, and Joulegate {PROTOCOL}")
    verb, *words = body.decode().split(" ")
    return Line(verb, tuple(word.partition("=")[::2] for word in words))

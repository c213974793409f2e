"""As much of the WebAssembly 1.0 binary format as the instrumenter needs."""

from collections.abc import Iterator
from functools import cached_property

HEADER = b"\0asm\1\0\0\0"
CUSTOM, TYPE, IMPORT, FUNCTION, GLOBAL, EXPORT, CODE, DATA = 0, 1, 2, 3, 6, 7, 10, 11
NO_RESULT = 0x40


def leb(value: int) -> bytes:
    """A number that is not negative, in a form that reads the same signed or unsigned."""
    encoded = bytearray()
    while value >= 0x40:
        encoded.append(value & 0x7F | 0x80)
        value >>= 7
    return bytes([*encoded, value])


def sized(data: bytes) -> bytes:
    return leb(len(data)) + data


class Reader:
    def __init__(self, data: bytes) -> None:
        self.data = data
        self.at = 0

    def __bool__(self) -> bool:
        return self.at < len(self.data)

    def byte(self) -> int:
        self.at += 1
        return self.data[self.at - 1]

    def number(self) -> int:
        value = shift = 0
        while (byte := self.byte()) & 0x80:
            value |= (byte & 0x7F) << shift
            shift += 7
        return value | byte << shift

    def sized(self) -> bytes:
        size = self.number()
        self.at += size
        return self.data[self.at - size : self.at]

    def items(self) -> Iterator["Reader"]:
        """Itself, once for each item of the vector that begins here."""
        for _ in range(self.number()):
            yield self

    def sections(self) -> Iterator[tuple[int, bytes]]:
        while self:
            yield self.byte(), self.sized()


class Module:
    """A module as wasm-ld writes it: it imports only functions, and has a name section."""

    def __init__(self, binary: bytes) -> None:
        self.sections = list(Reader(binary.removeprefix(HEADER)).sections())

    def section(self, kind: int) -> Reader:
        return Reader(dict(self.sections).get(kind, b"\0"))

    def with_section(self, kind: int, content: bytes) -> bytes:
        parts = (bytes([k]) + sized(content if k == kind else old) for k, old in self.sections)
        return HEADER + b"".join(parts)

    @cached_property
    def import_count(self) -> int:
        return self.section(IMPORT).number()

    @cached_property
    def signatures(self) -> list[tuple[int, int]]:
        """Of each function with a body: how many parameters it has, and its result type."""
        types = []
        for item in self.section(TYPE).items():
            item.byte()
            parameters, results = item.sized(), item.sized()
            types.append((len(parameters), results[0] if results else NO_RESULT))
        return [types[item.number()] for item in self.section(FUNCTION).items()]

    @cached_property
    def exports(self) -> dict[str, int]:
        """The index of each exported function, and the address of each exported variable."""
        addresses = []
        for item in self.section(GLOBAL).items():
            item.at += 3  # type, mutability, i32.const
            addresses.append(item.number())
            item.byte()
        exports = {}
        for item in self.section(EXPORT).items():
            name, is_global, index = item.sized().decode(), item.byte() == 3, item.number()
            exports[name] = addresses[index] if is_global else index
        return exports

    @cached_property
    def function_names(self) -> dict[int, str]:
        customs = (Reader(content) for kind, content in self.sections if kind == CUSTOM)
        names = next(custom for custom in customs if custom.sized() == b"name")
        functions = Reader(dict(names.sections())[1])
        return {item.number(): item.sized().decode() for item in functions.items()}

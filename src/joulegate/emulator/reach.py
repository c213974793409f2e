"""Which functions a program's entry points can reach, and which of them touch peripherals."""

from bisect import bisect_right
from collections.abc import Iterable, Iterator, Sequence

from joulegate.emulator.flow import Function
from joulegate.emulator.layout import HOST, NATIVE
from joulegate.emulator.program import Program

_NOT_TRANSLATED = (HOST, NATIVE, "_Unwind_RaiseException")
"""The last throws a C++ exception, which leaves its callers by the back door."""
_MANGLED = "_Z"


class Reach:
    def __init__(self, program: Program, entries: Iterable[int]) -> None:
        self.functions: dict[int, Function] = {}
        self.pointed_to: dict[int, int] = {}
        """What runs for each address that a call through a pointer may have."""
        self._program = program
        self._starts = [each.address for each in program.variables]
        self._scanned: set[int] = set()
        self._unread = list(entries)
        while self._unread:
            start = self._unread.pop()
            instruction_set = program.instruction_set(start)
            if instruction_set and start not in self.functions and self._is_translated(start):
                self.functions[start] = function = Function(program, start, instruction_set)
                self._unread += self.callees(function)
                self._follow(function.addresses)

    def resolve(self, target: int, caller: int | None = None) -> int:
        """What runs for a call. A replacement can still call what it replaces."""
        replacement = self._program.replacements.get(target, target)
        return target if replacement == caller else replacement

    def callees(self, function: Function) -> Iterator[int]:
        for block in function.blocks.values():
            if block.call and block.call.target is not None:
                yield self.resolve(block.call.target, function.start)

    def watched(self, peripherals: Sequence[range]) -> set[int]:
        """Those in which each access to a word must be tested for a peripheral's address.

        That is too slow to do everywhere. If one is missed, the access traps, as the rig's limit.
        """
        found: set[int] = set()
        for start, function in self.functions.items() if peripherals else ():
            has_address = any(at in each for at in function.addresses for each in peripherals)
            if has_address or "_hal_" in self._program.name(start):
                found |= {start, *self.callees(function)}  # which it may hand the address
            elif any(
                each.is_volatile_hint
                for block in function.blocks.values()
                for each in block.instructions
            ):
                found.add(start)
        return found

    def may_read_rom(self, function: Function) -> bool:
        """Whether each of its loads must be tested for a constant that the port stands in for.

        ROM itself stays closed, so any other access to it traps, as the rig's limit.
        """
        places = self._program.rom_constants
        if places and self._program.name(function.start).startswith(_MANGLED):
            return True  # libstdc++ hands round a pointer to the ctype table
        return any(at in each for each in places for at in function.addresses)

    def _is_translated(self, start: int) -> bool:
        return not self._program.name(start).startswith(_NOT_TRANSLATED)

    def _follow(self, addresses: Iterable[int]) -> None:
        """To the functions among them, and through the variables among them."""
        program, unseen = self._program, list(addresses)
        while unseen:
            address = unseen.pop()
            if address in program.functions or address in program.replacements:
                self.pointed_to[address] = self.resolve(address)
                self._unread.append(self.pointed_to[address])
            elif (place := self._data_around(address)) and place.start not in self._scanned:
                self._scanned.add(place.start)
                words = program.words(place)
                unseen += {*words[-place.start % 4 :: 4]}
                unseen += program.functions.keys() & words  # a packed table has them anywhere

    def _data_around(self, address: int) -> range | None:
        """The variable that it is in, or else the nameless data between two."""
        section = self._program.section(address)
        if not section or not section.data:
            return None
        variables, index = self._program.variables, bisect_right(self._starts, address)
        start = section.place.start
        if index:
            before = variables[index - 1]
            if address < before.address + before.size:
                return range(before.address, before.address + before.size)
            start = max(start, before.address + before.size)
        if section.instruction_set:
            return None
        return range(start, min([section.place.stop, *self._starts[index : index + 1]]))

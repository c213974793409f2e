"""Reads what firmware/virtual/probe.c and heap.c have counted, out of the firmware's memory."""

import struct
from collections import Counter
from itertools import compress

from joulegate.build.bundled.costs import TICKS_PER_CYCLE
from joulegate.build.bundled.wasm import Module
from joulegate.rigs.base import MemoryUse

_PATH = struct.Struct("<QHHI")  # `path` in probe.c
_EVENT = struct.Struct("<IIi")  # `jg_event` in virtual.h
_STACK, _HEAP = 1, 2
_HOLDING_WORDS = 3  # `holding` in heap.c
_ALLOCATORS = ("malloc", "calloc", "realloc", "mbedtls_calloc")
_CALLERS_NAMED = 4


class Counts:
    """Of one boot."""

    def __init__(self, memory: memoryview, module: Module) -> None:
        self._memory = memory
        self._at = module.exports
        self._names = module.function_names
        self._callers = [0]
        self._paths = [""]

    def take_profile(self) -> dict[str, float]:
        """Cycles by call path since the last call, without callees."""
        count = self._read_paths()
        ticks = self._memory[self._at["jg_paths"] :][: count * _PATH.size].cast("Q")[::2]
        spent = ticks.tolist()
        profile: dict[str, float] = {}
        for index in compress(range(1, count), spent[1:]):
            path = self._paths[index]  # static functions in different files may share a name
            profile[path] = profile.get(path, 0) + spent[index] / TICKS_PER_CYCLE
        ticks[:] = memoryview(bytes(8 * count)).cast("Q")
        return profile

    def take_memory(self) -> MemoryUse:
        count = self._read_paths()
        words = self._words("jg_holdings", count * _HOLDING_WORDS).tolist()
        now, then, peaks = (words[n::_HOLDING_WORDS] for n in range(_HOLDING_WORDS))
        (latest,) = self._words("jg_peak_count")
        heap_now: Counter[str] = Counter()
        heap_at_peak: Counter[str] = Counter()
        for index in {*compress(range(count), now), *compress(range(count), then)}:
            owner = self._owner(index)
            heap_now[owner] += now[index]
            heap_at_peak[owner] += then[index] if peaks[index] == latest else now[index]
        stack = self._frames(*_EVENT.unpack_from(self._memory, self._at["jg_deepest"])[1:])
        _EVENT.pack_into(self._memory, self._at["jg_deepest"], 0, 0, 0)
        self._words("jg_highest_peak")[0] = 0
        return MemoryUse(+heap_at_peak, +heap_now, stack)

    def memory_fault(self) -> str | None:
        """Why the firmware trapped, if it was for lack of stack or heap."""
        memory, path, size = _EVENT.unpack_from(self._memory, self._at["jg_fault"])
        self._read_paths()
        if memory == _STACK:
            ((function, own),) = self._frames(path, size).most_common(1)
            *callers, _ = self._paths[path].partition(function)[0].split(";")
            under = f", under {' > '.join(callers[-_CALLERS_NAMED:])}" if callers else ""
            return f"stack overflow in {function}, which takes {own:,} B of {size:,} B{under}"
        if memory == _HEAP:
            held, (limit,) = self.take_memory().heap_now, self._words("jg_heap_limit")
            most = "".join(
                f"; {function} holds the most, {own:,} B"
                for function, own in Counter(held).most_common(1)
            )
            free = limit - sum(held.values())
            return f"out of memory in {self._owner(path)}: {size:,} B wanted, {free:,} B free{most}"
        return None

    def _words(self, variable: str, count: int = 1) -> "memoryview[int]":
        return self._memory[self._at[variable] :][: 4 * count].cast("i")

    def _read_paths(self) -> int:
        """Name the paths that are new, and return how many there are."""
        count = self._words("jg_last_path")[0] + 1
        table = self._memory[self._at["jg_paths"] :][: count * _PATH.size]
        for _, caller, _, function in _PATH.iter_unpack(table[len(self._paths) * _PATH.size :]):
            name = self._names[function]
            self._callers.append(caller)
            self._paths.append(f"{self._paths[caller]};{name}" if caller else name)
        return count

    def _function(self, path: int) -> str:
        return self._paths[path].rpartition(";")[2]

    def _owner(self, path: int) -> str:
        while self._function(path) in _ALLOCATORS:
            path = self._callers[path]
        return self._function(path)

    def _frames(self, path: int, size: int) -> Counter[str]:
        """What each function on a path takes of a stack of this size."""
        frames: Counter[str] = Counter()
        of_callers = self._words("jg_stack_of_callers", len(self._paths))
        while path:
            frames[self._function(path)] += size - of_callers[path]
            size, path = of_callers[path], self._callers[path]
        return frames

"""Rewrites a module so that it counts what it executes, by call path.

Each basic block adds its cost to a local, which costs next to nothing. The local is added to
`jg_ticks` before every call, so the count is exact wherever firmware can read the clock, and
firmware/virtual/probe.c books it to the current path on the way in and out of each function.
Another local keeps the lowest value that the function gives the stack pointer.
"""

from collections.abc import Sequence

from joulegate.build.bundled.wasm import CODE, Module, Reader, leb, sized

UNCOUNTED = ("jg_probe_", "jg_model_", "jg_line_")

BLOCK, LOOP, IF, ELSE, END = 0x02, 0x03, 0x04, 0x05, 0x0B
BR, BR_IF, BR_TABLE, RETURN, CALL, CALL_INDIRECT = range(0x0C, 0x12)
SELECT, LOCAL_GET, LOCAL_SET, GLOBAL_GET, GLOBAL_SET, I32_LT_S = 0x1B, 0x20, 0x21, 0x23, 0x24, 0x48
I64_LOAD, I64_STORE, I32_CONST, I64_CONST, I64_ADD = 0x29, 0x37, 0x41, 0x42, 0x7C
I32, I64 = 0x7F, 0x7E

_ENDS_BLOCK = frozenset([LOOP, IF, ELSE, END, BR, BR_IF, BR_TABLE, RETURN])
_FLOAT_BYTES = {0x43: 4, 0x44: 8}
_NUMBERS = dict.fromkeys([BLOCK, LOOP, IF, BR, BR_IF, CALL, *range(0x20, 0x25)], 1)
_NUMBERS |= dict.fromkeys(range(0x3F, 0x43), 1)
_NUMBERS |= dict.fromkeys([CALL_INDIRECT, *range(0x28, 0x3F)], 2)
_LAST_OPCODE = 0xBF


def instrument(module: Module, opcode_ticks: Sequence[int]) -> bytes:
    bodies = []
    for offset, item in enumerate(module.section(CODE).items()):
        index, body = module.import_count + offset, item.sized()
        if not module.function_names[index].startswith(UNCOUNTED):
            body = _Function(module, index, body).counted(opcode_ticks)
        bodies.append(sized(body))
    return module.with_section(CODE, leb(len(bodies)) + b"".join(bodies))


def _op(opcode: int, *numbers: int) -> bytes:
    return bytes([opcode]) + b"".join(map(leb, numbers))


_STACK_POINTER = _op(GLOBAL_GET, 0)  # the only global that C code has


class _Function:
    def __init__(self, module: Module, index: int, body: bytes) -> None:
        self._exports = module.exports
        self._index = index
        self._code = Reader(body)
        parameters, self._result = module.signatures[index - module.import_count]
        self._locals = [(item.number(), item.byte()) for item in self._code.items()]
        self._sum = parameters + sum(count for count, _ in self._locals)
        self._caller = self._sum + 1
        self._lowest = self._sum + 2
        self._locals += [(1, I64), (2, I32)]
        self._calls = self._has_frame = False

    def counted(self, opcode_ticks: Sequence[int]) -> bytes:
        code = self._rewrite(opcode_ticks)
        lowest = _op(LOCAL_GET, self._lowest) if self._has_frame else _STACK_POINTER
        index, total = _op(I32_CONST, self._index), _op(LOCAL_GET, self._sum) + lowest
        if self._calls:
            before = index + self._call("enter") + _op(LOCAL_SET, self._caller)
            after = _op(LOCAL_GET, self._caller) + total + self._call("leave")
        else:
            before, after = b"", index + total + self._call("leaf")
        if self._has_frame:
            before += _STACK_POINTER + _op(LOCAL_SET, self._lowest)
        declared = b"".join(leb(count) + bytes([kind]) for count, kind in self._locals)
        # The body's own `end` now closes a block, and every way out leads through `after`.
        wrapped = before + bytes([BLOCK, self._result]) + code + after + bytes([END])
        return leb(len(self._locals)) + declared + wrapped

    def _rewrite(self, opcode_ticks: Sequence[int]) -> bytes:
        code, out = self._code, bytearray()
        depth = owed = 0
        while code:
            start, opcode = code.at, self._step()
            owed += opcode_ticks[opcode]
            if opcode in (CALL, CALL_INDIRECT):
                out += self._add(owed) + self._flush()
                owed, self._calls = 0, True
            elif opcode in _ENDS_BLOCK:
                out += self._add(owed)
                owed = 0
            out += _op(BR, depth) if opcode == RETURN else code.data[start : code.at]
            if opcode == GLOBAL_SET:
                out += self._keep_lowest()
                self._has_frame = True
            depth += (BLOCK <= opcode <= IF) - (opcode == END)
        return bytes(out)

    def _step(self) -> int:
        """Move past one instruction, and return its opcode."""
        code = self._code
        opcode = code.byte()
        if opcode > _LAST_OPCODE:
            raise ValueError(f"opcode {opcode:#x} is not WebAssembly 1.0")
        for _ in range(code.number() + 1 if opcode == BR_TABLE else _NUMBERS.get(opcode, 0)):
            code.number()
        code.at += _FLOAT_BYTES.get(opcode, 0)
        return opcode

    def _add(self, ticks: int) -> bytes:
        if not ticks:
            return b""
        added = _op(LOCAL_GET, self._sum) + _op(I64_CONST, ticks) + _op(I64_ADD)
        return added + _op(LOCAL_SET, self._sum)

    def _keep_lowest(self) -> bytes:
        both = _STACK_POINTER + _op(LOCAL_GET, self._lowest)
        return both + both + _op(I32_LT_S) + _op(SELECT) + _op(LOCAL_SET, self._lowest)

    def _flush(self) -> bytes:
        zero, address = _op(I32_CONST, 0), self._exports["jg_ticks"]
        total = zero + _op(I64_LOAD, 3, address) + _op(LOCAL_GET, self._sum) + _op(I64_ADD)
        stored = zero + total + _op(I64_STORE, 3, address)
        return stored + _op(I64_CONST, 0) + _op(LOCAL_SET, self._sum)

    def _call(self, probe: str) -> bytes:
        return _op(CALL, self._exports[probe])

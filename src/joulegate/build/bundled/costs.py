"""What each operation costs on an ESP32, each beside its source. See docs/virtual-rig.md."""

from dataclasses import dataclass

TICKS_PER_CYCLE = 64
"""Costs are summed as whole ticks, so that they can be fractions of a cycle."""


@dataclass(frozen=True)
class Costs:
    """In CPU cycles. `python -m bench.model --fit` derives them from the timings in bench/data/."""

    simple: float = 1.18
    """A 32-bit add, compare, shift or logical operation."""
    memory: float = 1.58
    """A load or a store."""
    branch: float = 5.87
    """With the comparison's result to wait for, and the pipeline and cache line to refill."""
    call: float = 15
    """A call with its return."""
    wide: float = 2.66
    """A 64-bit add, compare, shift or logical operation."""
    multiply: float = 1.7
    """A 32-bit one. A 64-bit product counts as two."""
    divide: float = 12
    """The timings hold too few divisions to say much: this is near its starting guess."""
    heap_call: float = 326
    """One `malloc` or `free`."""
    engine_wake: float = 2070
    """Locking the RSA accelerator, clocking it, and waiting for it to clear its memory."""
    engine_word: float = 38.7
    """Moving one word to or from the accelerator."""
    engine_step: float = 0.452
    """An operation on n words takes the accelerator n squared of these."""


COSTS = Costs()


def ticks(cycles: float) -> int:
    return round(cycles * TICKS_PER_CYCLE)


def opcode_ticks(costs: Costs) -> list[int]:
    """The cost of each WebAssembly opcode.

    Locals, constants and changes of width are free: on the chip they are registers and immediates.
    """
    kinds = [
        (costs.branch, [0x04, *range(0x0C, 0x0F)]),
        (costs.call, [0x10, 0x11]),
        (costs.memory, range(0x28, 0x3F)),
        (2 * costs.memory, [0x29, 0x2B, 0x37, 0x39]),  # 64 bits at a time
        (costs.simple, [0x1B, *range(0x45, 0x50), *range(0x5B, 0x79), *range(0x8B, 0xA7)]),
        (costs.wide, [*range(0x50, 0x5B), *range(0x79, 0x8B)]),
        (costs.multiply, [0x6C]),
        (2 * costs.multiply, [0x7E]),  # the low and the high word
        (costs.divide, [*range(0x6D, 0x71), *range(0x7F, 0x83)]),
    ]
    table = [0] * 256
    for cycles, opcodes in kinds:
        for opcode in opcodes:
            table[opcode] = ticks(cycles)
    return table

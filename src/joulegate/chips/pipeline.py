"""The model of a CPU: what instructions cost."""

from dataclasses import dataclass

TICKS_PER_CYCLE = 64
"""Costs are summed as whole ticks, so that they can be fractions of a cycle."""


def ticks(cycles: float) -> int:
    return round(cycles * TICKS_PER_CYCLE)


@dataclass(frozen=True)
class Pipeline:
    """In cycles. Every instruction costs the first, and each of the others comes on top."""

    instruction: float = 1
    load: float = 0
    store: float = 0
    compare: float = 0
    """RV32's `slt` and its like, which make a 0 or a 1. The ESP32 needs a branch for that."""
    shift_left: float = 0
    """RV32's `slli`. It can be less than 0: Xtensa has it within `addx4`, `extui` and `src`."""
    multiply: float = 0
    multiply_high: float = 0
    divide: float = 0
    float_operation: float = 0
    float_divide: float = 0
    special: float = 0
    """An access to a special register, or a barrier."""
    load_use: float = 0
    """An instruction that needs what the one before it loads."""
    late_load_use: float = 0
    """The same with one instruction between them."""
    multiply_use: float = 0
    """An instruction that needs the product of the one before it."""
    branch: float = 0
    """A conditional one, taken or not."""
    taken: float = 0
    """A branch that is taken, or a jump."""
    call: float = 0
    """A call, or a return."""
    window_spill: float = 0
    """Xtensa's handler, when it moves a window of registers to the stack or back."""

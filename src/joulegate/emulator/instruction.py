"""What an instruction set tells the translator."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import NamedTuple

from joulegate.emulator.expressions import NOTHING, Effect, Register, Value, apply, do


class Kind(Enum):
    """What an instruction costs. Each but the first is named after a field of `Pipeline`."""

    SIMPLE = auto()
    LOAD = auto()
    STORE = auto()
    COMPARE = auto()
    SHIFT_LEFT = auto()
    MULTIPLY = auto()
    MULTIPLY_HIGH = auto()
    DIVIDE = auto()
    FLOAT_OPERATION = auto()
    FLOAT_DIVIDE = auto()
    SPECIAL = auto()


class Flow(Enum):
    NEXT = auto()
    BRANCH = auto()
    """To `target`, if `condition` holds."""
    JUMP = auto()
    """To `target` or `pointer`: a place in this function, or another function as a tail call."""
    CALL = auto()
    """Of `target` or `pointer`."""
    RETURN = auto()
    INLINE_CALL = auto()
    """Of a helper that has no branches and keeps no calling convention, as -msave-restore's."""
    INLINE_RETURN = auto()
    CRASH = auto()
    """The chip would panic, as at `ill` or `ebreak`."""
    UNKNOWN = auto()
    """We do not understand it. That stops the cell only if it is reached."""


@dataclass(frozen=True, slots=True)
class Access:
    """A load into `register`, or a store of `value`, at `base + offset`."""

    base: Value
    offset: int
    size: int
    register: Register | None = None
    value: Value | None = None
    signed: bool = False

    @property
    def effect(self) -> Effect:
        """If the address is one of memory."""
        base, offset = self.operands
        width = "" if self.size == 4 else str(8 * self.size)
        if self.value:
            return do(f"i32.store{width} offset={offset}", base, self.value)
        assert self.register
        sign = width and ("_s" if self.signed else "_u")
        return self.register.set(apply(f"i32.load{width}{sign} offset={offset}", base))

    @property
    def operands(self) -> tuple[Value, int]:
        """The base and offset for WebAssembly, whose own offsets cannot be negative."""
        return (self.base, self.offset) if self.offset >= 0 else (self.address, 0)

    @property
    def address(self) -> Value:
        return self.base + self.offset


@dataclass(frozen=True, slots=True)
class Sum:
    """`base + offset`; with no base, a constant. It lets the translator follow addresses."""

    base: Register | None
    offset: int


STEPS = ("add", "lt_u", "mul", "mul_high")
"""What compilers make of unsigned 64-bit products and sums."""


class Arithmetic(NamedTuple):
    step: str
    result: Register
    left: Register
    right: Register


@dataclass(frozen=True, slots=True)
class Loop:
    """A loop with no overhead: code that runs on into `end` goes back to `start`, if `again`."""

    start: int
    end: int
    again: Value
    step: Effect
    """Done on each way back."""


@dataclass(frozen=True, slots=True)
class Instruction:
    """It does its `access`, then its `effect`, and then follows its `flow`."""

    size: int
    effect: Effect = NOTHING
    kind: Kind = Kind.SIMPLE
    access: Access | None = None
    flow: Flow = Flow.NEXT
    condition: Value | None = None
    target: int | None = None
    pointer: Sum | None = None
    arguments: Sequence[Register] = ()
    """Of a call, as the caller names them. The results come back in the first of them."""
    sets: tuple[Register, Sum] | None = None
    """What `effect` does, if that is to load a constant, add one, or copy a register."""
    arithmetic: Arithmetic | None = None
    """The same, if it is one of those. It lets the translator make them whole again."""
    literal: int | None = None
    """Where it loads that constant from, if it does."""
    divisor: Value | None = None
    """Of a division that does not trap when that is zero."""
    loop: Loop | None = None
    opens_window: bool = False
    """It is Xtensa's `entry`. The function's return closes the window."""
    is_volatile_hint: bool = False
    """Compilers put it beside volatile accesses, so its function may touch a peripheral."""
    whole: Effect = field(init=False)
    """Its access and its effect, and the registers that its flow reads."""

    def __post_init__(self) -> None:
        whole = self.access.effect + self.effect if self.access else self.effect
        if asked := self.condition or (self.pointer and self.pointer.base):
            whole += Effect(reads=asked.reads)
        object.__setattr__(self, "whole", whole)


Read = Callable[[int, int], int]
"""The little-endian number of so many bytes at an address in the image, or 0 outside it."""


@dataclass(frozen=True)
class InstructionSet:
    decode: Callable[[Read, int], Instruction]
    """The instruction at an address."""
    registers: Sequence[Register]
    stack_pointer: Register
    arguments: Sequence[Register]
    """As the callee names them. Here and in a call, their numbers follow one another."""
    result_count: int
    private_results: Sequence[Register] = ()
    """Others among the arguments, in which a compiler may return values within one file."""
    saved_registers: int = 0
    """Those that a callee saves on the stack before it uses them, a bit for each."""
    fixed_registers: Mapping[str, Register] = field(default_factory=dict)
    """Those that always hold the value of a symbol, by its name."""
    special_at_reset: Mapping[int, int] = field(default_factory=dict)
    """The words of `expressions.special` that are not zero when a task starts."""

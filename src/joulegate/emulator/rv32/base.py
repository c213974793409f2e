"""The integer instructions: RV32I, M, A, and the few control registers that a task uses."""

from collections.abc import Callable

from joulegate.emulator.expressions import (
    NOTHING,
    WORD,
    Register,
    Value,
    apply,
    as_value,
    choose,
    do,
    high_product,
    set_special,
    special,
)
from joulegate.emulator.instruction import STEPS, Access, Arithmetic, Flow, Instruction, Kind, Sum
from joulegate.emulator.rv32 import floats
from joulegate.emulator.rv32 import opcodes as op
from joulegate.emulator.rv32.operands import (
    ARGUMENTS,
    HELPER_LINK,
    RETURN_ADDRESS,
    STACK_POINTER,
    Fields,
    X,
    get,
    put,
    sum_of,
)

Decoded = Instruction | Callable[[int], Instruction]
"""One that depends on its address is a function of that."""

_SCRATCH = X[0]  # which nothing else reads
_OPERATIONS = {0: "add", 1: "shl", 2: "lt_s", 3: "lt_u", 4: "xor", 5: "shr_u", 6: "or", 7: "and"}
_OTHER_OPERATIONS = {0: "sub", 5: "shr_s"}
_CONDITIONS = {0: "eq", 1: "ne", 4: "lt_s", 5: "ge_s", 6: "lt_u", 7: "ge_u"}
_ATOMIC_OPERATIONS = {0: "add", 4: "xor", 8: "or", 12: "and"}
_ATOMIC_CHOICES = {16: "lt_s", 20: "gt_s", 24: "lt_u", 28: "gt_u"}
_KEPT_REGISTERS = {0x300: 1, 0x304: 2, 0xF14: 3}
"""mstatus, mie and mhartid, and where each is kept."""
_CYCLE_COUNTERS = (0x7E2, 0x802, 0xB00, 0xC00)
"""Espressif's for machine and user mode, and the standard ones."""


def decode(word: int, size: int) -> Decoded:
    return _decode(Fields(word), size) or Instruction(size, flow=Flow.UNKNOWN)


def _decode(f: Fields, size: int) -> Decoded | None:
    width = 1 << (f.funct3 & 3)
    match f.opcode:
        case _ if f.word in (op.BREAKPOINT, op.ILLEGAL):
            return Instruction(size, flow=Flow.CRASH)
        case op.UPPER:
            return _constant(size, f.rd, f.word & ~0xFFF)
        case op.UPPER_PLUS_PC:
            return lambda address: _constant(size, f.rd, address + (f.word & ~0xFFF) & WORD)
        case op.IMMEDIATE if f.funct3 == 0:
            sets = X[f.rd], sum_of(f.rs1, f.immediate)
            value = get(f.rs1) + f.immediate if f.immediate else get(f.rs1)
            return Instruction(size, put(f.rd, value if f.rs1 else f.immediate), sets=sets)
        case op.IMMEDIATE:
            is_shift = f.funct3 & 3 == 1
            return _arithmetic(f, size, f.funct7 if is_shift else 0, as_value(f.immediate))
        case op.REGISTER if f.funct7 == 1:
            return _product_or_quotient(f, size)
        case op.REGISTER:
            return _arithmetic(f, size, f.funct7, get(f.rs2))
        case op.LOAD if f.funct3 in (0, 1, 2, 4, 5):
            return _load(f, size, width)
        case op.STORE if f.funct3 < 3:
            store = Access(get(f.rs1), f.store_offset, width, value=get(f.rs2))
            return Instruction(size, kind=Kind.STORE, access=store)
        case op.BRANCH if f.funct3 in _CONDITIONS:
            test = apply(f"i32.{_CONDITIONS[f.funct3]}", get(f.rs1), get(f.rs2))
            offset = f.branch_offset
            return lambda at: Instruction(
                size, flow=Flow.BRANCH, condition=test, target=at + offset
            )
        case op.JUMP | op.JUMP_REGISTER:
            return _jump(f, size)
        case op.FENCE if f.funct3 == 0:
            return Instruction(size, kind=Kind.SPECIAL)
        case op.ATOMIC if f.funct3 == 2:
            return _atomic(f, size)
        case op.SYSTEM if f.funct3 & 3:
            return _control_register(f, size)
    return floats.decode(f, size)


def _constant(size: int, rd: int, value: int) -> Instruction:
    return Instruction(size, put(rd, value), sets=(X[rd], Sum(None, value)))


def _load(f: Fields, size: int, width: int) -> Instruction | None:
    if f.rd == STACK_POINTER:  # `longjmp`, or a switch of tasks
        return None
    register = X[f.rd] if get(f.rd) is X[f.rd] else _SCRATCH
    load = Access(get(f.rs1), f.immediate, width, register, signed=f.funct3 < 2)
    effect = put(f.rd, register) if register is _SCRATCH else NOTHING
    return Instruction(size, effect, Kind.LOAD, load)


def _arithmetic(f: Fields, size: int, variant: int, right: Value) -> Instruction | None:
    if name := {0: _OPERATIONS, 32: _OTHER_OPERATIONS}.get(variant, {}).get(f.funct3):
        effect = put(f.rd, apply(f"i32.{name}", get(f.rs1), right))
        return Instruction(size, effect, _kind_of(f, name), arithmetic=_as_step(f, name, right))
    return None


def _kind_of(f: Fields, name: str) -> Kind:
    if name == "shl" and f.opcode == op.IMMEDIATE:
        return Kind.SHIFT_LEFT
    return Kind.COMPARE if name.startswith("lt_") else Kind.SIMPLE


def _as_step(f: Fields, name: str, right: Value) -> Arithmetic | None:
    match name, get(f.rd), get(f.rs1), right:
        case _, Register() as result, Register() as left, Register() as other if name in STEPS:
            return Arithmetic(name, result, left, other)
    return None


def _product_or_quotient(f: Fields, size: int) -> Instruction:
    left, right = get(f.rs1), get(f.rs2)
    if f.funct3 == 0:
        return Instruction(
            size, put(f.rd, left * right), Kind.MULTIPLY, arithmetic=_as_step(f, "mul", right)
        )
    if f.funct3 < 4:
        signs = ("ss", "su", "uu")[f.funct3 - 1]
        effect = put(f.rd, high_product(left, right, signs))
        step = _as_step(f, "mul_high", right) if signs == "uu" else None
        return Instruction(size, effect, Kind.MULTIPLY_HIGH, arithmetic=step)
    # WebAssembly would trap on a zero divisor, and on the one quotient that overflows.
    name = ("div_s", "div_u", "rem_s", "rem_u")[f.funct3 - 4]
    harmless = right
    if name == "div_s":
        harmless = choose(apply("i32.or", left ^ 1 << 31, right + 1), right, 1)
    result = apply(f"i32.{name}", left, choose(right, harmless, 1))
    by_zero = WORD if name.startswith("div") else left
    return Instruction(size, put(f.rd, choose(right, result, by_zero)), Kind.DIVIDE, divisor=right)


def _jump(f: Fields, size: int) -> Decoded | None:
    flows = {0: Flow.JUMP, RETURN_ADDRESS: Flow.CALL, HELPER_LINK: Flow.INLINE_CALL}
    if not (flow := flows.get(f.rd)) or (f.opcode == op.JUMP_REGISTER and f.funct3):
        return None
    if f.opcode == op.JUMP:
        offset = f.jump_offset
        return lambda at: Instruction(size, flow=flow, target=at + offset, arguments=ARGUMENTS)
    if flow is Flow.JUMP and not f.immediate and f.rs1 in (RETURN_ADDRESS, HELPER_LINK):
        return Instruction(size, flow=Flow.INLINE_RETURN if f.rs1 == HELPER_LINK else Flow.RETURN)
    return Instruction(size, flow=flow, pointer=sum_of(f.rs1, f.immediate), arguments=ARGUMENTS)


def _atomic(f: Fields, size: int) -> Instruction | None:
    """There is one task, so a conditional store always succeeds."""
    address, operand, old = get(f.rs1), get(f.rs2), _SCRATCH
    kind, result = f.funct7 >> 2, put(f.rd, old)
    if kind == 2:
        new: Value = old
    elif kind in (1, 3):
        new, result = operand, result if kind == 1 else put(f.rd, 0)
    elif kind in _ATOMIC_OPERATIONS:
        new = apply(f"i32.{_ATOMIC_OPERATIONS[kind]}", old, operand)
    elif kind in _ATOMIC_CHOICES:
        new = choose(apply(f"i32.{_ATOMIC_CHOICES[kind]}", old, operand), old, operand)
    else:
        return None
    effect = old.set(apply("i32.load", address))
    if new is not old:
        effect += do("i32.store", address, new)
    return Instruction(size, effect + result, Kind.SPECIAL)


def _control_register(f: Fields, size: int) -> Instruction | None:
    number, action = f.word >> 20, f.funct3 & 3
    if number in _CYCLE_COUNTERS and action > 1 and not f.rs1:
        return Instruction(size, put(f.rd, apply("call $cycle_count")), Kind.SPECIAL)
    if not (place := _KEPT_REGISTERS.get(number)):
        return None
    operand, old = as_value(f.rs1) if f.funct3 & 4 else get(f.rs1), _SCRATCH
    new = (operand, old | operand, old & (operand ^ WORD))[action - 1]
    effect = old.set(special(place)) + set_special(place, new) + put(f.rd, old)
    return Instruction(size, effect, Kind.SPECIAL)

"""Cycles by call path, the stack's depth and the flash cache's misses, on code worked by hand."""

import random
from collections import OrderedDict

import pytest

from joulegate.chips.flash_cache import Cache
from joulegate.chips.pipeline import TICKS_PER_CYCLE, Pipeline
from joulegate.emulator.target import Target
from tests.support import rv32


def assembled(folder, **functions):
    text = "".join(
        f".globl {name}\n.type {name},@function\n{name}: {body}\n.size {name},.-{name}\n"
        for name, body in functions.items()
    )
    return rv32.build(folder, text, suffix="s")


def calling(*names, frame=16):
    body = ";".join(names)
    return f"addi sp,sp,-{frame}; sw ra,0(sp); {body}; lw ra,0(sp); addi sp,sp,{frame}; ret"


@pytest.mark.parametrize(
    ("cost", "times"),
    [
        ("instruction", 4 + 3 * 9),
        ("load", 1 + 3),
        ("store", 1),
        ("compare", 2 * 3),
        ("shift_left", 3),
        ("multiply", 3),
        ("divide", 3),
        ("load_use", 3),
        ("multiply_use", 3),
        ("late_load_use", 0),
        ("branch", 3),
        ("taken", 2),
        ("call", 1),
    ],
)
def test_each_cost_of_the_pipeline_is_charged_where_it_arises(cost, times, tmp_path):
    loop = "1: lw a1,-4(sp); mul a2,a1,a1; div a3,a2,a0; addi a0,a0,-1; sll a4,a4,a0;"
    loop += "slli a4,a4,2; sltu a5,a4,a0; slti a5,a4,1; bnez a0,1b"
    elf = assembled(tmp_path, run=f"sw a0,-4(sp); nop; {loop}; lw a0,-4(sp); ret")
    machine = rv32.emulated(elf, "run", target=Target(Pipeline(**{"instruction": 0, cost: 1.5})))

    machine.call("run", 3)

    assert machine.ticks == 1.5 * times * TICKS_PER_CYCLE


def test_cycles_and_stack_are_booked_to_each_call_path(tmp_path):
    elf = assembled(
        tmp_path,
        leaf="addi sp,sp,-64; addi sp,sp,64; ret",
        inner=calling("jal leaf", "jal leaf", frame=32),
        run=calling("jal inner", "la t1,leaf", "jalr t1"),
    )
    machine = rv32.emulated(elf, "run")

    machine.call("run")

    assert machine.counts.take_profile() == {
        "run": 9,
        "run;inner": 7,
        "run;inner;leaf": 6,
        "run;leaf": 3,
    }
    assert machine.counts.take_profile() == {}
    assert machine.counts.take_stack() == {"run": 16, "inner": 32, "leaf": 64}


READER = """
const unsigned char flash[8192] __attribute__((aligned(8192))) = {1};
unsigned short offsets[2000];
unsigned run(void)
{
    unsigned sum = 0;
    for (int i = 0; i < 2000; i++) sum += ((const volatile unsigned char *)flash)[offsets[i]];
    return sum;
}
"""


@pytest.mark.parametrize(("ways", "line_bytes"), [(1, 16), (2, 32), (8, 32)])
def test_constants_miss_as_in_a_cache_that_evicts_the_least_recently_used(
    ways, line_bytes, tmp_path
):
    constants = range(rv32.START + 0x1_0000, rv32.START + 0x2_0000)
    target = Target(Pipeline(), flash_caches=(Cache((constants,), 2048, ways, line_bytes),))
    machine = rv32.emulated(rv32.build(tmp_path, READER, "-O1"), "run", target=target)
    draw = random.Random(ways)
    offsets = [draw.randrange(draw.choice([1024, 8192])) for _ in range(2000)]
    machine.write(machine.address("offsets"), b"".join(n.to_bytes(2, "little") for n in offsets))
    sets, misses = [OrderedDict() for _ in range(2048 // line_bytes // ways)], 0
    for line in (offset // line_bytes for offset in offsets):
        held = sets[line % len(sets)]
        misses += held.pop(line, True)
        held[line] = False
        if len(held) > ways:
            held.popitem(last=False)
    machine.call("run")
    alone = machine.instructions

    machine.follow_flash_cache()
    machine.call("run")

    assert machine.take_flash_misses() == {"run": misses}
    assert machine.instructions == 2 * alone


@pytest.mark.parametrize(("loop_bytes", "misses"), [(512, 17), (2048, 650)])
def test_a_loop_misses_each_time_round_once_it_outgrows_the_cache(loop_bytes, misses, tmp_path):
    """Its last instructions lie on one more line."""
    body = f"1: .rept {loop_bytes // 2}; c.nop; .endr; addi a0,a0,-1; bnez a0,1b; ret"
    code = range(rv32.START, rv32.START + 0x1_0000)
    target = Target(Pipeline(), flash_caches=(Cache((code,), 1024, 2, 32),))
    machine = rv32.emulated(assembled(tmp_path, run=body), "run", target=target)

    machine.follow_flash_cache()
    machine.call("run", 10)

    assert machine.take_flash_misses() == {"run": misses}

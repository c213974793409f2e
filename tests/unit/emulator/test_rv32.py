"""Random RV32 code gives the same results and counts as on unicorn. Clang assembles it."""

import random
import struct

import pytest

from tests.support import rv32

# s0 points to the case's data, and s1 is the fuel that ends a loop.
FREE = [f"x{number}" for number in (0, 5, 6, 7, *range(10, 32))] + ["a0", "a1", "a2", "a3"] * 4
FLOATS = [f"f{number}" for number in range(32)]
SAVED = [(f"x{number}", "w") for number in (5, 6, 7, *range(10, 32))] + [(f, "fw") for f in FLOATS]
CASE_BYTES, MEMORY_BYTES = 512, 256
EDGES = [0, 1, 2, 31, 32, 0x7FFF_FFFF, 0x8000_0000, 0xFFFF_FFFF, 0xFFFF_FFFE]
# Halves, the limits of integers, infinities, NaNs and a subnormal.
EDGES += [0x3F00_0000, 0xBFC0_0000, 0x4020_0000, 0x4F00_0000, 0xCF00_0000, 0x4F80_0000]
EDGES += [0x7F80_0000, 0xFF80_0000, 0x7FC0_0000, 0x7F80_0001, 0x3EFF_FFFF, 0x0040_0000]
FORMS = {
    "add sub sll slt sltu xor srl sra or and": "{d},{e},{x}",
    "mul mulh mulhsu mulhu div divu rem remu": "{d},{e},{x}",
    "addi slti sltiu xori ori andi": "{d},{e},{number}",
    "slli srli srai": "{d},{e},{shift}",
    "lui auipc": "{d},{upper}",
    "mv": "{d},{x}",
    "li": "{d},{number}",
    "lb lh lw lbu lhu sb sh sw": "{d},{offset}(s0)",
    "flw fsw": "{f},{offset}(s0)",
    "amoswap.w amoadd.w amoxor.w amoand.w amoor.w": "{d},{x},(s0)",
    "amomin.w amomax.w amominu.w amomaxu.w": "{d},{x},(s0)",
    "fadd.s fsub.s fmul.s fdiv.s fsgnj.s fsgnjn.s fsgnjx.s": "{f},{g},{h}",
    "fmin.s fmax.s": "{f},{g},{h}",
    "fmadd.s fmsub.s fnmsub.s fnmadd.s": "{f},{g},{h},{f}",
    "fsqrt.s": "{f},{g}",
    "feq.s flt.s fle.s": "{d},{f},{g}",
    "fcvt.w.s fcvt.wu.s": "{d},{f},{rounding}",
    "fcvt.s.w fcvt.s.wu fmv.w.x": "{f},{x}",
    "fmv.x.w fclass.s": "{d},{f}",
}
OPERATIONS = [(name, form) for names, form in FORMS.items() for name in names.split()]


def instruction(draw):
    name, form = draw.choice(OPERATIONS)
    destination = draw.choice(FREE)
    operands = {
        "d": destination,
        "e": draw.choice([destination, draw.choice(FREE)]),  # the same has a short encoding
        "x": draw.choice(FREE),
        **{letter: draw.choice(FLOATS) for letter in "fgh"},
        "number": draw.choice([draw.randrange(-32, 32), draw.randrange(-2048, 2048)]),
        "shift": draw.randrange(32),
        "upper": draw.choice([draw.randrange(32), draw.randrange(1 << 20)]),
        "offset": draw.randrange(-32, 31) * draw.choice([1, 4]),
        "rounding": draw.choice(["rne", "rtz", "rdn", "rup", "rmm", "dyn"]),
    }
    # The manual has these pass over a signalling NaN since version 2.2, and unicorn does not.
    quieten = "fadd.s {g},{g},{f}; fadd.s {h},{h},{f};" * (name in ("fmin.s", "fmax.s"))
    return f"{quieten} {name} {form}".format(**operands)


def carry_chain(draw):
    """Products and sums as compilers split them, now and then with a store or a wrong register."""
    x, y, low, high, term, first, second = names = draw.sample(FREE[1:26], 7)
    steps = [("mulhu", high, x, y), ("mul", low, y, x)]
    steps += [("add", low, low, term), ("sltu", first, low, term), ("mv", term, low)]
    steps += [("add", low, x, low), ("sltu", second, low, draw.choice([x, term]))]
    steps += draw.choice(
        [
            [("add", high, high, first), ("add", high, second, high)],
            [("add", first, first, second), ("add", high, high, first)],
        ]
    )
    steps += [("mul", x, y, high), ("add", y, x, high), ("sltu", term, y, high)]
    steps += [("add", y, y, low), ("mulhu", x, x, high)]
    lines = []
    for name, *meant in steps:
        operands = [draw.choice(names) if draw.random() < 0.03 else each for each in meant]
        lines.append(f"{name} {','.join(operands)}")
        if draw.random() < 0.3:
            store = draw.choice(["sw", "sw", "sh", "sb"])
            lines.append(f"{store} {operands[0]},{4 * draw.randrange(-32, 31)}(s0)")
    return lines


def case(draw, number):
    """A few blocks with branches from any to any, which makes loops with several heads too."""
    count = draw.randrange(1, 8)
    moves = [(name, kind, MEMORY_BYTES // 2 + 4 * at) for at, (name, kind) in enumerate(SAVED)]
    lines = [f"{kind[:-1]}lw {name},{at}(s0)" for name, kind, at in moves] + ["li s1,12"]
    for block in range(count):
        lines += [f"L{number}_{block}:", *(instruction(draw) for _ in range(draw.randrange(8)))]
        lines += carry_chain(draw) * draw.choice([0, 0, 1, 2])
        skipped = (f"addi {draw.choice(FREE)},{draw.choice(FREE)},3" for _ in range(block % 4))
        lines += [f"bltu {draw.choice(FREE)},{draw.choice(FREE)},1f", *skipped, "1:"]
        lines += ["addi s1,s1,-1", f"bltz s1,L{number}_{count}"]
        branch = draw.choice(["beq", "bne", "blt", "bge", "bltu", "bgeu", "j"])
        test = "" if branch == "j" else f"{draw.choice(FREE)},{draw.choice(FREE)},"
        lines.append(f"{branch} {test}L{number}_{draw.randrange(count + 1)}")
    lines += [f"L{number}_{count}:", *(f"{k[:-1]}sw {name},{at}(s0)" for name, k, at in moves)]
    return [*lines, f"addi s0,s0,{CASE_BYTES}"]


def word(draw):
    (ordinary,) = struct.unpack("<I", struct.pack("<f", draw.uniform(-100, 100)))
    return draw.choice([draw.getrandbits(32), draw.choice(EDGES), ordinary])


@pytest.mark.parametrize("seed", range(4))
def test_random_code_runs_as_on_unicorn(seed, tmp_path):
    draw, cases = random.Random(seed), 100
    lines = [".globl run, data", ".type run,@function", "run:", f"addi s0,a0,{MEMORY_BYTES // 2}"]
    lines += [line for number in range(cases) for line in case(draw, number)]
    size = cases * CASE_BYTES
    lines += ["ret", ".data", ".type data,@object", f"data: .zero {size}", f".size data,{size}\n"]
    elf = rv32.build(tmp_path, "\n".join(lines), suffix="s")
    ours, theirs = rv32.emulated(elf, "run"), rv32.Unicorn(elf)
    data, address = (
        struct.pack(f"<{size // 4}I", *(word(draw) for _ in range(size // 4))),
        ours.address("data"),
    )

    for machine in (ours, theirs):
        machine.write(address, data)
        machine.call("run", address)

    for number in range(cases):
        at = address + number * CASE_BYTES
        assert ours.read(at, CASE_BYTES) == theirs.read(at, CASE_BYTES), f"case {number}"
    assert ours.instructions == theirs.instructions > 100 * cases


COMPILED = """
typedef unsigned U;
#define APART __attribute__((noinline))
U table[64], counter;

/* Clang passes these in temporaries and in the FPU's registers, which no convention names. */
APART static U many(U a, U b, U c, U d, U e, U f, U g, U h, U i, U j, U k, U l, U m, U n)
{
    return a + 3 * b + (c ^ d) + e * f - g + (h >> (i & 7)) + j * k + (l | m) - n;
}
APART static float mixed(float x, U n, float y) { return x * y + (float)(n & 255); }
APART static unsigned long long wide(unsigned long long x, U n) { return n & 1 ? x : x * n + 7; }

APART static U choose(U which, U x)
{
    switch (which % 9) {
    case 0: return x + table[1];
    case 1: return x * counter++;
    case 2: table[2] ^= x; /* fall through */
    case 3: return x >> 3;
    case 5: return table[x % 64] += 5;
    case 6: return ~x;
    case 7: return counter -= x;
    default: return 42;
    }
}

APART static U twice(U x, U y) { return 2 * x + y; }
APART static U second(U x, U y) { return y; }
APART static U same(U x, U y) { return x; }
U (*steps[])(U, U) = {twice, second, same, choose};
APART static U through(U x, U y) { return steps[x % 4](x, y); }

APART static U odd(U n);
APART static U even(U n) { return n ? odd(n - 1) * 3 + n : 1; }
APART static U odd(U n) { return n ? even(n - 1) ^ n : 2; }

APART static U variadic(U count, ...)
{
    __builtin_va_list list;
    __builtin_va_start(list, count);
    U sum = 0;
    while (count--) sum = 31 * sum + __builtin_va_arg(list, U);
    return sum;
}

APART static U sized(U n)
{
    volatile U words[n];
    for (U i = 0; i < n; i++) words[i] = i * n;
    return words[n / 2] + __atomic_exchange_n(&counter, n, __ATOMIC_SEQ_CST);
}

U run(U x)
{
    for (U i = 0; i < 64; i++) {
        U *t = table, y = x = x * 1664525 + 1013904223;
        x += many(y, i, t[0], t[1], t[2], t[3], t[4], t[5], t[6], t[7], t[8], t[9], y >> 9, ~y);
        x += (U)mixed((float)(y >> 20), y, (float)i);
        x += (U)(wide((unsigned long long)y << 9, y >> 7) >> 20);
        x += choose(y >> 11, x) + through(y >> 13, x) + even(y >> 28) + sized(1 + (y >> 27));
        U expected = i;
        __atomic_compare_exchange_n(&counter, &expected, y, 0, __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST);
        table[i] = x += variadic(9, x, y, i, 4, 5, 6, 7, x, y) + expected;
    }
    return x;
}
"""
# As libgcc's, which keep no calling convention.
SAVE_AND_RESTORE = "".join(
    f"""__asm__(".globl __riscv_save_{count}, __riscv_restore_{count};"
    "__riscv_save_{count}: addi sp,sp,-{size};{saves.format("sw")} jr t0;"
    ".type __riscv_restore_{count},@function;"
    "__riscv_restore_{count}: {saves.format("lw")} addi sp,sp,{size}; ret");"""
    for count in range(13)
    for size in [(4 * count + 19) // 16 * 16]
    for names in [["ra", *(f"s{number}" for number in range(count))]]
    for saves in [
        "".join(f"{{0}} {name},{size - 4 - 4 * at}(sp);" for at, name in enumerate(names))
    ]
)


@pytest.mark.parametrize(
    "flags", ["-O0", "-O2", "-Os -msave-restore", "-Oz", "-O2 -mcmodel=medany -mno-relax"]
)
def test_compiled_code_runs_as_on_unicorn(flags, tmp_path):
    elf = rv32.build(tmp_path, SAVE_AND_RESTORE + COMPILED, "-w", *flags.split())
    ours, theirs = rv32.emulated(elf, "run"), rv32.Unicorn(elf)

    assert [ours.call("run", seed) for seed in range(3)] == [
        theirs.call("run", seed) for seed in range(3)
    ]
    assert ours.instructions == theirs.instructions
    assert sum(ours.counts.take_profile().values()) == ours.instructions

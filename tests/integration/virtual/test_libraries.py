"""Workloads get libc, libm and C++ from the bundled toolchain, and they give Python's answers."""

import math
import random
import struct
from collections import Counter
from datetime import UTC, datetime

import pytest

from joulegate.build.bundled import toolchain
from joulegate.errors import Crash, Fault, UsageError
from tests.support.checkout import ROOT
from tests.support.own_workloads import project_with, rig_with, runner

IN_C, IN_CXX = (ROOT / f"tests/support/library_workloads.{suffix}" for suffix in ("c", "cpp"))
READINGS = random.Random(1).randbytes(400)


@pytest.fixture(scope="module")
def rig():
    with rig_with(IN_C, IN_CXX) as rig:
        yield rig


@pytest.fixture
def run(rig):
    return runner(rig)


def test_a_double_costs_far_more_than_a_float_only_where_there_is_an_fpu(run):
    level = 0
    for reading in READINGS:
        level = (level * 0.75 + reading) / (level + 2)
    single, double = run("smooth_float", READINGS), run("smooth_double", READINGS)
    assert double.output == struct.pack("<d", level)
    assert struct.unpack("<d", single.output) == pytest.approx([level], rel=1e-5)
    assert double.cycles > 8 * single.cycles

    with rig_with(IN_C, target="esp32c3") as c3:
        in_software = runner(c3)("smooth_float", READINGS)
    assert struct.unpack("<d", in_software.output) == pytest.approx([level], rel=1e-5)
    assert in_software.cycles > 4 * single.cycles


@pytest.mark.parametrize("x", [0.125, 1.5, 41.75])
def test_libm(run, x):
    results = struct.unpack("<14d", run("mathematics", struct.pack("<d", x)).output)
    expected = [math.sin(x), math.log(x), math.exp(x), x**2.5, x**0.5, math.atan2(x, 3), x // 1]
    assert results[:7] == pytest.approx(expected, rel=1e-15)
    assert results[7:] == pytest.approx(expected, rel=1e-6)


def test_64_bit_division(run):
    draw = random.Random(2)

    def number():
        """Often of digits that make long division correct its guess."""
        digits = [0, 1, 0x7FFF, 0x8000, 0xFFFE, 0xFFFF, *(draw.getrandbits(16) for _ in range(3))]
        whole = sum(draw.choice(digits) << shift for shift in (0, 16, 32, 48))
        return whole >> draw.choice([0, 32, draw.randrange(64)]) or 1

    for _ in range(600):
        given = struct.pack("<2Q", dividend := number(), divisor := number())
        a, b = struct.unpack("<2q", given)
        signed = abs(a) // abs(b) * (1 if a * b > 0 else -1) % 2**64
        assert run("divide", given).output == struct.pack("<3Q", *divmod(dividend, divisor), signed)


@pytest.mark.parametrize("target", ["esp32", "esp32c3"])
def test_bytes_are_moved_at_every_alignment(target):
    with rig_with(IN_C, IN_CXX, target=target) as rig:
        check_moves(runner(rig))


@pytest.mark.parametrize(("target", "is_slow"), [("esp32", False), ("esp32c3", True)])
def test_only_rv32_copies_an_unaligned_source_byte_by_byte(target, is_slow):
    with rig_with(IN_C, IN_CXX, target=target) as rig:
        run, cycles = runner(rig), []
        for source in (4, 5):
            rig.take_profile()
            run("move_bytes", bytes([0, source, 64]) + bytes(72))
            profile = rig.take_profile().items()
            cycles.append(sum(n for path, n in profile if path.endswith("_workload;memcpy")))
    aligned, unaligned = cycles
    assert unaligned > 3 * aligned > 0 if is_slow else unaligned == aligned > 0


def check_moves(run):
    draw = random.Random(3)
    for _ in range(150):
        to, source, size = draw.randrange(9), draw.randrange(9), draw.randrange(140)
        room = draw.randbytes(148)
        moved, filled = bytearray(room), bytearray(room)
        moved[to : to + size] = room[source : source + size]
        filled[to : to + size] = b"\xa5" * size
        assert run("move_bytes", bytes([to, source, size]) + room).output == 2 * moved + filled


@pytest.mark.parametrize(
    ("workload", "given", "expected"),
    [
        ("reformat", "volts -0x123456789 3.3e-1", f"volts   |{-0x123456789}|0.330|{0.33:.17g}"),
        ("overflow", "-12", "-12 0"),
        ("overflow", "9999999999", f"{2**31 - 1} 1"),
        ("sort", "joulegate", "".join(sorted("joulegate"))),
        ("date", "4107542399", f"{datetime.fromtimestamp(4107542399, UTC):%F %T}"),
    ],
)
def test_libc(run, workload, given, expected):
    assert run(workload, f"{given}\0".encode()).output.decode() == expected


def test_printing_an_integer_takes_little_stack(run):
    account = run("print_integer", b"abc")
    assert account.output == b'{"size":3}'
    assert account.peak_stack_bytes < 2000


def test_printing_to_the_console_spoils_no_reply(run):
    assert [run("chatter").output for _ in range(2)] == [b"20", b"20"]


def test_cxx_containers_give_back_their_memory(run):
    text = "abracadabra"
    lines = [f"{letter} occurs as often as this: {n}\n" for letter, n in Counter(text).items()]
    account = run("count_letters", text.encode())
    assert account.output.decode() == "".join(sorted(lines))
    assert (account.peak_heap_bytes > 0, account.heap_lost_bytes) == (True, 0)
    assert run("distinct", READINGS).output == bytes(sorted(set(READINGS)))


def test_what_would_throw_is_a_crash_that_says_so(run):
    with pytest.raises(Crash, match="out_of_range was thrown"):
        run("out_of_range")


def test_a_system_call_is_the_rigs_limit(run):
    with pytest.raises(Fault, match="needs an operating system") as raised:
        run("open_a_file")
    assert not isinstance(raised.value, Crash)


def test_a_function_that_no_library_has_is_named_with_the_way_on(tmp_path):
    source = tmp_path / "task.c"
    source.write_text(
        '#include "joulegate.h"\nint vTaskDelay(int);\nJG_WORKLOAD(w) { return vTaskDelay(1); }'
    )
    with pytest.raises(UsageError, match=r'(?s)vTaskDelay.*task\.c.*toolchain = "esp-idf"'):
        toolchain.build(project_with(source))


def test_an_image_has_only_the_library_code_that_it_uses(rig):
    plain = toolchain.build(project_with()).image.sizes.flash
    assert ("printf_core" in rig.build.image.sizes.flash, "printf_core" in plain) == (True, False)

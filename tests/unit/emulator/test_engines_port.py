"""The port for ESP-IDF's images, on a small one that Zig builds."""

import errno
import string
import struct
import zlib
from itertools import pairwise
from random import Random

import pytest

from joulegate import zig
from joulegate.build.bundled.compiler import Compiler, Unit
from joulegate.build.bundled.linker import ENTRY_POINTS
from joulegate.build.esp_idf.port import runnable
from joulegate.build.sizes import Sizes
from joulegate.cache import digest
from joulegate.chips import CHIPS
from joulegate.chips.pipeline import TICKS_PER_CYCLE
from joulegate.emulator.machine import Machine
from joulegate.emulator.stops import Panic, Unsupported
from joulegate.emulator.translation import translate
from joulegate.errors import UsageError
from tests.support.checkout import ROOT

SOURCE = ROOT / "tests" / "support" / "small_image.c"
STACK_BYTES = 16 * 1024
CLOCK_MHZ = 160
IN_ROM = """
    ets_delay_us esp_rom_crc32_le strtol __divdf3 __muldf3 __floatunsidf __fixunsdfsi
    multi_heap_mutex_init multi_heap_register_impl multi_heap_malloc_impl multi_heap_free_impl
    multi_heap_aligned_alloc_impl_offs multi_heap_realloc_impl multi_heap_free_size_impl
    __strtok_r srand rand _getenv_r rom_i2c_writeReg
"""
SECTIONS = """
__ctype_ptr__ = 0x40040350;
_ctype_ = 0x40040354;
SECTIONS {
    .dram0.data 0x40800000 : { *(.data*) }
    .dram0.bss : { *(.bss*) }
    .flash.text 0x42000020 : { *(.text*) }
    .flash.rodata : {
        *(.rodata*)
        . = ALIGN(4);
        soc_reserved_memory_region_start = .; *(.reserved) soc_reserved_memory_region_end = .;
    }
    .flash.init_array : { __init_array_start = .; *(.init_array) __init_array_end = .; }
    .flash.tdata : { *(.tdata*) }
    .flash.tbss : { *(.tbss*) }
}
"""
CALLED = """
    malloc aligned_alloc realloc free free_bytes hold_one_of_two count_in_thread_locals
    divide_in_rom checksum_in_rom errno_from_rom delay fail_an_assertion wait_for_product
    xTaskCreatePinnedToCore booked_bytes take_by_kind take_aligned give_back classify second_word
    second_random time_zone tune_the_radio fill_random read_clocks print_five_fields
    classify_in_cxx read_byte
"""


def link(folder, *flags):
    rom = (f"{name} = {0x4000_0400 + 4 * at:#x};" for at, name in enumerate(IN_ROM.split()))
    (folder / "image.ld").write_text("\n".join([*rom, SECTIONS]))
    unit = Unit(SOURCE, ["-O0", "-w", "-fno-builtin"], [], digest(SOURCE.read_bytes()))
    elf, objects = folder / "joulegate.elf", Compiler().compile([unit])
    zig.zig("ld.lld", "--entry=0", "-T", folder / "image.ld", *flags, *objects, "-o", elf)
    return runnable(elf, CHIPS["esp32c6"], Sizes(flash={}, ram={}))


@pytest.fixture(scope="module")
def booted(tmp_path_factory):
    built = link(tmp_path_factory.mktemp("image"))
    translation = translate(built.elfs, built.target, [*ENTRY_POINTS, *CALLED.split()])
    machine = Machine(translation, {"entropy": lambda: None})
    stack = machine.call("jg_virtual_boot", 0)
    assert stack % 16 == 0
    machine.use_stack(range(stack, stack + STACK_BYTES))
    machine.save()
    return machine


@pytest.fixture
def machine(booted):
    booted.reset()
    booted.call("jg_virtual_start")
    return booted


def word(machine, name):
    return int.from_bytes(machine.read(machine.address(name), 4), "little")


def cycles(machine, name, *arguments):
    before = machine.ticks
    machine.call(name, *arguments)
    return (machine.ticks - before) / TICKS_PER_CYCLE


def test_it_starts_in_esp_idfs_order_without_the_constructors_for_hardware(machine):
    assert (word(machine, "steps"), word(machine, "xSchedulerRunning")) == (1234, 1)


def test_the_heap_gets_what_neither_the_image_nor_rom_reserves(machine):
    table = machine.read(machine.address("available"), 20 * word(machine, "available_count"))
    found = [(at, at + size, kind) for at, size, kind, *_ in struct.iter_unpack("<5I", table)]
    assert found == [
        (0x4080_8000, 0x4081_0000, 1),
        (0x4081_0014, 0x4084_0000, 1),
        (0x4086_0000, 0x4087_F564, 2),
    ]


def test_blocks_come_from_the_images_allocator_and_are_booked_in_bytes_asked_for(machine):
    before = machine.call("free_bytes")
    assert machine.call("hold_one_of_two", 101) == 101
    assert before - machine.call("free_bytes") == 104 + 4
    with pytest.raises(Panic, match="out of memory"):
        machine.call("hold_one_of_two", 1 << 20)


def test_aligned_blocks_and_those_of_a_kind_of_memory_are_booked_too(machine):
    blocks = machine.call("take_by_kind", 300), machine.call("take_aligned", 21)
    assert machine.call("take_by_kind", 1 << 20) == 0
    assert machine.call("booked_bytes") == 321
    for block in blocks:
        machine.call("give_back", block)
    assert machine.call("booked_bytes") == 0


def test_the_stand_in_for_roms_allocator_keeps_blocks_apart_and_joins_them_again(machine):
    random, held, at_first = Random(0), {}, machine.call("free_bytes")
    for _ in range(3000):
        size, alignment = random.randint(1, random.choice([20, 300, 9000])), 4
        if len(held) > random.randrange(40):
            old = random.choice(list(held))
            data = held.pop(old)
            assert machine.read(old, len(data)) == data
            if random.random() < 0.8:
                machine.call("free", old)
                continue
            block = machine.call("realloc", old, size)
            assert machine.read(block, min(size, len(data))) == data[:size]
        elif random.random() < 0.3:
            block = machine.call("aligned_alloc", alignment := 1 << random.randint(2, 8), size)
        else:
            block = machine.call("malloc", size)
        assert block
        assert block % alignment == 0
        held[block] = random.randbytes(size)
        machine.write(block, held[block])
        assert all(first + len(held[first]) <= then for first, then in pairwise(sorted(held)))
    for block in held:
        machine.call("free", block)
    assert (machine.call("free_bytes"), word(machine, "locks_held")) == (at_first, 0)
    assert machine.call("malloc", at_first) == 0
    whole = machine.call("malloc", at_first * 7 // 8)
    assert whole
    machine.call("free", whole)
    with pytest.raises(Panic, match="freed twice"):
        machine.call("free", whole)


def test_thread_local_variables_start_afresh_at_each_reset(machine):
    for _ in range(2):
        assert [machine.call("count_in_thread_locals") for _ in range(2)] == [51, 62]
        machine.reset()
        machine.call("jg_virtual_start")


def test_a_rom_routine_has_a_stand_in_or_is_a_limit_of_the_rig(machine):
    assert machine.call("divide_in_rom", 22, 7) == 3142
    assert machine.call("checksum_in_rom", 5) == zlib.crc32(b"Joulegate", 5)
    assert machine.call("errno_from_rom") == errno.ERANGE
    with pytest.raises(Unsupported, match="the ROM routine rom_i2c_writeReg"):
        machine.call("tune_the_radio")


def test_the_table_of_character_classes_is_at_its_address_in_rom(machine):
    classes = [  # from newlib's lowest bit up
        string.ascii_uppercase,
        string.ascii_lowercase,
        string.digits,
        string.whitespace,
        string.punctuation,
        [chr(code) for code in range(128) if not chr(code).isprintable()],
        "abcdefABCDEF",
        " ",
    ]
    assert machine.call("classify", -1) == 0
    for code in range(256):
        bits = sum(1 << bit for bit, members in enumerate(classes) if chr(code) in members)
        assert machine.call("classify", code) == machine.call("classify_in_cxx", code) == bits


@pytest.mark.parametrize("address", [0x4004_0000, 0x4004_034F, 0x4004_0455, 0x4004_0FFF])
def test_other_data_on_that_page_of_rom_is_a_limit_of_the_rig(machine, address):
    for function, argument in (("read_byte", address), ("classify", address - 0x4004_0355)):
        with pytest.raises(Unsupported, match=f"{address:#x}, in ROM, in {function}"):
            machine.call(function, argument)


def test_newlibs_own_routines_in_rom_have_stand_ins(machine):
    assert machine.memory.text(machine.call("second_word")) == "two"
    assert machine.memory.text(machine.call("time_zone")) == "UTC0"
    assert machine.call("second_random", 1) == 1085377743


@pytest.mark.parametrize("microseconds", [100, 2_000_000])
def test_a_delay_takes_its_time(machine, microseconds):
    assert cycles(machine, "delay", microseconds) == pytest.approx(
        microseconds * CLOCK_MHZ, abs=200
    )


def test_random_bytes_wait_for_the_generator_by_the_word(machine):
    more = cycles(machine, "fill_random", 509) - cycles(machine, "fill_random", 4)
    assert more == 127 * 2560 * CLOCK_MHZ / 40


def test_printing_takes_the_consoles_time_for_the_formatted_text(machine):
    assert machine.call("print_five_fields", 990) == 1000
    seconds = cycles(machine, "print_five_fields", 1142) / (CLOCK_MHZ * 1e6)
    assert seconds == pytest.approx(1152 * 10 / 115_200, rel=0.01)


def test_the_clocks_follow_the_cycles_and_cost_the_same_at_any_time(machine):
    costs = set()
    for turn in range(1, 20):  # past a turn of the 32-bit counter
        machine.call("delay", 1_700_000)
        costs.add(cycles(machine, "read_clocks"))
        for name, unit in (("of_day", 1e-6), ("monotonic", 1e-9)):
            seconds, fraction = struct.unpack("<qi", machine.read(machine.address(name), 12))
            assert seconds + fraction * unit == pytest.approx(1.7 * turn, abs=1e-3)
    assert len(costs) == 1


def test_a_failed_assertion_keeps_its_message(machine):
    with pytest.raises(Panic, match=r"an assertion failed at sensor\.c:107: size < 8") as caught:
        machine.call("fail_an_assertion")
    assert "fail_an_assertion" in caught.value.backtrace


def test_a_task_can_wait_only_for_an_accelerators_interrupt(machine):
    assert machine.call("wait_for_product", True) == 1
    with pytest.raises(Unsupported, match="a task that sleeps"):
        machine.call("wait_for_product", False)


def test_a_second_task_is_a_limit_of_the_rig(machine):
    with pytest.raises(Unsupported, match="a second task"):
        machine.call("xTaskCreatePinnedToCore")


def test_an_image_with_no_symbols_is_refused(tmp_path):
    with pytest.raises(UsageError, match="stripped"):
        link(tmp_path, "--strip-all")

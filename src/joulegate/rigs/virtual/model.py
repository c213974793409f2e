"""Every constant of the virtual ESP32, each beside its source. See docs/virtual-rig.md."""

from dataclasses import astuple, dataclass

from joulegate.cache import digest

# Raise this in any release that moves a figure through this package. It is part of the rig's
# identity, so users' baselines become `no-baseline`, and an upgrade never reads as a regression.
REVISION = 2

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


@dataclass(frozen=True)
class Board:
    ram_bytes: int = 331_952
    """For static data, stacks and the heap (ESP-IDF v5.5.4, esp32/memory_layout.c)."""
    static_segment_bytes: int = 0x2C200
    """The part of it that the linker can fill (dram0_0_seg, in esp32/memory.ld.in)."""
    system_static_bytes: int = 33_895
    """What ESP-IDF, Wi-Fi and lwIP take of that part, by the linker's map of the board's image."""
    call_bytes: int = 32
    """The least stack that a function takes, to save a window of registers (Xtensa's ABI)."""
    receive_ma: float = 95
    """The radio listening, as it always is with power save off (ESP32 datasheet v5.2, 5-4)."""
    transmit_ma: float = 180
    """Sending 802.11n (the same table)."""
    cpu_ma: tuple[tuple[int, float, float], ...] = ((80, 20, 31), (160, 27, 44), (240, 30, 68))
    """MHz, idle and busy, with the radio off (the same datasheet, table 4-2)."""

    round_trip_s: float = 0.05
    """A quarter of the 0.2 s that no clock shortens in Suárez-Albela et al. (2019), Table 3."""
    link_bytes_per_s: float = 20e6 / 8
    """TCP over the air (ESP-IDF guide, ESP32 Wi-Fi Throughput)."""

    def currents_ma(self, mhz: int) -> tuple[float, float]:
        """Idle and busy with the radio listening, which is taken to include the slowest clock."""
        radio_ma = self.receive_ma - self.cpu_ma[0][1]
        idle_ma, busy_ma = {row[0]: row[1:] for row in self.cpu_ma}[mhz]
        return radio_ma + idle_ma, radio_ma + busy_ma


COSTS = Costs()
BOARD = Board()
VERSION = f"{REVISION} ({digest(repr((astuple(COSTS), astuple(BOARD))))[:8]})"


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

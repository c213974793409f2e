"""The instrumenter against an independent count: wasmtime's own fuel."""

import pytest
import wasmtime

from joulegate.build.bundled import compiler, wasm
from joulegate.build.bundled.build import PORT_DIR, port_definitions
from joulegate.build.bundled.costs import COSTS
from joulegate.build.bundled.instrument import instrument
from joulegate.chips import DEFAULT_CHIP

CORE_HEADERS = PORT_DIR.parent / "components/joulegate/include"
PROGRAM = """
#define NOINLINE __attribute__((noinline))
static NOINLINE unsigned fib(unsigned n) { return n < 2 ? n : fib(n - 1) + fib(n - 2); }
static NOINLINE unsigned collatz(unsigned n)
{
    for (unsigned steps = 0;; steps++) {
        if (n <= 1) return steps;
        n = n & 1 ? 3 * n + 1 : n / 2;
    }
}
static NOINLINE unsigned mixed(unsigned n)
{
    volatile double x = 1.5;
    volatile float y = 2.25f;
    switch (n % 6) {
    case 0: return fib(n % 9);
    case 1: return (unsigned)(x * n);
    case 2: return (unsigned)(y + n);
    case 3: return (unsigned)(0x123456789ABCDEFull * n >> 40);
    case 5: return collatz(n);
    }
    return 7;
}
static unsigned (*const volatile table[])(unsigned) = {collatz, mixed};

__attribute__((export_name("run"))) unsigned run(unsigned n)
{
    unsigned sum = fib(n % 15);
    for (unsigned i = 0; i < n; i++) sum += table[i % 5 != 0](i);
    return sum;
}
"""
# Fuel is one for each instruction but these, and one for each function entered.
FREE = (0x00, 0x01, 0x02, 0x03, 0x05, 0x0B, 0x0F, 0x1A)
CALLS = (0x10, 0x11)
FUEL = [(opcode not in FREE) + (opcode in CALLS) for opcode in range(256)]


def run(binary, argument):
    config = wasmtime.Config()
    config.consume_fuel = True
    store = wasmtime.Store(wasmtime.Engine(config))
    store.set_fuel(10**9)
    exports = wasmtime.Instance(store, wasmtime.Module(store.engine, binary), []).exports(store)
    before = store.get_fuel()
    result = exports["run"](store, argument)
    at = exports["jg_ticks"].value(store)
    ticks = int.from_bytes(exports["memory"].read(store, at, at + 8), "little")
    return result, before - store.get_fuel(), ticks


@pytest.mark.parametrize("level", ["-O0", "-Os", "-O2"])
def test_the_count_equals_the_fuel_burnt_and_the_result_is_unchanged(tmp_path, level):
    source, probe, plain = tmp_path / "program.c", PORT_DIR / "probe.c", tmp_path / "plain.wasm"
    source.write_text(PROGRAM)
    flags, paths = ["-O2", *port_definitions(DEFAULT_CHIP, COSTS)], [f"-I{CORE_HEADERS}"]
    inputs = "".join(file.read_text() for file in (source, *sorted(PORT_DIR.iterdir())))
    units = [compiler.Unit(source, [level], [], inputs), compiler.Unit(probe, flags, paths, inputs)]
    compiler.link(units, ["--no-entry", "--stack-first", "--export=jg_ticks"], plain)
    counted = instrument(wasm.Module(plain.read_bytes()), FUEL)
    for argument in (0, 1, 13, 500):
        result, fuel, _ = run(plain.read_bytes(), argument)
        counted_result, _, ticks = run(counted, argument)
        assert (counted_result, ticks + 1) == (result, fuel)  # the host's call is not counted

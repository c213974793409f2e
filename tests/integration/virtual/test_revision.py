"""A release that counts differently must say so, or users would see it as their regression."""

import os
from contextlib import closing
from random import Random

from joulegate import zig
from joulegate.build.firmware import RELEASED_DIGEST
from joulegate.cache import digest
from joulegate.chips import CHIPS
from joulegate.config.keys import load_identity
from joulegate.device.device import Slot
from joulegate.emulator.target import Target
from joulegate.meter.load import Load
from joulegate.rigs.opening import open_rig
from joulegate.rigs.virtual import model
from joulegate.rigs.virtual.timeline import Timeline
from joulegate.workloads.boot import boot
from joulegate.workloads.operations import ON_DATA
from tests.support import rv32
from tests.support.own_workloads import project_with
from tests.support.registers import Bus
from tests.support.xtensa_assembler import Assembler

COUNTS = {"af7086a4": "6c512ef5"}
"""A hash of the counts below, by a hash of all that tells users' baselines from this release's."""


def of_the_firmware(target):
    project = project_with(target=target)
    with closing(open_rig(project)) as rig:
        device = boot(rig, 160)

        def counts(workload, given):
            device.put(Slot.INPUT, given)
            rig.take_instructions()
            rig.take_profile()
            account = device.run(workload, 1)
            # The device's own count is in whole cycles, and may round either way.
            cycles = round(sum(rig.take_profile().values()), 3)
            return cycles, account.peak_stack_bytes, rig.take_instructions()

        yield rig.setup.image, sum(rig.build.image.sizes.flash.values()), device.start
        device.put(Slot.PAYLOAD, bytes(1000))
        for make_job in ON_DATA.values():
            job = make_job(bytes(1000))
            yield counts(job.workload, next(job.trials).input)
        for key in ("secp256r1", "rsa2048"):
            device.put(Slot.KEY, load_identity(project, key).key_der)
            device.load_key()
            yield counts("sign", bytes(32))


def of_xtensa_code(folder):
    """A recursion that spills its windows, with a loop and each kind of stall."""
    code = Assembler(0x400D_0000)
    with code.function("run"):
        loop = code.emit("loopnez", s=2)
        for mnemonic, fields in (("l32i", {"t": 3}), ("nop", {}), ("s32i", {"t": 3})):
            code.emit(mnemonic, **fields, **({"s": 1} if fields else {}))
        code.load(4, 7)
        for mnemonic in ("mull", "muluh", "quou", "add"):
            code.emit(mnemonic, r=5, s=5, t=4)
        code.emit("memw")
        code.emit("add.s")
        code.land(loop)
        done = code.emit("beqz", s=2)
        code.emit("addi", t=10, s=2, imm8=-1)
        code.emit("call8", target=0x400D_1000)
        code.land(done)
        code.emit("retw")
    elf = code.write(folder / "xtensa.elf", 0, b"")
    for target in ("esp32", "esp32s3"):
        machine = rv32.emulated(elf, "run", target=Target(CHIPS[target].pipeline))
        machine.call("run", 12)
        yield machine.ticks, machine.instructions


def of_the_registers(target):
    """A product, a block of AES and one of SHA-256, each set going as on that chip."""
    starts = {"rsa": 0x814, "aes": 0x48, "sha": 0x10}
    if target == "esp32":
        starts = {"rsa": 0x810, "aes": 0x00, "sha": 0x90}
    bus = Bus(target)
    before = bus.runtime.ticks
    for engine, start in starts.items():
        page = bus.switch_on(engine)
        if engine == "rsa":  # a plain product of 16 words
            page[0x80C if target == "esp32" else 0x804] = 8 if target == "esp32" else 15
        page[start] = 1
        yield bus.runtime.ticks - before


def of_the_network():
    timeline = Timeline(load := Load(90), CHIPS["esp32"].currents)
    for step, *arguments in (["accept"], ["receive", 300], ["compute_until", 10**9], ["send", 900]):
        getattr(timeline, step)(*arguments)
    timeline.connect()
    timeline.close()
    return round(load.now_s, 9), timeline.waited_cycles


def test_the_counts_change_only_with_the_rigs_identity(tmp_path, monkeypatch):
    monkeypatch.setattr(os, "urandom", Random(0).randbytes)
    counts = [[*of_the_firmware(target)] for target in ("esp32", "esp32c6")]
    counts += [[*of_the_registers(target)] for target in CHIPS]
    counts += [[*of_xtensa_code(tmp_path)], of_the_network()]
    identity = [zig.VERSION, RELEASED_DIGEST, *map(model.version, CHIPS.values())]
    key, value = digest(*identity)[:8], digest(repr(counts))[:8]

    assert key in COUNTS, f'the identity is new: set COUNTS to {{"{key}": "{value}"}}'
    assert COUNTS[key] == value, "the counts have changed: raise REVISION in rigs/virtual/model.py"

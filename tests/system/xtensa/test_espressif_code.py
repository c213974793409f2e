"""Code from Espressif's own compilers: their Wi-Fi libraries, which two Rust crates carry."""

import hashlib
import hmac
import os
import struct
import subprocess
from functools import cache
from pathlib import Path
from random import Random

import pytest
from cryptography.hazmat.decrepit.ciphers.algorithms import ARC4, TripleDES
from cryptography.hazmat.primitives.ciphers import Cipher, modes
from cryptography.hazmat.primitives.ciphers.aead import AESCCM, AESGCM
from cryptography.hazmat.primitives.ciphers.algorithms import AES
from cryptography.hazmat.primitives.cmac import CMAC
from cryptography.hazmat.primitives.keywrap import aes_key_wrap

from joulegate.build.bundled.port import PORT_DIR, port_units
from joulegate.chips.pipeline import Pipeline
from joulegate.emulator import layout
from joulegate.emulator.flow import Function
from joulegate.emulator.instruction import Flow
from joulegate.emulator.machine import Machine
from joulegate.emulator.program import Program
from joulegate.emulator.target import Target
from joulegate.emulator.translation import translate
from joulegate.emulator.xtensa import XTENSA
from tests.support.system import PATH
from tests.support.xtensa_tools import link, link_port

VERSION = "0.2.0"
SHA256 = {
    "esp32": "2556f38f5292d9735d4e156e276815fc001c9a0a2be0544a575c5fb867129d24",
    "esp32s3": "5d8321f44b57d8112cbd8607cc83b85783b9195289acb45532728e3e229e7786",
}
HASHES = ("md5", "sha1", "sha256", "sha384", "sha512")
ROUTINES = [
    *(f"{name}_vector" for name in HASHES),
    *("hmac_sha256", "pbkdf2_sha1", "crypto_mod_exp", "rc4_skip", "des3_key_setup", "des3_encrypt"),
    *("aes_gcm_ae", "aes_ccm_ae", "aes_128_cbc_decrypt", "aes_wrap", "omac1_aes_128"),
]
GIVE_A_HEAP = """
#include "imports.h"
void give_a_heap(void) { jg_native_heap_limit(1 << 20); }
"""


@cache
def libraries(chip):
    name = f"esp-wifi-sys-{chip}"
    # From the root folder, which is inside no Cargo project.
    fetch = ["cargo", "info", f"{name}@{VERSION}"]
    subprocess.check_output(fetch, cwd="/", env=os.environ | {"PATH": PATH}, timeout=600)
    registry = Path(os.environ.get("CARGO_HOME") or Path.home() / ".cargo", "registry")
    crate = next(registry.glob(f"cache/*/{name}-{VERSION}.crate"))
    assert hashlib.sha256(crate.read_bytes()).hexdigest() == SHA256[chip]
    return registry / "src" / crate.parent.name / crate.stem / "libs"


@pytest.mark.parametrize("chip", SHA256)
def test_every_function_decodes_whole(tmp_path, chip):
    unknown, size, decoded = set(), 0, 0
    for library in libraries(chip).glob("*.a"):
        program = Program([link([library], tmp_path / "library.elf")])
        for start, symbol in program.functions.items():
            blocks = Function(program, start, XTENSA).blocks.values()
            size += symbol.size
            decoded += sum(each.size for block in blocks for each in block.instructions)
            if any(block.ending is Flow.UNKNOWN for block in blocks):
                unknown.add(symbol.name)
    assert unknown <= {"r_wfi"}  # which reads the pending interrupts
    assert size > 700_000
    assert decoded / size == pytest.approx(1, abs=0.01)  # the rest is padding


class Supplicant:
    """libwpa_supplicant.a, which is from GCC 14.2, with the port's heap and string functions."""

    def __init__(self, chip, folder):
        image = link([libraries(chip) / "libwpa_supplicant.a"], folder / "image.elf", ROUTINES)
        (own := folder / "give_a_heap.c").write_text(GIVE_A_HEAP)
        sources = [PORT_DIR / "bundled" / "heap.c", own]
        units = port_units(
            sources, ["-DJG_HEAP_CALL_TICKS=0", "-DJG_IS_XTENSA"], inputs=GIVE_A_HEAP
        )
        units = [each for each in units if each.source.name != "port.c"]
        elfs = [image, link_port(image, units, ["give_a_heap"])]
        self._machine = Machine(translate(elfs, Target(Pipeline()), [*ROUTINES, "give_a_heap"]))
        # The stack's upper half holds arguments instead.
        stack = layout.SCRATCH_STACK[: len(layout.SCRATCH_STACK) // 2]
        self._machine.use_stack(stack)
        self._stack_top, self._free = stack.stop, stack.stop + 64
        self._machine.call("give_a_heap")
        self.read = self._machine.read

    def put(self, data):
        address, self._free = self._free, self._free + len(data) + -len(data) % 8
        self._machine.write(address, data)
        return address

    def call(self, name, *arguments):
        """Returns its result, and then what is in each `bytearray` that it was given."""
        words = [each if isinstance(each, int) else self.put(bytes(each)) for each in arguments]
        self._machine.write(self._stack_top, as_bytes(*words[6:]))
        result = self._machine.call(name, *words[:6])
        outputs = zip(words, arguments, strict=True)
        return result, *(self.read(at, len(x)) for at, x in outputs if isinstance(x, bytearray))


def as_bytes(*words):
    return struct.pack(f"<{len(words)}I", *words)


def sized(data):
    return data, len(data)


@pytest.fixture(scope="module", params=SHA256)
def wpa(request, tmp_path_factory):
    return Supplicant(request.param, tmp_path_factory.mktemp("wpa"))


@pytest.fixture
def some():
    return Random(1).randbytes


def test_hashes(wpa, some):
    for name in HASHES:
        for size in (0, 55, 56, 128, 1001):
            digest = hashlib.new(name, data := some(size)).digest()
            vector = 1, as_bytes(wpa.put(data)), as_bytes(size)
            assert wpa.call(f"{name}_vector", *vector, bytearray(len(digest))) == (0, digest)


def test_keyed_hashes(wpa, some):
    key, data = some(70), some(200)
    mac = hmac.digest(key, data, "sha256")
    assert wpa.call("hmac_sha256", *sized(key), *sized(data), bytearray(32)) == (0, mac)
    derived = hashlib.pbkdf2_hmac("sha1", b"passphrase", b"network", 4096, 32)
    given = b"passphrase\0", *sized(b"network"), 4096, *sized(bytearray(32))
    assert wpa.call("pbkdf2_sha1", *given) == (0, derived)


def test_aes(wpa, some):
    key, nonce, start, header, plain = some(16), some(13), some(16), some(20), some(96)
    given = *sized(plain), *sized(header), bytearray(96), bytearray(16)
    sealed = AESGCM(key).encrypt(nonce, plain, header)
    assert wpa.call("aes_gcm_ae", *sized(key), *sized(nonce), *given) == (
        0,
        sealed[:96],
        sealed[96:],
    )
    sealed = AESCCM(key).encrypt(nonce, plain, header)
    assert wpa.call("aes_ccm_ae", *sized(key), nonce, 16, *given) == (0, sealed[:96], sealed[96:])

    chained = bytearray(Cipher(AES(key), modes.CBC(start)).encryptor().update(plain))
    assert wpa.call("aes_128_cbc_decrypt", key, start, *sized(chained)) == (0, plain)
    wrapped = aes_key_wrap(key, plain)
    assert wpa.call("aes_wrap", *sized(key), 96 // 8, plain, bytearray(104)) == (0, wrapped)
    (mac := CMAC(AES(key))).update(plain)
    assert wpa.call("omac1_aes_128", key, *sized(plain), bytearray(16)) == (0, mac.finalize())


def test_older_ciphers(wpa, some):
    key, plain = some(24), some(8)
    streamed = Cipher(ARC4(key), None).encryptor().update(plain)
    assert wpa.call("rc4_skip", *sized(key), 0, *sized(bytearray(plain))) == (0, streamed)
    block = Cipher(TripleDES(key), modes.ECB()).encryptor().update(plain)
    _, schedule = wpa.call("des3_key_setup", key, bytearray(768))
    assert wpa.call("des3_encrypt", plain, schedule, bytearray(8))[1] == block


def test_a_modular_power(wpa, some):
    numbers = some(120), some(128), b"\xff" + some(126) + b"\x01"
    power = pow(*map(int.from_bytes, numbers)).to_bytes(128)
    given = [each for number in numbers for each in sized(number)]
    assert wpa.call("crypto_mod_exp", *given, bytearray(128), as_bytes(128)) == (0, power)

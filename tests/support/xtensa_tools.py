"""Makes Xtensa images without Espressif's toolchain: Debian's Clang, and the ESP8266's linker."""

import re
import subprocess
from dataclasses import dataclass

from joulegate.build.bundled.compiler import ZIG_LIB, Compiler
from joulegate.build.bundled.linker import link as link_rv32
from joulegate.emulator.program import Program
from tests.support.system import PATH

# Clang knows no ESP32 by name.
_FEATURES = "windowed density mul16 mul32 mul32high div32 nsa minmax sext clamps bool s32c1i"
_TO_ENABLE = [each for name in _FEATURES.split() for each in ("-target-feature", f"+{name}")]
_HEADERS = ("include", "libc/include/riscv32-linux-musl", "libc/include/generic-musl")
# Clang leaves a function's literals in whichever section came before, and unaligned.
_LITERAL = re.compile(r"\.literal (\.LCPI(\d+)_\d+), (.*)")
_IN_ITS_OWN_POOL = r""".pushsection .literal.\2, "ax"; .p2align 2; \1: .long \3; .popsection"""
_ROM = range(0x4000_0000, 0x4007_0000)
_SCRIPT = """
SECTIONS
{
    .text 0x400D0000 : { INPUT_SECTION_FLAGS(SHF_EXECINSTR) *(*) }
    .rodata 0x3F400000 : { *(.rodata .rodata*) }
    .data 0x3FFB0000 : { INPUT_SECTION_FLAGS(SHF_ALLOC) *(*) *(COMMON) }
    /DISCARD/ : { *(.eh_frame) }
}
"""


def _run(*command, stdin=""):
    done = subprocess.run(command, input=stdin, capture_output=True, text=True, env={"PATH": PATH})
    assert done.returncode == 0, done.stderr
    return done


@dataclass(frozen=True)
class XtensaCompiler(Compiler):
    """With the bundled toolchain's C headers, whose types are the same on both machines."""

    @property
    def target(self):
        features = (f"-Xclang={each}" for each in _TO_ENABLE)
        return ["--target=xtensa", "-ffunction-sections", "-fdata-sections", *features]

    def preprocess(self, source, arguments):
        return self._text_of(source, "-E", "-P", *arguments)

    def _text_of(self, source, *flags):
        headers = ["-nostdinc", *(f"-isystem{ZIG_LIB / folder}" for folder in _HEADERS)]
        quiet = ["-w", "-fno-crash-diagnostics"]
        return _run("clang-22", *self.target, *headers, *flags, *quiet, "-o-", source).stdout

    def _clang(self, source, *arguments):
        *flags, _, path = arguments
        text = self._text_of(source, *flags, "-S")
        assemble = ["clang-22", "-cc1as", "-triple", "xtensa", "-filetype", "obj", *_TO_ENABLE]
        _run(*assemble, "-o", path, stdin=_LITERAL.sub(_IN_ITS_OWN_POOL, text))


def link(inputs, path, keep=()):
    """With `keep`, only what those functions need. Whatever the inputs lack is put in ROM.

    The ESP8266 has no `loop` and no `call8`, so its linker complains of them and leaves them as the
    assembler did. That is right within a section, and nearly all other calls are by a pointer.
    """
    script = path.with_suffix(".ld")
    script.write_text(_SCRIPT)
    command = ["xtensa-lx106-elf-ld", "--no-relax", "--noinhibit-exec", "--strip-debug"]
    command += ["--entry=0", "--allow-multiple-definition", f"--script={script}", "-o", path]
    command += ["--gc-sections" if keep else "--whole-archive"]
    command += [*(f"--undefined={name}" for name in keep), *inputs]
    missing = sorted({*re.findall(r"undefined reference to `(.*)'", _run(*command).stderr)})
    in_rom = (f'"{name}" = {_ROM.start + 4 * index};\n' for index, name in enumerate(missing))
    script.write_text(_SCRIPT + "".join(in_rom))
    _run(*command)
    return path


def link_port(image, units, keep=()):
    """An RV32 file that stands in for the image's ROM, and may call the image's functions."""
    program, script = Program([image]), image.with_name("image_symbols.ld")
    functions = (each for each in program.functions.values() if each.is_global)
    script.write_text("".join(f"PROVIDE({each.name} = {each.address});\n" for each in functions))
    in_rom = [name for address, name in program.absolute_names.items() if address in _ROM]
    port = image.with_name("port.elf")
    link_rv32(Compiler(), units, port, [*in_rom, *keep], [script])
    return port

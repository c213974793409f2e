"""Zig's Clang, aimed at RV32, with every object cached by content."""

import os
import shutil
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from pathlib import Path

from joulegate import zig
from joulegate.cache import cached, digest

ZIG_LIB = zig.ZIG_DIR / "lib"

_TARGET = (
    "--target=riscv32-unknown-elf",
    "-mabi=ilp32",
    "-nostdinc",
    "-ffunction-sections",
    "-fdata-sections",
    "-fno-jump-tables",  # as ESP-IDF has it
    # A function's own instructions stay in it, and it stays on the call path until it returns.
    "-mno-outline",
    "-mno-save-restore",
    "-fno-optimize-sibling-calls",
    # Each variable has a section, so that the linker can drop it and its map can name it.
    "-msmall-data-limit=0",
    "-mllvm=-riscv-enable-global-merge=false",
)
_C = ("-std=gnu17",)
_C_HEADERS = (
    "include",
    "libc/include/riscv32-linux-musl",
    "libc/include/generic-musl",
)

_CXX_SUFFIXES = (".cpp", ".cc", ".cxx")
_CXX_HEADERS = ("libcxx/include", "libcxxabi/include")
# What a build of libc++ would write into its __config_site.
_LIBCXX_LACKS = """
    THREADS MONOTONIC_CLOCK FILESYSTEM LOCALIZATION RANDOM_DEVICE TERMINAL TIME_ZONE_DATABASE
    VENDOR_AVAILABILITY_ANNOTATIONS
"""
_CXX = (
    "-std=gnu++2b",
    "-fno-exceptions",
    "-fno-rtti",
    "-fno-threadsafe-statics",
    "-D_GNU_SOURCE",
    "-D_LIBCPP_ABI_VERSION=1",
    "-D_LIBCPP_ABI_NAMESPACE=__1",
    "-D_LIBCPP_HARDENING_MODE=_LIBCPP_HARDENING_MODE_NONE",
    "-D_LIBCPP_ASSERTION_SEMANTIC_DEFAULT=_LIBCPP_ASSERTION_SEMANTIC_IGNORE",
    "-D_LIBCPP_PSTL_BACKEND_SERIAL",
    *(f"-D_LIBCPP_HAS_{name}=1" for name in ("MUSL_LIBC", "UNICODE", "WIDE_CHARACTERS")),
    *(f"-D_LIBCPP_HAS_{name}=0" for name in _LIBCXX_LACKS.split()),
)


@dataclass(frozen=True)
class Unit:
    """One file of C or C++ to compile."""

    source: Path
    flags: Sequence[str]
    paths: Sequence[str]
    """The flags that name files. They are no part of the key, so that a checkout can move."""
    inputs: str
    """A hash of all that it reads, but for what comes with Zig."""


@dataclass(frozen=True)
class Compiler:
    has_fpu: bool = False
    """Whether `float` is in hardware. `double` never is."""

    @property
    def target(self) -> list[str]:
        return [*_TARGET, f"-march=rv32ima{'f' if self.has_fpu else ''}c"]

    def key(self, unit: Unit) -> str:
        flags = [*self.target, *_language(unit.source), *unit.flags]
        return digest(zig.VERSION, unit.inputs, unit.source.name, *flags)

    def preprocess(self, source: Path, arguments: Sequence[str]) -> bytes:
        return self._clang(source, "-E", "-P", *arguments)

    def compile(
        self, units: Sequence[Unit], check: Callable[[], None] = lambda: None
    ) -> list[Path]:
        """`check` is called before a new object is cached, and may raise to keep it out."""

        def compile_one(unit: Unit) -> Path:
            arguments = [*unit.flags, *unit.paths]

            def translate(path: Path) -> None:
                self._clang(unit.source, "-c", *arguments, "-o", path)
                check()

            def make(path: Path) -> None:
                """An option or a header changes every unit's key, but the text of few."""
                text = digest(self.preprocess(unit.source, arguments))
                key = self.key(replace(unit, inputs=f"preprocessed {text}"))
                shutil.copyfile(cached("objects", key, translate), path)
                check()

            return cached("objects", self.key(unit), make)

        pool = ThreadPoolExecutor(os.cpu_count())
        try:
            return list(pool.map(compile_one, units))
        finally:
            pool.shutdown(cancel_futures=True)

    def _clang(self, source: Path, *arguments: str | Path) -> bytes:
        folders = (*_CXX_HEADERS, *_C_HEADERS) if source.suffix in _CXX_SUFFIXES else _C_HEADERS
        headers = [f"-isystem{ZIG_LIB / folder}" for folder in folders]
        return zig.clang(*self.target, *_language(source), *headers, *arguments, source)


def _language(source: Path) -> Sequence[str]:
    return _CXX if source.suffix in _CXX_SUFFIXES else _C

"""Zig's Clang and linker, aimed at plain WebAssembly, with every object cached by content."""

import os
import re
import subprocess
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path

import ziglang

from joulegate.cache import cached, digest
from joulegate.errors import RigFault, UsageError

ZIG_DIR = Path(ziglang.__file__).parent
VERSION = f"zig {version('ziglang')}"

_HEADERS = ("include", "libc/include/wasm-wasi-musl", "libc/include/generic-musl")
# WASI's headers declare the C library; firmware/virtual/ defines the little that is used of it.
TARGET: tuple[str, ...] = ("--target=wasm32-wasip1", "-mcpu=mvp", "-nostdinc", "-std=gnu17")
TARGET += ("-Xclang", "-disable-red-zone")  # so that every frame moves the stack pointer
_OF_THE_HOST = re.compile(
    r"No space left on device|Cannot allocate memory|ERROR: out of memory|OutOfMemory|bad_alloc"
)
_ERROR_LINES = 30


@dataclass(frozen=True)
class Unit:
    """One C file to compile."""

    source: Path
    flags: Sequence[str]
    paths: Sequence[str]
    """The flags that name files. They are no part of the key, so that a checkout can move."""
    inputs: str
    """A hash of all that it reads."""

    @property
    def key(self) -> str:
        return digest(VERSION, self.inputs, self.source.name, *TARGET, *self.flags)


def preprocess(source: Path, arguments: Sequence[str]) -> bytes:
    return _clang("-E", "-P", *arguments, source)


def _compile_all(units: Sequence[Unit], check: Callable[[], None]) -> list[Path]:
    def compile_one(unit: Unit) -> Path:
        def make(path: Path) -> None:
            _clang("-c", *unit.flags, *unit.paths, unit.source, "-o", path)
            check()

        return cached("objects", unit.key, make)

    pool = ThreadPoolExecutor(os.cpu_count())
    try:
        return list(pool.map(compile_one, units))
    finally:
        pool.shutdown(cancel_futures=True)


def link(
    units: Sequence[Unit],
    flags: Sequence[str],
    path: Path,
    check: Callable[[], None] = lambda: None,
) -> str:
    """Returns the linker's map, in which each object goes by the path of its source.

    `check` is called before a new object is cached, and may raise to keep it out.
    """
    objects = _compile_all(units, check)

    def with_sources(text: str) -> str:
        for unit, compiled in zip(units, objects, strict=True):
            text = text.replace(str(compiled), str(unit.source))
        return text

    try:
        printed = _zig("wasm-ld", "--print-map", *flags, *objects, "-o", path)
    except UsageError as error:
        raise UsageError(with_sources(str(error))) from error
    return with_sources(os.fsdecode(printed))


def _clang(*arguments: str | Path) -> bytes:
    headers = [f"-isystem{ZIG_DIR / 'lib' / folder}" for folder in _HEADERS]
    return _zig("clang", *TARGET, *headers, *arguments)


def _zig(*arguments: str | Path) -> bytes:
    # With CPATH and its like, headers that are in no key would get into the build.
    done = subprocess.run([ZIG_DIR / "zig", *arguments], capture_output=True, env={}, check=False)
    if done.returncode:
        said = done.stderr.decode(errors="replace").strip()
        if done.returncode < 0 or _OF_THE_HOST.search(said):
            raise RigFault(f"the compiler could not finish (status {done.returncode}). {said}")
        lines = said.splitlines()
        raise UsageError("\n".join(["the firmware does not compile:", *lines[:_ERROR_LINES]]))
    return done.stdout

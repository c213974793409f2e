"""The counted firmware under wasmtime, and the memory that it shares with the host."""

import json
import resource
import struct
from collections.abc import Callable, Mapping
from itertools import chain

import wasmtime

from joulegate.build.bundled.build import Image
from joulegate.cache import cached, digest
from joulegate.paths import cache_dir
from joulegate.rigs.virtual.counts import Counts

_U64 = struct.Struct("<Q")
INBOX_BYTES = 4096


def _engine() -> wasmtime.Engine:
    """Keeps its machine code in our cache, and can stop firmware that hangs.

    wasmtime deletes whatever else it finds in its folder.
    """
    settings = (
        f"[cache]\ndirectory = {json.dumps(str(cache_dir() / 'wasmtime'), ensure_ascii=False)}\n"
    )
    config = wasmtime.Config()
    config.cache = str(
        cached("settings", digest(settings), lambda p: p.write_bytes(settings.encode()))
    )
    config.epoch_interruption = True
    if resource.getrlimit(resource.RLIMIT_AS)[0] != resource.RLIM_INFINITY:
        # Left alone it reserves 4 GiB of addresses, which spares it a check of each access.
        config.memory_reservation = config.memory_reservation_for_growth = 0
    return wasmtime.Engine(config)


class Machine:
    """One thread makes all the calls into it. Any thread may call `interrupt`."""

    def __init__(self, image: Image, host: Mapping[str, Callable[..., int | None]]) -> None:
        self._engine = _engine()
        self._module = wasmtime.Module(self._engine, image.counted_path.read_bytes())
        self._linker = wasmtime.Linker(self._engine)
        for wanted in self._module.imports:
            assert wanted.name
            assert isinstance(wanted.type, wasmtime.FuncType)
            self._linker.define_func(wanted.module, wanted.name, wanted.type, host[wanted.name])
        self._plain = image.plain
        self._at = image.plain.exports
        ram = image.chip.ram
        self._free_ram_bytes = ram.total - ram.system - sum(image.sizes.ram.values())

    def power_on(self, identity: Mapping[str, str]) -> None:
        self._store = wasmtime.Store(self._engine)
        self._store.set_epoch_deadline(1)
        self._exports = self._linker.instantiate(self._store, self._module).exports(self._store)
        memory = self._exports["memory"]
        assert isinstance(memory, wasmtime.Memory)
        self.memory = memoryview(memory.get_buffer_ptr(self._store)).cast("B")
        self.counts = Counts(self.memory, self._plain)
        self.write(self._at["jg_identity"], "\0".join(chain(*identity.items())).encode())
        self.call("start", self._free_ram_bytes)

    def call(self, name: str, *arguments: int) -> None:
        function = self._exports[name]
        assert isinstance(function, wasmtime.Func)
        function(self._store, *arguments)

    def feed(self, data: bytes) -> None:
        self.write(self._at["jg_inbox"], data)
        self.call("feed", len(data))

    def interrupt(self) -> None:
        """Whatever runs now, or next, traps."""
        self._engine.increment_epoch()

    def write(self, address: int, data: bytes) -> None:
        self.memory[address : address + len(data)] = data

    @property
    def ticks(self) -> int:
        return int(_U64.unpack_from(self.memory, self._at["jg_ticks"])[0])

    def set_waited(self, cycles: int) -> None:
        _U64.pack_into(self.memory, self._at["jg_waited_cycles"], cycles)

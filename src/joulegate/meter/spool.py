"""A trace's rows wait in a file, so that a long capture takes no more memory than a short one."""

import mmap
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from joulegate.errors import RigFault

_CHUNK_BYTES = 1 << 16


def no_room(error: OSError) -> RigFault:
    return RigFault(f"cannot keep the meter's samples ({error.strerror}); make room in TMPDIR")


def spooled(read: Callable[[int], bytes]) -> memoryview:
    """All that `read` gives, in a nameless file that lasts as long as the view does."""
    with _needing_room():
        file = tempfile.TemporaryFile()  # noqa: SIM115 - an error of `read` is not about room
    try:
        while chunk := read(_CHUNK_BYTES):
            with _needing_room():
                file.write(chunk)
                file.flush()
        return memoryview(mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ))
    finally:
        with _needing_room():  # It tries once more to write.
            file.close()


@contextmanager
def _needing_room() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise no_room(error) from error

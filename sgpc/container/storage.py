"""Bytes that any thread can read by offset."""

import os
import threading
from collections.abc import Callable
from typing import Any, NamedTuple, TypeAlias

Bytes: TypeAlias = Any  # Anything with the buffer protocol: bytes, a NumPy array, an mmap or an array.array.


class Storage(NamedTuple):
    read: Callable[[int, int], memoryview]  # Takes an offset and a size. It gives fewer bytes only at the end.
    size: int


def in_memory(data: Bytes) -> Storage:
    try:
        # All but `bytes` are copied, since they could change after their checksums were checked.
        view = memoryview(data if isinstance(data, bytes) else memoryview(data).tobytes())
    except TypeError:
        raise TypeError(
            f"expected the bytes of a .sgpc file, not {type(data).__name__}; sgpc.read takes a path"
        ) from None
    return Storage(lambda offset, size: view[offset : offset + size], len(view))


def in_file(file: Any, is_plain: bool = False) -> Storage:
    """Any seekable binary file. A plain one on disk is read with `pread`, since a forked child shares its position."""
    lock = threading.Lock()
    file.seek(0, os.SEEK_END)
    end = file.tell()

    def read_once(offset: int, size: int) -> bytes:
        if is_plain and hasattr(os, "pread"):
            return os.pread(file.fileno(), size, offset)
        with lock:
            file.seek(offset)
            return file.read(size)

    def read(offset: int, size: int) -> memoryview:
        parts, stop = [], min(offset + size, end)
        while offset < stop and (part := read_once(offset, stop - offset)):
            parts.append(part)
            offset += len(part)
        return memoryview(b"".join(parts))

    return Storage(read, end)

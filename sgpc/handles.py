"""The file under a recording: opened or borrowed, and locked while it is written."""

import os
import stat
import sys
from contextlib import suppress
from functools import cache
from io import FileIO, TextIOBase
from pathlib import Path
from typing import Any, BinaryIO, TypeVar

from sgpc.container.storage import Storage, in_file
from sgpc.errors import Error
from sgpc.io.places import Url, is_url, locate

PathOrFile = str | os.PathLike[str] | Url | BinaryIO
Own = TypeVar("Own", bound="OpenFile")

END_BYTES = 2048  # Of a URL, fetched at once from each end: most often a frame header, and a tile's index.
LOCKED_BYTE = 1 << 42  # Windows keeps readers from a locked byte, so it lies past the end of any recording.


class OpenFile:
    """Closes a file only if it opened it. A mode other than "r" takes the writer's lock."""

    def __init__(self, path_or_file: Any, mode: str) -> None:
        if is_url(path_or_file):
            raise ValueError("a URL can only be read; write a local file and copy it there")
        self._is_own = isinstance(path_or_file, str | os.PathLike)
        is_file = hasattr(path_or_file, "read" if mode == "r" else "write") and not isinstance(path_or_file, TextIOBase)
        if not (self._is_own or is_file):
            kind = type(path_or_file).__name__
            raise TypeError(f"expected a path or a binary file, not {kind}; for bytes pass io.BytesIO(data)")
        # Unbuffered, so that a failed write leaves nothing queued.
        self._file: Any = FileIO(path_or_file, mode, opener=_without_emptying) if self._is_own else path_or_file
        self._process = os.getpid()
        self._locked: int | None = None  # The descriptor.
        if mode != "r" and (descriptor := _regular_file(self._file)) is not None:
            self._take_lock(descriptor)
            if mode == "w" and self._is_own:
                self._file.truncate(0)

    def __enter__(self: Own) -> Own:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        # Closing is not enough: a forked child shares the lock, and a borrowed file stays open.
        if self._locked is not None and not (self._is_inherited or self._file.closed):
            with suppress(OSError):
                _set_lock(self._locked, False)
        self._locked = None
        if self._is_own:
            self._file.close()

    @property
    def _is_inherited(self) -> bool:
        """Whether this process was forked from the one that opened the file."""
        return self._process != os.getpid()

    def _take_lock(self, descriptor: int) -> None:
        try:
            _set_lock(descriptor, True)
            self._locked = descriptor
        except (BlockingIOError, PermissionError):
            OpenFile.close(self)
            raise Error(f"{getattr(self._file, 'name', 'the file')} is locked: another writer has it open") from None
        except OSError:  # Some network file systems have no locks.
            pass


class ArchiveFile:
    """What an archive reads: a path, a URL or a file object."""

    def __init__(self, where: Any) -> None:
        self._open = None
        self.where: Any = locate(where) if is_url(where) else where
        if is_url(where):
            self.storage = _by_ranges(self.where)
            return
        self._open = OpenFile(where, "r")
        self.where = Path(where).absolute() if self._open._is_own else where  # It holds in another working folder.
        self.storage = in_file(self._open._file, self._open._is_own)

    def close(self) -> None:
        if self._open:
            self._open.close()


def _by_ranges(url: Any) -> Storage:
    """One request a read, from any thread. The small reads with which a file is opened share two."""
    size = url.stat().st_size
    ends = {0: min(END_BYTES, size), max(size - END_BYTES, 0): size}
    fetch_end = cache(lambda start: memoryview(url.read_range(start, ends[start])))

    def read(offset: int, count: int) -> memoryview:
        stop = min(offset + count, size)
        if stop <= offset:
            return memoryview(b"")
        for start, end in ends.items():
            if start <= offset and stop <= end:
                return fetch_end(start)[offset - start : stop - start]
        return memoryview(url.read_range(offset, stop))

    return Storage(read, size)


def _without_emptying(path: str, flags: int) -> int:
    """A file may be emptied only by the holder of its lock."""
    return os.open(path, flags & ~os.O_TRUNC, 0o666)


def _regular_file(file: Any) -> int | None:
    """Its descriptor, unless it is in memory, a pipe or a device."""
    with suppress(AttributeError, OSError):
        return file.fileno() if stat.S_ISREG(os.fstat(file.fileno()).st_mode) else None
    return None


def _set_lock(descriptor: int, is_locked: bool) -> None:
    """Does not wait. The system frees the lock of a process that dies."""
    if sys.platform == "win32":
        import msvcrt

        position = os.lseek(descriptor, 0, os.SEEK_CUR)
        os.lseek(descriptor, LOCKED_BYTE, os.SEEK_SET)
        try:
            msvcrt.locking(descriptor, msvcrt.LK_NBLCK if is_locked else msvcrt.LK_UNLCK, 1)
        finally:
            os.lseek(descriptor, position, os.SEEK_SET)
    else:
        import fcntl

        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB if is_locked else fcntl.LOCK_UN)

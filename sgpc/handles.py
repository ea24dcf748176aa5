"""The file under a recording: opened or borrowed, and locked while it is written."""

import os
import stat
import sys
from contextlib import suppress
from io import FileIO, TextIOBase
from typing import Any, BinaryIO, TypeVar

from sgpc.errors import Error

PathOrFile = str | os.PathLike[str] | BinaryIO
Own = TypeVar("Own", bound="OpenFile")

LOCKED_BYTE = 1 << 42  # Windows keeps readers from a locked byte, so it lies past the end of any recording.


class OpenFile:
    """Closes a file only if it opened it. A mode other than "r" takes the writer's lock."""

    def __init__(self, path_or_file: Any, mode: str) -> None:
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

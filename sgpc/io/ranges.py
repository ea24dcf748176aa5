"""A file that is no path, but whose bytes can be fetched by range. It offers what readers use of a Path."""

import io
import os
from collections.abc import Callable
from pathlib import PurePosixPath
from typing import Any, NamedTuple


class Status(NamedTuple):
    st_size: int


class _Ranges(io.RawIOBase):
    """A seekable file on a function that fetches the bytes from a start to a stop. It reads nothing ahead."""

    def __init__(self, fetch: Callable[[int, int], bytes], size: int) -> None:
        self._fetch, self._size, self._position = fetch, size, 0

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        self._position = offset + (0, self._position, self._size)[whence]
        return self._position

    def readall(self) -> bytes:
        return self.read(max(self._size - self._position, 0))

    def readinto(self, buffer: Any) -> int:
        target = memoryview(buffer)
        stop = min(self._position + target.nbytes, self._size)
        if stop <= self._position:
            return 0
        data = self._fetch(self._position, stop)
        target.cast("B")[: len(data)] = data
        self._position += len(data)
        return len(data)


class RangedFile:
    name: str
    failure: OSError | None = None  # The last fetch that failed. lazrs and zipfile would call that damage.

    @property
    def suffix(self) -> str:
        return PurePosixPath(self.name).suffix

    @property
    def stem(self) -> str:
        return PurePosixPath(self.name).stem

    def stat(self) -> Status:
        raise NotImplementedError

    def read_range(self, start: int, stop: int) -> bytes:
        raise NotImplementedError

    def open(self, mode: str = "rb", buffering: int = 1 << 16) -> Any:
        """For reading bytes. With a `buffering` of 0, each read fetches just what it asks for."""
        if mode != "rb":
            raise ValueError(f"{self} can only be read; write a local file and copy it there")
        file = _Ranges(self.read_range, self.stat().st_size)
        return io.BufferedReader(file, buffering) if buffering else file

    def read_bytes(self) -> bytes:
        return self.open(buffering=0).read()

    def read_text(self, encoding: str = "utf-8", errors: str = "strict") -> str:
        return self.read_bytes().decode(encoding, errors)

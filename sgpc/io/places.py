"""Where a file is read from: a path, a URL or a file object. The last two offer what readers use of a Path."""

import io
import os
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path, PurePosixPath
from typing import Any, BinaryIO, NamedTuple, TypeAlias
from urllib.parse import quote, unquote

import numpy as np

from sgpc.errors import FormatError
from sgpc.extras import require

PathLike: TypeAlias = str | os.PathLike[str]
URL = re.compile(r"[a-z][a-z0-9+]+(://|::)", re.IGNORECASE)  # One letter is a Windows drive.
SIGNATURES = {  # How the formats start that say what they are.
    rb"SGPC": ".sgpc",
    rb"LASF": ".las",
    rb"ply[\r\n]": ".ply",
    rb"# \.PCD|VERSION |FIELDS ": ".pcd",
    rb"\x93NUMPY": ".npy",
    rb"PK\x03\x04": ".npz",
    rb"ASTM-E57": ".e57",
    rb"DRACO": ".drc",
}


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


class _Elsewhere:
    """A file that is not a path."""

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


@dataclass(order=True, unsafe_hash=True)
class Url(_Elsewhere):
    """A file or folder that fsspec reaches."""

    text: str

    def __str__(self) -> str:
        return self._split[0]  # The query may be a signature, which is not for messages.

    def __getstate__(self) -> dict[str, str]:
        return {"text": self.text}

    def __truediv__(self, name: PathLike) -> "Url":
        name = Path(name).as_posix()
        return Url(f"{self}/{quote(name) if self._is_http else name}{self._split[1]}")

    @property
    def name(self) -> str:  # type: ignore[override]
        name = str(self).rpartition("/")[2]
        return unquote(name) if self._is_http else name

    @property
    def parent(self) -> "Url":
        above = str(self).rpartition("/")[0]
        return self if above.endswith(":/") else Url(f"{above}/{self._split[1]}")

    @property
    def parts(self) -> tuple[str, ...]:
        return tuple(unquote(part) if self._is_http else part for part in str(self).split("/") if part)

    def absolute(self) -> "Url":
        return self

    resolve = absolute

    def is_symlink(self) -> bool:
        return False

    def is_relative_to(self, folder: object) -> bool:
        return isinstance(folder, Url) and self.parts[: len(folder.parts)] == folder.parts

    def relative_to(self, folder: "Url") -> Path:
        if not self.is_relative_to(folder):
            raise ValueError(f"{self} is not in {folder}")
        return Path(*self.parts[len(folder.parts) :])

    def with_name(self, name: str) -> "Url":
        return self.parent / name

    def with_suffix(self, suffix: str) -> "Url":
        return self.with_name(self.stem + suffix)

    def exists(self) -> bool:
        try:
            return bool(self._info)
        except FileNotFoundError:
            return False

    def is_dir(self) -> bool:
        """Over HTTP a folder is a page of links."""
        if self._is_http:
            is_page = self.exists() and self._info.get("mimetype") == "text/html"
            return is_page and (not self.suffix or self._info.get("url", "").partition("?")[0].endswith("/"))
        return self.exists() and self._info["type"] == "directory"

    def is_file(self) -> bool:
        return self.exists() and not self.is_dir()

    def iterdir(self) -> Iterator["Url"]:
        with self._explained() as (system, path):
            entries = system.ls(f"{self}/" if self._is_http else path, detail=True)
        listed = {entry["name"].rstrip("/"): entry for entry in entries}
        listed.pop(path.rstrip("/"), None)
        for full_name, entry in sorted(listed.items()):
            last = full_name.rpartition("/")[2]
            name = unquote(last) if self._is_http else last
            # The names come from a server, and end up in local paths.
            if re.search(r"^\.*$|[/\\\0]", name) or (self._is_http and re.search("[?#]", last)):
                continue
            child = self / name
            if not self._is_http:  # A page of links has no sizes.
                child._info = entry
            yield child

    def stat(self) -> Status:
        return Status(len(self._whole) if self._info["size"] is None else self._info["size"])

    def read_range(self, start: int, stop: int) -> bytes:
        """One request. Threads may call it at once."""
        size = self.stat().st_size
        if "_whole" in vars(self):
            return self._whole[start:stop]
        with self._explained() as (system, path):
            data = system.cat_file(path, start, stop)
        if len(data) == size > stop - start:  # The server ignores ranges, so it is asked only once.
            self._whole = data
            return data[start:stop]
        if len(data) != min(stop, size) - start:
            raise self._failed(f"it sent {len(data):,} bytes where {stop - start:,} were asked for")
        return data

    @property
    def _is_http(self) -> bool:
        return self.text.lower().startswith(("http://", "https://"))

    @property
    def _split(self) -> tuple[str, str]:
        """The address without a last slash, and the query."""
        address, mark, query = self.text.partition("?") if self._is_http else (self.text, "", "")
        return address.removesuffix("/"), mark + query

    @cached_property
    def _info(self) -> dict[str, Any]:
        with self._explained() as (system, path):
            return system.info(path)

    @cached_property
    def _whole(self) -> bytes:
        with self._explained() as (system, path):
            return system.cat_file(path)

    @contextmanager
    def _explained(self) -> Iterator[tuple[Any, str]]:
        system, path = require("fsspec", "urls").url_to_fs(self.text)
        try:
            yield system, path
        except Exception as error:  # Each protocol's client has its own types.
            cause: Any = error.__cause__ or error  # fsspec calls any failure of HTTP a missing file.
            status = getattr(cause, "status", None)
            if isinstance(error, FileNotFoundError) and (not self._is_http or cause is error or status == 404):
                raise FileNotFoundError(2, os.strerror(2), str(self)) from None
            reason = f"status {status}" if status else str(cause) or type(cause).__name__
            raise self._failed(reason) from None

    def _failed(self, reason: str) -> OSError:
        self.failure = OSError(f"cannot fetch {self}: {reason}")
        return self.failure


class Stream(_Elsewhere):
    """A binary file object, from where it stands to its end. It is left open."""

    def __init__(self, file: Any) -> None:
        if isinstance(file, io.TextIOBase):
            raise TypeError("a file object must give bytes; open it with 'rb'")
        own = getattr(file, "name", None) or getattr(file, "path", None)
        self._file = file if getattr(file, "seekable", bool)() else io.BytesIO(file.read())
        self._start = self._file.tell()
        self._size = self._file.seek(0, os.SEEK_END) - self._start
        name = os.path.basename(own) if isinstance(own, str | os.PathLike) else ""  # noqa: PTH119
        self.name = name.removesuffix(".gz") or "the file"
        start = self.read_range(0, 1024)
        signed = next((suffix for pattern, suffix in SIGNATURES.items() if re.match(pattern, start)), "")
        if not self.suffix:
            self.name += signed or (".bin" if b"\0" in start or b"\xbf" in start[3:] else ".txt")

    def __str__(self) -> str:
        return self.name

    def stat(self) -> Status:
        return Status(self._size)

    def read_range(self, start: int, stop: int) -> bytes:
        self._file.seek(self._start + start)
        return self._file.read(stop - start)


Place: TypeAlias = Path | Url | Stream
Readable: TypeAlias = PathLike | Url | Stream | BinaryIO


def is_url(where: object) -> bool:
    return isinstance(where, Url) or (isinstance(where, str) and bool(URL.match(where)))


def locate(where: Readable) -> Place:
    if isinstance(where, Url | Stream):
        return where
    if isinstance(where, str | os.PathLike):
        return Url(str(where)) if is_url(where) else Path(where)
    if not hasattr(where, "read"):
        raise TypeError(f"expected a path, a URL or a binary file object, not {type(where).__name__}")
    return Stream(where)


def open_input(where: Readable) -> BinaryIO:
    """A seekable binary file that reads nothing ahead. Closing it leaves the caller's own file object open."""
    return locate(where).open("rb", buffering=0)


def files_in(folder: Path | Url) -> Iterator[Path | Url]:
    """In and below a folder, without hidden ones."""
    for entry in folder.iterdir():
        if entry.name.startswith("."):
            continue
        if not entry.is_dir():
            yield entry
        elif not (isinstance(entry, Path) and entry.is_symlink()):  # A link may lead in a circle.
            yield from files_in(entry)


@contextmanager
def as_path(place: Place) -> Iterator[Path]:
    """For libraries that take nothing else: the path itself, or a temporary copy."""
    if isinstance(place, Path):
        place.stat()  # A missing file is an OSError, not damage.
        yield place
        return
    import shutil  # Here, since they would slow `import sgpc`.
    import tempfile

    with tempfile.TemporaryDirectory() as folder:
        copy = Path(folder, "copy" + place.suffix)
        with place.open() as original, copy.open("wb") as file:
            shutil.copyfileobj(original, file, 1 << 24)
        yield copy


def read_array(file: BinaryIO, offset: int, dtype: Any, count: int) -> np.ndarray:
    """With no memory map, whose pages would count as the process's memory."""
    data = np.empty(count * np.dtype(dtype).itemsize, np.uint8)
    file.seek(offset)
    if file.readinto(data) != len(data):  # type: ignore[attr-defined]
        raise FormatError("it is cut off")
    return np.frombuffer(data, dtype, count)

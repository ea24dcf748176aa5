"""Where a file is read from: a path, a URL or a file object."""

import io
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO, TypeAlias

import numpy as np

from sgpc.errors import FormatError
from sgpc.io.ranges import RangedFile, Status
from sgpc.io.suffixes import FORMATS
from sgpc.io.url import Url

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
    rb"\x89MCAP": ".mcap",
    rb"#ROSBAG": ".bag",
}
NOT_TEXT = re.compile(rb"[\0-\x08\x0e-\x1f]")


class Stream(RangedFile):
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
        if signed and self.suffix.lower() not in (*FORMATS, signed):
            self.name += signed
        elif not self.suffix:
            self.name += ".bin" if NOT_TEXT.search(start) else ".txt"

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

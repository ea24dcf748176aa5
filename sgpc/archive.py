"""`sgpc.open`: recordings of many frames, and maps too large to hold at once."""

import os
import warnings
from collections.abc import Iterable, Iterator
from contextlib import suppress
from io import FileIO, TextIOBase
from operator import index as as_index
from typing import TYPE_CHECKING, Any, BinaryIO, Literal, Self, overload

import numpy as np

from sgpc.cloud import PointCloud
from sgpc.container.records import HEADER, RecordReader
from sgpc.container.storage import in_file
from sgpc.errors import CorruptError, UnfinishedWarning
from sgpc.frames.catalogue import Catalogue
from sgpc.frames.decoder import FrameReader
from sgpc.frames.header import checked_stamp, read_stamp
from sgpc.frames.info import Info
from sgpc.frames.selection import Selection
from sgpc.models import store
from sgpc.parallel import cached_property, thread_count

if TYPE_CHECKING:
    from sgpc.recorder import Recorder

PathOrFile = str | os.PathLike[str] | BinaryIO


@overload
def open(path_or_file: PathOrFile, mode: Literal["r"] = "r", **options: Any) -> "Archive": ...
@overload
def open(path_or_file: PathOrFile, mode: Literal["w", "x", "a"], **options: Any) -> "Recorder": ...
def open(path_or_file: PathOrFile, mode: str = "r", **options: Any) -> "Archive | Recorder":
    """An `Archive` to read ("r"), or a `Recorder` to write anew ("w"), to create only ("x") or to add to ("a").

    To read, the options are `models` and `threads`. To write, they are those of `sgpc.encode`, and `max_bytes` is for
    each frame. A file object must be binary, and seekable unless it is only written.
    """
    if mode == "r":
        return Archive(path_or_file, **options)
    if mode not in ("w", "x", "a"):
        raise ValueError(f"mode must be 'r', 'w', 'x' or 'a', not {mode!r}")
    from sgpc.recorder import Recorder

    return Recorder(path_or_file, mode, **options)


class OpenFile:
    """Closes a file only if it opened it."""

    def __init__(self, path_or_file: Any, mode: str) -> None:
        self._is_own = isinstance(path_or_file, str | os.PathLike)
        is_file = hasattr(path_or_file, "read" if mode == "r" else "write") and not isinstance(path_or_file, TextIOBase)
        if not (self._is_own or is_file):
            kind = type(path_or_file).__name__
            raise TypeError(f"expected a path or a binary file, not {kind}; for bytes pass io.BytesIO(data)")
        # Unbuffered, so that a failed write leaves nothing queued.
        self._file: Any = FileIO(path_or_file, mode) if self._is_own else path_or_file

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        if self._is_own:
            self._file.close()


class Archive(OpenFile):
    """The frames of a file, by number or by time. Only the records that a call needs are read."""

    def __init__(
        self, path_or_file: PathOrFile, models: Iterable[store.ModelLike] = (), threads: int | None = None
    ) -> None:
        self._models = store.as_list(models)
        self._threads = thread_count(threads)
        super().__init__(path_or_file, "r")
        try:
            self._records = RecordReader(in_file(self._file, self._is_own))
            self._catalogue, fault = whole_frames(self._records)
            self.is_finished = self._records.is_finished
            if fault and not len(self) and self._records.size > len(HEADER):
                raise fault
            if fault:
                warnings.warn(f"{fault}; whole frames found: {len(self):,}", UnfinishedWarning, 3)
        except BaseException:
            self.close()
            raise

    def __repr__(self) -> str:
        return f"Archive({len(self)} frames, {self._records.size} bytes)"

    def __len__(self) -> int:
        return len(self._catalogue)

    def __iter__(self) -> Iterator[PointCloud]:
        return map(self.read, range(len(self)))

    @overload
    def __getitem__(self, index: int) -> PointCloud: ...
    @overload
    def __getitem__(self, index: slice) -> list[PointCloud]: ...
    def __getitem__(self, index: int | slice) -> PointCloud | list[PointCloud]:
        return list(map(self.read, range(len(self))[index])) if isinstance(index, slice) else self.read(index)

    @property
    def stamps(self) -> list[int | None]:
        """Each frame's time in nanoseconds."""
        return [read_stamp(next(self._catalogue.records(index)).summary) for index in range(len(self))]

    def at(self, stamp: int, **selection: Any) -> PointCloud:
        """The frame whose stamp is nearest to `stamp` nanoseconds; of two, the earlier."""
        stamp, (stamps, indices) = checked_stamp(stamp), self._by_time
        if not len(stamps):
            raise ValueError("no frame has a stamp")
        after = int(np.searchsorted(stamps, stamp))
        nearest = min(stamps[max(after - 1, 0) : after + 1], key=lambda own: abs(own - stamp))
        return self.read(indices[np.searchsorted(stamps, nearest)], **selection)

    def read(self, index: int = 0, **selection: Any) -> PointCloud:
        """A frame, or its points that pass `classes`, `layers`, `nodes` and `box`, as for `sgpc.decode`."""
        frame = self._frame(index)
        return frame.cloud(Selection.of(frame.header.blank, **selection), self._threads)

    def batches(self, index: int = 0, **selection: Any) -> Iterator[PointCloud]:
        """The rows of `read`, a chunk at a time."""
        frame = self._frame(index)
        return frame.batches(Selection.of(frame.header.blank, **selection), self._threads)

    def info(self, index: int = 0) -> Info:
        """As `sgpc.inspect`. In a recording, its size is that of the frame's own records."""
        frame = self._frame(index)
        return Info(frame, self._records.size if len(self) == 1 else frame.frame.end - frame.frame.header.offset)

    def check(self) -> None:
        """Raise unless every checksum holds and the file is finished."""
        Catalogue().add(self._records.walk())

    @cached_property
    def _by_time(self) -> tuple[np.ndarray, np.ndarray]:
        stamps = np.array(self.stamps, object)
        indices = np.flatnonzero([stamp is not None for stamp in stamps])
        indices = indices[np.argsort(stamps[indices], kind="stable")]
        return stamps[indices], indices

    def _frame(self, index: int) -> FrameReader:
        if not -len(self) <= as_index(index) < len(self):
            raise IndexError(f"no frame {index}: the file has {len(self)}")
        return FrameReader(self._records, self._catalogue, self._catalogue.frame(int(index) % len(self)), self._models)


def whole_frames(records: RecordReader) -> tuple[Catalogue, CorruptError | None]:
    """A file's frames, and what is wrong after the last: the file is unfinished, or its index had to be rebuilt."""
    if records.index:
        with suppress(CorruptError):
            (catalogue := Catalogue()).add(records.indexed(records.index))
            return catalogue, None
    try:
        (catalogue := Catalogue()).add(records.walk())
    except CorruptError as fault:
        if records.is_finished and not (records.index and records.index.offset == catalogue.end):
            raise
        return catalogue, fault
    return catalogue, None

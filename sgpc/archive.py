"""`sgpc.open`: recordings of many frames, and maps too large to hold at once."""

import os
import warnings
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from io import FileIO
from typing import Any, BinaryIO, Self

from sgpc.api import as_cloud
from sgpc.cloud import PointCloud, concatenate
from sgpc.container.records import HEADER, CutOffError, Record, RecordReader, RecordWriter, Type
from sgpc.errors import CorruptError, FormatError, UnfinishedWarning
from sgpc.frames.budget import fitted_frame
from sgpc.frames.catalogue import Catalogue
from sgpc.frames.decoder import FrameReader
from sgpc.frames.encoder import Settings, frame_records, model_records, storable
from sgpc.frames.header import read_stamp
from sgpc.frames.info import Info
from sgpc.frames.selection import Selection
from sgpc.models.store import ModelLike
from sgpc.parallel import thread_count
from sgpc.tolerance import Tolerance

PathOrFile = str | os.PathLike[str] | BinaryIO


def open(path_or_file: PathOrFile, mode: str = "r", **options: Any) -> Any:
    """An `Archive` to read ("r"), or a `Recorder` to write anew ("w"), to create only ("x") or to add to ("a").

    To read, the options are `models` and `threads`. To write, they are those of `sgpc.encode`, and `max_bytes` is for
    each frame. A file object must be binary, and seekable unless it is only written.
    """
    if mode == "r":
        return Archive(path_or_file, **options)
    if mode not in ("w", "x", "a"):
        raise ValueError(f"mode must be 'r', 'w', 'x' or 'a', not {mode!r}")
    return Recorder(path_or_file, mode, **options)


class _OpenFile:
    def __init__(self, path_or_file: Any, mode: str) -> None:
        self._is_own = isinstance(path_or_file, str | os.PathLike)
        # Unbuffered, so that a failed write leaves nothing queued.
        self._file: Any = FileIO(path_or_file, mode) if self._is_own else path_or_file

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        if self._is_own:
            self._file.close()


class Archive(_OpenFile):
    """The frames of a file, by number or by time. Only the records that a call needs are read."""

    def __init__(self, path_or_file: PathOrFile, models: Iterable[ModelLike] = (), threads: int | None = None) -> None:
        self._models, self._threads = models, thread_count(threads)
        super().__init__(path_or_file, "r")
        try:
            self._records = RecordReader(self._file)
            self._catalogue, fault = _whole_frames(self._records)
        except BaseException:
            self.close()
            raise
        self.is_finished = fault is None

    def __len__(self) -> int:
        return len(self._catalogue.frames)

    def __iter__(self) -> Iterator[PointCloud]:
        return map(self.read, range(len(self)))

    def __getitem__(self, index: int | slice) -> Any:
        return list(map(self.read, range(len(self))[index])) if isinstance(index, slice) else self.read(index)

    @property
    def stamps(self) -> list[int | None]:
        """Each frame's time in nanoseconds."""
        return [read_stamp(frame.header.summary) for frame in self._catalogue.frames]

    def at(self, stamp: int, **selection: Any) -> PointCloud:
        """The frame whose stamp is nearest to `stamp` nanoseconds."""
        distances = [(abs(own - stamp), index) for index, own in enumerate(self.stamps) if own is not None]
        if not distances:
            raise ValueError("no frame has a stamp")
        return self.read(min(distances)[1], **selection)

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

    def _frame(self, index: int) -> FrameReader:
        if not -len(self) <= index < len(self):
            raise IndexError(f"no frame {index}: the file has {len(self)}")
        return FrameReader(self._records, self._catalogue, self._catalogue.frames[index], self._models)


class Recorder(_OpenFile):
    """Adds frames to a file. After a crash or a full disk, every frame whose `append` returned can be read."""

    def __init__(self, path_or_file: PathOrFile, mode: str, schema: Any = None, **options: Any) -> None:
        self._settings, self._schema = Settings.of(**options), schema
        self._models = model_records(self._settings)
        self._last_tolerance: Tolerance | None = None
        self._writer, self._count, self._is_closed = RecordWriter(), 0, False
        super().__init__(path_or_file, "a+" if mode == "a" else mode)
        try:
            if mode == "a" and self._file.seek(0, os.SEEK_END):
                self._reopen()
            else:
                self._write(HEADER)
        except BaseException:
            super().close()
            raise

    def __len__(self) -> int:
        return self._count

    def append(
        self,
        cloud: Any,
        *,
        stamp: int | None = None,
        pose: Any = None,
        shape: tuple[int, int] | None = None,
        notes: dict[str, Any] | None = None,
    ) -> None:
        """Add a frame: a cloud, or an iterator of clouds with the same fields, which is written as it comes.

        `stamp` (nanoseconds) and `pose` replace the cloud's own.
        """
        if self._is_closed:
            raise ValueError("the recording is closed")
        is_batches = isinstance(cloud, Iterator) or (isinstance(cloud, list) and isinstance(cloud[0], PointCloud))
        self._settings = replace(self._settings, shape=shape, notes=notes)
        given = {name: value for name, value in (("stamp", stamp), ("pose", pose)) if value is not None}
        clouds = (as_cloud(batch, schema=self._schema) for batch in (cloud if is_batches else [cloud]))
        batches = (self._prepared(replace(batch, **given)) for batch in clouds)
        start = self._file.tell() if self._file.seekable() else None
        try:
            with self._writer.all_or_none():
                for record in self._records(batches):
                    self._write(self._writer.add(record))
        except BaseException:
            if start is not None:
                with suppress(OSError):
                    self._file.truncate(self._file.seek(start))
            raise
        self._models, self._count = [], self._count + 1

    def close(self) -> None:
        if not self._is_closed:
            self._is_closed = True
            try:
                self._write(self._writer.end())
            finally:
                super().close()

    def _prepared(self, cloud: PointCloud) -> PointCloud:
        settings = self._settings
        is_open = settings.tolerance.default is None and settings.max_bytes is None
        if settings.codec.BOUNDED and is_open and cloud.valid.any():  # The first real cloud fixes the default.
            default = settings.tolerance.resolved(cloud).default
            self._settings = replace(settings, tolerance=replace(settings.tolerance, default=default))
        return storable(cloud, settings)

    def _records(self, batches: Iterator[PointCloud]) -> Iterator[Record]:
        if self._settings.max_bytes is None:
            yield from self._models
            yield from frame_records(batches, self._settings)
            return
        trial = fitted_frame(concatenate(list(batches)), self._settings, [], self._last_tolerance)
        self._last_tolerance = trial.tolerance
        yield from (*self._models, *trial.records)

    def _write(self, data: bytes) -> None:
        rest = memoryview(data)
        while rest:  # An unbuffered file may take only a part.
            rest = rest[self._file.write(rest) :]
        self._file.flush()

    def _reopen(self) -> None:
        """Take off the end of the file, and any part of a frame before it."""
        records = RecordReader(self._file)
        catalogue, fault = _whole_frames(records)
        if fault is not None and not isinstance(fault, CutOffError):
            raise CorruptError(f"cannot add to the recording without losing data: {fault}")
        end = catalogue.frames[-1].end if catalogue.frames else len(HEADER)
        with suppress(CutOffError):
            for entry in records.walk():
                if entry.offset >= end:
                    break
                if entry.type == Type.END:
                    raise FormatError("cannot add frames to a base with its refinement")
                self._writer.add(records.load(entry))
        self._file.truncate(self._file.seek(end))
        self._count = len(catalogue.frames)


def _whole_frames(records: RecordReader) -> tuple[Catalogue, CorruptError | None]:
    """A file's frames, and the fault that ends an unfinished one."""
    catalogue = Catalogue()
    try:
        catalogue.add(records.indexed() or records.walk())
    except CorruptError as fault:
        catalogue.frames = [frame for frame in catalogue.frames if frame.is_whole]
        if records.end is not None or (not catalogue.frames and records.size > len(HEADER)):
            raise
        warnings.warn(f"{fault}; its {len(catalogue.frames)} whole frames are there", UnfinishedWarning, 4)
        return catalogue, fault
    if catalogue.frames and not catalogue.frames[-1].is_whole:
        raise CorruptError("the file is damaged: its last frame has no last chunk")
    return catalogue, None

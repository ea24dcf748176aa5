"""The writing side of `sgpc.open`."""

import os
import threading
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from sgpc import _core
from sgpc.api import as_cloud
from sgpc.cloud import PointCloud, concatenate
from sgpc.container.records import HEADER, Record, RecordWriter, Type
from sgpc.container.storage import in_file
from sgpc.errors import Error
from sgpc.frames.budget import AIM, aimed, fitted_frame
from sgpc.frames.encoder import Settings, frame_records, model_records, storable
from sgpc.frames.rows import BATCH, alike
from sgpc.frames.tiles import gathered, tiled
from sgpc.handles import OpenFile, PathOrFile
from sgpc.options import Ordered
from sgpc.overviews import Sample, is_map_like, with_overview
from sgpc.resuming import LARGEST_SCAN, resume
from sgpc.schema import SchemaLike, as_schema
from sgpc.tolerance import Tolerance, default_tolerance

MAP_CHUNK = 1 << 15  # Points. A box reads whole chunks. These take up to 4% more bytes than ones 8 times as large.


class Recorder(OpenFile):
    """Adds frames to a file. After a crash or a full disk, every frame whose `append` returned can be read.

    A map that is not `ordered` is sorted into tiles in `temporary_folder`: by default the file's own.
    """

    counts_model = False  # Whether a model inside the file counts against the first frame's `max_bytes`.

    def __init__(
        self,
        path_or_file: PathOrFile,
        mode: str,
        *,
        schema: SchemaLike = None,
        temporary_folder: str | os.PathLike[str] | None = None,
        **options: Any,
    ) -> None:
        self._settings, self._schema = Settings.of(**options), None if schema is None else as_schema(schema)
        self._models = model_records(self._settings)
        self._usual_schema: SchemaLike = None  # That of a resumed file, for labels that come without one.
        self._next_tolerance: Tolerance | None = None  # Where the search for max_bytes begins.
        self._writer, self._count, self._lock = RecordWriter(), 0, threading.RLock()
        self._is_closed = self._is_torn = False
        super().__init__(path_or_file, "a+" if mode == "a" else mode)
        beside = Path(self._file.name).absolute().parent if self._is_own else None
        self._folder = Path(temporary_folder) if temporary_folder else beside
        try:
            if mode == "a" and in_file(self._file).size:
                self._resume(options)
            else:
                self._write(HEADER)
        except BaseException:
            super().close()
            raise

    def __len__(self) -> int:
        return self._count

    def append(
        self,
        cloud: PointCloud | ArrayLike | Iterable[PointCloud],
        labels: ArrayLike | None = None,
        *,
        attributes: dict[str, Any] | None = None,
        stamp: int | None = None,
        pose: ArrayLike | None = None,
        shape: tuple[int, int] | None = None,
        notes: dict[str, Any] | None = None,
    ) -> None:
        """Add a frame: a cloud, or a map as batches with the same fields, of which only a few are held at a time.

        `stamp` (nanoseconds), `pose` and `shape` replace the cloud's own. `notes` are stored as JSON.
        """
        if self._is_inherited:
            raise Error("a forked process cannot add to its parent's recording; give each process a file of its own")
        is_map = _is_batches(cloud)
        if is_map and (labels is not None or attributes):
            raise ValueError("each batch brings its own labels and attributes; pass them as PointClouds")
        given: Any = {name: value for name, value in (("stamp", stamp), ("pose", pose)) if value is not None}
        pieces: Any = cloud if is_map else [cloud]
        batches = alike(replace(self._as_cloud(piece, labels, attributes), **given) for piece in pieces)
        with self._lock:
            if self._is_closed or self._is_torn:
                raise ValueError("the recording is closed" if self._is_closed else "the recording ends in a torn frame")
            settings = replace(self._settings, shape=shape, notes=None if notes is None else {**notes})
            self._add(self._records(_filling(batches, shape), settings, is_map))
            self._models, self._count = [], self._count + 1

    def close(self) -> None:
        if self._is_inherited:  # The parent goes on writing.
            super().close()
            return
        with self._lock:
            is_open, self._is_closed = not (self._is_closed or self._is_torn), True
            try:
                if is_open:
                    self._write(self._writer.end())
            finally:
                super().close()

    def _as_cloud(self, points: Any, labels: ArrayLike | None, attributes: dict[str, Any] | None) -> PointCloud:
        cloud = as_cloud(points, labels, attributes, self._schema)
        return as_cloud(cloud, schema=self._usual_schema) if cloud.labels is not None and not cloud.schema else cloud

    def _records(self, batches: Iterator[PointCloud], settings: Settings, is_map: bool) -> Iterator[Record]:
        batches = (storable(batch, settings) for batch in batches)
        if settings.max_bytes is not None:
            before = self._models if self.counts_model else []
            trial = fitted_frame(concatenate(list(batches)), settings, before, self._next_tolerance)
            self._next_tolerance = aimed(trial.tolerance, trial.size, AIM * settings.max_bytes, settings.method.name)
            yield from (*self._models, *trial.records[len(before) :])
            return
        if is_map:
            batches, settings = _with_default_tolerance(batches, settings)
            is_ordered = isinstance(settings.method, Ordered)
            batches = gathered(batches, BATCH, _last_seam) if is_ordered else tiled(batches, BATCH, self._folder)
        sample = Sample()
        batches = chain(iter([first := next(batches)]), batches)
        settings = replace(settings, chunk_points=_chunk_points(first, settings))
        del first
        yield from self._models
        yield from with_overview(frame_records(sample.passing(batches), settings), sample, settings.threads)

    def _add(self, records: Iterator[Record]) -> None:
        """All the records or, where the file can be cut back, none."""
        start = self._file.tell() if getattr(self._file, "seekable", bool)() else None
        try:
            with self._writer.all_or_none():
                for record in records if start is not None else _held_back(records):
                    self._is_torn = True
                    self._write(self._writer.add(record))
                self._is_torn = False
        except BaseException:
            with suppress(OSError):
                if start is not None and self._is_torn:
                    self._file.truncate(self._file.seek(start))
                    self._is_torn = False
            raise

    def _write(self, data: bytes) -> None:
        while data:  # An unbuffered file may take only a part.
            count = self._file.write(data)
            data = b"" if count is None else data[count:]
        if hasattr(self._file, "flush"):
            self._file.flush()

    def _resume(self, given: dict[str, Any]) -> None:
        """Go on from the last whole frame. Nothing changes in the file until all is known to be well."""
        found = resume(in_file(self._file), given)
        self._settings, self._usual_schema = Settings.of(**found.options), found.schema
        self._models = [model for model in model_records(self._settings) if model.summary not in found.models]
        self._writer, self._count = found.writer, found.frames
        self._file.truncate(self._file.seek(found.end))


def _with_default_tolerance(batches: Iterator[PointCloud], settings: Settings) -> tuple[Iterator[PointCloud], Settings]:
    """The default is judged on the whole frame, not on a batch or a tile. More points than a scan has are a map."""
    given = settings.tolerance
    if not settings.method.has_bound or given.default is not None or given.axes:
        return batches, settings
    held, count, default = deque[PointCloud](), 0, 0.0
    for batch in batches:
        held.append(batch)
        count += len(batch)
        if count > LARGEST_SCAN or batch.grid is not None or batch.points.dtype.kind != "f":
            break
    else:
        whole = concatenate(held)
        default = default_tolerance(replace(whole, shape=settings.shape or whole.shape))
    again = chain((held.popleft() for _ in range(len(held))), batches)
    return again, replace(settings, tolerance=replace(given, default=default))


def _last_seam(batch: PointCloud) -> int:
    """Where a batch of a map should end. In joined scans that is between two of them, since the encoder finds the
    seams of a batch far more surely if it starts with a whole scan."""
    late_seams = [seam for seam in _core.find_seams(batch) if seam >= len(batch) // 2]  # Keeps batches large.
    return max(late_seams, default=len(batch))


def _chunk_points(first: PointCloud, settings: Settings) -> int | None:
    """Runs of a map's rows are long strips, so they are kept short. A scan's rings must stay together, also in a
    map of whole scans."""
    if isinstance(settings.method, Ordered) and settings.shape is None and is_map_like(first, len(first)):
        return None if default_tolerance(first) or _core.find_seams(first) else MAP_CHUNK
    return None


def _is_batches(cloud: Any) -> bool:
    if isinstance(cloud, Sequence):  # It may also be rows of numbers.
        return len(cloud) > 0 and (isinstance(cloud[0], PointCloud) or np.ndim(cloud[0]) == 2)
    return isinstance(cloud, Iterable) and not hasattr(cloud, "__array__")


def _filling(batches: Iterator[PointCloud], shape: tuple[int, int] | None) -> Iterator[PointCloud]:
    count = 0
    for batch in batches:
        count += len(batch)
        yield batch
    if shape is not None and (len(shape) != 2 or shape[0] * shape[1] != count):
        raise ValueError(f"shape {shape} is not rows and columns of {count} points")


def _held_back(records: Iterator[Record]) -> Iterator[Record]:
    """A stream cannot take bytes back, so none go out until there is a first chunk."""
    first = []
    for record in records:
        first.append(record)
        if record.type == Type.CHUNK:
            break
    return chain(first, records)

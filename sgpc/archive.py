"""`sgpc.open`: recordings of many frames, and maps too large to hold at once."""

import warnings
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from functools import partial
from operator import index as as_index
from typing import Any, Literal, overload

import numpy as np
from numpy.typing import ArrayLike

from sgpc import folder_models
from sgpc.cloud import PointCloud
from sgpc.container.records import HEADER, RecordReader, Type
from sgpc.container.salvage import Salvage
from sgpc.container.storage import Storage
from sgpc.errors import CorruptError, UnfinishedWarning
from sgpc.frames.catalogue import Catalogue
from sgpc.frames.decoder import FrameReader
from sgpc.frames.header import checked_stamp, read_stamp
from sgpc.frames.info import Info
from sgpc.frames.selection import Selection
from sgpc.handles import ArchiveFile, PathOrFile
from sgpc.models import store
from sgpc.overviews import overview_of
from sgpc.parallel import cached_property, thread_count
from sgpc.recorder import Recorder
from sgpc.resuming import RECOVER


@overload
def open(path_or_file: PathOrFile, mode: Literal["r"] = "r", **options: Any) -> "Archive": ...
@overload
def open(path_or_file: PathOrFile, mode: Literal["w", "x", "a"], **options: Any) -> Recorder: ...
def open(path_or_file: PathOrFile, mode: str = "r", **options: Any) -> "Archive | Recorder":
    """An `Archive` to read ("r"), or a `Recorder` to write anew ("w"), to create only ("x") or to add to ("a").

    To read, the file may be a URL, and the options are `attributes`, `models` and `threads`.
    To write, they are those of `sgpc.encode`, and `max_bytes` is for
    each frame. A file object must be binary, and seekable unless it is only written.
    """
    if mode == "r":
        return Archive(path_or_file, **options)
    if mode not in ("w", "x", "a"):
        raise ValueError(f"mode must be 'r', 'w', 'x' or 'a', not {mode!r}")
    return Recorder(path_or_file, mode, **options)


class Archive:
    """The frames of a file, by number or by time. Only the records that a call needs are read.

    `attributes` names those to decode, unless a call names others. A pickled archive opens its file again.
    """

    def __init__(
        self,
        path_or_file: PathOrFile,
        models: Iterable[store.ModelLike] = (),
        threads: int | None = None,
        *,
        attributes: Iterable[str] | None = None,
    ) -> None:
        self._models, self._given_threads = store.as_list(models), threads
        self._threads = thread_count(threads)
        self._attributes = attributes if attributes is None or isinstance(attributes, str) else list(attributes)
        self._file = ArchiveFile(path_or_file)
        try:
            storage = self._file.storage
            self._records = RecordReader(storage)
            self.is_finished = self._records.is_finished
            self._catalogue, fault = _leading_frames(self._records)
            # Each frame's position in the catalogue, or None if it is damaged.
            self._places: Sequence[int | None] = range(len(self._catalogue))
            if fault:
                self._places = [*self._places, *self._after_damage(storage, fault)]
                warnings.warn(f"{fault}; whole frames found: {len(self._catalogue):,}", UnfinishedWarning, 3)
            self.has_gaps = len(self) > len(self._catalogue)  # Whether opening it found frames that cannot be read.
        except BaseException:
            self.close()
            raise

    def __enter__(self) -> "Archive":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __reduce__(self) -> tuple[Any, ...]:
        return partial(Archive, attributes=self._attributes), (self._file.where, self._models, self._given_threads)

    def __repr__(self) -> str:
        return f"Archive({len(self)} frames, {self._records.size} bytes)"

    def __len__(self) -> int:
        return len(self._places)

    def __iter__(self) -> Iterator[PointCloud]:
        return map(self.read, range(len(self)))

    @overload
    def __getitem__(self, index: int) -> PointCloud: ...
    @overload
    def __getitem__(self, index: slice) -> list[PointCloud]: ...
    def __getitem__(self, index: int | slice) -> PointCloud | list[PointCloud]:
        return list(map(self.read, range(len(self))[index])) if isinstance(index, slice) else self.read(index)

    def close(self) -> None:
        self._file.close()

    @property
    def stamps(self) -> list[int | None]:
        """Each frame's time in nanoseconds."""
        records = self._catalogue.records
        return [None if place is None else read_stamp(next(records(place)).summary) for place in self._places]

    def at(self, stamp: int, **selection: Any) -> PointCloud:
        """The frame whose stamp is nearest to `stamp` nanoseconds; of two, the earlier."""
        stamp, (stamps, indices) = checked_stamp(stamp), self._by_time
        if not len(stamps):
            raise ValueError("no frame has a stamp")
        after = int(np.searchsorted(stamps, stamp))
        nearest = min(stamps[max(after - 1, 0) : after + 1], key=lambda own: abs(own - stamp))
        return self.read(indices[np.searchsorted(stamps, nearest)], **selection)

    def read(self, index: int = 0, **selection: Any) -> PointCloud:
        """A frame, or a part of it: `classes`, `layers`, `nodes`, `box` and `attributes` are as for `sgpc.decode`."""
        frame = self._frame(index)
        return frame.cloud(self._selection(frame, selection), self._threads)

    def batches(self, index: int = 0, **selection: Any) -> Iterator[PointCloud]:
        """The rows of `read`, a chunk at a time."""
        frame = self._frame(index)
        return frame.batches(self._selection(frame, selection), self._threads)

    def overview(self, index: int = 0, **selection: Any) -> PointCloud:
        """A thinned copy of a map, with its labels, colour and intensity. A frame that holds none is decoded for it."""
        frame = self._frame(index)
        entries = self._catalogue.records(self._place(index))
        stored = next((self._records.load(entry) for entry in entries if entry.type == Type.OVERVIEW), None)
        cloud = overview_of(frame, stored, self._threads)
        return cloud[Selection.of(cloud, **selection).mask(cloud)] if selection else cloud

    def may_touch(self, box: ArrayLike, index: int = 0) -> bool:
        """False if the index shows that a frame has no point in the box."""
        frame = self._frame(index)
        selection = Selection.of(frame.header.blank, box=box)
        return any(chunk.summary.count and selection.may_touch(chunk.summary) for chunk in frame.frame.chunks)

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

    def _place(self, index: int) -> int:
        if not -len(self) <= as_index(index) < len(self):
            raise IndexError(f"no frame {index}: the file has {len(self)}")
        if (place := self._places[index]) is None:
            raise CorruptError(f"frame {index % len(self)} is damaged; {RECOVER}")
        return place

    def _frame(self, index: int) -> FrameReader:
        reader = partial(FrameReader, self._records, self._catalogue, self._catalogue.frame(self._place(index)))
        frame = reader(self._models)
        if found := folder_models.needed(self._file.where, frame):
            self._models = [*self._models, *found]
            return reader(self._models)
        return frame

    def _selection(self, frame: FrameReader, given: dict[str, Any]) -> Selection:
        return Selection.of(frame.header.blank, **{"attributes": self._attributes, **given})

    def _after_damage(self, storage: Storage, fault: CorruptError) -> list[int | None]:
        """Adds the whole frames that follow the damage, as far as their numbers are certain."""
        catalogue, places = self._catalogue, list[int | None]()
        rest = Salvage(storage, catalogue.frame(len(catalogue) - 1).end if len(catalogue) else len(HEADER))
        if (self.is_finished and not rest.gaps) or (rest.has_refinement and not len(catalogue)):
            raise fault
        has_points = any(frame.header and frame.chunks for frame in rest.frames)
        while rest.frames and not (self.is_finished or rest.frames[-1].is_whole):  # Where the writer stopped.
            rest.frames.pop()
        catalogue.add(rest.models)
        for frame in rest.frames:
            places.append(len(catalogue) if frame.is_whole else None)
            if frame.header and frame.is_whole:
                catalogue.add([frame.header, *frame.records])
            if frame.may_hide_frames:
                break
        if not len(catalogue) and self._records.size > len(HEADER):
            raise type(fault)(f"{fault}; {RECOVER}") if has_points else fault
        return places


def _leading_frames(records: RecordReader) -> tuple[Catalogue, CorruptError | None]:
    """All the frames that the index lists or, without one, those before the first fault."""
    if records.index:
        with suppress(CorruptError):
            (catalogue := Catalogue()).add(records.indexed(records.index))
            return catalogue, None
    try:
        (catalogue := Catalogue()).add(records.walk())
    except CorruptError as fault:
        return catalogue, fault
    return catalogue, None

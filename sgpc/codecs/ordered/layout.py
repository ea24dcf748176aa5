"""Which track each row belongs to. A track is the shots of one laser; rows are coded track by track."""

from dataclasses import dataclass
from enum import IntEnum
from typing import NamedTuple

import numpy as np

from sgpc import _codecs
from sgpc.codecs.columns import read_column, read_counts, write_column
from sgpc.codecs.ordered.mount import TURN, Mount
from sgpc.container.binary import Reader, Writer
from sgpc.parallel import cached_property

MOST_TRACKS = 1024


class Kind(IntEnum):
    NONE = 0  # One track: the rows as they come.
    RUNS = 1  # Ring by ring. `data` is each run's length.
    PERIODIC = 2  # Firing by firing, all of one length. `data` is empty.
    LISTED = 3  # Firings with shots left out. `data` is twice each row's track, plus 1 if it begins a firing.


@dataclass(frozen=True)
class Layout:
    kind: Kind
    count: int
    ranks: np.ndarray  # For each run, or place in a firing, its track. Tracks next in number are next in space.
    data: np.ndarray

    @classmethod
    def none(cls, count: int) -> "Layout":
        return cls(Kind.NONE, count, np.zeros(1, np.int64), np.empty(0, np.int64))

    @property
    def has_firings(self) -> bool:
        """Whether rows with the same slot were shot at the same time."""
        return self.kind in (Kind.PERIODIC, Kind.LISTED)

    @cached_property
    def order(self) -> np.ndarray | None:
        """The rows in coding order, or None if that is their own."""
        if not self.has_firings and (np.diff(self.ranks) > 0).all():
            return None
        return np.argsort(self._tracks, kind="stable")

    @cached_property
    def starts(self) -> np.ndarray:
        """Where each track begins in coding order, and then the number of rows."""
        if self.order is None:
            return np.cumsum([0, *(self.data if self.kind == Kind.RUNS else [self.count])])
        return np.cumsum([0, *np.bincount(self._tracks, minlength=len(self.ranks))])

    @cached_property
    def slots(self) -> np.ndarray:
        """In coding order: each row's firing, or its place in its run."""
        if self.kind == Kind.LISTED:
            return np.cumsum(self.data & 1, dtype=np.int32)[self.order]
        return np.concatenate([np.arange(length, dtype=np.int32) for length in np.diff(self.starts)])

    @cached_property
    def peers(self) -> np.ndarray | None:
        """In coding order: the last row before with the same slot. -1 where there is none."""
        if self.kind == Kind.NONE:
            return None
        return _codecs.last_with_same(self.slots)

    @cached_property
    def _tracks(self) -> np.ndarray:
        ranks = self.ranks.astype(np.uint16)
        if self.kind == Kind.LISTED:
            return (self.data >> 1).astype(np.uint16)
        return np.resize(ranks, self.count) if self.kind == Kind.PERIODIC else np.repeat(ranks, self.data)

    def write(self, writer: Writer) -> None:
        writer.uint(self.kind)
        if self.kind != Kind.NONE:
            writer.uint(len(self.ranks))
        if self.kind in (Kind.RUNS, Kind.PERIODIC):
            write_column(writer, np.diff(self.ranks, prepend=-1))
        if self.kind in (Kind.RUNS, Kind.LISTED):
            write_column(writer, self.data, are_names=self.kind == Kind.LISTED)

    @classmethod
    def read(cls, reader: Reader, count: int) -> "Layout":
        kind = Kind(reader.uint(len(Kind) - 1, "the layout"))
        if kind == Kind.NONE:
            return cls.none(count)
        size = reader.uint(MOST_TRACKS, "the number of tracks")
        ranks = np.arange(size) if kind == Kind.LISTED else np.cumsum(read_column(reader, size)) - 1
        reader.check(size and np.array_equal(np.sort(ranks), np.arange(size)), "its tracks are not numbered once each")
        data = np.empty(0, np.int64)
        if kind == Kind.RUNS:
            data = read_counts(reader, size, count)
            reader.check(data.sum() == count, "its runs do not cover its rows")
        elif kind == Kind.LISTED:
            data = read_column(reader, count)
            reader.check(data.min() >= 0 and data.max() < 2 * size, "a row has no track")
        return cls(kind, count, ranks, data)


class Tracks(NamedTuple):
    """A layout, and what the encoder learned of the sensor while finding it."""

    layout: Layout
    mount: Mount | None = None  # None if the lasers do not sweep cones.
    start: float = 0.0  # The azimuth at which tracks begin.
    seam: float = TURN  # How far past `start` the sweep began, if the scan was cut into rings elsewhere.
    metre: float = 1.0  # In the cloud's unit.

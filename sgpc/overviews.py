"""A map's thinned copy of itself: some of its own points, spread evenly, with their labels, colour and intensity."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

import numpy as np

from sgpc.cloud import PointCloud, concatenate
from sgpc.container.records import Record, Type, as_file
from sgpc.frames.decoder import FrameReader, only_frame
from sgpc.frames.encoder import Settings, frame_records
from sgpc.frames.header import read_header
from sgpc.frames.selection import Selection
from sgpc.io import origins
from sgpc.options import Octree
from sgpc.sampling import spread_rows
from sgpc.tolerance import Tolerance

SHOWN = ("intensity", "red", "green", "blue", "rgb", "rgba")  # The attributes that it keeps, in any letter case.
SHARE = 0.0095  # Of the bytes of the frame.
SMALLEST_SURVEY = 200_000  # Points. Scans that are stored on a grid have fewer.
SMALLEST_MAP = 1 << 19  # Points, without a grid.
CANDIDATES = 1 << 18  # The most rows that are held to choose from.
CHOICE = 8  # Rows to choose from, at least, for each that is wanted.
FEWEST = 1000  # Points of an overview that is not stored, which otherwise has a hundredth of them.
LEVELS = 10  # Of voxels, each half as wide as the last.
BYTES_A_POINT = 6  # A first guess.
AIM, ENOUGH, MOST_TRIALS = 0.95, 0.8, 4  # The shares are of the budget.


def is_map_like(batch: PointCloud, count: int) -> bool:
    """Whether a frame of `count` points is worth reading in parts. A scan, however large, has a stamp or a pose."""
    smallest = SMALLEST_MAP if batch.grid is None else SMALLEST_SURVEY
    return count >= smallest and batch.stamp is None and batch.pose is None and batch.shape is None


class Sample:
    """Rows from all the batches of a frame, in bounded memory."""

    def __init__(self) -> None:
        self.count = 0  # Of all rows.
        self._pieces: list[PointCloud] = []
        self._stride = 1

    def passing(self, batches: Iterable[PointCloud]) -> Iterator[PointCloud]:
        for batch in batches:
            self.count += len(batch)
            while self.count > CANDIDATES * self._stride:
                self._stride *= 2
                self._pieces = [_every(piece, 2) for piece in self._pieces]
            self._pieces.append(_every(_shown(batch), self._stride))
            yield batch

    @property
    def is_map(self) -> bool:
        return is_map_like(self._pieces[0], self.count)

    def coarse_to_fine(self, wanted: int) -> PointCloud:
        """Rows in an order of which every start, up to about `wanted` rows, is spread evenly in space."""
        stride = max(sum(map(len, self._pieces)) // (CHOICE * max(wanted, 1)), 1)
        cloud = concatenate([_every(piece, stride) for piece in self._pieces])
        cloud = cloud[np.random.default_rng(0).permutation(np.flatnonzero(cloud.valid))]
        if not len(cloud):
            return cloud
        with np.errstate(all="ignore"):
            places = cloud.points * cloud.metres_per_unit
            low, high = np.quantile(places, [0.001, 0.999], axis=0, method="nearest")  # Strays must not set the scale.
            cells = np.nan_to_num((places - low) / (high - low).max() * 2**LEVELS)
        cells = np.clip(cells, 0, 2**LEVELS - 1).astype(np.int32)
        levels = np.full(len(cloud), LEVELS + 1, np.int8)  # The coarsest at which a row is its voxel's first.
        rows = np.arange(len(cloud))
        for level in range(LEVELS, 0, -1):
            x, y, z = (cells.take(rows, axis=0) >> LEVELS - level).T
            rows = _first_of_each(x << 2 * LEVELS | y << LEVELS | z, rows)
            levels[rows] = level
        return cloud[np.argsort(levels, kind="stable")]


def with_overview(records: Iterator[Record], sample: Sample, threads: int) -> Iterator[Record]:
    """A frame's records, with an overview before the last if it is a map. `sample` fills as they are made."""
    header = last = next(records)
    size = 0
    for record in records:
        yield last
        last, size = record, size + len(record.body)
    if sample.is_map and (fields := read_header(header)).shape is None:
        tolerance = replace(fields.tolerance or Tolerance(0), attributes={})
        budget = int(SHARE * size)
        if data := _fitted(sample.coarse_to_fine(budget // BYTES_A_POINT), tolerance, budget, threads):
            yield Record(Type.OVERVIEW, b"", _inverted(data))
    yield last


def overview_of(frame: FrameReader, stored: Record | None, threads: int) -> PointCloud:
    """A frame that holds none is decoded and thinned."""
    if stored:
        cloud = only_frame(_inverted(stored.body)).cloud(Selection(), threads)
    else:
        sample, names = Sample(), list(_shown(frame.header.blank).attributes)
        for _ in sample.passing(frame.batches(Selection.of(frame.header.blank, attributes=names), threads)):
            pass
        wanted = max(sample.count // 100, FEWEST)
        cloud = sample.coarse_to_fine(wanted)[:wanted]
    return replace(cloud, source=origins.essentials(frame.header.blank.source))


def _fitted(cloud: PointCloud, tolerance: Tolerance, budget: int, threads: int) -> bytes | None:
    """A file of as many of the first rows as fit."""
    settings = Settings.of(method=Octree(merge=False), tolerance=tolerance, graph=False, threads=threads)
    count, best = min(budget // BYTES_A_POINT, len(cloud)), None
    for _ in range(MOST_TRIALS if count else 0):
        data = as_file(frame_records([cloud[:count]], settings))
        best = data if len(data) <= budget else best
        if len(data) <= budget and (len(data) >= ENOUGH * budget or count == len(cloud)):
            break
        count = min(max(int(count * AIM * budget / len(data)), 1), len(cloud))
    return best


def _first_of_each(voxels: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """The least row of each voxel. Sorting both as one number is several times quicker than np.unique."""
    voxels, rows = np.divmod(np.sort(voxels.astype(np.int64) << 32 | rows), 1 << 32)
    return rows[np.diff(voxels, prepend=-1) != 0]


def _shown(cloud: PointCloud) -> PointCloud:
    attributes = {name: values for name, values in cloud.attributes.items() if name.lower() in SHOWN}
    return replace(cloud, attributes=attributes, source=None, graph=None, node_ids=None)


def _every(cloud: PointCloud, stride: int) -> PointCloud:
    return cloud if stride == 1 else cloud[spread_rows(len(cloud), -(-len(cloud) // stride))]


def _inverted(data: bytes | memoryview) -> bytes:
    """So that a search for sound records after damage does not take those of the overview for the file's own."""
    return (~np.frombuffer(data, np.uint8)).tobytes()

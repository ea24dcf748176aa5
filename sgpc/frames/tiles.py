"""Sorts clouds of any size and order into compact tiles, through temporary files."""

import math
from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np

from sgpc.cloud import PointCloud, concatenate
from sgpc.frames.rows import allocated, row_arrays
from sgpc.sampling import spread_rows

SAMPLE_EVERY = 512  # Rows.
EVERYWHERE = np.array([[-math.inf] * 3, [math.inf] * 3])


class Cut(NamedTuple):
    """Space in two. None stands for a tile."""

    axis: int
    at: float  # A point with this coordinate is above.
    below: "Cut | None"
    above: "Cut | None"


class Spool:
    """The valid rows of clouds with the same fields, in a file that has no name and so cannot be left behind."""

    def __init__(self, folder: Path | None = None) -> None:
        import tempfile

        self._folder = folder
        self._file = tempfile.TemporaryFile(dir=folder)  # noqa: SIM115
        self._pieces: list[tuple[int, int]] = []  # Offset and rows.
        self._samples: list[np.ndarray] = []

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._file.close()

    def extend(self, clouds: Iterable[PointCloud]) -> None:
        for cloud in clouds:
            valid = cloud.valid
            cloud = cloud if valid.all() else cloud[valid]
            self._blank = allocated(cloud, 0)
            self._samples.append(cloud.points[spread_rows(len(cloud), len(cloud) // SAMPLE_EVERY + 1)])
            self._pieces.append(self._write(cloud, None))

    def cuts(self, size: int) -> Cut | None:
        """For tiles of about equal numbers of points, a little under `size`."""
        sample = np.concatenate(self._samples).astype(np.float64)
        count = math.ceil(sum(rows for _, rows in self._pieces) / (0.9 * size))
        return _divide(sample, count, PointCloud(sample, unit=self._blank.unit).metres_per_unit)

    def tiles(self, cuts: Cut | None, halo: float = 0.0) -> Iterator[tuple[np.ndarray, Iterator[PointCloud]]]:
        """Each tile's (2, 3) box, and in pieces its points and those within `halo` of it. Empties the spool."""
        boxes = list(_boxes(cuts, EVERYWHERE))
        places = np.zeros((len(boxes), len(self._pieces), 2), np.int64)
        with Spool(self._folder) as by_tile:
            by_tile._blank = self._blank
            while self._pieces:  # From the end, so that this file shrinks as the other grows.
                offset, count = self._pieces.pop()
                cloud = self._read(offset, count)
                self._file.truncate(offset)
                axes = np.ascontiguousarray(cloud.points.T, np.float64)
                for tile, rows in enumerate(_route(cuts, axes, np.arange(count), halo)):
                    if len(rows):
                        places[tile, len(self._pieces)] = by_tile._write(cloud, rows)
            for box, own in zip(boxes, places, strict=True):
                yield box, chain([self._blank], (by_tile._read(*place) for place in own.tolist() if place[1]))

    def _write(self, cloud: PointCloud, rows: np.ndarray | None) -> tuple[int, int]:
        offset = self._file.seek(0, 2)
        for values in row_arrays(cloud):
            self._file.write((np.ascontiguousarray(values) if rows is None else values.take(rows, axis=0)).data)
        return offset, len(cloud) if rows is None else len(rows)

    def _read(self, offset: int, count: int) -> PointCloud:
        cloud = allocated(self._blank, count)
        self._file.seek(offset)
        for values in row_arrays(cloud):
            self._file.readinto(values.data)
        return cloud


def tiled(batches: Iterator[PointCloud], size: int, folder: Path | None = None) -> Iterator[PointCloud]:
    """The valid rows as compact batches of about `size` points. Clouds of no more than that in all stay as one."""
    head, count = [], 0
    for batch in batches:
        head.append(batch)
        if (count := count + len(batch)) > size:
            break
    else:
        yield concatenate(head)
        return
    with Spool(folder) as spool:
        spool.extend(chain((head.pop(0) for _ in range(len(head))), batches))
        cuts = spool.cuts(size)
        for _, pieces in spool.tiles(cuts):
            yield from (tile for tile in gathered(pieces, size) if len(tile) or cuts is None)


def gathered(pieces: Iterable[PointCloud], size: int) -> Iterator[PointCloud]:
    """The same rows as clouds of `size` points and a last one, which is empty only if all are."""
    waiting: list[PointCloud] = []
    count = 0
    for piece in pieces:
        while count + len(piece) > size:
            if count < size:
                waiting.append(piece[: size - count])
                piece = piece[size - count :]
            whole, waiting, count = concatenate(waiting), [], 0
            yield whole
        if len(piece) or not waiting:
            waiting.append(piece)
            count += len(piece)
    yield concatenate(waiting)


def _divide(sample: np.ndarray, count: int, metres: np.ndarray) -> Cut | None:
    if count < 2 or len(sample) < 2:
        return None
    ordered, outer = np.sort(sample, axis=0), len(sample) // 20
    with np.errstate(over="ignore"):
        axis = int(np.argmax((ordered[-1 - outer] - ordered[outer]) * np.abs(metres)))
    at = ordered[len(sample) * (count // 2) // count, axis]
    is_below = sample[:, axis] < at
    lower = min(max(round(count * is_below.mean()), 1), count - 1)  # Not half, where many points share `at`.
    return Cut(axis, at, _divide(sample[is_below], lower, metres), _divide(sample[~is_below], count - lower, metres))


def _boxes(cut: Cut | None, box: np.ndarray) -> Iterator[np.ndarray]:
    if cut is None:
        yield box
        return
    for side, part in ((1, cut.below), (0, cut.above)):
        half = box.copy()
        half[side, cut.axis] = cut.at
        yield from _boxes(part, half)


def _route(cut: Cut | None, axes: np.ndarray, rows: np.ndarray, halo: float) -> Iterator[np.ndarray]:
    if cut is None:
        yield rows
        return
    values = axes[cut.axis].take(rows)
    yield from _route(cut.below, axes, rows.compress(values < cut.at + halo), halo)
    yield from _route(cut.above, axes, rows.compress(values >= cut.at - halo), halo)

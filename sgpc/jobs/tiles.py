"""Sorts clouds of any size and order into compact tiles, through temporary files."""

import math
import tempfile
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import chain, islice
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np

from sgpc.cloud import PointCloud, concatenate
from sgpc.tolerance import spread_rows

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
            self._blank = replace(cloud[np.arange(0)], graph=None, node_ids=None)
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
        for values in _arrays(cloud):
            self._file.write(np.ascontiguousarray(values) if rows is None else values.take(rows, axis=0))
        return offset, len(cloud) if rows is None else len(rows)

    def _read(self, offset: int, count: int) -> PointCloud:
        arrays = [np.empty((count, *values.shape[1:]), values.dtype) for values in _arrays(self._blank)]
        self._file.seek(offset)
        for values in arrays:
            self._file.readinto(values)
        points, labels = arrays.pop(0), None if self._blank.labels is None else arrays.pop(0)
        attributes = dict(zip(self._blank.attributes, arrays, strict=True))
        return replace(self._blank, points=points, labels=labels, attributes=attributes)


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
        spool.extend(chain(iter(head), batches))
        head.clear()
        for _, pieces in spool.tiles(spool.cuts(size)):
            yield from gathered(pieces, size)


def gathered(pieces: Iterable[PointCloud], size: int) -> Iterator[PointCloud]:
    """The same rows as clouds of `size` points and a last one, which is empty only if all are."""
    waiting: list[PointCloud] = []
    count, is_first = 0, True
    for piece in pieces:
        waiting.append(piece)
        count += len(piece)
        if count > size:
            whole = concatenate(waiting)
            starts = range(0, count, size)
            yield from (whole[start : start + size] for start in islice(starts, len(starts) - 1))
            waiting, count, is_first = [whole[starts[-1] :]], count - starts[-1], False
    if count or is_first:
        yield concatenate(waiting)


def _arrays(cloud: PointCloud) -> list[np.ndarray]:
    return [cloud.points, *([] if cloud.labels is None else [cloud.labels]), *cloud.attributes.values()]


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

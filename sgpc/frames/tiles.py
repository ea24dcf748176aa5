"""Sorts clouds of any size and order into compact tiles, through temporary files."""

import math
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager
from dataclasses import replace
from itertools import chain
from pathlib import Path

import numpy as np

from sgpc.cloud import PointCloud, concatenate
from sgpc.frames.rows import allocated, row_arrays
from sgpc.sampling import spread_rows
from sgpc.spool import Spool
from sgpc.tiling import Cut, boxes, divide, rows_by_tile

SAMPLE_EVERY = 512  # Rows.
FILL = 0.9  # Of a tile's size, since the sample that the cuts come from is a little out.


class Sorter(AbstractContextManager["Sorter"]):
    """Takes the valid rows of clouds with the same fields, and gives them back tile by tile."""

    def __init__(self, folder: Path | None = None) -> None:
        self._spool = Spool[list[np.ndarray]](folder)
        self._samples: list[np.ndarray] = []
        self._count = 0

    def __exit__(self, *_: object) -> None:
        self._spool.__exit__()

    def extend(self, clouds: Iterable[PointCloud]) -> None:
        for cloud in clouds:
            valid = cloud.valid
            cloud = cloud if valid.all() else cloud[valid]
            self._blank = allocated(cloud, 0)
            self._samples.append(cloud.points[spread_rows(len(cloud), len(cloud) // SAMPLE_EVERY + 1)])
            self._spool.append(row_arrays(cloud))
            self._count += len(cloud)

    def cuts(self, size: int) -> Cut | None:
        """For tiles of about equal numbers of points, a little under `size`."""
        sample = np.concatenate(self._samples).astype(np.float64)
        metres = PointCloud(sample, unit=self._blank.unit).metres_per_unit
        return divide(sample, math.ceil(self._count / (FILL * size)), stretch=metres)

    def tiles(self, cuts: Cut | None, halo: float = 0.0) -> Iterator[tuple[np.ndarray, Iterator[PointCloud]]]:
        """Each tile's (2, 3) box, and in pieces its points and those within `halo` of it. Empties the sorter."""
        pieces: list[list[int]] = [[] for _ in boxes(cuts)]  # Of each tile, their indices in `by_tile`.
        with Spool[list[np.ndarray]](self._spool.folder) as by_tile:
            while len(self._spool):  # From the end, so that one file shrinks as the other grows.
                arrays = self._spool.pop()
                for own, rows in zip(pieces, rows_by_tile(cuts, arrays[0], halo), strict=True):
                    if len(rows):
                        own.append(by_tile.append([values.take(rows, axis=0) for values in arrays]))
            for box, own in zip(boxes(cuts), pieces, strict=True):
                yield box, chain([self._blank], (self._cloud(by_tile[index]) for index in reversed(own)))

    def _cloud(self, arrays: list[np.ndarray]) -> PointCloud:
        points, *rest = arrays
        labels = None if self._blank.labels is None else rest.pop(0)
        attributes = dict(zip(self._blank.attributes, rest, strict=True))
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
    with Sorter(folder) as sorter:
        sorter.extend(chain((head.pop(0) for _ in range(len(head))), batches))
        cuts = sorter.cuts(size)
        for _, pieces in sorter.tiles(cuts):
            yield from (tile for tile in gathered(pieces, size) if len(tile) or cuts is None)


def gathered(
    pieces: Iterable[PointCloud], size: int, end_of: Callable[[PointCloud], int] = len
) -> Iterator[PointCloud]:
    """The same rows as clouds of `size` points and a last one, which is empty only if all are.

    `end_of` may end a cloud sooner. The rest of its rows then start the next one.
    """
    waiting: list[PointCloud] = []
    count = 0
    for piece in pieces:
        while count + len(piece) > size:
            if count < size:
                waiting.append(piece[: size - count])
                piece = piece[size - count :]
            whole, waiting = concatenate(waiting), []
            end = end_of(whole)
            count = size - end
            if count:
                whole, waiting = whole[:end], [whole[end:]]
            yield whole
        if len(piece) or not waiting:
            waiting.append(piece)
            count += len(piece)
    yield concatenate(waiting)

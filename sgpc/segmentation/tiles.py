"""Labels for any number of cells in bounded memory: a map is halved on disk until its parts fit the network."""

from collections.abc import Callable, Iterator

import numpy as np

from sgpc.segmentation.cells import centroids, merged
from sgpc.spool import Spool
from sgpc.tiling import EVERYWHERE, Cut, boxes, divide, rows_by_tile

CUT_SAMPLE = 1 << 14  # Records.
HALO_SHARE = 0.15  # The most of a part's records that its sibling sees as context.
AXIS_PREFERENCE = (1, 1, 0.05)  # A level cut would hide the ground from what stands on it.

Pieces = Spool[np.ndarray]


class Tiler:
    """`classify` takes up to `limit` merged cells. `report` is told the number of records that are done.

    A tile sees up to `halo` metres past its edge. A cell has one record for each batch that has points in it.
    """

    def __init__(
        self, classify: Callable[[np.ndarray], np.ndarray], limit: int, halo: float, report: Callable[[float], None]
    ) -> None:
        self._classify = classify
        self._limit = limit
        self._halo = halo
        self._report = report
        self._done = 0

    def label(self, cells: Pieces, box: np.ndarray = EVERYWHERE) -> Iterator[np.ndarray]:
        """For each piece of cells, a class for each record. Only those in `box` need be right."""
        tile = self._whole(cells)
        if tile is None:
            yield from self._label_halves(cells, box)
            return
        wanted = sum(int(_is_inside(piece, box).sum()) for piece in cells)
        classes = self._classify(tile) if wanted else np.zeros(len(tile), np.uint8)
        self._done += wanted
        self._report(self._done)
        yield from (classes[np.searchsorted(tile["key"], piece["key"])] for piece in cells)

    def _whole(self, cells: Pieces) -> np.ndarray | None:
        """All the cells as one tile, or None if they are too many."""
        tile = None
        for piece in cells:
            tile = merged(piece if tile is None else np.concatenate([tile, piece]))
            if len(tile) > self._limit:
                return None
        return np.empty(0) if tile is None else tile

    def _label_halves(self, cells: Pieces, box: np.ndarray) -> Iterator[np.ndarray]:
        cut, halo = self._cut(cells)
        with Pieces() as lower, Pieces() as upper:
            for side, (classes, own_box) in enumerate(zip((lower, upper), boxes(cut), strict=True)):
                with Pieces() as half:
                    for piece in cells:
                        if len(rows := list(rows_by_tile(cut, _places(piece), halo))[side]):
                            half.append(piece[rows])
                    overlap = np.array([np.maximum(box[0], own_box[0]), np.minimum(box[1], own_box[1])])
                    for labelled in self.label(half, overlap):
                        classes.append(labelled)
            halves = iter(lower), iter(upper)
            for piece in cells:
                places, both = _places(piece), np.zeros((2, len(piece)), np.uint8)
                for side, rows in enumerate(rows_by_tile(cut, places, halo)):
                    both[side, rows] = next(halves[side]) if len(rows) else 0
                yield np.where(places[:, cut.axis] < cut.at, both[0], both[1])

    def _cut(self, cells: Pieces) -> tuple[Cut, float]:
        """The cut, and how far past it each half sees. Each half is smaller than the whole."""
        stride = sum(map(len, cells)) // CUT_SAMPLE + 1
        sample = np.concatenate([_places(piece[::stride]) for piece in cells])
        if (cut := divide(sample, 2, stretch=AXIS_PREFERENCE)) is None:  # Many batches hit one cell.
            sample = np.concatenate([_places(piece[:2]) for piece in cells])
            cut = divide(sample, 2, stretch=AXIS_PREFERENCE)
        assert cut
        low, high = np.quantile(sample[:, cut.axis], [0.5 - HALO_SHARE, 0.5 + HALO_SHARE], method="nearest")
        return cut, max(min(self._halo, 0.99 * (cut.at - low), 0.99 * (high - cut.at)), 0.0)


def _places(cells: np.ndarray) -> np.ndarray:
    return centroids(cells).T


def _is_inside(cells: np.ndarray, box: np.ndarray) -> np.ndarray:
    places = _places(cells)
    return ((box[0] <= places) & (places < box[1])).all(axis=1)

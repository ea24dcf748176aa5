"""Labels for any number of cells in bounded memory: a map is halved on disk until its parts fit the network."""

import tempfile
from collections.abc import Callable, Iterator
from contextlib import closing

import numpy as np

from sgpc.segmentation.cells import merged

IN_MEMORY = 8 << 20  # Bytes of one spill.
CHUNK = 1 << 17  # Records read at a time.
CUT_SAMPLE = 1 << 14
HALO_SHARE = 0.15  # The most of a part's records that its sibling sees as context.
AXIS_PREFERENCE = np.array([1, 1, 0.05])  # A level cut would hide the ground from what stands on it.


class Spill:
    """Records of one type that are appended and then read in order, in a temporary file once they are many."""

    def __init__(self) -> None:
        self._file = tempfile.SpooledTemporaryFile(IN_MEMORY)  # noqa: SIM115
        self._dtype, self._position, self.count = np.dtype("u1"), 0, 0

    def append(self, records: np.ndarray) -> None:
        self._file.write(records.tobytes())
        self._dtype, self.count = records.dtype, self.count + len(records)

    def take(self, count: int) -> np.ndarray:
        self._file.seek(self._position)
        data = self._file.read(count * self._dtype.itemsize)
        self._position += len(data)
        return np.frombuffer(data, self._dtype)

    def chunks(self) -> Iterator[np.ndarray]:
        self._position = 0
        while len(records := self.take(CHUNK)):
            yield records

    def close(self) -> None:
        self._file.close()


class Tiler:
    """`classify` takes up to `limit` merged cells. `report` is told the number of records that are done."""

    def __init__(
        self, classify: Callable[[np.ndarray], np.ndarray], limit: int, halo: float, report: Callable[[float], None]
    ) -> None:
        self._classify, self._limit, self._halo, self._report, self._done = classify, limit, halo, report, 0

    def label(self, cells: Spill, out: Spill, bounds: tuple[tuple[int, float, bool], ...] = ()) -> None:
        """Append a class for each record. Only those within `bounds`, cuts as (axis, place, above), need be right."""
        tile = self._whole(cells)
        if tile is None:
            self._label_halves(cells, out, bounds)
            return
        wanted = sum(int(_within(chunk, bounds).sum()) for chunk in cells.chunks()) if bounds else cells.count
        classes = self._classify(tile) if wanted else np.zeros(len(tile), np.uint8)
        for chunk in cells.chunks():
            out.append(classes[np.searchsorted(tile["key"], chunk["key"])])
        self._done += wanted
        self._report(self._done)

    def _whole(self, cells: Spill) -> np.ndarray | None:
        tile = None
        for chunk in cells.chunks():
            tile = merged(chunk if tile is None else np.concatenate([tile, chunk]))
            if len(tile) > self._limit:
                return None
        return np.empty(0) if tile is None else tile

    def _label_halves(self, cells: Spill, out: Spill, bounds: tuple[tuple[int, float, bool], ...]) -> None:
        axis, cut, halo = self._cut(cells)

        def seen_from(above: bool, chunk: np.ndarray) -> np.ndarray:
            return _place(chunk, axis) >= cut - halo if above else _place(chunk, axis) < cut + halo

        with closing(Spill()) as lower, closing(Spill()) as upper:
            halves = (False, lower), (True, upper)
            for above, classes in halves:
                with closing(Spill()) as half:
                    for chunk in cells.chunks():
                        half.append(chunk[seen_from(above, chunk)])
                    self.label(half, classes, (*bounds, (axis, cut, above)))
            for chunk in cells.chunks():
                both = np.zeros((2, len(chunk)), np.uint8)
                for above, classes in halves:
                    seen = seen_from(above, chunk)
                    both[int(above), seen] = classes.take(int(seen.sum()))
                out.append(np.where(_place(chunk, axis) >= cut, both[1], both[0]))

    def _cut(self, cells: Spill) -> tuple[int, float, float]:
        """An axis, a place near the median, and how far past it each half sees. Each half is smaller than the whole."""
        stride = cells.count // CUT_SAMPLE + 1
        sample = np.concatenate([[_place(chunk[::stride], axis) for axis in range(3)] for chunk in cells.chunks()], 1)
        low, high = np.quantile(sample, [0.5 - HALO_SHARE, 0.5 + HALO_SHARE], axis=1, method="nearest")
        if (low == high).all():  # Many batches hit one cell.
            low, high = np.array([np.unique(places)[[0, -1]] for places in sample]).T
        axis = int(np.argmax((high - low) * AXIS_PREFERENCE))
        return axis, (low[axis] + high[axis]) / 2, min(self._halo, 0.49 * (high[axis] - low[axis]))


def _place(cells: np.ndarray, axis: int) -> np.ndarray:
    return cells["xyz"[axis]] / cells["count"]


def _within(cells: np.ndarray, bounds: tuple[tuple[int, float, bool], ...]) -> np.ndarray:
    return np.logical_and.reduce([(_place(cells, axis) >= cut) == above for axis, cut, above in bounds])

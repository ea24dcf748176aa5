"""Thinning a map to one point a voxel, a batch at a time."""

import math
from collections.abc import Iterator

import numpy as np

from sgpc import limits
from sgpc.cloud import PointCloud

AXIS_BITS = 21  # A voxel's three coordinates share one int64 key.
REACH = 1 << (AXIS_BITS - 1)  # Voxels from the middle of the first batch.


def thinned(batches: Iterator[PointCloud], voxel: float | None) -> Iterator[PointCloud]:
    """Each cube of side `voxel` keeps the first point that falls in it. With None, every point stays."""
    if voxel is None:
        return batches
    if not 0 < voxel < math.inf:
        raise ValueError(f"voxel must be a length above 0, not {voxel!r}")
    return map(_Thinner(voxel), batches)


class _Thinner:
    """Remembers the keys of the voxels that have a point, in sorted runs that merge as they grow: 8 bytes each."""

    def __init__(self, voxel: float) -> None:
        self._voxel = voxel
        self._runs: list[np.ndarray] = []
        self._middle: np.ndarray | None = None

    def __call__(self, cloud: PointCloud) -> PointCloud:
        if not (valid := cloud.valid).all():
            cloud = cloud[valid]
        if not len(cloud):
            return cloud
        keys, rows = np.unique(self._keys(cloud.points), return_index=True)
        for run in self._runs:
            is_new = run.take(np.searchsorted(run, keys), mode="clip") != keys
            keys, rows = keys[is_new], rows[is_new]
        if len(keys):
            self._remember(keys)
        return cloud[np.sort(rows)]

    def _keys(self, points: np.ndarray) -> np.ndarray:
        with np.errstate(all="ignore"):
            cells = np.floor(points / self._voxel)
            if self._middle is None:
                self._middle = np.floor(np.median(cells, axis=0))
            cells = cells - self._middle
        farthest = int(np.nan_to_num(np.abs(cells).max(), nan=1e18, posinf=1e18))
        limits.check(farthest, REACH - 1, "voxels from the first frame to a point", "use a larger voxel")
        return (cells.astype(np.int64) + REACH) @ (1 << AXIS_BITS * np.arange(3))

    def _remember(self, keys: np.ndarray) -> None:
        """Each run stays over twice as long as the next, so there are few to search."""
        while self._runs and len(self._runs[-1]) <= 2 * len(keys):
            keys = np.sort(np.concatenate([self._runs.pop(), keys]), kind="stable")
        self._runs.append(keys)

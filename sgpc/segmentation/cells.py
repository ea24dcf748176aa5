"""Grid subsampling. A cell holds sums over its points, so the cells of several batches merge exactly."""

import numpy as np

from sgpc.segmentation.measurements import Columns

SQUARED = ("z", "intensity")  # Their squares are summed too, which gives their deviations.
HASH_FACTORS = np.array([0x9E3779B97F4A7C15, 0xC2B2AE3D27D4EB4F, 0xD6E8FEB86659FD93, 0xFF51AFD7ED558CCD], np.uint64)


def to_cells(columns: Columns, grid: float) -> tuple[np.ndarray, np.ndarray]:
    """The cells as records, and each point's cell.

    They are sorted by a hash of their place, which is a random order that does not depend on that of the points.
    """
    keys = np.zeros(len(columns["x"]), np.uint64)
    for axis, factor in zip("xyz", HASH_FACTORS, strict=False):
        keys += np.floor(columns[axis] / grid).astype(np.int64).view(np.uint64) * factor
    keys = (keys ^ keys >> 32) * HASH_FACTORS[3]
    squares = {f"{name}_squared": columns[name] ** 2 for name in SQUARED if name in columns}
    return _summed(keys, {"count": np.ones(len(keys)), **columns, **squares})


def centroids(cells: np.ndarray) -> np.ndarray:
    """(3, N): the mean x, y and z of each cell's points."""
    return np.stack([cells[axis] / cells["count"] for axis in "xyz"])


def merged(cells: np.ndarray) -> np.ndarray:
    """Records of one cell, from several batches, as one."""
    return _summed(cells["key"], {name: cells[name] for name in (cells.dtype.names or ())[1:]})[0]


def _summed(keys: np.ndarray, columns: Columns) -> tuple[np.ndarray, np.ndarray]:
    distinct, owners = np.unique(keys, return_inverse=True)
    cells = np.empty(len(distinct), [("key", "u8"), *((name, "f8") for name in columns)])
    cells["key"] = distinct
    for name, values in columns.items():
        cells[name] = np.bincount(owners, values, len(cells))
    return cells, owners

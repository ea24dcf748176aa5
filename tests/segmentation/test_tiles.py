"""Tiling, with a stand-in for the network whose right answer is known for every cell."""

import numpy as np
import pytest

from sgpc.segmentation import tiles
from sgpc.segmentation.cells import to_cells

LIMIT, HALO = 500, 3.0
rng = np.random.default_rng(0)
MAPS = {
    "field": rng.uniform(0, [120, 90, 1], (12_000, 3)),
    "line": rng.uniform(0, [5000, 0, 0], (6000, 3)),
    "tower": rng.uniform(0, [1, 1, 4000], (6000, 3)),
    "far strays": np.vstack([rng.normal(0, 20, (5000, 3)), rng.normal(0, 1e8, (50, 3))]),
    "one crowded spot": np.vstack([np.full((9000, 3), 0.5), rng.uniform(-40, 40, (900, 3))]),
}


def tiled(points, batches, classify, reports):
    with tiles.Pieces() as cells:
        owners = []
        for batch in np.array_split(points, batches):
            records, own = to_cells(dict(zip("xyz", batch.T, strict=True)), 1.0)
            owners.append(own)
            cells.append(records)
        count = sum(map(len, cells))
        classes = tiles.Tiler(classify, LIMIT, HALO, lambda done: reports.append(done / count)).label(cells)
        return np.concatenate([by_cell[own] for by_cell, own in zip(classes, owners, strict=True)])


@pytest.mark.parametrize("batches", [1, 7, 200])
@pytest.mark.parametrize("name", MAPS)
def test_every_point_gets_its_own_cells_class_from_tiles_within_the_limit(name, batches):
    points, sizes, reports = np.random.default_rng(1).permutation(MAPS[name]), [], []

    def classify(cells):
        sizes.append(len(cells))
        return (sum(np.floor(cells[axis] / cells["count"]) for axis in "xyz") % 251).astype(np.uint8)

    assert np.array_equal(tiled(points, batches, classify, reports), np.floor(points).sum(1) % 251)
    assert max(sizes) <= LIMIT and sum(sizes) < 4 * len(points)
    assert reports == sorted(reports) and reports[-1] == 1


def test_a_cell_is_labelled_with_context_on_both_sides():
    points = np.column_stack([np.arange(5000) + 0.5, np.ones((5000, 2))])

    def cells_from_the_edge(cells):
        return np.minimum(cells["x"] - cells["x"].min(), cells["x"].max() - cells["x"]).astype(np.uint8)

    assert tiled(points, 3, cells_from_the_edge, [])[3:-3].min() == HALO

import subprocess
import sys

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.spatial import cKDTree

from sgpc import PointCloud, kernels

SHAPES = {
    "cube": lambda rng, n: rng.random((n, 3)),
    "plane": lambda rng, n: rng.normal(size=(n, 3)) * [30, 30, 0],
    "line": lambda rng, n: rng.random((n, 1)) * np.ones(3),
    "lattice": lambda rng, n: rng.integers(0, 4, (n, 3)).astype(float),
    "utm": lambda rng, n: rng.random((n, 3)) * 50 + [5e5, 5.5e6, 100],
    "outlier": lambda rng, n: np.vstack([rng.random((n - 1, 3)), [[1e15, 0, 0]]]),
    "scales": lambda rng, n: rng.normal(size=(n, 3)) * 10 ** rng.uniform(-8, 8, (n, 1)),
}


def assert_nearest(points, queries, distances, indices):
    """Ties may fall either way, so the rows are checked by their distances."""
    points, queries, k = points.astype(float), queries.astype(float), indices.shape[1]
    tolerance = 8 * np.finfo(distances.dtype).eps
    np.testing.assert_allclose(distances, cKDTree(points).query(queries, [*range(1, k + 1)])[0], rtol=tolerance)
    np.testing.assert_allclose(np.linalg.norm(points[indices] - queries[:, None], axis=2), distances, rtol=tolerance)
    assert indices.dtype == np.int64 and (indices >= 0).all() and np.diff(np.sort(indices)).all()


@settings(max_examples=80)
@given(
    shape=st.sampled_from(list(SHAPES)),
    dtype=st.sampled_from(["float32", "float64"]),
    count=st.sampled_from([1, 2, 16, 17, 100, 513, 2049, 4096, 9000]),
    query_count=st.sampled_from([1, 15, 33, 700, None]),
    k=st.sampled_from([1, 2, 8, 16, 17, 32, 33, 100]),
)
def test_neighbours_are_scipys(searcher, shape, dtype, count, query_count, k):
    rng, k = np.random.default_rng(count), min(k, count)
    points = SHAPES[shape](rng, count).astype(dtype)
    queries = SHAPES[shape](rng, query_count).astype(dtype) if query_count else points
    placed = searcher.put(points)
    distances, indices = searcher.get(kernels.knn(placed, searcher.put(queries) if query_count else placed, k))
    assert distances.dtype == dtype and distances.shape == (len(queries), k)
    assert_nearest(points, queries, distances, indices)


@pytest.mark.parametrize(("count", "k"), [(50, 1), (50, 16), (5000, 1), (5000, 16)])
def test_each_batch_is_searched_alone(searcher, count, k):
    rng = np.random.default_rng(0)
    points, queries = rng.random((5, count, 3), "float32"), rng.random((5, 301, 3), "float32")
    results = searcher.get(kernels.knn(searcher.put(points), searcher.put(queries), k))
    for batch in zip(points, queries, *results, strict=True):
        assert_nearest(*batch)


@pytest.mark.parametrize("count", [40, 4000])
def test_rows_that_are_not_finite_are_left_out(searcher, count):
    points = np.random.default_rng(0).random((count, 3))
    points[::4, 0], points[1::4, 2] = np.nan, -np.inf
    finite = np.isfinite(points).all(1)
    distances, indices = searcher.get(kernels.knn(searcher.put(points), searcher.put(points), 3))
    assert np.isnan(distances[~finite]).all() and (indices[~finite] == -1).all()
    assert finite[indices[finite]].all()
    assert_nearest(points[finite], points[finite], distances[finite], (finite.cumsum() - 1)[indices[finite]])
    points[3:] = np.nan
    distances, indices = searcher.get(kernels.knn(searcher.put(points), searcher.put(points), 2))
    assert distances[2].tolist() == [0, np.inf] and indices[2].tolist() == [2, -1]


def test_many_copies_of_a_point(searcher):
    """Trying all 9e10 pairs would take minutes."""
    points = np.full((300_000, 3), 0.1, "float32")
    queries = points + np.float32([[0, 0, 0], [0.3, 0.7, 1.1]] * 150_000)
    distances, _ = searcher.get(kernels.knn(searcher.put(points), searcher.put(queries), 4))
    np.testing.assert_allclose(distances.T, [np.linalg.norm(queries - points, axis=1)] * 4, rtol=1e-6)


def test_threads_change_nothing():
    points = SHAPES["lattice"](np.random.default_rng(0), 20_000)
    np.testing.assert_equal(*(kernels.knn(points, points[::2], 5, threads=threads) for threads in (1, 7)))


@pytest.mark.parametrize(
    "view",
    [
        lambda p: p[::2, :3],
        lambda p: np.asfortranarray(p[:, :3]),
        lambda p: p[::-1, 1:].astype(">f4"),
        lambda p: p[:, :3].astype("int32"),
        lambda p: p[:, :3].tolist(),
        lambda p: torch.from_numpy(p)[:, 1:],
        lambda p: torch.from_numpy(p[:, :3]).half(),
    ],
)
def test_any_layout_and_number_type(view):
    points = view(np.random.default_rng(0).random((500, 4)) * 100)
    assert_nearest(np.asarray(points), np.asarray(points), *map(np.asarray, kernels.knn(points, points, 3)))


def test_no_queries(backend):
    points = backend.put(np.ones((3000, 3)))
    assert [result.shape for result in backend.get(kernels.knn(points, points[:0], 2))] == [(0, 2)] * 2


@pytest.mark.parametrize(
    ("points", "queries", "k", "error", "message"),
    [
        (np.ones((4, 3)), np.ones((2, 3)), 5, ValueError, "number of points, 4; got 5"),
        (np.ones((4, 3)), np.ones((2, 3)), 0, ValueError, "from 1"),
        (np.ones((4, 3)), np.ones((2, 3)), 1.5, TypeError, "whole number"),
        (np.ones((0, 3)), np.ones((2, 3)), 1, ValueError, "points is empty"),
        (np.ones((4, 4)), np.ones((2, 3)), 1, ValueError, r"points must have shape .* not \(4, 4\)"),
        (np.ones((2, 4, 3)), np.ones((3, 2, 3)), 1, ValueError, "same batch size"),
        (np.ones((4, 3)), np.ones((2, 3), complex), 1, TypeError, "queries must be real"),
        (PointCloud(np.ones((4, 3))), np.ones((2, 3)), 1, TypeError, "pass cloud.points"),
        (torch.ones(4, 3), torch.ones(2, 3, device="meta"), 1, ValueError, "points on cpu, queries on meta"),
    ],
)
def test_bad_arguments_are_named(points, queries, k, error, message):
    with pytest.raises(error, match=message):
        kernels.knn(points, queries, k)


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_a_system_with_few_threads_to_spare_still_answers():
    code = """
import resource, numpy as np, sgpc.kernels as kernels
points = np.random.default_rng(0).random((100_000, 3), "float32")
resource.setrlimit(resource.RLIMIT_AS, (int(open("/proc/self/statm").read().split()[0]) * 4096 + 2**25,) * 2)
try:
    assert not kernels.knn(points, points, 2, threads=64)[0][:, 0].any()
except MemoryError:
    pass
"""
    subprocess.run([sys.executable, "-c", code], check=True)


def test_arrays_do_not_need_torch():
    code = "import sys, sgpc.kernels as k; k.chamfer([[0, 0, 0]], [[1, 0, 0]]); assert 'torch' not in sys.modules"
    subprocess.run([sys.executable, "-c", code], check=True)

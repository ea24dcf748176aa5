"""The bounds of `ordered` and `octree`, and their exact fields, on arbitrary clouds."""

import os
import pickle
import subprocess
import sys
from dataclasses import replace
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays
from scipy.spatial import cKDTree

import sgpc

TYPES = ["f2", "f4", "f8", "i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8"]
ORDERED = st.sampled_from([sgpc.Ordered(), sgpc.Ordered(fast=True)])
METHODS = [sgpc.Ordered(), sgpc.Ordered(fast=True), sgpc.Octree(), sgpc.Octree(merge=False)]
# Those that some coder treats specially, now or in release 0.1.
NAMES = """
    intensity reflectivity range distance azimuth elevation ring channel laser laser_id laser_number line beam
    gps_time time timestamp t time_nsec offset_time time_offset return_number number_of_returns scanner_channel
    point_source_id instance red green blue rgb rgba
""".split()  # noqa: SIM905
TOLERANCES = st.just(0.0) | st.floats(1e-12, 1e12) | st.floats(0, 1e300) | st.sampled_from([1e-3, 0.05, 1.0, 3.0])


def any_values(dtype):
    return arrays.arrays(dtype, st.tuples(st.integers(0, 24), st.just(3)))


@st.composite
def blobs(draw):
    """Hundreds of points at some scale and offset, with duplicates, missed shots and outliers; and a tolerance."""
    rng = np.random.default_rng(draw(st.integers(0, 2**32)))
    dtype, count = np.dtype(draw(st.sampled_from(TYPES))), draw(st.integers(1, 1500))
    scale = 10.0 ** draw(st.integers(-6, 9) if dtype.kind == "f" else st.integers(0, 2 * dtype.itemsize))
    points = rng.normal(size=(count, 3)) * rng.choice([1, 0.01], 3)
    points = points.cumsum(axis=0) / 10 if draw(st.booleans()) else points
    points = (points + draw(st.sampled_from([0, 0, 30, 1e5]))) * scale
    for value in draw(st.lists(st.sampled_from([0, -0.0, np.nan, np.inf, 1e30, points[0]]), max_size=3)):
        points[rng.integers(count, size=1 + count // 50)] = value
    with np.errstate(all="ignore"):
        if dtype.kind != "f":
            points = np.nan_to_num(points).clip(np.iinfo(dtype).min / 1.01, np.iinfo(dtype).max / 1.01)
        return points.astype(dtype), scale * draw(st.sampled_from([0, 1e-7, 1e-4, 0.003, 0.05, 1, 40]))


CLOUDS = blobs() | st.tuples(st.sampled_from(TYPES).flatmap(any_values), TOLERANCES)


def is_within(a, b, tolerance):
    return sum((Fraction(x) - Fraction(y)) ** 2 for x, y in zip(a, b, strict=True)) <= Fraction(tolerance) ** 2


def each_has_one_within(points, others, tolerance):
    if len(points) <= 24 or points.dtype.kind != "f" or float(np.abs(points).max()) > 1e100:
        nearest = range(len(others)) if len(others) <= 24 else None
        found = None if nearest else cKDTree(others.astype(float)).query(points.astype(float), 4)[1]
        rows = others.tolist()
        return all(
            any(is_within(point, rows[j], tolerance) for j in nearest or found[i])
            for i, point in enumerate(points.tolist())
        )
    return cKDTree(others.astype(float)).query(points.astype(float))[0].max() <= tolerance


@settings(max_examples=300)
@given(CLOUDS, ORDERED)
def test_ordered_keeps_every_row_within_the_tolerance(case, method):
    points, tolerance = case
    cloud = sgpc.decode(sgpc.encode(points, method=method, tolerance=tolerance))
    valid = sgpc.PointCloud(points).valid
    assert (cloud.points.dtype, cloud.points.shape) == (points.dtype, points.shape)
    assert np.array_equal(cloud.valid, valid)
    exact = ~valid if tolerance else np.ones_like(valid)
    assert cloud.points[exact].tobytes() == points[exact].tobytes()
    assert all(
        is_within(a, b, tolerance) for a, b in zip(points[valid].tolist(), cloud.points[valid].tolist(), strict=True)
    )


@settings(max_examples=300)
@given(CLOUDS, st.booleans())
@example((np.int8([[1, 1, 1]]), 1.35e154), False)
def test_octree_is_within_the_tolerance_both_ways(case, merge):
    points, tolerance = case
    rows = {"row": np.arange(len(points))}
    cloud = sgpc.decode(sgpc.encode(points, attributes=rows, method=sgpc.Octree(merge=merge), tolerance=tolerance))
    valid = sgpc.PointCloud(points).valid
    assert cloud.points.dtype == points.dtype and cloud.valid.all()
    assert len(cloud) <= valid.sum() and (len(cloud) > 0) == valid.any()
    assert valid[cloud.attributes["row"]].all()
    if not merge:
        assert sorted(cloud.attributes["row"]) == np.flatnonzero(valid).tolist()
        pairs = zip(points[cloud.attributes["row"]].tolist(), cloud.points.tolist(), strict=True)
        assert all(is_within(a, b, tolerance) for a, b in pairs)
    elif valid.any():
        assert each_has_one_within(points[valid], cloud.points, tolerance)
        assert each_has_one_within(cloud.points, points[valid], tolerance)


@settings(max_examples=60)
@given(
    st.sampled_from(["hdl32", "vlp16", "ouster64"]),
    st.sampled_from(["f2", "f4", "f8", "i4"]),
    st.sampled_from([1e-30, 1e-3, 1, 1000, 1e25]),
    st.sampled_from([0, 0, 2, 1e5]),
    st.sampled_from([0, 1e-6, 1e-3, 0.02, 0.3, 5, 500]),
    ORDERED,
)
def test_a_scan_keeps_the_bound_at_any_scale_and_offset(small_scan, sensor, dtype, scale, offset, tolerance, method):
    scan = small_scan(sensor, columns=120)
    with np.errstate(all="ignore"):
        points = ((scan.points.astype(float) + offset * scan.valid[:, None]) * scale).astype(dtype)
    decoded = sgpc.decode(sgpc.encode(points, method=method, tolerance=tolerance * scale)).points
    valid = sgpc.PointCloud(points).valid
    assert decoded[~valid].tobytes() == points[~valid].tobytes()
    assert (np.linalg.norm(decoded[valid].astype(float) - points[valid], axis=1) <= tolerance * scale).all()


@pytest.mark.parametrize("method", ["ordered", "octree"])
def test_float32_far_from_the_origin_keeps_the_bound(small_scan, method):
    points = small_scan().points + np.float32(100_000)
    decoded = sgpc.decode(sgpc.encode(points, method=method, tolerance=0.01)).points
    assert sgpc.compare(points, decoded).max_error <= 0.01


@pytest.mark.parametrize("method", ["ordered", "octree"])
def test_one_far_outlier_costs_the_rest_nothing(small_scan, method):
    points = small_scan().points.copy()
    clean = len(sgpc.encode(points, method=method, tolerance=0.05))
    points[1000] = 3e12
    data = sgpc.encode(points, method=method, tolerance=0.05)
    assert len(data) < clean * 1.02 + 100
    assert sgpc.compare(points, sgpc.decode(data)).max_error <= 0.05


@pytest.mark.parametrize("method", ["ordered", sgpc.Octree(merge=False)])
def test_equal_points_both_come_back(method):
    points = np.array([[1, 2, 3], [4, 5, 6], [7, 8, 9], [2, 2, 2], [1, 2, 3]], np.float32)
    assert len(sgpc.decode(sgpc.encode(points, method=method, tolerance=0.1))) == 5


@pytest.fixture(scope="module")
def named_clouds(small_scan, survey, rosette, depth_image):
    """Each kind of cloud, whole and in pieces, with a few attributes whose names do not say what they hold."""
    rng = np.random.default_rng(0)
    scan = small_scan(columns=150, missed="nan")
    tile = survey(side=25, lines=2)
    shapes = [scan, scan[1000:1300], scan[rng.permutation(len(scan))[:700]], scan[:5], tile, tile[::7]]
    shapes += [
        tile[rng.permutation(len(tile))],
        *map(sgpc.PointCloud, [rosette(6, "zero"), depth_image.reshape(-1, 3)]),
    ]

    def values(cloud):
        rows, ranges = np.arange(len(cloud)), np.nan_to_num(np.linalg.norm(cloud.points, axis=1))
        choices = [
            ranges,
            ranges * 500,
            rows * 13.7,
            rows % 32,
            rng.integers(0, 4, len(rows)),
            rng.random(len(rows)) * 99,
        ]
        with np.errstate(all="ignore"):
            return choices[rng.integers(len(choices))].astype(rng.choice(["f4", "f8", "u1", "u2", "i4", "u8"]))

    names = np.concatenate([rng.permutation(NAMES) for _ in range(len(shapes) * 3)]).reshape(-1, 5)[: len(shapes) * 6]
    return [
        replace(cloud, attributes={**cloud.attributes, **{str(name): values(cloud) for name in some}})
        for cloud, some in zip(shapes * 6, names, strict=True)
    ]


@pytest.mark.parametrize("method", METHODS, ids=repr)
def test_attributes_come_back_whatever_they_are_called(named_clouds, method):
    for cloud in named_clouds:
        numbered = replace(cloud, attributes={**cloud.attributes, "row": np.arange(len(cloud))})
        decoded = sgpc.decode(sgpc.encode(numbered, method=method, tolerance=0.05))
        rows = decoded.attributes["row"]
        assert np.array_equal(rows, np.arange(len(cloud))) or method.name == "octree"
        for name, values in cloud.attributes.items():
            assert decoded.attributes[name].tobytes() == values[rows].tobytes(), name


def test_no_byte_depends_on_what_memory_held(named_clouds):
    """glibc fills fresh and freed memory with a pattern of our choice. Other C libraries only repeat the run."""
    code = (
        "import hashlib, pickle, sys, sgpc\n"
        "clouds, methods = pickle.load(sys.stdin.buffer)\n"
        "for number, cloud in enumerate(clouds):\n"
        "    data = sgpc.encode(cloud, method=methods[number % len(methods)], tolerance=0.05 * (number % 5 > 0))\n"
        "    print(hashlib.sha256(data + pickle.dumps(sgpc.decode(data))).hexdigest())"
    )
    jobs = pickle.dumps((named_clouds, METHODS))
    first, second = (
        subprocess.check_output([sys.executable, "-c", code], input=jobs, env=os.environ | {"MALLOC_PERTURB_": pattern})
        for pattern in ("1", "165")
    )
    assert len(first.split()) == len(named_clouds)
    assert first.split() == second.split()


@pytest.mark.parametrize("marker", [np.nan, -9999, np.finfo(np.float32).max, -np.finfo(np.float32).max])
@pytest.mark.parametrize("axes", [[2], [0, 1, 2]])
def test_no_data_markers_keep_the_bound_and_cost_little(rosette, marker, axes):
    points = rosette(6).copy()
    clean = len(sgpc.encode(points, tolerance=0.005))
    points[np.ix_(np.arange(500, 520), axes)] = marker
    data = sgpc.encode(points, tolerance=0.005)
    np.testing.assert_allclose(sgpc.decode(data).points, points, rtol=0, atol=0.005)
    assert len(data) < 1.1 * clean

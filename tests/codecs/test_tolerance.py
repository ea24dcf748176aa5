import numpy as np
import pytest
from scipy.spatial import cKDTree

import sgpc

BOUNDED = ["ordered", "octree"]


def errors(original, decoded, method):
    if method == "ordered":
        return np.linalg.norm(decoded.points.astype(float) - original.points, axis=1)
    return cKDTree(decoded.points).query(original.points)[0]


def box(sides, count=2000):
    return np.random.default_rng(0).uniform(0, 1, (count, 3)) * sides / 0.9


@pytest.mark.parametrize(("middle_side", "expected"), [(100, 0.01), (30, 0.005), (5, 0.001), (0.5, 0)])
def test_a_scans_default_follows_its_size(small_scan, middle_side, expected):
    points = small_scan().points
    points = points * np.float32(middle_side / np.median(np.ptp(np.percentile(points, [5, 95], axis=0), axis=0)))
    assert sgpc.inspect(sgpc.encode(points)).tolerance == expected
    with_strays = np.vstack([points, [[1e9] * 3] * 20, np.zeros((5000, 3))]).astype(np.float32)
    assert sgpc.inspect(sgpc.encode(with_strays)).tolerance == expected


def test_what_is_no_scan_of_floats_is_exact_by_default(small_scan):
    for points in (box([200, 100, 3]), (small_scan().points * 1000).astype(np.int32)):
        assert sgpc.decode(sgpc.encode(points)).points.tobytes() == points.tobytes()


@pytest.mark.parametrize("method", BOUNDED)
def test_a_class_beats_its_layer_and_a_layer_the_default(small_scan, method):
    scan = small_scan()
    tolerance = sgpc.Tolerance(0.1, classes={"Road": 0.3, "pole": 0}, layers={"terrain": 0.02})
    data = sgpc.encode(scan, method=method, tolerance=tolerance)
    found = errors(scan, sgpc.decode(data), method)
    assert 0.1 < found[scan.labels == 40].max() <= 0.3
    assert found[scan.labels == 80].max() == 0
    assert 0.005 < found[scan.labels == 48].max() <= 0.02
    assert 0.02 < found[scan.labels == 50].max() <= 0.1
    assert sgpc.inspect(data).tolerance == sgpc.Tolerance(0.1, classes={40: 0.3, 80: 0}, layers={1: 0.02})


@pytest.mark.parametrize("method", ["ordered", sgpc.Octree(merge=False)])
@pytest.mark.parametrize("default", [None, 0.1])
def test_each_axis_keeps_its_own_bound(method, default):
    points, rows = box([50, 50, 5]), {"row": np.arange(2000)}
    tolerance = sgpc.Tolerance(default, axes=(0.2, 0.05, 0.001))
    cloud = sgpc.decode(sgpc.encode(points, attributes=rows, method=method, tolerance=tolerance))
    offsets = np.abs(cloud.points - points[cloud.attributes["row"]])
    assert (offsets.max(axis=0) <= tolerance.axes).all() and offsets[:, 0].max() > 0.05
    assert np.linalg.norm(offsets, axis=1).max() <= (default or 1)


def test_degrees_need_a_tolerance_for_each_axis():
    cloud = sgpc.PointCloud(box([0.01, 0.01, 30]) + np.array([-123, 44, 100]), unit="deg")
    with pytest.raises(ValueError, match="degrees"):
        sgpc.encode(cloud, tolerance=0.01)
    decoded = sgpc.decode(sgpc.encode(cloud, tolerance=sgpc.Tolerance(axes=(1e-7, 1e-7, 0.01))))
    assert (np.abs(decoded.points - cloud.points).max(axis=0) <= [1e-7, 1e-7, 0.01]).all()


@pytest.mark.parametrize(
    ("make", "error", "cause"),
    [
        (lambda: -1, ValueError, "at least 0"),
        (lambda: float("nan"), ValueError, "finite"),
        (lambda: "1cm", TypeError, "number"),
        (lambda: sgpc.Tolerance(0.1, classes={"dragon": 1}), ValueError, "unknown class 'dragon'"),
        (lambda: sgpc.Tolerance(0.1, attributes={"colour": 1}), ValueError, "no attribute 'colour'"),
        (lambda: sgpc.Tolerance(axes=(1, 2)), ValueError, "three"),
    ],
)
def test_a_wrong_tolerance_names_its_fault(small_scan, make, error, cause):
    with pytest.raises(error, match=cause):
        sgpc.encode(small_scan(), tolerance=make())


@pytest.mark.parametrize("method", BOUNDED)
@pytest.mark.parametrize("max_bytes", [2500, 6000, 8000])
def test_max_bytes_is_nearly_filled_and_the_stated_tolerance_holds(small_scan, method, max_bytes):
    scan = small_scan().without("intensity", "instance", "ring")
    data = sgpc.encode(scan, method=method, max_bytes=max_bytes)
    assert 0.95 * max_bytes <= len(data) <= max_bytes
    assert errors(scan, sgpc.decode(data), method).max() <= sgpc.inspect(data).tolerance


@pytest.mark.parametrize("method", BOUNDED)
def test_a_budget_that_holds_everything_is_exact(method):
    data = sgpc.encode(box([50, 50, 5], 300), method=method, max_bytes=10**6)
    assert sgpc.inspect(data).tolerance == 0


@pytest.mark.parametrize("method", BOUNDED)
def test_a_budget_never_beats_a_tolerance_and_drops_no_attribute(small_scan, method):
    scan = small_scan()
    size = len(sgpc.encode(scan, method=method, tolerance=0.05))
    assert sgpc.inspect(sgpc.encode(scan, method=method, tolerance=0.05, max_bytes=size)).tolerance <= 0.05
    with pytest.raises(ValueError, match=rf"smallest size is {size:,} bytes .*intensity"):
        sgpc.encode(scan, method=method, tolerance=0.05, max_bytes=size - 200)
    with pytest.raises(ValueError, match="smallest size"):
        sgpc.encode(scan, method=method, max_bytes=40)


@pytest.mark.parametrize("method", ["ordered", sgpc.Octree(merge=False)])
@pytest.mark.parametrize("scale", [1e-2, 1e-4, 1e-6])
def test_a_bound_of_whole_grid_steps_holds_in_floats(method, scale):
    grid, axes = sgpc.Grid((scale,) * 3, (5e5, 4e6, 0.0)), (scale, 3.000004 * scale, 2 * scale)
    points = np.random.default_rng(0).integers(-20, 20, (2000, 3)).cumsum(axis=0) * scale + grid.offset
    cloud = sgpc.PointCloud(points, attributes={"row": np.arange(2000)}, grid=grid)
    decoded = sgpc.decode(sgpc.encode(cloud, method=method, tolerance=sgpc.Tolerance(axes=axes)))
    offsets = np.abs(decoded.points - points[decoded.attributes["row"]]).max(axis=0)
    assert (offsets <= axes).all() and offsets.any()

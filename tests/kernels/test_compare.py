import dataclasses
import math

import numpy as np
import pytest
from scipy.spatial import cKDTree

import sgpc
from sgpc import metrics


def floor(height=1.0):
    """40 by 40 points, 10 cm apart, none on a voxel's face."""
    x, y = np.mgrid[:40, :40].reshape(2, -1) * 0.1 + 0.03
    return np.column_stack([x, y, np.full(1600, height + 0.01)])


@pytest.mark.parametrize("offset", [0, np.array([5e5, 5.5e6, 100])])
def test_a_shifted_floor(backend, offset):
    original = floor() + offset
    found = sgpc.compare(backend.put(original), backend.put(original[::-1] + np.array([0.03, 0, 0.04])))
    psnr = 10 * math.log10(3 * 3.9**2 / 0.05**2)
    assert dataclasses.astuple(found) == pytest.approx((0.05, 0.0025, 0.04, 1, 0.05, psnr, 0.05, None))


def test_a_rough_surface_against_scipy(backend):
    rng = np.random.default_rng(0)
    original = rng.random((4000, 3), "float32") * np.float32([6, 6, 0.1])
    decoded = original[::3] + rng.normal(0, 0.02, (1334, 3)).astype("float32")
    forward, backward = cKDTree(decoded).query(original)[0], cKDTree(original).query(decoded)[0]
    voxels = [set(map(tuple, np.floor(cloud / [0.2, 0.2, 0.1]))) for cloud in (original, decoded)]
    clouds = backend.put(original), backend.put(decoded)
    found = sgpc.compare(*clouds)
    assert found.chamfer == pytest.approx((forward.mean() + backward.mean()) / 2, rel=1e-3)
    assert (found.d1_rms, found.max_error) == pytest.approx((np.sqrt(np.mean(forward**2)), forward.max()))
    assert found.iou == len(voxels[0] & voxels[1]) / len(voxels[0] | voxels[1])
    assert metrics.errors(*clouds) == (found.chamfer, found.max_error)
    np.testing.assert_allclose(np.array(metrics.nearest_distances(*clouds).tolist()), forward, rtol=1e-6)


def test_heaping_points_on_one_spot_gains_nothing():
    decoded = floor(1.02)
    decoded[0] = floor()[0]
    heaped = np.vstack([decoded, decoded[[0] * 10_000]])
    assert sgpc.compare(floor(), heaped).chamfer == pytest.approx(sgpc.compare(floor(), decoded).chamfer)


def test_missed_shots_and_outliers(backend):
    original = np.vstack([floor(), [[1e30, -1e30, 1e30]]])
    with_misses = np.vstack([[[0, 0, 0], [0, 0, 0], [np.nan, 1, 1], [1, np.inf, 1]], original])
    found = sgpc.compare(backend.put(with_misses), backend.put(original))
    assert (found.max_error, found.iou, found.d1_psnr) == (0, 1, math.inf)
    assert sgpc.compare(backend.put(original), backend.put(floor())).iou == 400 / 401


def test_empty_clouds(backend):
    nothing, some = backend.put(np.zeros((0, 3))), backend.put(floor())
    both, one = sgpc.compare(nothing, nothing), sgpc.compare(some, nothing)
    assert (both.chamfer, both.iou, one.chamfer, one.iou) == (0, 1, math.inf, 0)
    assert metrics.errors(nothing, some) == (math.inf, math.inf)


def test_one_integer_point():
    assert sgpc.compare(np.uint8([[1, 1, 1]]), np.uint8([[4, 5, 1]])).chamfer == 5


def test_labels_are_compared_by_class():
    labels = np.full(1600, 10, "uint32")
    original = sgpc.PointCloud(floor(), labels | 7 << 16, "semantickitti")
    labels[:400] = 40
    assert sgpc.compare(original, sgpc.PointCloud(floor()[::-1], labels)).label_accuracy == 0.75
    copies = sgpc.PointCloud(np.ones((3, 3)), [1, 2, 3])
    assert sgpc.compare(copies, copies).label_accuracy == 1


def test_feet_and_degrees():
    original, decoded = floor(), floor(1.04)[:1200]
    in_metres = sgpc.compare(original, decoded)
    in_feet = sgpc.compare(sgpc.PointCloud(original / 0.3048, unit="ft"), decoded / 0.3048)
    assert (in_feet.plane * 0.3048, in_feet.iou) == pytest.approx((in_metres.plane, in_metres.iou))
    degree = [111_320, 111_320, 1]
    in_degrees = sgpc.compare(sgpc.PointCloud(original / degree, unit="deg"), decoded / degree)
    assert in_degrees.chamfer == pytest.approx(in_metres.chamfer)
    with pytest.raises(ValueError, match="one cloud is in m and the other in ft"):
        sgpc.compare(sgpc.PointCloud(original, unit="m"), sgpc.PointCloud(original / 0.3048, unit="ft"))

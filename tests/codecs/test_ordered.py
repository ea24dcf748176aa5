import os
import subprocess
import sys

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

import sgpc

FAST = sgpc.Ordered(fast=True)


def bits_per_point(points, tolerance=0.02, method=FAST):
    """After checking the promise."""
    data = sgpc.encode(points, method=method, tolerance=tolerance, graph=False)
    decoded, valid = sgpc.decode(data).points, sgpc.PointCloud(points).valid
    assert np.linalg.norm(decoded[valid].astype(float) - points[valid], axis=1).max() <= tolerance
    assert decoded[~valid].tobytes() == points[~valid].tobytes()
    return 8 * len(data) / valid.sum()


@pytest.fixture(scope="module")
def plain_bits(small_scan):
    return bits_per_point(small_scan(order="ring").points)


@pytest.mark.parametrize("order", ["ring", "firing"])
@pytest.mark.parametrize("missed", ["omit", "nan", "zero"])
@pytest.mark.parametrize("travel", [0.0, 0.8])
def test_the_scan_is_found_however_a_driver_reports_it(small_scan, plain_bits, order, missed, travel):
    assert bits_per_point(small_scan(order=order, missed=missed, travel=travel).points) < plain_bits + 1


@pytest.mark.parametrize("order", ["ring", "firing"])
def test_second_returns_cost_less_than_a_point_in_space(small_scan, plain_bits, order):
    assert bits_per_point(small_scan(order=order, returns=2).points) < plain_bits + 3


def test_the_sensor_is_found_in_a_vehicles_frame_though_firings_lack_shots(small_scan, plain_bits):
    assert bits_per_point(small_scan(columns=1000).points + np.float32([1.2, 0.1, 1.9])) < plain_bits + 1


@pytest.mark.parametrize("order", ["ring", "firing"])
@pytest.mark.parametrize(("angles", "origin"), [((1, -2, 30), (1.2, 0.1, 1.9)), ((5, 70, 100), (5e5, 4e6, 80))])
def test_the_sensor_is_found_in_a_vehicles_or_the_worlds_frame(small_scan, plain_bits, order, angles, origin):
    points = Rotation.from_euler("xyz", angles, degrees=True).apply(small_scan(order=order, missed="nan").points)
    assert bits_per_point(points + origin) < plain_bits + 1


def test_a_ring_attribute_finds_the_lasers_in_a_vehicles_frame(small_scan, plain_bits):
    scan = small_scan()
    data = sgpc.encode(
        scan.points + np.float32([1, 0, 2]), attributes={"ring": scan.attributes["ring"]}, tolerance=0.02
    )
    assert 8 * len(data) / len(scan) < plain_bits + 1


def test_stand_ins_for_missed_shots_on_a_moving_sensor(small_scan, plain_bits):
    points = small_scan(missed="nan", travel=0.5).points.copy()
    missed = np.isnan(points[:, 0])
    points[missed] = np.outer(0.5 * (np.flatnonzero(missed) / len(points) - 0.5), [1, 0, 0])
    assert bits_per_point(points[np.linalg.norm(points, axis=1) < 40]) < plain_bits + 0.5


def test_the_large_networks_beat_the_small(small_scan, plain_bits):
    assert bits_per_point(small_scan(order="ring").points, method="ordered") < 0.99 * plain_bits


def test_a_scan_takes_under_half_the_bits_of_its_shuffled_rows(small_scan, plain_bits):
    points = np.random.default_rng(0).permutation(small_scan().points)
    assert 2 * plain_bits < bits_per_point(points)
    sizes = sgpc.inspect(sgpc.encode(points, tolerance=0.02)).sizes
    assert sizes["order"] == pytest.approx(np.log2(np.arange(1, len(points))).sum() / 8, rel=0.01)


@pytest.mark.parametrize("decimals", [3, None])
def test_an_exact_scan_still_gains_from_its_geometry(small_scan, decimals):
    points = small_scan().points
    points = points.round(decimals) if decimals else points
    data = sgpc.encode(points, tolerance=0)
    assert sgpc.decode(data).points.tobytes() == points.tobytes()
    assert 8 * len(data) / len(points) < (18 if decimals else 50)


def test_a_gridded_scan_stays_on_its_grid(small_scan):
    grid = sgpc.Grid((0.001,) * 3, (10.0, 20.0, 0.0))
    points = np.rint((small_scan().points - grid.offset) / 0.001) * 0.001 + grid.offset
    assert sgpc.decode(sgpc.encode(sgpc.PointCloud(points, grid=grid))).points.tobytes() == points.tobytes()
    cloud = sgpc.decode(sgpc.encode(sgpc.PointCloud(points, grid=grid), tolerance=0.02))
    assert 0.01 < np.linalg.norm(cloud.points - points, axis=1).max() <= 0.02
    assert np.array_equal(np.rint((cloud.points - grid.offset) / 0.001) * 0.001 + grid.offset, cloud.points)


@pytest.mark.parametrize("method", ["ordered", FAST])
def test_a_rosettes_directions_cost_less_than_its_ranges(rosette, method):
    """A centimetre of noise is 2.8 bits in steps of 5.8 mm."""
    assert bits_per_point(rosette(), 0.005, method) < 5.6


@pytest.mark.parametrize("beams", [2, 6, 18])
@pytest.mark.parametrize(("missed", "allowance"), [("none", 1), ("zero", 2), ("omit", 2)])
def test_beams_that_take_turns_cost_little_more_than_one_after_another(rosette, beams, missed, allowance):
    one_after_another = bits_per_point(rosette(beams, order="beam"), 0.005)
    assert bits_per_point(rosette(beams, missed), 0.005) < one_after_another + allowance


def test_beams_far_apart_are_found_though_many_shots_are_left_out(rosette):
    whole = bits_per_point(rosette(4, apart=0.1), 0.005)
    assert bits_per_point(rosette(4, "omit", apart=0.1, lost=0.2), 0.005) < whole + 2


@pytest.mark.parametrize("origin", [(1.2, 0.1, 1.9), (60, -20, 2)])
def test_a_sensor_without_rings_is_found_in_a_vehicles_frame(rosette, origin):
    assert bits_per_point(rosette(6) + np.float32(origin), 0.005) < bits_per_point(rosette(6), 0.005) + 0.7


@pytest.mark.parametrize(
    "arrange",
    [
        lambda image: image.reshape(-1, 3),
        lambda image: image[np.isfinite(image[..., 2])],
        lambda image: np.nan_to_num(image).reshape(-1, 3)[:, [2, 0, 1]] * np.float32([1, -1, -1]),
        lambda image: image.reshape(-1, 3)[777:-1234].astype(np.float64),
    ],
    ids=["organised", "points only", "in a robot's frame", "cut anywhere"],
)
def test_a_depth_cameras_points_cost_what_its_depths_do(depth_image, arrange):
    """2.5 mm of noise is about 1 bit in steps of 8 mm."""
    assert bits_per_point(arrange(depth_image), 0.005) < 2


def test_an_exact_depth_image_leaves_only_last_places(depth_image):
    assert bits_per_point(depth_image.reshape(-1, 3), 0) < 6


def test_stray_points_in_a_depth_image_keep_the_bound(depth_image):
    points = depth_image.reshape(-1, 3).copy()
    points[5000:5010, 2] = 3e9, -2, 1e-30, 65.5, 1, 1, 1, 1, 1, 1
    assert bits_per_point(points, 0.005) < 8


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("shuffled", [False, True])
def test_floats_that_are_whole_numbers_cost_what_integers_do(small_scan, dtype, shuffled):
    voxels = np.unique((small_scan().points * 5 + 1000).astype(np.int32), axis=0)
    voxels = np.random.default_rng(0).permutation(voxels) if shuffled else voxels
    assert bits_per_point(voxels.astype(dtype), 0) < 1.02 * bits_per_point(voxels, 0)


def test_every_real_sensor_keeps_its_fields_and_the_bound(data):
    paths = sorted((data / "sensors").glob("*.pcd"))
    assert paths
    for path in paths:
        cloud = sgpc.read(path)
        decoded, valid = sgpc.decode(sgpc.encode(cloud, tolerance=0.01)), cloud.valid
        assert np.linalg.norm(decoded.points[valid].astype(float) - cloud.points[valid], axis=1).max() <= 0.01
        assert decoded.shape == cloud.shape
        assert all(decoded.attributes[name].tobytes() == v.tobytes() for name, v in cloud.attributes.items())


def test_threads_change_no_byte():
    scan = sgpc.simulate(2, sensor="hesai32")
    for method in ("ordered", "octree"):
        files = {sgpc.encode(scan, method=method, tolerance=0.1, threads=threads) for threads in (1, 2, 5)}
        assert len(files) == 1
        assert len({sgpc.decode(next(iter(files)), threads=threads).points.tobytes() for threads in (1, 3)}) == 1


@pytest.mark.parametrize("target", ["baseline", "128", "avx2", "avx512"])
@pytest.mark.parametrize("method", ["ordered", FAST, "octree"])
def test_vector_targets_change_no_byte(small_scan, survey, rosette, depth_image, monkeypatch, method, target):
    clouds = [small_scan(travel=0.5), rosette(6, "omit"), rosette(6, "zero")[:1500], depth_image.reshape(-1, 3)]
    clouds += [
        survey(pattern="circle", side=400, kept=0.01),
        survey(lasers=2, side=150, kept=0.1),
        survey(side=25)[:999],
    ]
    monkeypatch.delenv("SGPC_VECTOR", raising=False)
    files = [sgpc.encode(cloud, method=method, tolerance=0.01) for cloud in clouds]
    points = [sgpc.decode(data).points.tobytes() for data in files]
    monkeypatch.setenv("SGPC_VECTOR", target)
    try:
        sgpc.decode(files[0])
    except ValueError as error:
        if "SGPC_VECTOR" not in str(error):
            raise
        pytest.skip(str(error))  # It is not built, or the processor lacks it.
    assert [sgpc.encode(cloud, method=method, tolerance=0.01) for cloud in clouds] == files
    assert [sgpc.decode(data).points.tobytes() for data in files] == points


def test_the_integer_models_need_no_torch():
    code = (
        "import sys, sgpc; scan = sgpc.simulate(sensor='vlp16')\n"
        "for method in ('ordered', 'octree'): sgpc.decode(sgpc.encode(scan, method=method, tolerance=0.2))\n"
        "sys.exit('torch' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", code], env=os.environ).returncode == 0

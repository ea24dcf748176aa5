from dataclasses import replace

import numpy as np
import pytest

import sgpc
from sgpc.kernels import knn
from sgpc.schema import as_schema
from sgpc.simulator import SENSORS, Sensor, World, survey

SMALL = replace(SENSORS["hdl32"], columns=400)
EXACT = replace(SMALL, range_noise=0, range_step=0, dropout=0)
CAR, MOVING_CAR, ROAD, BUILDING = 10, 252, 40, 50


def in_world(cloud):
    return cloud.points @ cloud.pose[:3, :3].T + cloud.pose[:3, 3]


def test_the_default_scan_is_a_labelled_street():
    cloud = sgpc.simulate()
    assert 100_000 < len(cloud) <= 128_000
    assert (cloud.points.dtype, cloud.schema) == (np.float32, "semantickitti")
    assert list(cloud.attributes) == ["intensity", "instance"]
    assert {as_schema(cloud.schema).get(label).layer for label in np.unique(cloud.labels)} == {1, 2, 3, 4}
    assert np.median(cloud.points[cloud.labels == ROAD, 2]) == pytest.approx(-1.73, abs=0.15)
    instances = cloud.attributes["instance"]
    assert not instances[cloud.labels == BUILDING].any()
    for instance in np.unique(instances[cloud.labels == CAR]):
        assert np.linalg.norm(np.ptp(cloud.points[instances == instance], axis=0)) < 6.5


def test_the_seed_decides_the_scan():
    first, again, other = (sgpc.simulate(seed, sensor=SMALL).points for seed in (1, 1, 2))
    assert np.array_equal(first, again)
    assert not np.array_equal(first[:100], other[:100])


@pytest.mark.parametrize("sensor", [*SENSORS.values(), *(Sensor.random(np.random.default_rng(n)) for n in range(8))])
def test_rows_follow_the_sensor(sensor):
    sensor = replace(sensor, columns=90, travel=0, with_ring=True)
    cloud = sgpc.simulate(3, sensor=sensor)
    shots = len(sensor.elevations) * sensor.columns * sensor.returns
    if sensor.missed == "omit":
        assert cloud.valid.all() and cloud.shape is None and shots / 4 < len(cloud) < shots
    else:
        assert len(cloud) == np.prod(cloud.shape) == shots
        assert np.isnan(cloud.points).any() == (sensor.missed == "nan")
        assert not cloud.labels[~cloud.valid].any()
    cloud = cloud[cloud.valid]
    laser = np.argsort(sensor.elevations)[cloud.attributes["ring"]]
    assert (np.diff(laser) >= 0).all() == (sensor.order == "ring")
    x, y, z = cloud.points.T.astype(float)
    z -= np.array(sensor.height_offsets or [0] * len(sensor.elevations))[laser]
    assert np.degrees(np.arctan2(z, np.hypot(x, y))) == pytest.approx(np.array(sensor.elevations)[laser], abs=1e-3)
    if sensor.range_step:
        steps = np.sqrt(x * x + y * y + z * z) / sensor.range_step
        assert steps == pytest.approx(np.rint(steps), abs=0.02)


def test_scans_from_two_poses_meet_in_the_world():
    world = World(4)
    there, back = (
        world.scan(world.pose_at(40 + 3 * reverse, reverse=reverse), 60.0 * reverse, sensor="hdl64")
        for reverse in (False, True)
    )
    assert (there.stamp, back.stamp) == (0, 60 * 10**9)
    walls = [in_world(cloud[cloud.labels == BUILDING]) for cloud in (there, back)]
    assert np.median(knn(*walls, 1)[0]) < 0.1


def test_road_points_lie_on_the_ground():
    world = World(5)
    cloud = world.scan(world.pose_at(10), sensor=EXACT)
    x, y, z = in_world(cloud[cloud.labels == ROAD]).T
    assert np.quantile(np.abs(z - world.ground.height(x, y)), 0.8) < 0.002


def test_the_loop_is_a_closed_and_unbroken_road():
    world = World(6)
    poses = np.array([world.pose_at(metres) for metres in np.linspace(0, world.loop_length, 400)])
    steps = np.diff(poses[:, :3, 3], axis=0)
    assert poses[0] == pytest.approx(poses[-1], abs=1e-3)
    assert (steps * poses[:-1, :3, 0]).sum(1) == pytest.approx(world.loop_length / 399, rel=0.03)
    assert (world.ground.surface(poses[:, 0, 3], poses[:, 1, 3])[0] == ROAD).all()


def test_only_traffic_moves():
    world = World(0)
    before, after = (world.scan(world.pose_at(30), time, sensor=EXACT) for time in (0.0, 2.0))

    def shift(label):
        return np.median(knn(before.points[before.labels == label], after.points[after.labels == label], 1)[0])

    assert shift(CAR) < 0.05 < 1 < shift(MOVING_CAR)


def test_a_survey_has_roofs_over_its_ground_and_later_returns_under_trees():
    cloud = survey(3, density=1)
    heights = {label: np.median(cloud.points[cloud.labels == label, 2]) for label in (2, 5, 6)}
    assert min(heights[5], heights[6]) > heights[2] + 2
    passed = cloud.attributes["return_number"] < cloud.attributes["number_of_returns"]
    assert np.mean(cloud.labels[passed] == 5) > 0.8


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: sgpc.simulate(sensor="hdl65"), "unknown sensor 'hdl65'; use hdl64"),
        (lambda: Sensor(()), "at least one laser"),
        (lambda: Sensor((0, 1), azimuth_offsets=(0,)), "each of the 2 lasers"),
        (lambda: replace(SMALL, missed="NaN"), "'omit', 'nan' or 'zero'"),
        (lambda: World().scan(np.eye(3)), "4x4"),
        (lambda: World(road_width=0), "road_width"),
        (lambda: survey(density=-1), "density must be above 0"),
    ],
)
def test_wrong_arguments_are_named(call, message):
    with pytest.raises(ValueError, match=message):
        call()

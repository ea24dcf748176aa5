"""Spinning sensors: what their scans cost in each form that drivers give them, and which clouds count as scans."""

import dataclasses
import io

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

import sgpc
from sgpc.simulator import SENSORS, Sensor, World
from sgpc.simulator.sensor import Shots

TOLERANCE = 0.005


def bits(cloud, tolerance=TOLERANCE, part=("order", "points")):
    """A valid row, after checking the promise."""
    cloud = cloud if isinstance(cloud, sgpc.PointCloud) else sgpc.PointCloud(cloud)
    data = sgpc.encode(cloud, method=sgpc.Ordered(fast=True), tolerance=tolerance, graph=False)
    decoded, valid = sgpc.decode(data).points, cloud.valid
    assert np.linalg.norm(decoded[valid].astype(float) - cloud.points[valid], axis=1).max() <= tolerance
    assert decoded[~valid].tobytes() == cloud.points[~valid].tobytes()
    assert tolerance or decoded.tobytes() == cloud.points.tobytes()
    return 8 * sum(sgpc.inspect(data).sizes[name] for name in part) / valid.sum()


def is_lossy_by_default(points):
    points = np.float32(points)
    return sgpc.decode(sgpc.encode(points, graph=False)).points.tobytes() != points.tobytes()


def test_rows_jumbled_within_packets_cost_only_their_order(small_scan):
    scan = small_scan(with_ring=True)
    rng = np.random.default_rng(0)
    runs = np.array_split(np.arange(len(scan)), len(scan) // 12)
    packets = [rng.permutation(packet) for packet in np.array_split(np.arange(len(runs)), len(runs) // 16)]
    jumbled = scan[np.concatenate([runs[run] for packet in packets for run in packet])]
    assert bits(jumbled, part=["points"]) < bits(scan, part=["points"]) + 0.2
    assert bits(jumbled, part=["order"]) < 1.5


def test_rings_without_their_missed_shots_share_the_jitter_of_their_rotor(small_scan):
    even = small_scan("hdl64", columns=1000, encoder_ticks=0, azimuth_jitter=0)
    coarse = small_scan("hdl64", columns=1000, encoder_ticks=1850, azimuth_jitter=0.03)
    assert bits(coarse.points) < bits(even.points) + 0.2


@pytest.mark.parametrize("paired", [False, True])
def test_second_returns_that_repeat_the_first_are_nearly_free(small_scan, paired):
    scan = small_scan(missed="nan", with_ring=True)
    rows = np.arange(len(scan))
    doubled = scan[np.repeat(rows, 2) if paired else np.tile(rows.reshape(-1, 32), 2).ravel()]
    assert 2 * bits(doubled) < bits(scan) + 0.3


def test_stand_ins_that_follow_a_moving_sensor_do_not_hide_it(small_scan):
    scan = small_scan(missed="nan", travel=0.6)
    path = np.outer(0.6 * (np.arange(len(scan)) // 32 / 500 - 0.5), (1, 0, 0)) + np.array([0.001, 0.002, -0.003])
    points = np.float32(np.where(scan.valid[:, None], scan.points, path))
    assert bits(points[np.linalg.norm(points, axis=1) < 30]) < bits(scan.points) + 0.5


@pytest.mark.parametrize("sensor", ["hesai32", "ouster64"])
def test_an_exact_scan_costs_its_whole_ranges_and_a_few_last_bits(small_scan, sensor):
    scan = small_scan(sensor, columns=1024, encoder_ticks=36000 if sensor == "hesai32" else 1024)
    assert bits(scan, 0) < bits(scan) + 6


def test_an_exact_scan_in_millimetres_costs_no_bits_of_its_floats(small_scan):
    points = small_scan("hdl64", columns=1000).points
    assert bits(np.float32(points.astype(float).round(3)), 0) < bits(points) + 8


def test_range_steps_are_whole_units_of_the_sensor(small_scan):
    assert bits(small_scan(range_step=0.004).points) < bits(small_scan(range_step=0).points) - 0.15


@pytest.mark.parametrize("order", ["ring", "firing"])
def test_a_packets_worth_of_rows_is_still_coded_as_a_scan(small_scan, order):
    rows = small_scan(order=order, with_ring=True, columns=1000)[6400:7000]
    shuffled = rows[np.random.default_rng(0).permutation(len(rows))]
    assert bits(rows) < min(9, bits(shuffled) / 2)


@pytest.mark.parametrize("seed", range(24))
def test_any_sensor_in_any_frame_keeps_the_promise_whatever_befell_its_rows(seed):
    rng = np.random.default_rng(seed)
    sensor = dataclasses.replace(Sensor.random(rng), columns=int(rng.integers(40, 200)))
    scan = sgpc.simulate(seed, sensor=sensor)
    start = rng.integers(len(scan) // 2) * (seed % 2)
    rows = np.arange(start, len(scan))
    rows = np.repeat(rows, rng.choice([0, 1, 7], len(rows), p=[0.02, 0.979, 0.001]))
    points = scan.points[rows].astype(rng.choice([np.float32, np.float64]))
    if seed % 3 == 0:
        points[:] = Rotation.from_rotvec(rng.normal(0, 0.2, 3)).apply(points) + rng.normal(0, 100, 3)
    points[rng.integers(len(points), size=6)] *= np.c_[[0, -1, 1e-20, 1e20, 50, np.nan]]
    scale = rng.choice([1, 1, 1000, 0.001])
    cloud = sgpc.PointCloud(points * points.dtype.type(scale), attributes=scan[rows].attributes)
    for tolerance in (0, scale * 10 ** rng.uniform(-4, 0.5)):
        bits(cloud, tolerance)


@pytest.mark.parametrize("sensor", ["hdl64", "vlp16", "ouster64"])
def test_a_scan_is_lossy_by_default_and_a_map_of_scans_is_exact(small_scan, sensor):
    scan = small_scan(sensor, columns=1000, missed="omit").points
    assert is_lossy_by_default(scan)
    assert not is_lossy_by_default(np.concatenate([scan + np.array([8 * place, place, 0]) for place in range(3)]))


def test_a_rosette_and_a_depth_image_are_scans():
    rng, time = np.random.default_rng(0), np.arange(20_000) / 300
    rosette = np.c_[np.ones(len(time)), np.sin(time) * np.cos(time / 7) / 3, np.sin(time) * np.sin(time / 7) / 3]
    image = np.c_[np.mgrid[-60:60, -80:80].reshape(2, -1).T[:, ::-1] / 140, np.ones(120 * 160)]
    for rays in (rosette, image):
        assert is_lossy_by_default(rays * rng.normal(5, 0.02, (len(rays), 1)))


@pytest.mark.parametrize("kind", ["random", "sphere", "voxels", "terrain", "high terrain", "degrees"])
def test_other_clouds_are_exact_by_default(kind):
    rng = np.random.default_rng(0)
    u, v = np.mgrid[0.1:3:100j, 0:6.28:100j].reshape(2, -1)
    rough = rng.normal(0, 0.1, len(u))
    points = {
        "random": rng.normal(size=(len(u), 3)),
        "sphere": np.c_[np.sin(u) * np.cos(v), np.sin(u) * np.sin(v), np.cos(u)],
        "voxels": np.argwhere(rng.random((20, 20, 20)) < 0.5) * 0.05,
        "terrain": np.c_[30 * u - 45, 15 * v - 45, rough - 2],
        "high terrain": np.c_[30 * u, 15 * v, rough + 1000],
        "degrees": np.c_[7 + u / 1000, 48 + v / 1000, rough + 300],
    }[kind]
    assert not is_lossy_by_default(points)


@dataclasses.dataclass(frozen=True)
class NarrowSensor(Sensor):
    """It looks ahead, and its beams draw a rosette or the lines of an image."""

    is_rosette: bool = False

    def shots(self, rng):
        time = np.tile(np.arange(self.columns) / self.columns, len(self.elevations))
        if self.is_rosette:
            start = rng.uniform(0, 1000)
            place = 0.17 * (np.exp(76j * (start + time)) + np.exp(-49j * (start + time)))
        else:
            place = time * 100 % 1 - 0.5 + 0.2j * (np.floor(time * 100) / 100 - 0.5)
        rays = np.array([np.ones(len(time)), place.real, place.imag + np.radians(self.elevations).repeat(self.columns)])
        return Shots(np.outer((self.travel, 0, 0), time - 0.5), rays / np.linalg.norm(rays, axis=0), time)


NARROW = {
    "rosette": NarrowSensor((0.0,), 12_000, is_rosette=True),
    "lines": NarrowSensor((0.0,), 20_000),
    "bands of lines": NarrowSensor((12.0, 0.0, -12.0), 15_000),
}


def joined_frames(sensor, count, apart, seed=0):
    """In the first one's frame."""
    world = World(seed)
    poses = [world.pose_at(20 + apart * number) for number in range(count)]
    moves = np.linalg.inv(poses[0]) @ poses
    frames = [world.scan(pose, number / 10, sensor=sensor).points for number, pose in enumerate(poses)]
    return np.concatenate([frame @ move[:3, :3].T + move[:3, 3] for frame, move in zip(frames, moves, strict=True)])


@pytest.mark.parametrize("sensor", [*NARROW.values(), "vlp16"], ids=[*NARROW, "vlp16"])
@pytest.mark.parametrize(("count", "apart"), [(2, 0.6), (3, 0.3), (8, 0.1)])
def test_frames_from_places_close_together_are_a_map(sensor, count, apart):
    assert not is_lossy_by_default(joined_frames(sensor, count, apart))


@pytest.mark.parametrize("travel", [0, 0.8])
def test_scans_that_were_joined_ring_by_ring_cost_what_they_do_apart(travel):
    sensor = dataclasses.replace(SENSORS["hdl64"], columns=900, travel=travel)
    joined = np.float32(joined_frames(sensor, 3, 2))
    assert bits(joined) < 1.1 * bits(np.float32(joined_frames(sensor, 1, 0)))


@pytest.mark.parametrize("in_batches", [False, True])
def test_a_recorder_keeps_each_scan_of_a_map_in_one_piece(in_batches):
    joined = np.float32(joined_frames(SENSORS["hdl64"], 5, 2))
    with sgpc.open(file := io.BytesIO(), "w", tolerance=0.01) as recorder:
        recorder.append(np.array_split(joined, 3) if in_batches else joined)
    with sgpc.open(io.BytesIO(file.getvalue())) as archive:
        chunks = [chunk.points for chunk in archive.batches()]
    assert len(joined) > 2**19 and len(chunks) == 5
    assert np.linalg.norm(np.concatenate(chunks) - joined, axis=1).max() <= 0.01
    assert file.tell() < 1.05 * len(sgpc.encode(joined, tolerance=0.01))


@pytest.mark.parametrize("name", NARROW)
@pytest.mark.parametrize("travel", [0, 0.3, 1])
def test_one_frame_of_a_narrow_sensor_is_a_scan_even_if_it_moved(name, travel):
    assert is_lossy_by_default(joined_frames(dataclasses.replace(NARROW[name], travel=travel), 1, 0))


def test_frames_of_a_narrow_sensor_from_several_places_are_a_map(data):
    frames = [sgpc.read(path) for path in sorted((data / "open/sequences/livox_rosette_static").iterdir())[:5]]
    shots = [frame.points[frame.valid] for frame in frames]
    assert is_lossy_by_default(np.concatenate(shots))
    assert not is_lossy_by_default(np.concatenate([own + np.float32([0.1 * i, 0, 0]) for i, own in enumerate(shots)]))

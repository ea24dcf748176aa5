"""Simulated scenes for training."""

from dataclasses import replace

import numpy as np

from sgpc import simulator
from sgpc.cloud import PointCloud, concatenate
from sgpc.simulator.landscape import landscape
from sgpc.training.segmenter.augment import Rng

# Typical intensity by class in SemanticKITTI's training scans, relative to the median.
BRIGHTNESS = {40: 0.87, 44: 0.93, 48: 0.99, 72: 1.12, 50: 1.12, 51: 1.03, 70: 1.0, 80: 0.75, 81: 2.5}
VEHICLES = (10, 18, 20, 252, 258, 259)

# Shares of the streets. Maps are from an HDL-32, and count among those of a known sensor.
MAPS = 0.1
KNOWN_SENSORS = 0.65
AS_BRIGHT_AS_REAL = 0.8


def street(rng: Rng) -> PointCloud:
    """One scan, or now and then five that make a short stretch of a map."""
    world = simulator.World(int(rng.integers(2**32)), road_width=rng.uniform(0.7, 1.05), greenery=rng.uniform(1, 4))
    draw = rng.random()
    start, step = rng.uniform(0, world.loop_length), rng.uniform(1, 8)
    is_map = draw < MAPS
    sensor = simulator.SENSORS["hdl32" if is_map else "hdl64"] if draw < KNOWN_SENSORS else simulator.Sensor.random(rng)
    numbers = (0, -2, -1, 1, 2) if is_map else (0,)
    poses = [world.pose_at(start + step * number, sensor.mount_height) for number in numbers]
    scans = [world.scan(pose, sensor=sensor) for pose in poses]
    for scan, pose in zip(scans[1:], poses[1:], strict=True):
        move = np.linalg.solve(poses[0], pose)
        scan.points = scan.points @ move[:3, :3].T + move[:3, 3]
    cloud = concatenate([scan[scan.valid] for scan in scans])
    return _as_bright_as_real(cloud, rng) if rng.random() < AS_BRIGHT_AS_REAL else cloud


def survey(rng: Rng) -> PointCloud:
    return landscape(rng, density=2 * 10 ** rng.random())


def _as_bright_as_real(cloud: PointCloud, rng: Rng) -> PointCloud:
    intensity = cloud.attributes["intensity"]
    labels, rows, counts = np.unique(np.asarray(cloud.labels), return_inverse=True, return_counts=True)
    wanted = [BRIGHTNESS.get(label, 0.9) * np.exp(rng.normal(0, 0.06)) for label in labels.tolist()]
    gains = wanted / (np.bincount(rows, intensity) / counts + 1e-6)
    noisy = np.abs(intensity * gains[rows] + rng.normal(0, rng.uniform(0.05, 0.2), len(cloud)))
    dark = rng.random(len(cloud)) < np.where(np.isin(labels, VEHICLES), rng.uniform(0.2, 0.7), 0.04)[rows]
    return replace(cloud, attributes=cloud.attributes | {"intensity": np.where(dark, 0, noisy)})

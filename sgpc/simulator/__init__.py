"""Labelled street scans, ray-cast from a seed."""

import numpy as np

from sgpc.cloud import PointCloud
from sgpc.simulator.sensor import SENSORS, Sensor
from sgpc.simulator.survey import survey
from sgpc.simulator.world import World

__all__ = ["SENSORS", "Sensor", "World", "simulate", "survey"]


def simulate(seed: int = 0, *, sensor: str | Sensor = "hdl64") -> PointCloud:
    """One scan of a street, with the sensor at the origin, SemanticKITTI labels, `intensity` and `instance`."""
    world = World(seed)
    pose = world.pose_at(np.random.default_rng(seed).uniform(0, world.loop_length), Sensor.of(sensor).mount_height)
    cloud = world.scan(pose, sensor=sensor)
    cloud.pose = cloud.stamp = None
    return cloud

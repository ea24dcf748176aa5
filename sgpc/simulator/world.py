"""A few city blocks that can be scanned from any pose at any time."""

import zlib

import numpy as np

from sgpc.cloud import PointCloud
from sgpc.simulator.ground import OUTSKIRTS, Ground
from sgpc.simulator.objects import Builder
from sgpc.simulator.scan import as_reported, sweep
from sgpc.simulator.sensor import Sensor
from sgpc.simulator.street import furnish

TURN_RADIUS = 6.0
CLEARANCE = 3.5  # Traffic nearer than this to the sensor is left out: that is where its own vehicle is.


class World:
    """Two by two blocks and their outskirts, about 250 m across. The loop is the road around the four blocks."""

    def __init__(self, seed: int = 0, *, road_width: float = 1.0, greenery: float = 1.0) -> None:
        """`road_width` and `greenery` scale the width of the lanes and the number of plants."""
        if not (0.5 <= road_width <= 2 and 0 <= greenery <= 10):
            raise ValueError(f"road_width is from 0.5 to 2 and greenery from 0 to 10; got {road_width} and {greenery}")
        rng = np.random.default_rng(seed)
        self.seed, self.ground = seed, Ground(rng, road_width)
        builder = Builder(rng)
        for side, start, end in self.ground.frontages():
            furnish(builder, side, start, end, greenery, rng)
        self._solids, self._anchors = builder.finished()
        self._low, self._high = (np.array([roads[end] for roads in self.ground.roads]) for end in (0, -1))
        self._straights = np.tile(self._high - self._low - 2 * TURN_RADIUS, 2)
        self.loop_length = float(self._straights.sum() + 2 * np.pi * TURN_RADIUS)

    def pose_at(self, distance: float, height: float = 1.73, *, reverse: bool = False) -> np.ndarray:
        """(4, 4) pose of a sensor `distance` metres along the loop, anticlockwise; `reverse` turns it around."""
        place, heading = self._on_loop(distance % self.loop_length)
        heading = -heading if reverse else heading
        wheels = place + heading * np.array([1.4, -1.4, 0.8j, -0.8j])
        front, rear, left, right = np.column_stack(
            [wheels.real, wheels.imag, self.ground.height(wheels.real, wheels.imag)]
        )
        forward, up = front - rear, np.cross(front - rear, left - right)
        axes = np.column_stack([forward, np.cross(up, forward), up])
        pose = np.eye(4)
        pose[:3, :3], pose[:3, 3] = axes / np.linalg.norm(axes, axis=0), (front + rear) / 2 + (0, 0, height)
        return pose

    def scan(self, pose: np.ndarray, time: float = 0.0, *, sensor: str | Sensor = "hdl64") -> PointCloud:
        """What a sensor at `pose` sees `time` seconds in, in its own frame, with `pose` and `stamp` set."""
        sensor, pose = Sensor.of(sensor), np.array(pose, np.float64)
        if pose.shape != (4, 4) or not np.isfinite(pose).all():
            raise ValueError(f"a pose is a finite 4x4 matrix; got one of shape {pose.shape}")
        rng = np.random.default_rng([self.seed, zlib.crc32(np.append(pose, time).round(6).tobytes())])
        solids = self._solids_near(pose[:2, 3], time, sensor.max_range)
        cloud = as_reported(sweep(self.ground, solids, pose, sensor, sensor.shots(rng), rng), sensor)
        cloud.pose, cloud.stamp = pose, round(time * 1e9)
        return cloud

    def _solids_near(self, place: np.ndarray, time: float, reach: float) -> np.ndarray:
        velocity = self._solids["velocity"]
        low, span = self._low - 2 * OUTSKIRTS, self._high - self._low + 4 * OUTSKIRTS
        anchors = (self._anchors + velocity * time - low) % span + low  # What leaves the town comes back in.
        distance = np.linalg.norm(anchors - place, axis=1)
        keep = (distance < reach + 15) & ((distance > CLEARANCE) | ~velocity.any(1))
        solids, anchors = self._solids[keep], anchors[keep]
        solids["center"] += np.column_stack([anchors, self.ground.height(*anchors.T)])
        return solids

    def _on_loop(self, distance: float) -> tuple[complex, complex]:
        place, heading = complex(*self._low) + TURN_RADIUS, 1 + 0j
        for straight in self._straights:
            ahead, angle = min(distance, straight), np.clip((distance - straight) / TURN_RADIUS, 0, np.pi / 2)
            place += heading * (ahead + 1j * TURN_RADIUS * (1 - np.exp(1j * angle)))
            heading *= np.exp(1j * angle)
            distance = max(distance - straight - TURN_RADIUS * np.pi / 2, 0)
        return place, heading

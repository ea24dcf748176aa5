"""One robot's drive: labelled scans and their true poses."""

from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import numpy as np

import sgpc
from sgpc.simulator import World

STRIDE, SLOW_STRIDE = 3.0, 0.4  # Metres between simulated scans: on a straight, and in a corner.
SHARED = 70  # Metres of road that both robots drive, at each end.
SPEED = 10  # Metres a second.


class Session(NamedTuple):
    scan: Callable[[int], sgpc.PointCloud]
    poses: np.ndarray  # (N, 4, 4), from the sensor to the world.


class Dataset:
    def __init__(self, folder: Path) -> None:
        self.paths: dict[str, Path] = {}
        self.poses: dict[str, np.ndarray] = {}
        for sequence in sorted(path.parent for path in folder.glob("sequences/*/labels")):
            lines = dict(line.split(":") for line in (sequence / "calib.txt").read_text().strip().splitlines())
            to_camera = _matrix(lines["Tr"].split())
            for number, row in enumerate(np.loadtxt(sequence / "poses.txt", ndmin=2)):
                name = f"{sequence.name}_{number:06}"
                self.paths[name] = sequence / "velodyne" / f"{number:06}.bin"
                self.poses[name] = np.linalg.inv(to_camera) @ _matrix(row) @ to_camera
        if not self.paths:
            self.paths = {path.stem: path for path in sorted(sgpc.io.find_clouds(folder), reverse=True)}
            rows = map(str.split, (folder / "poses.txt").read_text().strip().splitlines())
            self.poses = {row[0]: _matrix(row[1:]) for row in rows}

    def scan(self, name: str) -> sgpc.PointCloud:
        return _bare(sgpc.read(self.paths[name]))

    def session(self, sequence: str, count: int | None = None) -> Session:
        names = sorted(name for name in self.poses if name.startswith(sequence))[:count]
        if len(names) < 2 or names != [f"{sequence}_{number:06}" for number in range(len(names))]:
            raise SystemExit(f"the folder lacks scans of sequence {sequence}")
        return Session(lambda number: self.scan(names[number]), np.array([self.poses[name] for name in names]))


def simulated_pair(seed: int) -> tuple[Session, Session]:
    """Two robots go round a town in opposite directions, a minute apart. They share a road at the start and the end."""
    world = World(seed)

    def session(start: float, direction: int, seconds: float) -> Session:
        def pose(metres: float) -> np.ndarray:
            return world.pose_at(start + direction * metres, reverse=direction < 0)

        driven, stride = [0.0], 0.0
        while (here := driven[-1]) < world.loop_length / 2 + SHARED:
            turns_soon = pose(here)[:2, 0] @ pose(here + 1 + stride * (1 + stride))[:2, 0] < np.cos(np.radians(3))
            stride = np.clip(stride + (-SLOW_STRIDE if turns_soon else SLOW_STRIDE), SLOW_STRIDE, STRIDE)
            driven.append(here + stride)
        poses = np.array([pose(metres) for metres in driven])
        poses[:, :3, 3] -= 0.5 * poses[:, :3, 1]  # Each keeps to its right.
        return Session(lambda number: _bare(world.scan(poses[number], seconds + driven[number] / SPEED)), poses)

    return session(0, 1, 0), session(SHARED, -1, 60)


def _bare(scan: sgpc.PointCloud) -> sgpc.PointCloud:
    return sgpc.PointCloud(scan.points.astype(np.float32), scan.labels, "semantickitti")


def _matrix(numbers: list) -> np.ndarray:
    return np.vstack([np.array(numbers, float).reshape(3, 4), [0, 0, 0, 1]])

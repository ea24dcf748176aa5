"""The lattice that a graph's boxes lie on. Its step sets the scale of everything: a room, a street or a survey."""

import math
from typing import NamedTuple

import numpy as np

from sgpc import _graph
from sgpc.cloud import PointCloud

SAMPLE_SIZE = 1000
STREET_REACH = 0.5  # Metres. Points of a class this close are one thing, in any scene large enough to be outdoors.
MAX_EXPONENT = 990  # Keeps a step, its inverse and 2**32 steps finite.


class Lattice(NamedTuple):
    """In the cloud's unit. The numbers have few significant bits, so that they are cheap to store."""

    origin: tuple[float, ...]
    step: tuple[float, ...]

    def scene(self, cloud: PointCloud, labels: np.ndarray | None, instances: np.ndarray | None = None) -> _graph.Scene:
        points = np.ascontiguousarray(cloud.points, np.float32 if cloud.points.dtype == np.float32 else np.float64)
        return _graph.Scene(points, labels, instances, self.origin, [1 / step for step in self.step])


def choose_lattice(cloud: PointCloud) -> Lattice:
    """Far outliers change nothing: sides are measured between the 5th and 95th percentiles."""
    sample, count = valid_sample(cloud)
    ordered = np.sort(sample, axis=0) if len(sample) else np.zeros((1, 3))
    tail = len(ordered) // 20
    low, middle, high = ordered[[tail, len(ordered) // 2, -1 - tail]].tolist()
    metres = [max(abs(scale), 1e-3) if math.isfinite(scale) else 1.0 for scale in cloud.metres_per_unit.tolist()]
    _, second, longest = sorted(min((b - a) * scale, 1e300) for a, b, scale in zip(low, high, metres, strict=True))
    spacing = max(math.sqrt(longest / count) * math.sqrt(second), longest / count)
    reach = min(max(4 * spacing, min(STREET_REACH, longest / 30)), longest / 16) or STREET_REACH
    limit = 2.0**MAX_EXPONENT
    wanted = [min(max(reach / _graph.REACH / scale, 1 / limit), limit / 2) for scale in metres]
    steps = tuple(_rounded(step, _exponent(step) - 3) for step in wanted)
    return Lattice(tuple(_rounded(at, _exponent(step) + 7) for at, step in zip(middle, steps, strict=True)), steps)


def valid_sample(cloud: PointCloud) -> tuple[np.ndarray, float]:
    """Some valid points in float64, and about how many the cloud has."""
    stride = len(cloud) // SAMPLE_SIZE | 1  # Odd, to visit every laser of a scan in firing order.
    sample = PointCloud(cloud.points[::stride])
    if stride > 1 and np.count_nonzero(sample.valid) < SAMPLE_SIZE // 10:
        return valid_sample(PointCloud(cloud.points[cloud.valid]))
    points = sample.points[sample.valid].astype(np.float64)
    return points, max(len(points) * stride, 1)


def _exponent(value: float) -> int:
    return math.frexp(value)[1]


def _rounded(value: float, exponent: int) -> float:
    """Towards zero, to a multiple of 2**exponent."""
    return value - math.fmod(value, 2.0**exponent)

"""The space that patches lie in, where a spinning sensor's rings are straight."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from sgpc import _core
from sgpc.cloud import PointCloud
from sgpc.graph.table import Lattice

FARTHEST = 2.0**24  # Metres. Points are clamped to this along each axis.
METRES_PER_STEP = _core.graph.STREET_STEP
BLOCK = 16_000  # Rows. Temporaries of a whole scan need fresh pages, which cost more than the arithmetic.

# What a cloud must be like to count as a scan from the origin.
FEWEST_POINTS = 100  # In its sample.
LEVEL_SINE = 0.6  # A point with a lower sine of elevation is near the horizon.
LEVEL_SHARE = 0.8  # More of the points than this are near the horizon.
MEDIAN_RANGES = (2, 60)  # Metres.
NEAR_RATIO = 0.85  # The nearest twentieth of the points are within this share of the median range.


class Space(NamedTuple):
    """Where patches lie.

    A scan is seen from its sensor, as azimuth, asinh(range) and elevation. That scales a small shape, and
    hardly bends it. Any other cloud is scaled to the size of a street by its graph's lattice.
    """

    is_polar: bool
    lattice: Lattice

    @classmethod
    def of(cls, cloud: PointCloud, lattice: Lattice) -> "Space":
        points = np.column_stack(_core.graph.sample_points(cloud)).clip(-FARTHEST, FARTHEST)
        if cloud.unit not in (None, "m") or len(points) < FEWEST_POINTS:
            return cls(False, lattice)
        ranges = np.linalg.norm(points, axis=1)
        near, median = np.sort(ranges)[[len(ranges) // 20, len(ranges) // 2]]
        is_level = np.mean(np.abs(points[:, 2]) < LEVEL_SINE * ranges) > LEVEL_SHARE
        is_around = MEDIAN_RANGES[0] < median < MEDIAN_RANGES[1] and near < NEAR_RATIO * median
        return cls(bool(is_level and is_around), lattice)

    @property
    def units_per_metre(self) -> np.ndarray:
        """(3,): a metre of this space in the cloud's unit."""
        return np.ones(3) if self.is_polar else np.array(self.lattice.step) / METRES_PER_STEP

    def to_metres(self, points: np.ndarray) -> np.ndarray:
        if not self.is_polar:
            with np.errstate(over="ignore"):
                points = (points - np.array(self.lattice.origin)) * (METRES_PER_STEP / np.array(self.lattice.step))
        wide = points.astype(np.promote_types(points.dtype, np.float32), copy=False)
        return wide.clip(-FARTHEST, FARTHEST).astype(np.float32, copy=False)

    def from_metres(self, metres: np.ndarray) -> np.ndarray:
        if self.is_polar:
            return metres
        with np.errstate(over="ignore"):
            return metres * self.units_per_metre + self.lattice.origin

    def warp(self, metres: np.ndarray) -> np.ndarray:
        return _converted(metres, _to_polar) if self.is_polar else metres

    def unwarp(self, warped: np.ndarray) -> np.ndarray:
        return _converted(warped, _from_polar) if self.is_polar else warped

    def scales(self, warped: np.ndarray) -> np.ndarray:
        """Metres in one warped unit, near each point."""
        return np.cosh(warped[:, 1]) if self.is_polar else np.ones(len(warped))


def blocks(count: int) -> list[slice]:
    return [slice(start, start + BLOCK) for start in range(0, count, BLOCK)]


def _converted(points: np.ndarray, convert: Callable[..., list[np.ndarray]]) -> np.ndarray:
    result = np.empty(points.shape, np.promote_types(points.dtype, np.float32))
    for rows in blocks(len(points)):
        for axis, values in enumerate(convert(*(column.copy() for column in points[rows].T))):
            result[rows, axis] = values
    return result


def _to_polar(x: np.ndarray, y: np.ndarray, z: np.ndarray) -> list[np.ndarray]:
    level = x * x + y * y
    return [np.arctan2(y, x), np.arcsinh(np.sqrt(level + z * z)), np.arctan2(z, np.sqrt(level))]


def _from_polar(azimuth: np.ndarray, depth: np.ndarray, elevation: np.ndarray) -> list[np.ndarray]:
    ranges = np.sinh(depth.clip(0, math.asinh(2 * FARTHEST)))
    level = ranges * np.cos(elevation)
    return [level * np.cos(azimuth), level * np.sin(azimuth), ranges * np.sin(elevation)]

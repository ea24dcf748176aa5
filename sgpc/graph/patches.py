"""Subdividing nodes into patches, in a space where a spinning sensor's rings are straight."""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from sgpc import _core
from sgpc.cloud import PointCloud
from sgpc.graph.lattice import Lattice

FARTHEST = 2.0**24  # Metres. Points are clamped to this along each axis.
METRES_PER_STEP = _core.graph.STREET_STEP
BLOCK = 16_000  # Rows. Temporaries of a whole scan need fresh pages, which cost more than the arithmetic.


class Space(NamedTuple):
    """Where patches lie.

    A scan is seen from its sensor, as azimuth, asinh(range) and elevation. Small shapes are only scaled by that.
    Any other cloud is scaled to the size of a street by its graph's lattice.
    """

    is_polar: bool
    lattice: Lattice

    @classmethod
    def of(cls, cloud: PointCloud, lattice: Lattice) -> "Space":
        points = np.column_stack(_core.graph.sample_points(cloud)).clip(-FARTHEST, FARTHEST)
        if cloud.unit not in (None, "m") or len(points) < 100:
            return cls(False, lattice)
        ranges = np.linalg.norm(points, axis=1)
        near, usual = np.sort(ranges)[[len(ranges) // 20, len(ranges) // 2]]
        is_level = np.mean(np.abs(points[:, 2]) < 0.6 * ranges) > 0.8
        return cls(bool(is_level and 2 < usual < 60 and near < 0.85 * usual), lattice)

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
            return metres * (np.array(self.lattice.step) / METRES_PER_STEP) + self.lattice.origin

    def warp(self, metres: np.ndarray) -> np.ndarray:
        return _converted(metres, _to_polar) if self.is_polar else metres

    def unwarp(self, warped: np.ndarray) -> np.ndarray:
        return _converted(warped, _from_polar) if self.is_polar else warped

    def scales(self, warped: np.ndarray) -> np.ndarray:
        """Metres a unit, near each point."""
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


class Costs(NamedTuple):
    """What a patch takes in a file, in bytes."""

    vectors: Sequence[float]  # By group.
    box: float
    bare_box: float  # Of a patch that has no vector.
    bare_points: int  # The most points that such a patch has.


class Cut(NamedTuple):
    """P patches, in the order of their groups."""

    points: np.ndarray  # (N, 3) float32, warped, patch after patch
    groups: np.ndarray  # (P,)
    counts: np.ndarray  # (P,)
    difficulties: np.ndarray  # (P,) in proportion to the sum of the patch's errors
    means: np.ndarray  # (P, 3)
    covariances: np.ndarray  # (P, 3, 3)


def cut_patches(
    warped: np.ndarray,
    groups: np.ndarray,
    space: Space,
    caps: Sequence[int],
    costs: Costs,
    budget: float,
    threads: int = 1,
) -> Cut:
    """Split each group until no patch is over its cap, then where it gains most, while `budget` bytes last.

    `warped` is (N, 3) float32 and `groups` (N,) int32, with -1 for rows to leave out.
    """
    points, table = _core.graph.cut_patches(
        warped,
        groups,
        costs.vectors,
        caps,
        space.is_polar,
        costs.bare_points,
        costs.box,
        costs.bare_box,
        budget,
        threads,
    )
    numbers, counts = table[:, :2].T.astype(np.int64)
    return Cut(points[: counts.sum()], numbers, counts, table[:, 2], table[:, 3:6], table[:, 6:].reshape(-1, 3, 3))

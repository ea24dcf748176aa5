"""Coordinates that lie on their source's integer grid."""

import math
from collections.abc import Sequence

import numpy as np

from sgpc.cloud import Grid, PointCloud
from sgpc.sampling import spread_rows
from sgpc.tolerance import SAFETY, Bound


def to_grid(points: np.ndarray, grid: Grid | None) -> np.ndarray | None:
    """(N, 3) int64 that give `points` back bit for bit, or None if there are none."""
    if grid is None or points.dtype != np.float64:
        return None
    numbers = np.empty((3, len(points)), np.int64)
    with np.errstate(all="ignore"):
        for axis, (values, scale, offset) in enumerate(zip(points.T, *grid, strict=True)):
            rounded = np.rint((values - offset) / scale)
            if not (np.abs(rounded) < 2**52).all():
                return None
            numbers[axis] = rounded
            if not np.array_equal((numbers[axis] * scale + offset).view(np.int64), values.view(np.int64)):
                return None
    return numbers.T


def from_grid(axes: Sequence[np.ndarray], grid: Grid) -> np.ndarray:
    points = np.empty((len(axes[0]), 3))
    with np.errstate(all="ignore"):
        for values, numbers, scale, offset in zip(points.T, axes, *grid, strict=True):
            np.add(numbers * scale, offset, out=values)
    return points


def whole_steps(bound: Bound, points: np.ndarray, grid: Grid | None) -> list[int]:
    """How many steps of `grid`, or of 1 without one, each axis of `points` may be off.

    What rounding down leaves of the distance goes to any axis that it fits.
    """
    sizes = [abs(size) for size in grid.scale] if grid else [1.0] * 3
    if grid and bound.per_axis.any():  # Steps are not equal in float64, so an error of whole steps may come out larger.
        largest = max(points.max(), -points.min(), *map(abs, grid.offset)) + min(bound.distance, max(bound.axes))
        rounding = 4 * math.ulp(largest)
        bound = Bound(max(bound.distance - 2 * rounding, 0), tuple(max(error - rounding, 0) for error in bound.axes))
    steps = [int(min(error / size, 2**60)) for error, size in zip(bound.per_axis.tolist(), sizes, strict=True)]
    for axis in range(3):
        errors = [
            (count + (other == axis)) * size for other, (count, size) in enumerate(zip(steps, sizes, strict=True))
        ]
        steps[axis] += math.hypot(*errors) <= bound.distance * SAFETY and errors[axis] <= bound.axes[axis] * SAFETY
    return steps


def nearest_storable(points: np.ndarray, cloud: PointCloud) -> np.ndarray:
    """Float64 points as the nearest that have the cloud's number type, and lie on its grid if it has one."""
    dtype, grid = cloud.points.dtype, cloud.grid
    with np.errstate(all="ignore"):
        if grid and dtype == np.float64:
            return from_grid(list(np.rint((points - grid.offset) / grid.scale).T), grid)
        if dtype.kind == "f":
            return points.astype(dtype, copy=False)
        limits = np.iinfo(dtype)
        return np.rint(np.clip(np.nan_to_num(points), max(limits.min, -(2**52)), min(limits.max, 2**52))).astype(dtype)


def resolution(points: np.ndarray, cloud: PointCloud) -> float:
    """The usual step between the values that `nearest_storable` gives, around these finite points."""
    if cloud.grid and points.dtype == np.float64:
        return max(map(abs, cloud.grid.scale))
    if points.dtype.kind != "f":
        return 1.0
    sizes = np.sort(np.abs(points.take(spread_rows(len(points), 128), 0)).max(axis=1))
    return float(np.spacing(sizes[len(sizes) * 9 // 10]))

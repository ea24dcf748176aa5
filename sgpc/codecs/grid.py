"""Coordinates that lie on their source's integer grid."""

import math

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


def from_grid(numbers: np.ndarray, grid: Grid) -> np.ndarray:
    return from_axes(list(numbers.T), grid)


def from_axes(axes: list[np.ndarray], grid: Grid) -> np.ndarray:
    points = np.empty((len(axes[0]), 3))
    with np.errstate(all="ignore"):
        for values, numbers, scale, offset in zip(points.T, axes, *grid, strict=True):
            np.add(numbers * scale, offset, out=values)
    return points


def whole_steps(bound: Bound, scale: tuple[float, ...] = (1.0, 1.0, 1.0)) -> list[int]:
    """How many grid steps each axis may be off. What rounding down leaves of the distance goes to any that it fits."""
    sizes = [abs(size) for size in scale]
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
            return from_grid(np.rint((points - grid.offset) / grid.scale), grid)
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

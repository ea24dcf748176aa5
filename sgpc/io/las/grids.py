"""Coordinates as the 32-bit integers of LAS."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from sgpc.cloud import Grid
from sgpc.errors import FormatError
from sgpc.io.export import Export, warn

LIMIT = 2**31 - 1
STEPS = [float(f"1e-{digits}") for digits in range(2, 13)]
FLOAT32_SLACK = 1e-5  # How far a float32 may move, as long as it is still the same float32.
FIRST_LOOK = 256  # Values. They rule out most grids at little cost.
COARSEST_ROUNDING = {"deg": 1e-7}  # 1 cm, as STEPS[0] is for other units.


def to_points(integers: np.ndarray, grid: Grid, points: np.ndarray) -> None:
    for axis, (scale, offset) in enumerate(zip(*grid, strict=True)):
        np.add(integers[:, axis] * scale, offset, out=points[:, axis])
    may_merge = (np.spacing(np.abs(grid.offset)) * 8 > np.abs(grid.scale)).any()
    if may_merge and not np.array_equal(nearest(list(points.T), grid), integers):
        raise FormatError(f"its scale {grid.scale} is finer than float64 can tell apart at its offset {grid.offset}")


def nearest(axes: Sequence[np.ndarray], grid: Grid) -> np.ndarray:
    """(N, 3) int32 whose columns are contiguous. Nonsense for points out of the grid's reach."""
    integers = np.empty((3, len(axes[0])), np.int32)
    with np.errstate(all="ignore"):
        for row, values, scale, offset in zip(integers, axes, *grid, strict=True):
            steps = np.subtract(values, offset, dtype=np.float64)
            steps /= scale
            row[:] = np.rint(steps, out=steps)
    return integers.T


def exact(points: np.ndarray, grid: Grid) -> np.ndarray | None:
    """The integers of points that lie on the grid."""
    integers = nearest(list(points.T), grid)
    pairs = zip(integers.T, points.T, *grid, strict=True)
    return integers if all(np.array_equal(own * scale + offset, v) for own, v, scale, offset in pairs) else None


def choose(export: Export, extents: list[tuple[float, float]], known: list[Any]) -> Grid:
    """One of the `known` grids, or the coarsest decimal one that keeps each axis, or else the finest that reaches."""
    steps, rounded = [], {}
    for index, axis in enumerate(export.axes):
        low, high = extents[index]
        # An offset of zero gives the numbers that were written as decimals most nearly.
        offsets = (0.0, float(round(low / 2 + high / 2, -3)), float(round(low / 2 + high / 2)))
        candidates = [(scale[index], offset[index]) for scale, offset in known if scale[index]]
        candidates += [(scale, offset) for scale in STEPS for offset in offsets]
        candidates = [(s, o) for s, o in candidates if max(high - o, o - low) < abs(s) * LIMIT]
        kept = next((step for step in candidates if _keeps(export, axis, *step)), None)
        if kept is None:
            kept = min(candidates, key=lambda step: abs(step[0]), default=(np.inf, 0.0))
            if abs(kept[0]) > COARSEST_ROUNDING.get(export.notes.get("unit", ""), STEPS[0]):
                raise FormatError(f"{axis} runs from {low:g} to {high:g}, too far for the 32-bit coordinates of LAS")
            rounded[axis] = kept[0]
        steps.append(kept)
    if rounded:
        warn(f"LAS holds integers, so it rounds {', '.join(rounded)} to steps of {max(rounded.values()):g}")
    return Grid(*zip(*steps, strict=True))


def extent(export: Export, axis: str) -> tuple[float, float]:
    ends = np.array(
        [(values.min(), values.max()) for values in export.column(axis) if len(values)] or [(0, 0)], np.float64
    )
    return float(ends.min()), float(ends.max())


def _keeps(export: Export, axis: str, scale: float, offset: float) -> bool:
    parts = (part for values in export.column(axis) for part in np.split(values, [FIRST_LOOK]))
    return not any(_is_moved(part, scale, offset).any() for part in parts)


def _is_moved(values: np.ndarray, scale: float, offset: float) -> np.ndarray:
    wide = values.astype(np.float64)
    back = np.rint((wide - offset) / scale) * scale + offset
    # A decimal such as 0.07 and the product 7 * 0.01 differ in their last bit.
    slack = 2 * np.spacing(np.abs(wide) + abs(offset))
    if values.dtype.kind == "f" and values.itemsize < 8:
        slack = np.where(back.astype(values.dtype) == values, FLOAT32_SLACK, 0)
    return np.abs(back - wide) > slack

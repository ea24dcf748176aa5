"""The grid of cells that a chunk's points fall in."""

import math
from dataclasses import dataclass, replace
from enum import IntEnum
from itertools import product
from typing import NamedTuple

import numpy as np

from sgpc import _codecs
from sgpc.cloud import Grid, PointCloud
from sgpc.codecs.grid import nearest_storable, resolution, whole_steps
from sgpc.container.binary import Reader, Writer
from sgpc.sampling import spread_rows
from sgpc.tolerance import SAFETY, Bound

AXIS_BITS, MOST_LEVELS = 21, 20  # Of a key: csrc/codecs/octree/cells.hpp.
FARTHEST_CELL = 2**40  # From zero. Float64 still places a point well inside such a cell.
ALIGNED_BELOW = 8  # Steps of the cloud's own grid. Under this tolerance, cells are made of whole steps.
HALF_DIAGONAL = math.sqrt(3) / 2


class Shape(IntEnum):
    CUBES = 0
    BRICKS = 1  # A width for each axis.
    STEPS = 2  # An odd number of steps of the cloud's grid on each axis, so that centres lie on it.


class Viewpoint(NamedTuple):
    sensor: tuple[float, ...] | None  # In cell widths from the corner.
    metres: float  # A cell's width.


class Cells(NamedTuple):
    """Occupied cells in rising order. Cell i holds `rows[starts[i]:starts[i + 1]]`, which lie at `places` in it."""

    keys: np.ndarray
    rows: np.ndarray
    starts: np.ndarray
    places: np.ndarray


@dataclass(frozen=True)
class Lattice:
    shape: Shape
    sizes: tuple[float, ...]  # Of a cell: float32 widths, or whole steps.
    first: tuple[int, ...]  # The corner, in cells from zero.
    has_sensor: bool  # At the cloud's origin.
    blank: PointCloud
    coarsening: int = 0  # Cells are 2 to this power times as wide as `sizes` says, from the same corner.

    @property
    def widths(self) -> np.ndarray:
        return np.array(self.sizes) * _grid_of(self.blank, self.shape)[0] * 2**self.coarsening

    @property
    def corner(self) -> np.ndarray:
        scale, offset = _grid_of(self.blank, self.shape)
        return (np.array(self.first, np.float64) * self.sizes - 0.5 * (self.shape == Shape.STEPS)) * scale + offset

    @property
    def folds(self) -> bool:
        return self.shape == Shape.CUBES

    @property
    def view(self) -> Viewpoint:
        sensor = tuple(-index / 2**self.coarsening for index in self.first) if self.has_sensor else None
        return Viewpoint(sensor, float(np.abs(self.widths[2] * self.blank.metres_per_unit[2])))

    def coarser(self, levels: int) -> "Lattice":
        return replace(self, coarsening=self.coarsening + levels)

    def cells(self, points: np.ndarray) -> Cells | None:
        """None if the points span too many cells."""
        if (located := _codecs.locate_points(points, self.corner, self.widths)) is None:
            return None
        keys, rows, starts = _codecs.group_cells(located[0], 0)
        return Cells(keys, rows, starts, located[1].take(rows, 0))

    def touch_the_origin(self, keys: np.ndarray) -> np.ndarray:
        """The indices of those sorted `keys` in which a point might round to zero, which means a missed shot."""
        around = _codecs.locate_points(
            np.array(list(product((-0.4, 0.4), repeat=3))) * self.widths, self.corner - self.widths, self.widths
        )
        if around is None:
            return np.empty(0, np.int64)
        wanted = np.unique(around[0]) - (1 + (1 << AXIS_BITS) + (1 << 2 * AXIS_BITS))
        found = np.minimum(np.searchsorted(keys, wanted), len(keys) - 1)
        return found[keys[found] == wanted]

    def centres(self, keys: np.ndarray) -> np.ndarray:
        return self.corner + (coordinates(keys) + 0.5) * self.widths

    def write(self, writer: Writer) -> None:
        writer.uint(self.shape + len(Shape) * (self.has_sensor + 2 * self.coarsening))
        if self.shape == Shape.STEPS:
            writer.uint(*map(int, self.sizes))
        else:
            writer.array(np.array(self.sizes[: 1 if self.shape == Shape.CUBES else 3], np.float32))
        writer.sint(*self.first)

    @classmethod
    def read(cls, reader: Reader, blank: PointCloud) -> "Lattice":
        rest, shape = divmod(reader.uint(2 * len(Shape) * (MOST_LEVELS + 1) - 1, "the kind of lattice"), len(Shape))
        if shape == Shape.STEPS:
            sizes = [float(reader.uint()) for _ in range(3)]
        else:
            sizes = np.resize(reader.array(np.float32, 1 if shape == Shape.CUBES else 3), 3).tolist()
        first = tuple(reader.sint() for _ in range(3))
        lattice = cls(Shape(shape), tuple(sizes), first, bool(rest % 2), blank, rest // 2)
        reader.check(np.isfinite(lattice.widths).all() and lattice.widths.all(), "its cells have no size")
        return lattice


def coordinates(keys: np.ndarray) -> np.ndarray:
    """(N, 3), stored axis by axis."""
    return (keys >> np.arange(3)[:, None] * AXIS_BITS & (1 << AXIS_BITS) - 1).T


def cells_within(cloud: PointCloud, bound: Bound, may_fold: bool) -> tuple[Lattice, Cells] | None:
    """The widest cells whose centres, once stored, keep `bound` for these valid rows. None if there are none."""
    with np.errstate(all="ignore"):
        points, blank = np.ascontiguousarray(cloud.points, np.float64), cloud[:0]
        largest = max(points.max(), -points.min())
        if cloud.points.dtype.kind != "f" and largest > 2**50:
            return None
        # A cell's centre may lie a little beyond the farthest point.
        farthest = np.full((1, 3), largest + min(bound.distance, *bound.axes) * 2).astype(cloud.points.dtype)
        lattice = _choose_lattice(points, blank, bound, resolution(farthest, cloud))
        if lattice is None or (cells := lattice.cells(points)) is None:
            return None
        if may_fold and lattice.folds:
            return lattice, cells
        centres = nearest_storable(lattice.centres(cells.keys), blank)
        errors = np.abs(np.repeat(centres, np.diff(cells.starts), axis=0) - points.take(cells.rows, 0))
        holds = (errors <= bound.axes).all() and np.linalg.norm(errors, axis=1).max() <= bound.distance
    return (lattice, cells) if holds and PointCloud(centres).valid.all() else None


def _choose_lattice(points: np.ndarray, blank: PointCloud, bound: Bound, rounding: float) -> Lattice | None:
    """`rounding` is the step between the coordinates that the cloud can hold."""
    has_grid = blank.points.dtype.kind != "f" or _own_grid(blank) is not None
    if has_grid and bound.per_axis.min() * math.sqrt(3) < ALIGNED_BELOW * rounding:
        shape = Shape.STEPS
        sizes = 2.0 * np.array(whole_steps(bound, points, _own_grid(blank))) + 1
    else:
        shape = Shape.CUBES if np.isinf(bound.axes).all() else Shape.BRICKS
        errors = np.full(3, bound.distance / math.sqrt(3)) if shape == Shape.CUBES else bound.per_axis
        sizes = np.minimum((2 * errors * SAFETY**2 - rounding), 1e30).astype(np.float32).astype(np.float64)
    scale, offset = _grid_of(blank, shape)
    lowest = np.array([axis.min() if size > 0 else axis.max() for axis, size in zip(points.T, scale, strict=True)])
    first = np.floor(((lowest - offset) / scale + 0.5 * (shape == Shape.STEPS)) / sizes - 1e-3)
    if not ((sizes > 0) & (np.abs(first) < FARTHEST_CELL)).all():
        return None
    return Lattice(shape, tuple(sizes.tolist()), tuple(map(int, first)), _has_sensor(points, blank), blank)


def _own_grid(blank: PointCloud) -> Grid | None:
    return blank.grid if blank.points.dtype == np.float64 else None


def _grid_of(blank: PointCloud, shape: Shape) -> tuple[np.ndarray, np.ndarray]:
    if shape == Shape.STEPS and (grid := _own_grid(blank)):
        return np.array(grid.scale), np.array(grid.offset)
    return np.ones(3), np.zeros(3)


def _has_sensor(points: np.ndarray, blank: PointCloud) -> bool:
    """Whether the points look like those of a spinning sensor at the origin: near, and about level with it."""
    x, y, z = (points.take(spread_rows(len(points), 256), 0) * blank.metres_per_unit).T
    flat = np.hypot(x, y)
    return bool(np.mean((flat < 120) & (z < 0.45 * flat) & (z > -0.7 * flat)) > 0.75 and np.mean(z < 0) > 0.1)

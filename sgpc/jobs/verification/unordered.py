"""The promise of `octree`: each point has a partner within the tolerance on the other side."""

import math
from collections.abc import Iterable

import numpy as np

from sgpc.cloud import PointCloud
from sgpc.frames.info import Info
from sgpc.io.names import PACKED_COLOURS
from sgpc.io.numbers import row_hashes
from sgpc.jobs.verification.promises import (
    Batches,
    BrokenError,
    Measured,
    differences,
    distances,
    lengths,
    paired_tiles,
    within,
)
from sgpc.kernels import knn
from sgpc.tolerance import as_tolerance

CANDIDATES = 1, 8, 64  # Neighbours tried, for the points that the fewer did not satisfy.
CELL = 2  # A merged point takes its label from its cell, whose diagonal is this many tolerances.
MOST_PAIRS = 1 << 20  # Of a point and a candidate, in memory at once.
HALO_MARGIN = 1e-6  # In the cloud's unit, so that rounding keeps no partner out of a tile.
GREATEST_STRETCH = 1e9  # Of an axis whose bound is 0, or far below the others'.


def check_partners(originals: Batches, decoded: Batches, info: Info, threads: int, is_subset: bool = False) -> Measured:
    """With `is_subset`, the file may lack any of the original's points."""
    tolerance, measured = as_tolerance(info.tolerance), Measured()
    halo = np.nextafter(CELL * tolerance.reach, math.inf) + HALO_MARGIN
    for box, original, cloud in paired_tiles(originals, decoded, halo):
        exact = [name for name in original.attributes if not tolerance.attributes.get(name)]
        compared = exact if info.keeps_every_point else []
        original_keys, keys = (_keys(side, compared, original.labels is not None) for side in (original, cloud))
        own_rows, rows = _inside(original, box), _inside(cloud, box)
        forward = _Search(original, cloud, info, threads, is_lenient=original.labels is None)
        backward = _Search(cloud, original, info, threads, is_lenient=True)
        for search, wanted, name in ((forward, own_rows, "original"), (backward, rows, "decoded")):
            if search is backward or not is_subset:
                errors = search.require(wanted, f"the {name} point at {{}} has no partner within the tolerance")
                measured.largest = max(measured.largest, errors)
        what = "label and attributes" if compared else "label"
        fault = f"the point at {{}} has no partner with its {what}"
        backward.require(rows, fault, (keys, original_keys), 1 if info.keeps_every_point else CELL)
        if info.keeps_every_point and not is_subset:
            forward.require(own_rows, fault, (original_keys, keys))
        for name in original.attributes.keys() - set(compared) if len(rows) else ():
            allowed = tolerance.attributes.get(name, 0)
            _check_range(name, original.attributes[name], cloud.attributes[name][rows], allowed)
        measured.points += len(own_rows)
    if info.keeps_every_point and not is_subset and measured.points != info.point_count:
        raise BrokenError(f"the original has {measured.points:,} valid points, and the file {info.point_count:,}")
    return measured


class _Search:
    def __init__(self, own: PointCloud, other: PointCloud, info: Info, threads: int, is_lenient: bool = False) -> None:
        """With `is_lenient`, the laxer of two points' tolerances counts."""
        self._own, self._other, self._threads, self._tolerance = own, other, threads, as_tolerance(info.tolerance)
        self._bounds, self._other_bounds = distances(own, info), distances(other, info) if is_lenient else None
        # Under a bound per axis, near means near in units of each axis's bound.
        axes = np.array(self._tolerance.axes or (1.0, 1.0, 1.0))
        laxest = axes.max() or 1
        self._scale = laxest / np.maximum(axes, laxest / GREATEST_STRETCH)

    def require(self, rows: np.ndarray, fault: str, keys: Iterable[np.ndarray] = (), slack: float = 1) -> float:
        """The largest distance to a partner, which has the same key if there are `keys` for both sides."""
        largest, keys = 0.0, list(keys)
        if not len(rows) or (keys and not any(side.any() for side in keys)):
            return largest
        own, other = self._places(keys) if len(self._other) else (self._own.points, self._other.points)
        for k in CANDIDATES if len(other) else ():
            failed = []
            for part in np.array_split(rows, math.ceil(len(rows) * k / MOST_PAIRS)) if len(rows) else ():
                found = knn(other, own[part], min(k, len(other)), threads=self._threads)[1]
                offsets = differences(self._own.points[part, None], self._other.points[found])
                bounds = self._bounds[part, None]
                if self._other_bounds is not None:
                    bounds = np.maximum(bounds, self._other_bounds[found])
                is_partner = within(offsets / slack, bounds, self._tolerance)
                if keys:
                    is_partner &= keys[0][part, None] == keys[1][found]
                has_one = is_partner.any(1)
                first = offsets[has_one, is_partner[has_one].argmax(1)]
                largest = max(largest, float(lengths(first, self._own).max(initial=0)))
                failed.append(part[~has_one])
            rows = np.concatenate(failed) if failed else rows
        if len(rows):
            raise BrokenError(fault.format(tuple(self._own.points[rows[0]].tolist())))
        return largest

    def _places(self, keys: list[np.ndarray]) -> list[np.ndarray]:
        """Where the search sees the points: those of each key stand apart from all others, on a lattice."""
        centre = self._other.points[len(self._other) // 2]
        places = [
            np.where(side.points < centre, -1.0, 1.0) * differences(side.points, centre) * self._scale
            if side.points.dtype.kind != "f"
            else side.points * self._scale
            for side in (self._own, self._other)
        ]
        if not keys:
            return places
        distinct, ranks = np.unique(np.concatenate(keys), return_inverse=True)
        sites = np.stack(np.unravel_index(ranks, (math.ceil(len(distinct) ** (1 / 3)) + 1,) * 3), axis=1)
        shifts = sites * (4 * CELL * self._tolerance.reach or 1.0)
        return [places[0] + shifts[: len(places[0])], places[1] + shifts[len(places[0]) :]]


def _inside(cloud: PointCloud, box: np.ndarray) -> np.ndarray:
    return np.flatnonzero(((box[0] <= cloud.points) & (cloud.points < box[1])).all(1))


def _keys(cloud: PointCloud, names: list[str], with_labels: bool) -> np.ndarray:
    """(N,) a hash of each row's label and named attributes."""
    labels = [cloud.labels] if with_labels and cloud.labels is not None else []
    return row_hashes([*labels, *(cloud.attributes[name] for name in names)], len(cloud))


def _check_range(name: str, original: np.ndarray, decoded: np.ndarray, allowed: float) -> None:
    """A merged point has one of its points' values, or their mean."""
    if name.lower() in PACKED_COLOURS and original.ndim == 1 and original.itemsize == 4:
        original, decoded = (np.ascontiguousarray(v).view(np.uint8).reshape(-1, 4) for v in (original, decoded))
    nearest = np.clip(decoded, np.fmin.reduce(original), np.fmax.reduce(original))
    if ((decoded != nearest) & (differences(decoded, nearest) > allowed)).any():
        raise BrokenError(f"{name} has a value outside the range of the original's")

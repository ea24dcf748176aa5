"""Cutting space into compact tiles of about equal weight: for maps, for the segmenter and for packets."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from sgpc.sampling import spread_rows

SAMPLE = 512  # Places that an axis is chosen by.
EVERYWHERE = np.array([[-math.inf] * 3, [math.inf] * 3])
OUTLIERS = 0.05  # The share of points at each end of an axis that do not count towards its length.


class Cut(NamedTuple):
    """Space in two. None stands for a tile."""

    axis: int
    at: float  # A point with this coordinate is above.
    below: "Cut | None"
    above: "Cut | None"


def divide(
    places: np.ndarray, count: int, weights: np.ndarray | None = None, stretch: ArrayLike = (1, 1, 1)
) -> Cut | None:
    """Up to `count` tiles that each hold some of the (N, 3) `places`. Cuts cross the longest axis, after `stretch`."""
    if count < 2 or len(places) < 2:
        return None
    weights = np.ones(len(places)) if weights is None else weights
    if (axis := _longest_axis(places, np.abs(stretch))) is None:
        return None
    values = places[:, axis].astype(np.float64)
    order = np.argsort(values, kind="stable")
    ordered, spent = values[order], weights[order].cumsum()
    middle = np.searchsorted(spent, spent[-1] * (count // 2) / count, side="right")
    at = ordered[np.clip(middle, np.searchsorted(ordered, ordered[0], side="right"), len(ordered) - 1)]
    is_below = values < at
    # Not half of the tiles, where many points share `at`.
    lower = min(max(round(count * weights[is_below].sum() / spent[-1]), 1), count - 1)
    below = divide(places[is_below], lower, weights[is_below], stretch)
    return Cut(axis, at, below, divide(places[~is_below], count - lower, weights[~is_below], stretch))


def _longest_axis(places: np.ndarray, stretch: np.ndarray) -> int | None:
    """None if all places are one."""
    ordered = np.sort(places[spread_rows(len(places), SAMPLE)], axis=0).astype(np.float64)
    outer = int(OUTLIERS * len(ordered))
    with np.errstate(over="ignore"):
        lengths = (ordered[-1 - outer] - ordered[outer]) * stretch
        lengths = lengths if lengths.any() else np.ptp(places.astype(np.float64), axis=0) * stretch
    return int(np.argmax(lengths)) if lengths.any() else None


def boxes(cut: Cut | None, box: np.ndarray = EVERYWHERE) -> Iterator[np.ndarray]:
    """Each tile's (2, 3) corners."""
    if cut is None:
        yield box
        return
    for side, part in ((1, cut.below), (0, cut.above)):
        half = box.copy()
        half[side, cut.axis] = cut.at
        yield from boxes(part, half)


def rows_by_tile(cut: Cut | None, places: np.ndarray, halo: float = 0.0) -> Iterator[np.ndarray]:
    """For each tile in the order of `boxes`, the rows of `places` that lie in it or within `halo` of it."""
    return _routed(cut, np.ascontiguousarray(places.T, np.float64), np.arange(len(places)), halo)


def _routed(cut: Cut | None, axes: np.ndarray, rows: np.ndarray, halo: float) -> Iterator[np.ndarray]:
    # Not a closure: one that calls itself would keep `axes` alive until the garbage collector runs.
    if cut is None:
        yield rows
        return
    values = axes[cut.axis].take(rows)
    yield from _routed(cut.below, axes, rows.compress(values < cut.at + halo), halo)
    yield from _routed(cut.above, axes, rows.compress(values >= cut.at - halo), halo)

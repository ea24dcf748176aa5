"""Dividing a cloud into chunks that each have one bound and fit one tree."""

from collections.abc import Iterator

import numpy as np

from sgpc.cloud import PointCloud
from sgpc.codecs.octree.lattice import MOST_LEVELS
from sgpc.sampling import spread_rows
from sgpc.tolerance import Tolerance

MOST_CUTS_FOR_SPAN = 3  # What still spans too many cells after these is stored without a tree.


def tiles(cloud: PointCloud, tolerance: Tolerance, most: int) -> Iterator[PointCloud]:
    """The valid rows. There is always a first tile."""
    valid = cloud.valid
    cloud = cloud if valid.all() else cloud[valid]
    if not tolerance.by_label or len(cloud) == 0:
        yield from _within_span(cloud, tolerance.bound().per_axis, most)
        return
    distances = tolerance.distances(cloud)
    for distance in np.unique(distances).tolist():
        yield from _within_span(cloud[distances == distance], tolerance.bound(distance).per_axis, most)


def _within_span(cloud: PointCloud, errors: np.ndarray, most: int) -> Iterator[PointCloud]:
    """Far outliers go into tiles of their own, so that they do not cost the rest their tree."""
    reach = errors * 2 ** (MOST_LEVELS - 1)
    for _ in range(MOST_CUTS_FOR_SPAN if len(cloud) and reach.all() else 0):
        if float(cloud.points.max()) - float(cloud.points.min()) < reach.min():
            break
        middle = np.sort(cloud.points.take(spread_rows(len(cloud), 255), 0), axis=0)[min(len(cloud), 255) // 2]
        with np.errstate(over="ignore"):
            is_near = (np.abs(cloud.points - middle.astype(np.float64)) < reach).all(axis=1)
        if is_near.all() or not is_near.any():
            break
        yield from _halved(cloud[is_near], most)
        cloud = cloud[~is_near]
    yield from _halved(cloud, most)


def _halved(cloud: PointCloud, most: int) -> Iterator[PointCloud]:
    if len(cloud) <= most:
        yield cloud
        return
    sample = np.sort(cloud.points.take(spread_rows(len(cloud), 1001), 0), axis=0)
    with np.errstate(over="ignore"):
        axis = np.argmax(sample[len(sample) * 9 // 10].astype(np.float64) - sample[len(sample) // 10])
    is_low = cloud.points[:, axis] < sample[len(sample) // 2, axis]
    if not 0.1 < is_low.mean() < 0.9:  # Mostly copies of one point.
        is_low = np.arange(len(cloud)) < len(cloud) // 2
    yield from _halved(cloud[is_low], most)
    yield from _halved(cloud[~is_low], most)

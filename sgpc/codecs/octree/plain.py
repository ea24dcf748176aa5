"""Points with no tree, for a tolerance too fine for one: sorted along a curve, as three fields."""

from collections.abc import Mapping

import numpy as np

from sgpc.cloud import PointCloud
from sgpc.codecs.attributes import FieldChain
from sgpc.codecs.interface import Parts
from sgpc.codecs.ordered.groups import Setting, read_group, write_group
from sgpc.container.binary import Reader, Writer
from sgpc.tolerance import Bound

CURVE_BITS = 10  # For each axis.


def write_plain(
    parts: Parts[Writer], cloud: PointCloud, bound: Bound, merges: bool, tolerances: Mapping[str, float]
) -> PointCloud:
    ranks = [np.unique(axis, return_inverse=True)[1] for axis in cloud.points.T]
    curve = np.zeros(len(cloud), np.int64)
    for axis, rank in enumerate(ranks):
        coarse = (rank << CURVE_BITS) // (rank.max() + 1)
        for bit in range(CURVE_BITS):
            curve |= (coarse >> bit & 1) << 3 * bit + axis
    rows = np.lexsort([*ranks, curve])
    if merges:
        rows = rows[np.append(True, np.diff(np.stack(ranks)[:, rows]).any(axis=0))]
    chain = FieldChain(parts, cloud[rows], len(rows), None, tolerances)
    return chain.finish(
        write_group(parts["points"], chain.cloud.points, Setting.alone(cloud, len(rows)), bound, None).points
    )


def read_plain(parts: Parts[Reader], blank: PointCloud, count: int) -> PointCloud:
    return FieldChain(parts, blank, count, None).finish(read_group(parts["points"], Setting.alone(blank, count)).points)

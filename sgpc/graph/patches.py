"""Cutting a graph's nodes into patches."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from sgpc import _core
from sgpc.graph.space import Space


class Costs(NamedTuple):
    """What a patch takes in a file, in bytes."""

    vectors: Sequence[float]  # For each group.
    box: float
    bare_box: float  # A bare patch has a box and no vector.
    bare_points: int  # A patch of at most this many points is bare.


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
    # A row of the table has a patch's group, count and difficulty, 3 numbers of its mean and 9 of its covariance.
    patch_groups, counts = table[:, :2].T.astype(np.int64)
    covariances = table[:, 6:].reshape(-1, 3, 3)
    return Cut(points[: counts.sum()], patch_groups, counts, table[:, 2], table[:, 3:6], covariances)

"""Cutting a scan so that the loss of one packet leaves no hole near the sensor."""

import numpy as np

from sgpc.cloud import PointCloud
from sgpc.kernels import knn
from sgpc.sampling import spread_rows
from sgpc.tolerance import Bound

NEAR = 10.0  # Metres from the sensor.
NEIGHBOUR = 0.5  # Metres. A near point counts as lost if no point that arrives is within this of it.
MOST_LOST = 0.04  # Share of the near points. The promise is 5%, but this is judged on a sample, before rounding.
SAMPLING_GAP = 0.04  # Metres: how much farther a neighbour in the sample is than one in the cloud.
FEWEST_NEAR = 200  # Rows of the sample. With fewer, the sensor is not at the origin.
SAMPLE = 6000  # Rows.
STRIPE = 0.95  # Metres wide, at most. Nearly all of a lost stripe has a neighbour in the next.
# The axes that stripes cross, cheapest first. A wall may lie within one stripe. Two axes make a chequerboard.
PATTERNS = ([0], [1], [0, 1])


class NearField:
    """A sample of the rows of several clouds, less those that are far from the sensor."""

    def __init__(self, clouds: list[PointCloud], reach: float) -> None:
        """`reach` is how far a decoded point may be from its original."""
        total = max(sum(map(len, clouds)), 1)
        metres = clouds[0].metres_per_unit
        self._reach = reach * metres.max()
        self._rows = []  # Each cloud's rows that are in the sample.
        points = []
        for cloud in clouds:
            rows = spread_rows(len(cloud), SAMPLE * len(cloud) // total)
            with np.errstate(all="ignore"):
                places = cloud.points.take(rows, axis=0) * metres
                distances = np.linalg.norm(places, axis=1)
            is_near = (distances > 0) & (distances < NEAR)
            self._rows.append(rows[is_near])
            points.append(places[is_near])
        self._points = np.concatenate(points)

    def exposed(self, pieces: list[list[np.ndarray]]) -> list[list[bool]]:
        """For each cloud's pieces, given as sorted rows, whether the loss of that piece would leave a hole."""
        count = len(self._points)
        if sum(map(len, pieces)) < 2 or count < FEWEST_NEAR or self._reach >= NEIGHBOUR:
            return [[False] * len(own) for own in pieces]
        return [[self.is_hole(cloud, rows) for rows in own] for cloud, own in enumerate(pieces)]

    def is_hole(self, cloud: int, rows: np.ndarray) -> bool:
        """Whether losing these sorted rows of cloud number `cloud` would leave a hole."""
        lost = sum(map(len, self._rows[:cloud])) + _positions(self._rows[cloud], rows)
        most = MOST_LOST * len(self._points)
        if len(lost) <= most:
            return False
        if len(lost) == len(self._points):
            return True
        distances = knn(np.delete(self._points, lost, axis=0), self._points[lost], 1, threads=1)[0]
        return int(np.count_nonzero(distances > NEIGHBOUR + SAMPLING_GAP)) > most


def is_odd_stripe(points: np.ndarray, metres: np.ndarray, bound: Bound, axes: list[int]) -> np.ndarray:
    """(N,) bool. A stripe is a whole number of octree cells wide, so that no cell is coded in two packets."""
    cell = 2 * bound.per_axis
    most = STRIPE / metres
    with np.errstate(all="ignore"):
        widths = np.where((cell > 0) & (cell < most), most // cell * cell, most)
        return np.sum([np.floor(points[:, axis] / widths[axis]) for axis in axes], axis=0) % 2 == 1


def _positions(sampled: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """Where `sampled` has one of `rows`. Both are sorted."""
    if not len(rows):
        return rows
    start, stop = np.searchsorted(sampled, (rows[0], rows[-1] + 1))
    between = sampled[start:stop]
    return start + np.flatnonzero(rows[np.searchsorted(rows, between)] == between)

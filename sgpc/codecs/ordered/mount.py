"""Where a spinning sensor stands, found from pairs of points that one laser shot one after the other."""

from typing import NamedTuple

import numpy as np

from sgpc import _codecs

# Lasers sit up to about 0.2 m above the origin of a sensor's own frame, and a moving sensor blurs that.
OWN_FRAME_METRES = 0.35


class Mount(NamedTuple):
    origin: np.ndarray = np.zeros(3)
    tilt: tuple[float, float] = (0.0, 0.0)  # x and y of the quaternion (1, x, y, 0) that turns z into the axis.
    is_clockwise: bool = False
    scale: float = 1.0

    @property
    def axes(self) -> np.ndarray:
        """(3, 3): rows are the sensor's axes, with y mirrored if that makes azimuth rise. No trigonometry."""
        x, y = self.tilt
        rows = [
            [1 + x * x - y * y, 2 * x * y, -2 * y],
            [2 * x * y, 1 - x * x + y * y, 2 * x],
            [2 * y, -2 * x, 1 - x * x - y * y],
        ]
        return np.array(rows) / (1 + x * x + y * y) * [[1], [-1 if self.is_clockwise else 1], [1]]

    def polar(self, points: np.ndarray) -> np.ndarray:
        """(3, N) float32: range, azimuth and elevation."""
        return _codecs.polar_coordinates(points, self)

    def about(self, axis: np.ndarray) -> "Mount":
        x, y, z = axis * np.copysign(1 / np.linalg.norm(axis), axis[2])
        return self._replace(tilt=(-y / (1 + z), x / (1 + z)))


def wrapped(angles: np.ndarray, period: float = 2 * np.pi) -> np.ndarray:
    return angles - period * np.rint(angles * (1 / period))


def median(values: np.ndarray) -> float:
    """The upper of the two middle values, or 0 for none. Far quicker than NumPy's on a few thousand."""
    return float(np.sort(values)[len(values) // 2]) if len(values) else 0.0


def steadiness(mount: Mount, first: np.ndarray, second: np.ndarray, height: float = 0.0) -> float:
    """The share of pairs with two azimuths and one elevation, to 0.05 degrees and the parallax of `height`."""
    before, after = mount.polar(first), mount.polar(second)
    _, turned, raised = after - before
    parallax = height * np.abs(1 / (after[0] + 1e-9) - 1 / (before[0] + 1e-9))
    is_apart = np.abs(turned) > 1e-4
    return np.count_nonzero(is_apart & (np.abs(raised) < 9e-4 + parallax)) / max(
        np.count_nonzero(is_apart), len(turned) / 4, 1
    )


def locate(first: np.ndarray, second: np.ndarray, metre: float) -> Mount:
    """The cloud's own frame, unless another explains the pairs better. `metre` is in the cloud's unit."""
    own = Mount()
    strides = second - first
    lengths = np.sqrt(np.einsum("ij,ij->i", strides, strides))
    # At the edge of an object, both points lie on nearly one ray.
    is_jump = lengths > 8 * median(lengths[lengths > 0])
    if np.count_nonzero(is_jump) < 12:
        return own
    before, after = own.polar(first[is_jump]), own.polar(second[is_jump])
    heights = np.abs(after[2] - before[2]) * before[0] * after[0] / lengths[is_jump]
    if median(heights) < OWN_FRAME_METRES * metre:
        return own
    origin = _crossing(first[is_jump], strides[is_jump] / lengths[is_jump, None], lengths[is_jump])
    found = Mount(origin).about(_spin_axis(first - origin, second - origin))
    return found if steadiness(found, first, second) > max(steadiness(own, first, second) + 0.02, 0.7) else own


def _crossing(points: np.ndarray, directions: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    """The place that most of the lines pass close to."""
    centre = np.median(points, axis=0)
    offsets, place, weights = points - centre, np.zeros(3), np.ones(len(points))
    across = np.eye(3) - directions[:, :, None] * directions[:, None, :]
    feet = np.einsum("nij,nj->ni", across, offsets)
    for _ in range(12):
        place = np.linalg.solve(np.tensordot(weights, across, 1) + 1e-9 * weights.sum() * np.eye(3), weights @ feet)
        # A short stride far away points at the sensor only roughly.
        blurs = 1 + np.sum((offsets - place) ** 2, axis=1) / (lengths * lengths.mean())
        misses = np.sum((across @ place - feet) ** 2, axis=1) / blurs**2
        weights = 1 / (blurs**2 * (1 + misses / (0.3 * median(misses) + 1e-30)) ** 2)
    return centre + place


def _spin_axis(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """The direction along which a laser's beam does not move."""
    first, second = (rays / (np.linalg.norm(rays, axis=1, keepdims=True) + 1e-30) for rays in (first, second))
    moves = second - first
    moves /= np.linalg.norm(moves, axis=1, keepdims=True) + 1e-4
    weights, axis = np.ones(len(moves)), np.array([0.0, 0.0, 1.0])
    for _ in range(6):
        axis = np.linalg.eigh((moves.T * weights) @ moves)[1][:, 0]
        misses = (moves @ axis) ** 2
        weights = 1 / (misses + median(misses) + 1e-30)
    return axis

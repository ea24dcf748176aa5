"""Where a spinning sensor stands, found from pairs of points that one laser shot one after the other."""

from contextlib import suppress
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from sgpc import _codecs
from sgpc.parallel import cached_property
from sgpc.sampling import median

TURN = 2 * np.pi

# Lasers sit up to about 0.2 m above the origin of a sensor's own frame, and a moving sensor blurs that.
OWN_FRAME_METRES = 0.35


class Pairs(NamedTuple):
    earlier: np.ndarray
    later: np.ndarray


@dataclass(frozen=True)
class Mount:
    origin: np.ndarray
    tilt: tuple[float, float] = (0.0, 0.0)  # x and y of the quaternion (1, x, y, 0) that turns z into the axis.
    is_clockwise: bool = False
    scale: float = 1.0

    @cached_property
    def axes(self) -> np.ndarray:
        """(3, 3): rows are the sensor's axes, with y mirrored if that makes azimuth rise. No trigonometry."""
        (x, y), hand = self.tilt, -1 if self.is_clockwise else 1
        forward = [1 + x * x - y * y, 2 * x * y, -2 * y]
        left = [hand * 2 * x * y, hand * (1 - x * x + y * y), hand * 2 * x]
        return np.array([forward, left, [2 * y, -2 * x, 1 - x * x - y * y]]) / (1 + x * x + y * y)

    def polar(self, points: np.ndarray) -> np.ndarray:
        """(3, N) float32: range, azimuth and elevation."""
        return _codecs.polar_coordinates(points, self)

    def about(self, axis: np.ndarray) -> "Mount":
        x, y, z = (axis * np.copysign(1 / np.sqrt(axis @ axis), axis[2])).tolist()
        return replace(self, tilt=(-y / (1 + z), x / (1 + z)))


OWN_FRAME = Mount(np.zeros(3))


def wrapped(angles: np.ndarray, period: float = TURN) -> np.ndarray:
    return angles - period * np.rint(angles * (1 / period))


def near_range(ranges: np.ndarray) -> float:
    """Closer than this, directions are not to be trusted: drivers put stand-ins for missed shots there."""
    return median(ranges[:: len(ranges) // 499 | 1]) / 5


def steadiness(mount: Mount, pairs: Pairs, height: float = 0.0) -> float:
    """The share of pairs with two azimuths and one elevation, to 0.05 degrees and the parallax of `height`."""
    before, after = mount.polar(pairs.earlier), mount.polar(pairs.later)
    _, turned, raised = after - before
    is_far = np.minimum(before[0], after[0]) > near_range(after[0])
    is_apart = is_far & (np.abs(turned) > 1e-4)
    is_steady = np.abs(raised) < 9e-4 + height * np.abs(1 / after[0] - 1 / before[0])
    return int(np.count_nonzero(is_apart & is_steady)) / max(int(np.count_nonzero(is_apart)), len(turned) / 5, 1)


def locate(pairs: Pairs, metre: float) -> tuple[Mount, float]:
    """The cloud's own frame, unless another explains the pairs better, and its steadiness. `metre` is in its unit."""
    mount, height = OWN_FRAME, OWN_FRAME_METRES * metre
    steady = steadiness(mount, pairs, height)
    if steady < 0.995 and (jumps := _jumps(pairs)):
        before, after = mount.polar(jumps.earlier), mount.polar(jumps.later)
        if not median(np.abs(after[2] - before[2]) / np.abs(1 / after[0] - 1 / before[0])) < height:
            with suppress(np.linalg.LinAlgError):
                origin = _crossing(jumps)
                found = Mount(origin).about(_spin_axis(pairs.earlier - origin, pairs.later - origin))
                if (found_steady := steadiness(found, pairs, height)) > max(steady + 0.01, 0.9):
                    mount, steady = found, found_steady
    turned = wrapped(mount.polar(pairs.later)[1] - mount.polar(pairs.earlier)[1])
    return replace(mount, is_clockwise=bool(np.clip(turned, -0.01, 0.01).sum() < 0)), steady


def upright_mount(pairs: Pairs, metre: float, is_clockwise: bool) -> Mount | None:
    """A guess at an upright sensor, where many pairs mix two lasers.

    Those point along the ground to below the sensor. So they still show where it stands. Its height is where most
    of the others pass over that place.
    """
    if not (jumps := _jumps(pairs)):
        return None
    try:
        foot = _crossing(jumps)
    except np.linalg.LinAlgError:
        return None
    (near, far), (low, high) = np.linalg.norm((jumps - foot)[..., :2], axis=2), (jumps - foot)[..., 2]
    heights = (low * far - high * near) / (far - near)
    heights = np.sort(heights[(heights > 0.5 * metre) & (np.abs(far - near) > 0.15 * far)])
    if len(heights) < 6:
        return None
    crowds = np.searchsorted(heights, heights + 0.08 * metre) - np.arange(len(heights))
    height = heights[np.argmax(crowds) + crowds.max() // 2]
    return Mount(foot + np.array([0, 0, height]), is_clockwise=is_clockwise)


def _jumps(pairs: Pairs) -> Pairs | None:
    """The pairs across the edge of an object, whose points lie on nearly one ray. None if there are few."""
    strides = pairs.later - pairs.earlier
    squares = np.einsum("ij,ij->i", strides, strides)
    is_jump = (squares > 64 * median(squares[squares > 0])) & np.isfinite(squares)
    return Pairs(pairs.earlier[is_jump], pairs.later[is_jump]) if np.count_nonzero(is_jump) >= 12 else None


def _crossing(jumps: Pairs) -> np.ndarray:
    """The place that most of the lines pass close to: the best crossing of two long ones, refined."""
    points, lengths = jumps.earlier, np.linalg.norm(jumps.later - jumps.earlier, axis=1)
    offsets, directions = points - points[0], (jumps.later - points) / lengths[:, None]
    across = np.eye(3) - directions[:, :, None] * directions[:, None, :]
    feet = np.einsum("nij,nj->ni", across, offsets)

    def misses(places: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Squared, for each place and line, and their blurs: a short stride far away points only roughly."""
        rays = offsets - places[:, None]
        squares, along = np.einsum("pni,pni->pn", rays, rays), np.einsum("pni,ni->pn", rays, directions)
        blurs = (1 + squares / (lengths * lengths.mean())) ** 2
        return np.maximum(squares - along**2, 0), blurs

    longest = np.argsort(lengths)[-24:]
    first, second = np.tile(longest, 3), np.concatenate([np.roll(longest, shift) for shift in (1, 5, 11)])
    places = np.linalg.solve(across[first] + across[second] + 1e-6 * np.eye(3), (feet[first] + feet[second])[..., None])
    place = places[np.argmin(np.log(misses(places[..., 0])[0] + 1e-30).sum(axis=1)), :, 0]
    for _ in range(6):
        (squares,), (blurs,) = misses(place[None])
        weights = 1 / (blurs * (1 + squares / blurs / (0.3 * median(squares / blurs) + 1e-30)) ** 2)
        place = np.linalg.solve(np.tensordot(weights, across, 1) + 1e-9 * weights.sum() * np.eye(3), weights @ feet)
    return points[0] + place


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

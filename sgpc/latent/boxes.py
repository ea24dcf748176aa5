"""Each patch's box as a few small integers, and the frame that they stand for."""

from dataclasses import dataclass

import numpy as np

from sgpc.graph.patches import METRES_PER_STEP, Cut, Space
from sgpc.parallel import cached_property

# The columns of `PatchBoxes.codes`.
COUNT, YAW, ROLL = range(3)
CENTER, HALF = slice(3, 6), slice(6, 9)
COLUMNS = 9
MAX_CODE = 2**31

# Steps for a patch that has a vector, and for a bare one.
CENTER_STEPS = np.array([[0.04, 0.04, 0.02], [0.08, 0.08, 0.04]])  # Metres.
HALF_STEPS = np.array([0.03, 0.06])  # Of the square root of metres.
ANGLE_STEPS = np.array([np.pi / 128, np.pi / 32])

EXACT_COUNTS = 32  # Above it, each code is an eighth more points.
COUNTS = np.array([*range(EXACT_COUNTS), *(round(EXACT_COUNTS * 9**n / 8**n) for n in range(45))])  # No libm.
RING_WIDTH = 0.04  # Metres. A patch that spreads less across rings lies on one.
THICKNESS = 0.03  # Metres, added to each half side to make a patch's own units.


@dataclass(frozen=True, eq=False)
class PatchBoxes:
    """A box has its points' mean and deviations, as if they filled it evenly. Its first axis runs along the rings."""

    codes: np.ndarray  # (P, COLUMNS) int64
    space: Space
    bare_points: int  # Below EXACT_COUNTS.

    @classmethod
    def around(cls, cut: Cut, space: Space, bare_points: int) -> "PatchBoxes":
        codes = np.empty((len(cut.counts), COLUMNS), np.int64)
        codes[:, COUNT] = _count_codes(cut.counts)
        kinds = (cut.counts <= bare_points).astype(np.intp)
        codes[:, CENTER] = np.rint(space.unwarp(cut.means) / CENTER_STEPS[kinds])
        spread, angle_step = cut.covariances * space.scales(cut.means)[:, None, None] ** 2, ANGLE_STEPS[kinds]
        with_height = spread[:, :2, 2]
        in_ring = spread[:, :2, :2] - with_height[:, None] * with_height[..., None] / (
            spread[:, 2:, 2:] + RING_WIDTH**2
        )
        codes[:, YAW] = np.rint(_major_angle(in_ring) / angle_step)
        level = _axes(codes[:, YAW] * angle_step, np.zeros(len(codes)))
        roll = _major_angle((level @ spread @ level.swapaxes(1, 2))[:, 1:, 1:])
        codes[:, ROLL] = np.rint(np.where(roll < -np.pi / 4, roll + np.pi, roll) / angle_step)
        axes = _axes(codes[:, YAW] * angle_step, codes[:, ROLL] * angle_step)
        variances = ((axes @ spread) * axes).sum(2).clip(0)
        codes[:, HALF] = np.rint((3 * variances) ** 0.25 / HALF_STEPS[kinds, None])
        return cls(codes, space, bare_points)

    @classmethod
    def nearest(cls, described: np.ndarray, counts: np.ndarray, space: Space, bare_points: int) -> "PatchBoxes":
        """The inverse of `described`."""
        codes, unit = np.empty((len(counts), COLUMNS)), units_per_metre(space)
        codes[:, COUNT] = _count_codes(counts)
        kinds = (codes[:, COUNT] <= bare_points).astype(np.intp)
        metres = described[:, :3] if space.is_polar else (described[:, :3] - space.lattice.origin) / unit
        codes[:, CENTER] = metres / CENTER_STEPS[kinds]
        codes[:, HALF] = np.sqrt(described[:, 3:6] / (2 * unit[2])) / HALF_STEPS[kinds, None]
        codes[:, [YAW, ROLL]] = described[:, 6:] / ANGLE_STEPS[kinds, None]
        return cls(np.rint(codes).clip(-MAX_CODE, MAX_CODE).astype(np.int64), space, bare_points)

    def described(self) -> np.ndarray:
        """(P, 8): the centre and the three sides in the cloud's unit, then yaw and roll."""
        centres = self.space.from_metres(self.codes[:, CENTER] * CENTER_STEPS[self._kinds])
        sides = 2 * (self.halves - THICKNESS) * units_per_metre(self.space)[2]
        return np.column_stack([centres, sides, self._angles.T])

    def __len__(self) -> int:
        return len(self.codes)

    @cached_property
    def counts(self) -> np.ndarray:
        return COUNTS[self.codes[:, COUNT]]

    @cached_property
    def is_bare(self) -> np.ndarray:
        return self.codes[:, COUNT] <= self.bare_points

    @cached_property
    def centers(self) -> np.ndarray:
        """(P, 3), warped."""
        return self.space.warp(self.codes[:, CENTER] * CENTER_STEPS[self._kinds])

    @cached_property
    def halves(self) -> np.ndarray:
        """(P, 3) metres: what one unit of the patch's own frame is along each axis."""
        return (self.codes[:, HALF] * HALF_STEPS[self._kinds, None]) ** 2 + THICKNESS

    @cached_property
    def to_space(self) -> np.ndarray:
        """(P, 3, 3): a point is `own @ to_space + center`."""
        return _axes(*self._angles) * (self.halves / self.space.scales(self.centers)[:, None])[..., None]

    @cached_property
    def from_space(self) -> np.ndarray:
        return (self.to_space / (self.to_space**2).sum(2, keepdims=True)).swapaxes(1, 2)

    def features(self) -> np.ndarray:
        """(P, 16): what the networks know of a box, each number of about unit size."""
        (yaw, roll), polar = self._angles, float(self.space.is_polar)
        halves, counts = np.log(self.halves).T, np.log(self.counts)
        depth, elevation = self.centers[:, 1] - 3, 5 * self.centers[:, 2] + 1
        axes = _axes(yaw, roll)
        height = np.log(np.linalg.norm(axes[:, :, 2] * self.halves, axis=1)) - depth + 1
        columns = [
            *(halves + np.c_[0, 1, 2].T),
            counts - 4,
            1 / self.counts,
            *(wave(angle) for angle in (yaw, roll) for wave in (np.sin, np.cos)),
            np.sin(2 * roll),
            self.is_bare,
            np.full(len(self), polar),
            *(polar * np.array([depth, elevation, height, counts - halves[0] + depth - height - 4])),
        ]
        return np.stack(columns, 1).clip(-6, 6).astype(np.float32)

    @property
    def _kinds(self) -> np.ndarray:
        return self.is_bare.astype(np.intp)

    @property
    def _angles(self) -> np.ndarray:
        return self.codes[:, [YAW, ROLL]].T * ANGLE_STEPS[self._kinds]


def units_per_metre(space: Space) -> np.ndarray:
    """(3,): a metre of the networks' space in the cloud's unit."""
    return np.ones(3) if space.is_polar else np.array(space.lattice.step) / METRES_PER_STEP


def _count_codes(counts: np.ndarray) -> np.ndarray:
    return np.searchsorted((COUNTS[:-1] + COUNTS[1:]) / 2, counts)


def _major_angle(spread: np.ndarray) -> np.ndarray:
    return np.arctan2(2 * spread[:, 0, 1], spread[:, 0, 0] - spread[:, 1, 1]) / 2


def _axes(yaw: np.ndarray, roll: np.ndarray) -> np.ndarray:
    """(P, 3, 3), an axis in each row."""
    c, s, cos, sin = np.cos(yaw), np.sin(yaw), np.cos(roll), np.sin(roll)
    return np.stack([c, s, 0 * c, -s * cos, c * cos, sin, s * sin, -c * sin, cos], 1).reshape(-1, 3, 3)

"""Each patch's box as a few small integers, and the frame that they stand for."""

from dataclasses import dataclass

import numpy as np

from sgpc.graph.patches import Cut
from sgpc.graph.space import Space
from sgpc.parallel import cached_property

# The columns of `PatchBoxes.codes`.
COUNT, YAW, ROLL = range(3)
CENTER, HALF = slice(3, 6), slice(6, 9)
COLUMNS = 9
MAX_CODE = 2**31

# Quantiser steps: first for a patch that has a vector, then for a bare one.
CENTER_STEPS = np.array([[0.04, 0.04, 0.02], [0.08, 0.08, 0.04]])  # Metres.
HALF_STEPS = np.array([0.03, 0.06])  # Of the square root of metres.
ANGLE_STEPS = np.array([np.pi / 128, np.pi / 32])

# The number of points that each count code stands for. Above EXACT_COUNTS, each code is an eighth more than the last.
# The powers are of integers, which every machine computes alike.
EXACT_COUNTS = 32
COUNTS = np.array([*range(EXACT_COUNTS), *(round(EXACT_COUNTS * 9**n / 8**n) for n in range(45))])
RING_WIDTH = 0.04  # Metres. A patch that spreads less across rings lies on one.
THICKNESS = 0.03  # Metres, added to each half side to make a patch's own units.
LARGEST_FEATURE = 6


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
        step_rows = (cut.counts <= bare_points).astype(np.intp)
        angle_step = ANGLE_STEPS[step_rows]
        codes[:, CENTER] = np.rint(space.unwarp(cut.means) / CENTER_STEPS[step_rows])
        spread = cut.covariances * space.scales(cut.means)[:, None, None] ** 2

        # Yaw follows the spread within a ring: the covariance of the first two axes, given the height.
        with_height = spread[:, :2, 2]
        explained = with_height[:, None] * with_height[..., None] / (spread[:, 2:, 2:] + RING_WIDTH**2)
        codes[:, YAW] = np.rint(_major_angle(spread[:, :2, :2] - explained) / angle_step)

        # Roll follows the spread across the first axis.
        level = _axes(codes[:, YAW] * angle_step, np.zeros(len(codes)))
        roll = _major_angle((level @ spread @ level.swapaxes(1, 2))[:, 1:, 1:])
        codes[:, ROLL] = np.rint(np.where(roll < -np.pi / 4, roll + np.pi, roll) / angle_step)

        # Points that fill a side evenly have a variance of a third of its half squared.
        axes = _axes(codes[:, YAW] * angle_step, codes[:, ROLL] * angle_step)
        variances = ((axes @ spread) * axes).sum(2).clip(0)
        codes[:, HALF] = np.rint((3 * variances) ** 0.25 / HALF_STEPS[step_rows, None])
        return cls(codes, space, bare_points)

    @classmethod
    def nearest(cls, described: np.ndarray, counts: np.ndarray, space: Space, bare_points: int) -> "PatchBoxes":
        """The inverse of `described`."""
        unit = space.units_per_metre
        codes = np.empty((len(counts), COLUMNS))
        codes[:, COUNT] = _count_codes(counts)
        step_rows = (codes[:, COUNT] <= bare_points).astype(np.intp)
        metres = described[:, :3] if space.is_polar else (described[:, :3] - space.lattice.origin) / unit
        codes[:, CENTER] = metres / CENTER_STEPS[step_rows]
        codes[:, HALF] = np.sqrt(described[:, 3:6] / (2 * unit[2])) / HALF_STEPS[step_rows, None]
        codes[:, [YAW, ROLL]] = described[:, 6:] / ANGLE_STEPS[step_rows, None]
        return cls(np.rint(codes).clip(-MAX_CODE, MAX_CODE).astype(np.int64), space, bare_points)

    def described(self) -> np.ndarray:
        """(P, 8): the centre and the three sides in the cloud's unit, then yaw and roll."""
        centres = self.space.from_metres(self.codes[:, CENTER] * CENTER_STEPS[self._step_rows])
        sides = 2 * (self.halves - THICKNESS) * self.space.units_per_metre[2]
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
        return self.space.warp(self.codes[:, CENTER] * CENTER_STEPS[self._step_rows])

    @cached_property
    def halves(self) -> np.ndarray:
        """(P, 3) metres: what one unit of the patch's own frame is along each axis."""
        return (self.codes[:, HALF] * HALF_STEPS[self._step_rows, None]) ** 2 + THICKNESS

    @cached_property
    def to_space(self) -> np.ndarray:
        """(P, 3, 3): a point is `own @ to_space + center`."""
        return _axes(*self._angles) * (self.halves / self.space.scales(self.centers)[:, None])[..., None]

    @cached_property
    def from_space(self) -> np.ndarray:
        return (self.to_space / (self.to_space**2).sum(2, keepdims=True)).swapaxes(1, 2)

    def features(self) -> np.ndarray:
        """(P, 16): what the networks know of a box, each number of about unit size."""
        yaw, roll = self._angles
        log_length, log_width, log_thickness = np.log(self.halves).T
        log_count = np.log(self.counts)
        is_polar = float(self.space.is_polar)
        # As the sensor sees it.
        depth = self.centers[:, 1] - 3
        elevation = 5 * self.centers[:, 2] + 1
        angular_height = np.log(np.linalg.norm(_axes(yaw, roll)[:, :, 2] * self.halves, axis=1)) - depth + 1
        angular_density = log_count - log_length + depth - angular_height - 4
        columns = [
            log_length,
            log_width + 1,
            log_thickness + 2,
            log_count - 4,
            1 / self.counts,
            np.sin(yaw),
            np.cos(yaw),
            np.sin(roll),
            np.cos(roll),
            np.sin(2 * roll),
            self.is_bare,
            np.full(len(self), is_polar),
            *(is_polar * np.array([depth, elevation, angular_height, angular_density])),
        ]
        return np.stack(columns, 1).clip(-LARGEST_FEATURE, LARGEST_FEATURE).astype(np.float32)

    @property
    def _step_rows(self) -> np.ndarray:
        return self.is_bare.astype(np.intp)

    @property
    def _angles(self) -> np.ndarray:
        return self.codes[:, [YAW, ROLL]].T * ANGLE_STEPS[self._step_rows]


def _count_codes(counts: np.ndarray) -> np.ndarray:
    return np.searchsorted((COUNTS[:-1] + COUNTS[1:]) / 2, counts)


def _major_angle(spread: np.ndarray) -> np.ndarray:
    return np.arctan2(2 * spread[:, 0, 1], spread[:, 0, 0] - spread[:, 1, 1]) / 2


def _axes(yaw: np.ndarray, roll: np.ndarray) -> np.ndarray:
    """(P, 3, 3), an axis in each row."""
    cos_yaw, sin_yaw = np.cos(yaw), np.sin(yaw)
    cos_roll, sin_roll = np.cos(roll), np.sin(roll)
    first = [cos_yaw, sin_yaw, 0 * cos_yaw]
    second = [-sin_yaw * cos_roll, cos_yaw * cos_roll, sin_roll]
    third = [sin_yaw * sin_roll, -cos_yaw * sin_roll, cos_roll]
    return np.stack([*first, *second, *third], 1).reshape(-1, 3, 3)

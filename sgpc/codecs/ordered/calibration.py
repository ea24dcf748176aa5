"""Fitting a sensor to its scan: how it turns, how it moves, and where each laser sits."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from sgpc.codecs.ordered.layout import Tracks
from sgpc.codecs.ordered.mount import OWN_FRAME, TURN, Mount, wrapped
from sgpc.sampling import median, spread_rows

# Pairs for the motion fit, and for each of its rounds how far off it may still be, in usual ranges.
THOROUGH = (900, (0.04, 0.012, 0.004, 0.002))
QUICK = (250, (0.04, 0.01, 0.003))
SHORT_LAG, LONG_LAG = 2, 16  # Rows. Over the first, ticks can always be counted; the second shows a slow drift.


class Rows(NamedTuple):
    """The valid rows of a scan in coding order."""

    points: np.ndarray  # (N, 3) float64
    starts: np.ndarray  # Of the tracks.
    slots: np.ndarray

    def tracks_of(self, rows: np.ndarray) -> np.ndarray:
        return np.searchsorted(self.starts, rows, "right") - 1


class Motion(NamedTuple):
    mount: Mount
    travel: np.ndarray  # In the sensor's frame and the cloud's unit, during one turn.
    sway: np.ndarray  # Roll and pitch during one turn, in radians.
    step: float  # The usual azimuth between shots.
    ticks: int  # In one step.

    def times_of(self, firings: np.ndarray) -> np.ndarray:
        return firings.astype(np.float32) * np.float32(self.step / TURN)

    def polar(self, points: np.ndarray, times: np.ndarray) -> np.ndarray:
        """As the sensor saw points that it shot `times` turns after it was at its origin."""
        local, drift = self._local(points)
        return OWN_FRAME.polar(local - times[:, None] * drift)

    def sight(self, points: np.ndarray, tracks: Tracks) -> tuple[np.ndarray, np.ndarray]:
        """`polar` in float64 and the times, where azimuth tells the time."""
        local, drift = self._local(points)
        polar = OWN_FRAME.polar(local)
        for _ in range(2 if self.travel.any() else 1):
            turns = (polar[1] - np.float32(tracks.start + tracks.seam)) * np.float32(1 / TURN)
            times = turns - np.floor(turns) + np.float32(tracks.seam / TURN - 1)
            polar = OWN_FRAME.polar(local - times[:, None] * drift) if self.travel.any() else polar
        return polar.astype(np.float64), times

    def _local(self, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Points in the frame of the sensor at its origin, and how far one turn's motion shifts them."""
        local = (points - self.mount.origin) @ self.mount.axes.T
        roll, pitch = self.sway
        return local, self.travel + local @ np.array([[0, 0, -pitch], [0, 0, roll], [pitch, -roll, 0]])


def fit_motion(rows: Rows, tracks: Tracks, precision: float, is_quick: bool = False) -> Motion:
    """Gauss-Newton on pairs from one track: both have one elevation, and their azimuths are whole ticks apart.

    Movement that shifts no point by `precision` is left out.
    """
    assert tracks.mount
    mount, (pairs, doubts_left) = tracks.mount, QUICK if is_quick else THOROUGH
    later = spread_rows(max(len(rows.points) - LONG_LAG, 0), pairs) + LONG_LAG
    later = later[rows.tracks_of(later) == rows.tracks_of(later - LONG_LAG)]
    motion = Motion(mount, np.zeros(3), np.zeros(2), *_fit_ticks(rows, later, mount))
    if len(later) < 50:
        return motion
    points = rows.points.take(np.concatenate([later, later - SHORT_LAG, later - LONG_LAG]), 0)
    for doubt in doubts_left:
        (ranges, azimuths, elevations), times = motion.sight(points, tracks)
        if median(np.abs(_differences(elevations)[1])) < 1e-6:  # Nothing is left to explain.
            break
        usual_range, tick = median(ranges), motion.step / motion.ticks
        slopes = _differences(_slopes(np.maximum(ranges / usual_range, 0.05), azimuths, elevations, times))
        turned = wrapped(_differences(azimuths))
        misses = np.array([_differences(elevations), wrapped(turned, tick)])  # (2 angles, 2 lags, pairs)
        slopes = np.concatenate([slopes, [[0 * turned, turned]]]).reshape(len(slopes) + 1, -1)

        noise = np.sort(np.abs(misses))[..., len(later) // 2, None] + 0.02 * precision / usual_range + 1e-7
        # Ticks can be counted only where what is still unknown moves the azimuth by less than half of one.
        doubts = doubt * np.sqrt(np.einsum("ij,ij->j", slopes[:-1], slopes[:-1])).reshape(misses.shape)
        doubts[1][doubts[1] > tick / 2] = np.inf
        is_sound = (np.abs(_differences(times)) < 0.1) & (ranges.reshape(3, -1).min(axis=0) > usual_range / 5)
        misses, trust = misses.ravel(), (is_sound / (noise**2 + doubts**2)).ravel()
        change = np.zeros(len(slopes))
        for spread in (4, 2):
            weighted = slopes * (trust / (1 + (misses - change @ slopes) ** 2 * trust / spread**2))
            change = _solve(weighted @ slopes.T, weighted @ misses)
        if not np.abs(change).max() < 1:  # Not a sensor at all.
            break
        motion = _moved(motion, change, usual_range)
        if np.abs(np.delete(change, 2)).max() * usual_range < precision:
            break
    is_still = np.abs(motion.travel).max() < 4 * precision and np.abs(motion.sway).max() * median(ranges) < precision
    return motion._replace(travel=np.zeros(3), sway=np.zeros(2)) if is_still else motion


def _solve(normal: np.ndarray, right: np.ndarray) -> np.ndarray:
    """Damped, so that what the pairs do not show stays as it is."""
    return (
        np.linalg.solve(normal + np.diag(normal.diagonal() * 1e-9 + 1e2), right)
        if np.isfinite(normal).all()
        else 0 * right
    )


def _differences(values: np.ndarray) -> np.ndarray:
    """(..., 3 N) values of a row and of the rows at two lags before it, as (..., 2, N) differences."""
    values = values.reshape(*values.shape[:-1], 3, -1)
    return values[..., :1, :] - values[..., 1:, :]


def _slopes(ranges: np.ndarray, azimuths: np.ndarray, elevations: np.ndarray, times: np.ndarray) -> np.ndarray:
    """(10, 2, N): how a shift, a tilt, travel and sway, each left uncorrected, show in elevation and in azimuth."""
    sine, cosine = np.sin(azimuths.astype(np.float32)), np.cos(azimuths.astype(np.float32))
    rise, run = np.sin(elevations.astype(np.float32)), np.maximum(np.cos(elevations.astype(np.float32)), 0.1)
    fall, turn, slope = -rise / ranges, 1 / (ranges * run), rise / run
    still = np.array(
        [
            [cosine * fall, -sine * turn],
            [sine * fall, cosine * turn],
            [run / ranges, 0 * turn],
            [sine, -cosine * slope],
            [-cosine, -sine * slope],
        ]
    )
    return np.concatenate([still, still * times])


def _moved(motion: Motion, change: np.ndarray, usual_range: float) -> Motion:
    axes = motion.mount.axes
    mount = replace(motion.mount, origin=motion.mount.origin + usual_range * change[:3] @ axes)
    mount = mount.about(np.array([change[4], -change[3], 1]) @ axes)
    travel, sway = motion.travel + usual_range * change[5:8], motion.sway + change[8:10]
    return Motion(mount, travel, sway, motion.step * (1 + np.clip(change[10], -0.05, 0.05)), motion.ticks)


def _fit_ticks(rows: Rows, later: np.ndarray, mount: Mount) -> tuple[float, int]:
    """The usual step, and its ticks: a rotor read in coarse ticks now and then gives a step that is one short."""
    triples = later - np.arange(3)[::-1, None]
    ranges, azimuths, _ = mount.polar(rows.points.take(triples.ravel(), 0)).reshape(3, 3, -1)
    turned = wrapped(np.diff(azimuths, axis=0)) / np.maximum(np.diff(rows.slots[triples], axis=0), 1)
    is_smooth = (turned > 1e-4) & (np.abs(np.diff(ranges, axis=0)) < 0.02 * ranges[1:])
    step = min(median(turned[is_smooth]), 0.5) or 0.003
    if len(usual := turned[is_smooth & (np.abs(turned - step) < 0.2 * step)]):
        step = float(np.mean(usual, dtype=np.float64))
    short, long = np.sort(turned[:, is_smooth.all(axis=0)], axis=0)
    ratios = (short / long)[np.abs(long - step) < 0.25 * step]
    counts = [np.count_nonzero(np.abs(ratios - 1 + 1 / ticks) < 0.04) for ticks in (2, 3)]
    return step, 2 + int(np.argmax(counts)) if max(counts) > 0.05 * len(ratios) else 1


def fit_lasers(rows: Rows, polar: np.ndarray, tracks: Tracks, motion: Motion) -> tuple[np.ndarray, np.ndarray]:
    """Each laser's height and sideways offset, from the parallax where its range jumps."""
    count = len(rows.starts) - 1
    later = np.flatnonzero(np.abs(np.diff(polar[0])) > 0.03 * polar[0, 1:]) + 1
    later = later[spread_rows(len(later), 32 * count)]
    own = rows.tracks_of(later)
    later, own = later[own == rows.tracks_of(later - 1)], own[own == rows.tracks_of(later - 1)]
    seen = motion.sight(rows.points.take(np.concatenate([later - 1, later]), 0), tracks)[0]
    before, after = seen[:, : len(later)], seen[:, len(later) :]
    usual_range, run = median(after[0]) or 1.0, np.maximum(np.cos(after[2]), 0.1)
    nearer = usual_range / np.maximum(after[0], usual_range / 20) - usual_range / np.maximum(
        before[0], usual_range / 20
    )

    def fit(slopes: np.ndarray, misses: np.ndarray) -> np.ndarray:
        """A robust line through the origin for each track, drawn toward 0 where there is little to go by."""
        found, weights = np.zeros(count), 1 / (slopes**2 + 0.01)
        for _ in range(3):
            found = np.bincount(own, weights * slopes * misses, count) / (
                np.bincount(own, weights * slopes**2, count) + 0.05
            )
            errors = np.abs(misses - found[own] * slopes)
            weights = 100 / (1 + (errors / (2 * median(errors) + 1e-7)) ** 2) ** 2
        return np.clip(np.nan_to_num(found), -0.5, 0.5) * usual_range

    turned = wrapped(wrapped(after[1] - before[1]), motion.step / motion.ticks)
    return fit(nearer * run, after[2] - before[2]), fit(nearer / run, turned)


def fit_rotor(rows: Rows, tracks: Tracks, motion: Motion, step: float) -> np.ndarray:
    """The azimuth from the firing before to each firing, which all lasers share."""
    slot_count = int(rows.slots.max()) + 1
    later = spread_rows(len(rows.slots) - 1, 8 * slot_count) + 1
    later = later[rows.slots[later] - rows.slots[later - 1] == 1]
    before, after = (motion.sight(rows.points.take(some, 0), tracks)[0] for some in (later - 1, later))
    is_smooth = np.abs(after[0] - before[0]) < 0.03 * after[0]
    slots, weights = rows.slots[later][is_smooth], after[0, is_smooth] ** 2
    turned = wrapped(after[1] - before[1])[is_smooth]
    advances = np.full(slot_count, step)
    advances[slots] = turned  # Any one laser's, to tell the others' outliers by.
    weights *= np.abs(turned - advances[slots]) < step / 4
    totals = np.bincount(slots, weights, slot_count)
    return np.divide(np.bincount(slots, weights * turned, slot_count), totals, out=advances, where=totals > 0)

"""Finding the tracks of a scan in its rows, whatever order the driver wrote them in."""

from typing import NamedTuple

import numpy as np

from sgpc import _codecs
from sgpc.codecs.ordered.layout import MOST_TRACKS, Kind, Layout
from sgpc.codecs.ordered.mount import OWN_FRAME_METRES, Mount, locate, median, steadiness, wrapped
from sgpc.tolerance import spread_rows

FEWEST_ROWS = 256
LONGEST_FIRING = 260  # 128 lasers with two returns.
MOST_BEAMS = 24
PAIRS = 1500
TURN = 2 * np.pi


class Tracks(NamedTuple):
    layout: Layout
    mount: Mount | None = None  # None if the lasers do not sweep cones.
    start: float = 0.0  # The azimuth at which tracks begin.
    seam: float = TURN  # How far past `start` the sweep began, if the scan was cut into rings elsewhere.


def find_tracks(points: np.ndarray, valid: np.ndarray, rings: np.ndarray | None, metre: float) -> Tracks:
    """`points` are float64, and `rings` numbers the lasers if the cloud says which shot each row."""
    nothing = Tracks(Layout.none(len(points)))
    rows = np.flatnonzero(valid)
    if len(rows) < FEWEST_ROWS:
        return nothing
    sample = rows[spread_rows(len(rows), PAIRS)]

    def pairs(earlier: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        usable = (earlier >= 0) & valid[np.maximum(earlier, 0)]
        return points.take(earlier[usable], 0), points.take(sample[usable], 0)

    lag = 1 if steadiness(Mount(), *pairs(sample - 1)) > 0.8 else _firing_length(points, valid, rows)
    by_lag = by_laser = pairs(sample - lag)
    if rings is not None and np.mean(rings[sample] == rings[sample - lag]) < 0.98:
        by_ring = np.argsort(rings, kind="stable")
        before = np.empty_like(by_ring)
        before[by_ring] = np.roll(by_ring, 1)
        by_laser = pairs(before[sample])
    mount = locate(*by_laser, metre)
    first, second = mount.polar(by_laser[0]), mount.polar(by_laser[1])
    turned = wrapped(second[1] - first[1])
    mount = mount._replace(is_clockwise=np.count_nonzero(turned < -1e-4) > np.count_nonzero(turned > 1e-4))
    # Next to the sensor, a driver's stand-ins for missed shots point anywhere.
    is_far = np.minimum(mount.polar(by_lag[0])[0], mount.polar(by_lag[1])[0]) > 0.2 * median(first[0])
    steady = steadiness(mount, by_lag[0][is_far], by_lag[1][is_far], OWN_FRAME_METRES * metre)
    polar = mount.polar(points if len(rows) == len(points) else points.take(rows, 0))
    start = float(polar[1, np.argmax(polar[0] > 0.2 * median(first[0]))])

    if lag == 1 and steady > 0.5:
        return _runs(polar, rows, len(points), mount) or nothing
    if steady < 0.99:
        has_rings = by_laser is not by_lag and steadiness(mount, *by_laser, OWN_FRAME_METRES * metre) > 0.7
        if listed := _listed(polar, rows, len(points), rings if has_rings else None, lag):
            layout, is_backward = listed
            return Tracks(
                layout, mount._replace(is_clockwise=mount.is_clockwise != is_backward), -start if is_backward else start
            )
        if steady < 0.7:
            return Tracks(_followed(polar, rows, len(points)) or nothing.layout)
    if lag == 1:
        return nothing
    heights = np.bincount(rows % lag, polar[2] * polar[0], lag) / (np.bincount(rows % lag, polar[0], lag) + 1e-30)
    return Tracks(Layout(Kind.PERIODIC, len(points), _ranks(heights), np.empty(0, np.int64)), mount, start)


def _ranks(elevations: np.ndarray) -> np.ndarray:
    """From the top down."""
    return np.argsort(np.argsort(-elevations, kind="stable"))


def _firing_length(points: np.ndarray, valid: np.ndarray, rows: np.ndarray) -> int:
    """The lag at which rows are much closer than at the lags beside it, or 1."""
    rows = rows[rows > LONGEST_FIRING]
    if len(rows) < FEWEST_ROWS:
        return 1
    windows = rows[spread_rows(len(rows), 96), None] - np.arange(LONGEST_FIRING + 1)
    near = points.take(windows, 0)
    strides = np.nan_to_num(near[:, 1:] - near[:, :1], nan=0, posinf=0, neginf=0)
    squares = np.einsum("ijk,ijk->ij", strides, strides)
    usable = valid[windows[:, 1:]]
    logs = np.log2(squares + 1e-7 * median(squares[usable][::16]) + 1e-300) * usable
    logs -= usable * (logs.sum(axis=1) / np.maximum(usable.sum(axis=1), 1))[:, None]
    spreads = logs.sum(axis=0) / (usable.sum(axis=0) + 4)
    # Against the farthest of the shorter lags: along a ring, or in a survey, distance only grows with the lag.
    dips = np.maximum.accumulate(spreads) - spreads
    lag = int(np.argmin(np.where(dips > 1.0, spreads, np.inf)))
    return lag + 1 if dips[lag] > 1.0 else 1


def _runs(polar: np.ndarray, rows: np.ndarray, count: int, mount: Mount) -> Tracks | None:
    """Rings one after the other. They change where elevation steps by more than a laser's height explains."""
    ranges, azimuths, elevations = polar
    raised = np.abs(np.diff(elevations))
    steps = np.flatnonzero(raised > 7e-4)
    parallax = np.abs(1 / (ranges[steps + 1] + 1e-9) - 1 / (ranges[steps] + 1e-9)) * median(ranges[::97]) / 25
    steps = steps[raised[steps] > parallax] + 1
    votes = np.bincount(((azimuths[steps] + np.pi) * (180 / np.pi)).astype(int) % 360, minlength=360)
    votes = votes + np.roll(votes, -1)
    # KITTI cuts its rings straight ahead, half a turn from where the sweep began.
    is_cut_ahead = votes[180] >= max(0.4 * votes.max(), 2)
    start = 0.0 if is_cut_ahead else np.radians(np.argmax(votes) - 180.0) if len(steps) else float(azimuths[0])

    past = azimuths - np.float32(start)
    past += np.float32(TURN) * (past < 0)
    firsts = np.flatnonzero(np.diff(past) < -np.pi / 8) + 1
    if len(steps) and not is_cut_ahead:  # Move each to the step beside it.
        nearest = steps[np.minimum(np.searchsorted(steps, firsts - 2), len(steps) - 1)]
        firsts = np.unique(np.where(np.abs(nearest - firsts) <= 16, nearest, firsts))
    firsts = firsts[np.diff(firsts, prepend=-np.inf) > 4]
    if len(firsts) >= MOST_TRACKS:
        return None
    edges = np.concatenate([[0], rows[firsts], [count]])
    width = count / (len(firsts) + 1)
    if (
        len(rows) < count
        and width.is_integer()
        and np.median(np.abs(edges - np.arange(len(edges)) * width)) < width / 8
    ):
        edges = np.arange(len(edges)) * int(width)  # An organised cloud.
    heights = elevations[(np.append(0, firsts) + np.append(firsts, len(rows))) // 2]
    rises = np.sign(np.diff(heights))
    ranks = np.arange(len(heights)) if abs(rises.sum()) >= 0.4 * len(rises) else _ranks(heights)
    return Tracks(Layout(Kind.RUNS, count, ranks, np.diff(edges)), mount, start, np.pi if is_cut_ahead else TURN)


def _listed(
    polar: np.ndarray, rows: np.ndarray, count: int, rings: np.ndarray | None, lag: int
) -> tuple[Layout, bool] | None:
    """Firings of any length: each row goes to the laser with its elevation. Also tells if azimuth falls after all."""
    ranges, azimuths, elevations = polar
    if rings is None:
        lasers = _lasers_by_elevation(ranges, elevations)
        if lasers is None or (
            lag > 1 and np.mean(_spread(lasers, rows, count)[rows[lag:] - lag] == lasers[lag:]) > 0.99
        ):
            return None
    else:
        table, lasers = _codecs.rank_values(rings[rows].astype(np.int64), MOST_TRACKS)
        if len(table) < 2:
            return None
        lasers = _ranks(np.bincount(lasers, elevations * ranges) / (np.bincount(lasers, ranges) + 1e-30))[lasers]
    lasers = lasers.astype(np.int32)
    sample = spread_rows(len(rows), PAIRS)
    turned = wrapped(azimuths[sample] - azimuths[_codecs.last_with_same(lasers)[sample]])
    is_backward = bool(np.clip(turned, -0.05, 0.05).sum() < 0)
    begins = _codecs.firing_starts(lasers, -azimuths if is_backward else azimuths)
    if np.count_nonzero(begins) > len(rows) / 2.5:
        return None
    data = _spread(2 * lasers + begins, rows, count)
    return Layout(Kind.LISTED, count, np.arange(lasers.max() + 1), data), is_backward


def _followed(polar: np.ndarray, rows: np.ndarray, count: int) -> Layout | None:
    """Beams that take turns and wander, as a Livox's do: each row goes to the one that last pointed nearest."""
    sample = spread_rows(len(rows), 256)
    near = polar[1:, np.maximum(sample - np.arange(MOST_BEAMS + 1)[:, None], 0)]
    angles = np.abs(near[:, 1:] - near[:, :1]).sum(axis=0)
    usual = median(angles.min(axis=0))
    # From far away, as in a survey, all directions are alike. Rows that only cluster are nearest at any lag.
    if not 2e-4 < usual < median(angles[0]) / 4 or np.bincount(angles.argmin(axis=0)).max() < len(sample) / 5:
        return None
    beams = _codecs.follow_beams(polar[1], polar[2], MOST_BEAMS, 3 * usual)
    return Layout(Kind.LISTED, count, np.arange(MOST_BEAMS), _spread(2 * beams, rows, count))


def _spread(values: np.ndarray, rows: np.ndarray, count: int) -> np.ndarray:
    """Values of the valid rows over all rows. A missed shot joins the first laser."""
    if len(rows) == count:
        return values
    spread = np.zeros(count, values.dtype)
    spread[rows] = values
    return spread


def _lasers_by_elevation(ranges: np.ndarray, elevations: np.ndarray) -> np.ndarray | None:
    """Each row's laser from the top down, or None if elevations do not gather in narrow bands."""
    sample = spread_rows(len(ranges), 4096)
    nearness = np.float32(median(ranges[sample])) / (ranges + np.float32(1e-9))

    def gaps(height: float) -> np.ndarray:
        return np.diff(np.sort(elevations[sample] - np.float32(height) * nearness[sample]))

    def blur(height: float) -> float:
        return float(np.mean(np.log(gaps(height) + 1e-7)))

    height = 0.0  # Of the lasers above the origin, as an angle at the usual range.
    if median(gaps(0.0)) > 1e-6:
        for step in (4e-3, 5e-4, 6e-5):
            height = min(height + step * np.arange(-6, 7), key=blur)
    levels = np.clip(elevations - np.float32(height) * nearness, -2, 2)
    bins = ((2 - levels) * np.float32(1 / 3.5e-4)).astype(np.int32)  # 0.02 degrees each.
    counts = np.bincount(bins)
    smoothed = np.convolve(counts, [1, 2, 1], "same")
    widest = np.max([np.roll(smoothed, shift) - (shift < 0) * 0.5 for shift in (-3, -2, -1, 1, 2, 3)], axis=0)
    peaks = np.flatnonzero((smoothed > widest) & (smoothed > len(bins) / 4000))
    if not 2 <= len(peaks) <= LONGEST_FIRING or smoothed[peaks].sum() < 1.1 * len(bins):
        return None
    return np.searchsorted((peaks[1:] + peaks[:-1]) / 2, np.arange(len(counts)))[bins]

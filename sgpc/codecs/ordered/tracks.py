"""Finding the tracks of a scan in its rows, whatever order the driver wrote them in."""

from collections.abc import Iterator

import numpy as np

from sgpc import _codecs
from sgpc.codecs.ordered.lasers import UNKNOWN, completed, firing_starts, laser_guesses
from sgpc.codecs.ordered.layout import MOST_TRACKS, Kind, Layout, Tracks
from sgpc.codecs.ordered.mount import (
    OWN_FRAME,
    TURN,
    Mount,
    Pairs,
    locate,
    near_range,
    steadiness,
    upright_mount,
    wrapped,
)
from sgpc.sampling import median, spread_rows

FEWEST_ROWS = 256
LONGEST_FIRING = 260  # 128 lasers with two returns.
MOST_BEAMS = 24
NARROWEST = 0.02  # Radians from its middle. No sensor sees a scan so narrow; a survey is seen so from its origin.
PAIRS = 1500


@np.errstate(all="ignore")  # The fits divide by whatever the rows give, and test the results.
def find_tracks(points: np.ndarray, valid: np.ndarray, rings: np.ndarray | None, metre: float) -> Tracks:
    """`points` are float64, and `rings` numbers the lasers if the cloud says which shot each row."""
    count, rows = len(points), np.flatnonzero(valid)
    nothing = Tracks(Layout.none(count))
    if len(rows) < FEWEST_ROWS:
        return nothing
    shots = points if len(rows) == count else points.take(rows, 0)
    sample = spread_rows(len(rows), PAIRS)

    def pairs_by_lag(lag: int) -> Pairs:
        later = rows[sample][(rows[sample] >= lag) & valid[rows[sample] - lag]]
        return Pairs(points.take(later - lag, 0), points.take(later, 0))

    def pairs_by_laser(lasers: np.ndarray) -> Pairs:
        earlier = _codecs.last_with_same(lasers[rows])[sample]
        return Pairs(shots.take(earlier[earlier >= 0], 0), shots.take(sample[earlier >= 0], 0))

    pairs = pairs_by_lag(1)
    lag = 1 if steadiness(OWN_FRAME, pairs) > 0.8 else _firing_length(points, valid, rows)
    mount, steady = locate(pairs if lag == 1 else pairs_by_lag(lag), metre)
    ranges, azimuths, _ = mount.polar(shots.take(sample, 0))
    if not (median(ranges) > 0 and median(np.abs(wrapped(azimuths - median(azimuths)))) > NARROWEST):
        return nothing
    polar = mount.polar(shots)
    if lag == 1 and steady > 0.5:
        if rings is not None and np.mean(rings[1:] != rings[:-1]) > 0.05:  # Heads that scan lines side by side.
            table, heads = _codecs.rank_values(rings.astype(np.int64), MOST_BEAMS)
            if len(table):
                return Tracks(Layout(Kind.LISTED, count, np.arange(len(table)), 2 * heads))
        return _runs(polar, rows, count, mount) or nothing
    if lag > 1 and steady >= 0.99:
        return _periodic(lag, polar, rows, count, mount)

    def guesses() -> Iterator[np.ndarray]:
        yield from laser_guesses(shots, mount, polar, None if rings is None else rings[rows], lag)
        if lag > 4 and (other := upright_mount(pairs_by_lag(lag), metre, mount.is_clockwise)):
            yield from laser_guesses(shots, other, other.polar(shots), None, lag)

    for guess in guesses():
        lasers = completed(_spread(guess, rows, count, UNKNOWN))
        own_mount, own_steady = locate(pairs_by_laser(lasers), metre)
        if own_steady > max(0.85, steady + 0.01):
            return _listed(lasers, guess != UNKNOWN, own_mount.polar(shots), rows, own_mount)
    if lag > 1 and steady > 0.7:
        return _periodic(lag, polar, rows, count, mount)
    return Tracks(_followed(polar, rows, count) or nothing.layout)


def _periodic(lag: int, polar: np.ndarray, rows: np.ndarray, count: int, mount: Mount) -> Tracks:
    layout = Layout(Kind.PERIODIC, count, _ranks(_levels(rows % lag, polar, lag)), np.empty(0, np.int64))
    return Tracks(layout, mount, _first_azimuth(polar))


def _listed(lasers: np.ndarray, is_known: np.ndarray, polar: np.ndarray, rows: np.ndarray, mount: Mount) -> Tracks:
    size, count = int(lasers.max()) + 1, len(lasers)
    azimuths = np.where(is_known, polar[1], np.float32(np.nan))
    begins = firing_starts(lasers, _spread(azimuths, rows, count, np.nan))
    data = 2 * _ranks(_levels(lasers[rows], polar, size))[lasers] + begins
    return Tracks(Layout(Kind.LISTED, count, np.arange(size), data), mount, _first_azimuth(polar))


def _levels(lasers: np.ndarray, polar: np.ndarray, size: int) -> np.ndarray:
    """Each laser's elevation. Far points count most, since a laser's height hardly shows in them."""
    rows = spread_rows(len(lasers), 8192)
    weights = polar[0, rows].astype(np.float64) ** 2
    return np.bincount(lasers[rows], weights * polar[2, rows], size) / (
        np.bincount(lasers[rows], weights, size) + 1e-30
    )


def _first_azimuth(polar: np.ndarray) -> float:
    return float(polar[1, np.argmax(polar[0, :4096] > near_range(polar[0]))])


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
    # KITTI lists each ring anticlockwise from straight ahead, half a turn from where the sweep began.
    seam = np.pi if is_cut_ahead and not mount.is_clockwise else TURN
    return Tracks(Layout(Kind.RUNS, count, ranks, np.diff(edges)), mount, start, seam)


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
    return Layout(Kind.LISTED, count, np.arange(MOST_BEAMS), _spread(2 * beams, rows, count, 0))


def _spread(values: np.ndarray, rows: np.ndarray, count: int, missing: float) -> np.ndarray:
    """Values of the valid rows over all rows."""
    if len(rows) == count:
        return values
    spread = np.full(count, missing, values.dtype)
    spread[rows] = values
    return spread

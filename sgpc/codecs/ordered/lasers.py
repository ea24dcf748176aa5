"""Which laser shot each row, where firings differ in length."""

from collections.abc import Iterator

import numpy as np

from sgpc import _codecs
from sgpc.codecs.ordered.calibration import Rows, fit_motion
from sgpc.codecs.ordered.layout import Layout, Tracks
from sgpc.codecs.ordered.mount import TURN, Mount, near_range, wrapped
from sgpc.sampling import median, spread_rows

MOST_LASERS = 260
UNKNOWN = -1
SHARP = 0.98  # Of the rows lie in their lasers' bands.
BAND = 3.5e-4  # Radians: 0.02 degrees.


def laser_guesses(
    points: np.ndarray, mount: Mount, polar: np.ndarray, rings: np.ndarray | None, lag: int
) -> Iterator[np.ndarray]:
    """Each row's laser or UNKNOWN, the surest guess first. `lag` is the usual firing's length, or 1 if it has none."""
    if rings is not None and len((ranked := _codecs.rank_values(rings.astype(np.int64), MOST_LASERS))[0]) > 1:
        yield ranked[1]
    sharpness, lasers = _by_elevation(polar)
    if sharpness < SHARP and lag > 4:
        steadied = _by_elevation(_steadied(points, mount, polar, lag))
        lasers = steadied[1] if steadied[0] > sharpness else lasers
    if lasers is not None:
        yield lasers


def completed(lasers: np.ndarray) -> np.ndarray:
    """Int32, with each UNKNOWN row given the laser that usually follows the one before."""
    is_known = lasers != UNKNOWN
    if is_known.all():
        return lasers.astype(np.int32)
    later = _successions(lasers)
    rows = np.arange(len(lasers))
    last_known = np.maximum.accumulate(np.where(is_known, rows, np.argmax(is_known)))
    return later[(rows - last_known) % len(later), lasers[last_known]]


def _successions(lasers: np.ndarray) -> np.ndarray:
    """(L, L) int32: row n has, for each laser, the one that fires n places later."""
    size, both = int(lasers.max()) + 1, (lasers[:-1] != UNKNOWN) & (lasers[1:] != UNKNOWN)
    follows = np.bincount((lasers[:-1] * size + lasers[1:])[both], minlength=size * size).reshape(size, size)
    # Not the commonest follower, which skips a laser that mostly misses, but the one that most depends on it.
    successors, later = (follows / (follows.sum(axis=0) + 1)).argmax(axis=1), [np.arange(size)]
    while len(later) < size:
        later.append(successors[later[-1]])
    return np.array(later, np.int32)


def _steadied(points: np.ndarray, mount: Mount, polar: np.ndarray, lag: int) -> np.ndarray:
    """`polar` as a moving or misplaced sensor saw it, fitted to rough tracks that follow each beam for a while."""
    far = np.flatnonzero(polar[0] > near_range(polar[0]))
    ranges, azimuths, elevations = polar[:, far]
    gaps = np.diff(np.sort(elevations.take(spread_rows(len(far), 16)[:, None] + np.arange(lag), mode="wrap")))
    beams = _codecs.follow_beams(azimuths / 8, elevations, lag + lag // 4, median(gaps[gaps > 1e-4]) / 2)
    order = np.argsort(beams.astype(np.uint16), kind="stable")
    rows = Rows(points.take(far[order], 0), np.cumsum([0, *np.bincount(beams)]), np.arange(len(far)))
    tracks = Tracks(Layout.none(len(far)), mount, float(azimuths[0]))
    motion = fit_motion(rows, tracks, median(ranges[::97]) / 5000)
    # Lasers point a little apart, and a median over a few firings is where the rotor stood.
    turned = np.cumsum(wrapped(np.diff(azimuths, prepend=azimuths[0])), dtype=np.float64) / TURN
    blocks = np.array_split(np.arange(len(far)), min(64, len(far)))
    middles, times = [far[block[len(block) // 2]] for block in blocks], [median(turned[block]) for block in blocks]
    return motion.polar(points, np.interp(np.arange(len(points)), middles, times))


def _by_elevation(polar: np.ndarray) -> tuple[float, np.ndarray | None]:
    """The share of rows that gather in narrow bands of elevation, and each row's band if enough do."""
    ranges, _, elevations = polar
    near = near_range(ranges)
    is_far = ranges > near / 20
    far = np.flatnonzero(is_far)
    sample = far[spread_rows(len(far), 4096)]
    nearness = np.float32(5 * near) / np.maximum(ranges, np.float32(near / 20))

    def gaps(height: float) -> np.ndarray:
        return np.diff(np.sort(elevations[sample] - np.float32(height) * nearness[sample]))

    height = 0.0  # Of the lasers above the origin, as an angle at the usual range.
    if median(gaps(0.0)) > 1e-6:
        for step in (4e-3, 5e-4, 6e-5):
            height = min(height + step * np.arange(-6, 7), key=lambda height: np.mean(np.log(gaps(height) + 1e-7)))
    levels = np.clip(np.nan_to_num(elevations - np.float32(height) * nearness), -2, 2)
    bins = ((levels + 2) * np.float32(1 / BAND)).astype(np.int32)
    sharpness, peaks = _peaks(np.bincount(bins[is_far], minlength=bins.max() + 3))
    if sharpness < SHARP:  # Near rows are the most blurred, and blurred bands have false peaks on their slopes.
        counts = np.bincount(bins[ranges > near], minlength=bins.max() + 3)
        sharpness, peaks = _peaks(counts)
        around = np.convolve(counts, np.ones(41), "same")[peaks]
        peaks = peaks[np.convolve(counts, [1, 2, 1], "same")[peaks] > around / 8 + len(bins) / 4000]
    if not 2 <= len(peaks) <= MOST_LASERS or sharpness < 0.5:
        return 0.0, None
    lasers = np.searchsorted((peaks[1:] + peaks[:-1]) / 2, np.arange(bins.max() + 1))[bins]
    offsets = np.abs(bins - peaks[lasers])
    is_off = offsets * BAND * ranges > near / 100
    is_closest = ranges < near / 3
    if np.count_nonzero(offsets[is_closest] > 1) > np.count_nonzero(is_closest) / 4:  # Those in a band are by chance.
        is_off |= is_closest
    return sharpness, np.where(~is_far | (is_off & (ranges < near)), UNKNOWN, lasers)


def _peaks(counts: np.ndarray) -> tuple[float, np.ndarray]:
    """The share of a histogram that lies at or next to a peak, and the peaks."""
    smoothed = np.convolve(counts, [1, 2, 1], "same")
    highest = np.max([np.roll(smoothed, shift) - (shift < 0) * 0.5 for shift in (-3, -2, -1, 1, 2, 3)], axis=0)
    peaks = np.flatnonzero((smoothed > highest) & (smoothed > counts.sum() / 20_000))
    return np.convolve(counts, [1, 1, 1], "same")[peaks].sum() / max(counts.sum(), 1), peaks


def firing_starts(lasers: np.ndarray, azimuths: np.ndarray) -> np.ndarray:
    """Whether each row begins a firing. `azimuths` are NaN where a row has none.

    Azimuth tells it for any sensor. Where lasers keep one order, so does a leap back in that order, without the noise.
    """
    by_azimuth = _codecs.firing_starts(lasers, azimuths).view(bool)
    chain = _successions(lasers)[:, np.argmax(np.bincount(lasers, by_azimuth))]
    places = np.full(len(chain), -1)
    places[chain[::-1]] = np.arange(len(chain))[::-1]
    in_chain = np.flatnonzero(places[lasers] >= 0)
    by_order = np.zeros(len(lasers), bool)
    by_order[in_chain[1:]] = np.diff(places[lasers[in_chain]]) < 0

    later = spread_rows(len(lasers), 2048)
    earlier = _codecs.last_with_same(lasers)[later]
    turned = wrapped(azimuths[later] - azimuths[earlier])

    def agreement(starts: np.ndarray) -> int:
        firings = np.cumsum(starts)
        steps = turned / (firings[later] - firings[earlier])
        step = median(steps[np.isfinite(steps) & (steps > 1e-4)])
        return int(np.count_nonzero(np.abs(steps - step) < step / 4))

    return max((by_order, by_azimuth), key=agreement)

"""The points of a spinning sensor: its fitted geometry as integers, then one range a shot."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from sgpc import _codecs
from sgpc.codecs.columns import read_column, write_column
from sgpc.codecs.ordered.calibration import Motion, Rows, fit_lasers, fit_rotor
from sgpc.codecs.ordered.layout import Tracks
from sgpc.codecs.ordered.mount import TURN, Mount, wrapped
from sgpc.container.binary import Reader, Writer
from sgpc.sampling import spread_rows

UNITS_PER_RADIAN = 2**32 / TURN
LONGEST_RANGE = 2**20  # In steps.

# Shares of the tolerance. After a correction, the range's and the direction's errors together stay within it.
RANGE_SHARE = 0.96
LATERAL_SHARES = (0.15, 0.3)  # A direction is corrected when it is off by more than a share in this range,
LATERAL_METRES = 0.003  # and within it, by more than this. Below that lie rounding and jitter.
LATERAL_STEP = 1.23  # Of the above.
ROTOR_SHARE = 0.3  # Of the above: how far one unit of the rotor moves a far point.
MOST_SLACK = 0.3  # Of a range step.

# Stored numbers are whole multiples of these.
PLACE = 1 / 32  # Range steps, for the origin and its travel.
LASER_PLACE = 1 / 8
ANGLE = 2**-20  # For tilt and sway.
FRACTION = 1 / 64


class Shots(NamedTuple):
    points: np.ndarray  # (N, 3) float64, as they decode.
    ranges: np.ndarray | None = None  # These three only where fields follow.
    up: np.ndarray | None = None
    kinds: np.ndarray | None = None


@dataclass(frozen=True)
class Scan:
    """csrc/codecs/scan/scan.hpp describes the fields. `seams` count from each track's first row."""

    mount: Mount
    travel: list[float]
    sway: list[float]
    start: int
    step: int
    tick: int
    lateral_step: float
    pull: float
    slack: float
    starts: list[int]
    seams: list[int]
    heights: list[float]
    asides: list[float]
    advances: np.ndarray


def write_scan(
    writer: Writer,
    rows: Rows,
    tracks: Tracks,
    motion: Motion,
    tolerance: float,
    smooths: bool,
    network: _codecs.Network | None,
    has_fields: bool,
) -> tuple[Shots, float]:
    """Returns the shots, and the bits a row that their directions took."""
    polar = motion.mount.polar(rows.points)
    pull, slack = _fit_smoothing(polar[0], tolerance) if smooths else (0, 0)
    scale = float(np.float32(RANGE_SHARE * tolerance / (0.5 + slack * FRACTION)))
    tick = round(motion.step / motion.ticks * UNITS_PER_RADIAN / 4) * 4

    noise = max(LATERAL_METRES * tracks.metre, _azimuth_noise(polar, motion.step / motion.ticks))
    lateral = np.clip(noise, *np.multiply(LATERAL_SHARES, tolerance)) / scale

    header = Writer()
    header.fixed("f", scale)
    header.uint(motion.mount.is_clockwise, tick // 4 - 1, motion.ticks - 1, pull, slack)
    header.uint(int(LATERAL_STEP * lateral / FRACTION) - 1)
    header.sint(round(tracks.start * UNITS_PER_RADIAN / 2**20))
    header.sint(*np.rint(np.append(motion.mount.origin, motion.travel) / (scale * PLACE)))
    header.sint(*np.rint(np.append(motion.mount.tilt, motion.sway) / ANGLE))
    for offsets in fit_lasers(rows, polar, tracks, motion):
        write_column(header, np.rint(offsets / (scale * LASER_PLACE)))
    write_column(header, _rows_past_seam(rows, polar[1], tracks) if motion.travel.any() else 0 * rows.starts[1:])
    if tracks.layout.has_firings:
        step = tick * motion.ticks
        _write_rotor(header, fit_rotor(rows, tracks, motion, step / UNITS_PER_RADIAN), step, polar[0], lateral * scale)
    else:
        header.uint(0)

    # Coding with the parameters as they are read back keeps both sides alike.
    scan = _read_parameters(Reader(bytes(header), "scan"), rows.starts, rows.slots)
    in_steps = tolerance / scale
    times = motion.times_of(rows.slots) if tracks.layout.has_firings and motion.travel.any() else None
    directions, ranges, shots = _codecs.encode_scan(
        rows.points, times, scan, 0.998 * in_steps, lateral, network, has_fields
    )
    writer.raw(bytes(header))
    writer.block(directions)
    writer.block(ranges)
    return Shots(*shots), 8 * len(directions) / len(rows.points)


def read_scan(
    reader: Reader, starts: np.ndarray, slots: np.ndarray, network: _codecs.Network | None, has_fields: bool
) -> Shots:
    scan = _read_parameters(reader, starts, slots)
    return Shots(*_codecs.decode_scan(reader.block(), reader.block(), scan, network, has_fields))


def _read_parameters(reader: Reader, starts: np.ndarray, slots: np.ndarray) -> Scan:
    (scale,) = reader.fixed("f")
    reader.check(0 < scale < np.inf, "its range step has no size")
    is_clockwise, tick = bool(reader.uint(1)), 4 * (reader.uint(2**27, "a tick") + 1)
    step = tick * (reader.uint(min(3, 2**29 // tick), "the number of ticks") + 1)
    reader.check(step < 2**30, "its azimuth step is too large")
    pull, slack = reader.uint(255) * FRACTION, reader.uint(32) * FRACTION
    lateral_step = (reader.uint(63) + 1) * FRACTION
    start = reader.sint() % 2**12 * 2**20
    origin, travel = ([reader.sint() * PLACE for _ in range(3)] for _ in range(2))
    tilt, sway = ([reader.sint() * ANGLE for _ in range(2)] for _ in range(2))
    heights, asides = ((read_column(reader, len(starts) - 1) * LASER_PLACE).tolist() for _ in range(2))
    seams = np.diff(starts) - np.clip(read_column(reader, len(starts) - 1), 0, np.diff(starts))

    # In units of 4, so that a gap of most of a turn fits.
    if unit := reader.uint(2**30, "the rotor's unit"):
        count = int(slots.max()) + 1
        rotor = np.cumsum(step // 4 + read_column(reader, count) * unit).astype(np.int32)[slots]
    else:
        rotor = slots * np.int32(step // 4)
    advances = np.diff(rotor, prepend=rotor[:1])
    mount = Mount(np.array(origin) * scale, (tilt[0], tilt[1]), is_clockwise, scale)
    per_track = (starts.tolist(), seams.tolist(), heights, asides)
    return Scan(mount, travel, sway, start, step, tick, lateral_step, pull, slack, *per_track, advances)


def _azimuth_noise(polar: np.ndarray, tick: float) -> float:
    """How far off their ticks one in ten points lie, on smooth surfaces."""
    ranges, azimuths, _ = polar.take(spread_rows(polar.shape[1] - 1, 512) + np.arange(2)[:, None], 1)
    misses = np.abs(wrapped(wrapped(azimuths[1] - azimuths[0]), tick)) * ranges[1]
    misses = np.sort(misses[np.abs(ranges[1] - ranges[0]) < 0.01 * ranges[1]])
    return float(misses[len(misses) * 9 // 10]) if len(misses) else 0.0


def _fit_smoothing(ranges: np.ndarray, tolerance: float) -> tuple[int, int]:
    """The pull and the slack, in FRACTIONs.

    Slack makes range steps finer than the tolerance needs, so a scan gets only as much as smoothing repays.
    """
    blocks = ranges[: len(ranges) // 256 * 256].reshape(-1, 256)
    in_steps = np.minimum(blocks[:: max(len(blocks) // 24, 1)].ravel() / (1.5 * tolerance), LONGEST_RANGE)
    whole = np.rint(in_steps)
    errors, pulls = in_steps - whole, _codecs.neighbour_pull(whole.astype(np.int32))
    pull = float(np.sum(errors * pulls)) / (float(np.sum(pulls * pulls)) + 1e-9)
    gain = 1 - float(np.sum(np.abs(errors - pull * pulls))) / (float(np.sum(np.abs(errors))) + 1e-9)
    slack = min(1.2 * gain - 0.04, MOST_SLACK) if len(whole) and 0 < pull < 3 else 0
    return (round(pull / FRACTION), round(slack / FRACTION)) if slack > 0 else (0, 0)


def _rows_past_seam(rows: Rows, azimuths: np.ndarray, tracks: Tracks) -> np.ndarray:
    if tracks.seam == TURN:
        return 0 * rows.starts[1:]
    past = azimuths - np.float32(tracks.start)
    is_past = (past > tracks.seam) | ((past < 0) & (past > tracks.seam - TURN))
    return np.diff(np.searchsorted(np.flatnonzero(is_past), rows.starts))


def _write_rotor(writer: Writer, advances: np.ndarray, step: int, ranges: np.ndarray, lateral: float) -> None:
    """Each firing's own advance, if the rotor is uneven enough to move far points."""
    far = float(np.quantile(ranges[spread_rows(len(ranges), 256)], 0.9, method="higher"))
    unit = int(max(min(ROTOR_SHARE * lateral / (far + 1e-30) * UNITS_PER_RADIAN, step / 4), 4096) // 4)
    excess = (advances * UNITS_PER_RADIAN - step) / (4 * unit)
    is_uneven = np.count_nonzero(np.abs(excess) > 0.5) > len(excess) / 200
    writer.uint(unit * is_uneven)
    if is_uneven:
        write_column(writer, np.diff(np.rint(np.cumsum(excess)), prepend=0))

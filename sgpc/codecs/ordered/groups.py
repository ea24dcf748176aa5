"""Rows that share a bound, as a scan or as three fields."""

from collections.abc import Sequence
from enum import IntEnum
from typing import NamedTuple

import numpy as np

from sgpc import _codecs
from sgpc.cloud import PointCloud
from sgpc.codecs.columns import ALONE, Surroundings, read_counts, write_column
from sgpc.codecs.grid import nearest_storable, resolution
from sgpc.codecs.ordered.calibration import Motion, Rows
from sgpc.codecs.ordered.cartesian import code_cartesian
from sgpc.codecs.ordered.layout import Tracks
from sgpc.codecs.ordered.scan import read_scan, write_scan
from sgpc.container.binary import Reader, Writer
from sgpc.tolerance import SAFETY, Bound

DOUBTFUL_BITS = 2.5  # A row, for directions and patches. Above this, the Cartesian form is tried too.
FEWEST_SHOTS = 128


class Form(IntEnum):
    EXACT = 0
    CARTESIAN = 1
    SCAN = 2
    EXACT_SCAN = 3  # A scan, and then what it misses of every coordinate.


class Setting(NamedTuple):
    """What both sides know of a group."""

    blank: PointCloud  # For the number type and the grid.
    starts: np.ndarray  # Of the tracks among its rows.
    slots: np.ndarray
    leads: Sequence[Surroundings]
    network: _codecs.Network | None  # For ranges.
    column_network: _codecs.Network | None

    @property
    def has_fields(self) -> bool:
        return bool(self.blank.attributes) or self.blank.labels is not None

    @classmethod
    def alone(cls, blank: PointCloud, count: int) -> "Setting":
        return cls(blank, np.array([0, count]), np.arange(count, dtype=np.int32), ALONE, None, None)


class Sensor(NamedTuple):
    tracks: Tracks
    motion: Motion
    finest: float  # The smallest tolerance at which a scan pays.


class Group(NamedTuple):
    """Rows as they decode, and for later fields either a scan's `ranges`, `up` and `kinds` or the coded `axes`."""

    points: np.ndarray
    ranges: np.ndarray | None = None
    up: np.ndarray | None = None
    kinds: np.ndarray | None = None
    axes: Sequence[np.ndarray | None] = (None, None, None)

    @property
    def shape(self) -> np.ndarray | None:
        return self.axes[2] if self.ranges is None else self.ranges


def write_group(writer: Writer, points: np.ndarray, setting: Setting, bound: Bound, sensor: Sensor | None) -> Group:
    options: list[tuple[Writer, Group]] = []
    is_doubtful = True
    if sensor and len(points) >= FEWEST_SHOTS:
        group, spent = _write_as_scan(stream := Writer(), points, setting, bound, sensor)
        options.append((stream, group))
        is_doubtful = spent > DOUBTFUL_BITS
    if is_doubtful:
        options.append((stream := Writer(), _write_as_fields(stream, points, setting, bound)))
    stream, group = min(options, key=lambda option: len(option[0]))
    writer.raw(bytes(stream))
    return group


def read_group(reader: Reader, setting: Setting) -> Group:
    blank, count = setting.blank, len(setting.slots)
    form = reader.uint(len(Form) - 1, "a group's form")
    if form in (Form.EXACT, Form.CARTESIAN):
        points, axes = code_cartesian(
            reader, blank.points, count, blank.grid, network=setting.column_network, leads=setting.leads
        )
        group = Group(points, axes=axes)
    else:
        reader.check((np.diff(setting.starts) >= 0).all() and setting.starts[-1] == count, "strays are no scan")
        group = Group(*read_scan(reader, setting.starts, setting.slots, setting.network, setting.has_fields))
    if form == Form.EXACT_SCAN:
        return group._replace(points=_code_exactly(reader, blank.points, group.points, setting))
    if form == Form.EXACT:
        return group
    points = _off_the_origin(nearest_storable(group.points, blank) if form == Form.SCAN else group.points)
    patches = reader.uint(count, "the number of patches")
    if patches:
        rows = np.cumsum(read_counts(reader, patches, count - 1))
        points[rows] = code_cartesian(reader, blank.points, patches, blank.grid)[0]
    return group._replace(points=points)


def _write_as_fields(writer: Writer, points: np.ndarray, setting: Setting, bound: Bound) -> Group:
    is_exact = not bound.per_axis.any()
    writer.uint(Form.EXACT if is_exact else Form.CARTESIAN)
    decoded, axes = code_cartesian(
        writer, points, len(points), setting.blank.grid, bound, setting.column_network, leads=setting.leads
    )
    if not is_exact:
        # Each field keeps its own bound. What is left to patch are rows that would pass for missed shots.
        at_origin = np.flatnonzero(~PointCloud(decoded).valid)
        nudged = _off_the_origin(decoded[at_origin])
        is_wrong = (np.abs(nudged - points[at_origin].astype(np.float64)) > bound.per_axis).any(axis=1)
        decoded[at_origin] = nudged
        _write_patches(writer, decoded, points, at_origin[is_wrong | ~nudged.any(axis=1)], setting)
    return Group(decoded, axes=axes)


def _write_as_scan(
    writer: Writer, points: np.ndarray, setting: Setting, bound: Bound, sensor: Sensor
) -> tuple[Group, float]:
    """Also returns the bits a row that a sensor's own scan would not have needed."""
    exact = np.ascontiguousarray(points, np.float64)
    distance = min(bound.distance, *bound.axes) * SAFETY
    tolerance = distance - resolution(points, setting.blank) * np.sqrt(3) / 2
    is_exact = tolerance < sensor.finest / 2
    writer.uint(Form.EXACT_SCAN if is_exact else Form.SCAN)
    rows = Rows(exact, setting.starts, setting.slots)
    tolerance = sensor.finest if is_exact else tolerance
    shots, spent = write_scan(
        writer, rows, sensor.tracks, sensor.motion, tolerance, not is_exact, setting.network, setting.has_fields
    )
    if is_exact:
        return Group(
            _code_exactly(writer, points, shots.points, setting), *shots[1:]
        ), spent if distance == 0 else np.inf
    decoded, size = _off_the_origin(nearest_storable(shots.points, setting.blank)), len(writer)
    _write_patches(
        writer, decoded, points, _codecs.rows_beyond(exact, np.asarray(decoded, np.float64), distance), setting
    )
    return Group(decoded, *shots[1:]), spent + 8 * (len(writer) - size) / len(points)


def _code_exactly(stream: Reader | Writer, points: np.ndarray, estimates: np.ndarray, setting: Setting) -> np.ndarray:
    estimates = np.nan_to_num(estimates)
    return code_cartesian(
        stream, points, len(estimates), setting.blank.grid, network=setting.column_network, estimates=estimates
    )[0]


def _write_patches(writer: Writer, decoded: np.ndarray, points: np.ndarray, rows: np.ndarray, setting: Setting) -> None:
    """Store `rows` exactly, and put them right in `decoded`."""
    writer.uint(len(rows))
    if len(rows):
        write_column(writer, np.diff(rows, prepend=0))
        decoded[rows] = code_cartesian(writer, points[rows], len(rows), setting.blank.grid)[0]


def _off_the_origin(points: np.ndarray) -> np.ndarray:
    """A row of zeros means a missed shot, so a float point that lands there moves by the least it can."""
    if points.dtype.kind == "f":
        rows = np.flatnonzero(points[:, 0] == 0)
        points[rows[~points[rows].any(axis=1)], 0] = np.finfo(points.dtype).tiny
    return points

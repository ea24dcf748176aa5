"""A chunk's points in coding order, group by group: missed shots, strays, and the rows of each tolerance."""

from collections.abc import Callable

import numpy as np

from sgpc import _codecs
from sgpc.cloud import PointCloud
from sgpc.codecs.attributes import FieldChain
from sgpc.codecs.columns import Surroundings, read_column, write_column
from sgpc.codecs.fields import own_step
from sgpc.codecs.grid import resolution
from sgpc.codecs.ordered.calibration import Rows, fit_motion
from sgpc.codecs.ordered.cartesian import EXACT
from sgpc.codecs.ordered.groups import FEWEST_SHOTS, Group, Sensor, Setting, read_group, write_group
from sgpc.codecs.ordered.layout import Kind, Layout, Tracks
from sgpc.codecs.ordered.scan import LONGEST_RANGE
from sgpc.codecs.ordered.survey import code_leads, find_neighbours
from sgpc.sampling import median, spread_rows
from sgpc.tolerance import Tolerance

MISSED, STRAY, FIRST_BOUND = range(3)
MOST_GROUPS = 64
IN_ANOTHER_GROUP, WITHOUT_SHOT = 14, 15  # Kinds of row, for later fields.


def write_geometry(
    chain: FieldChain,
    exact: np.ndarray,
    tracks: Tracks,
    valid: np.ndarray,
    tolerance: Tolerance,
    network: _codecs.Network | None,
) -> np.ndarray:
    """`chain.cloud`, its points in float64 and `valid` are in coding order. Returns the points as they decode."""
    writer, cloud, layout = chain.parts["points"], chain.cloud, tracks.layout
    distances, groups = _group_by_bound(cloud, tolerance, valid)
    bounds = [EXACT, tolerance.bound(distances[0]), *map(tolerance.bound, distances)]
    sensor = _fit_sensor(
        cloud, exact, tracks, groups, min(bounds[STRAY].distance, *bounds[STRAY].axes), network is None
    )
    is_one_group = groups.min() == groups.max()
    writer.uint(groups[0] + 1 if is_one_group else 0)
    if not is_one_group:
        write_column(writer, groups, [Surroundings(layout.peers)], are_names=True)

    def write(group: int, rows: np.ndarray | slice, setting: Setting) -> Group:
        return write_group(writer, _take(cloud.points, rows), setting, bounds[group], sensor if group > STRAY else None)

    return _code_groups(chain, layout, groups, network, write)


def read_geometry(chain: FieldChain, layout: Layout, network: _codecs.Network | None) -> np.ndarray:
    reader = chain.parts["points"]
    only = reader.uint(MOST_GROUPS, "its group")
    groups = np.array([only - 1]) if only else read_column(reader, chain.count, [Surroundings(layout.peers)])
    reader.check(groups.min() >= 0 and groups.max() < MOST_GROUPS, "a row has no group")
    return _code_groups(chain, layout, groups, network, lambda group, rows, setting: read_group(reader, setting))


def _code_groups(
    chain: FieldChain,
    layout: Layout,
    groups: np.ndarray,
    network: _codecs.Network | None,
    code: Callable[[int, np.ndarray | slice, Setting], Group],
) -> np.ndarray:
    """Also tells the chain what the points say about the other fields."""
    leads = code_leads(chain) if layout.kind == Kind.NONE else [Surroundings()]
    whole = Setting(chain.cloud, layout.starts, layout.slots, leads, network, chain.network)
    has_fields = whole.has_fields
    if groups.min() == groups.max():
        part = code(int(groups[0]), slice(None), whole)
        points, chain.shape, up = part.points, part.shape, part.up
        chain.kinds = chain.kinds if part.kinds is None else part.kinds
        axes = [axis for axis in part.axes if axis is not None]
        if has_fields and chain.network and layout.kind == Kind.NONE and len(axes) == 3:
            find_neighbours(chain, axes)
            return points
    else:
        points = np.empty((chain.count, 3), chain.cloud.points.dtype)
        shape, kinds, up = np.zeros(chain.count, np.int64), np.full(chain.count, WITHOUT_SHOT, np.uint8), None
        for group in np.flatnonzero(np.bincount(groups)).tolist():
            rows = np.flatnonzero(groups == group)
            if group == STRAY and layout.has_firings:  # Stand-ins follow the sensor's path, whatever their laser.
                rows = rows[np.argsort(whole.slots[rows], kind="stable")]
            own_leads = [_lead_of_rows(lead, rows) for lead in leads]
            setting = whole._replace(
                starts=np.searchsorted(rows, whole.starts), slots=whole.slots[rows], leads=own_leads
            )
            part = code(group, rows, setting)
            _put_rows(points, rows, part.points)
            if has_fields and part.shape is not None:
                shape[rows], kinds[rows] = part.shape, 0
            if part.up is not None and part.kinds is not None and layout.peers is not None:
                up = layout.peers.copy() if up is None else up
                up[rows], kinds[rows] = np.where(part.up < 0, -1, rows[part.up]), part.kinds
        kinds[1:][(groups[1:] != groups[:-1]) & (groups[1:] != MISSED)] = IN_ANOTHER_GROUP
        chain.shape, chain.kinds = shape, kinds
    if has_fields:
        chain.ups = [other for other in (up, layout.peers) if other is not None] or (None,)
    return points


def _put_rows(target: np.ndarray, rows: np.ndarray, values: np.ndarray) -> None:
    """`target[rows] = values`, with each row moved as one item, which is several times faster."""
    item = np.dtype((np.void, target[:1].nbytes))
    if item.itemsize:
        target.reshape(len(target), -1).view(item)[rows] = (
            np.ascontiguousarray(values).reshape(len(values), -1).view(item)
        )


def _take(values: np.ndarray, rows: np.ndarray | slice) -> np.ndarray:
    return values if isinstance(rows, slice) else values.take(rows, 0)


def _lead_of_rows(lead: Surroundings, rows: np.ndarray) -> Surroundings:
    kinds = None if lead.kinds is None else lead.kinds[rows]  # `up` is left out: its rows may be in another group.
    return Surroundings(kinds=kinds, guides=tuple(guide[rows] for guide in lead.guides))


def _group_by_bound(cloud: PointCloud, tolerance: Tolerance, valid: np.ndarray) -> tuple[list[float], np.ndarray]:
    """The distinct distances from the tightest, and each row's group."""
    if not tolerance.by_label:
        return [tolerance.bound().distance], valid * np.uint8(FIRST_BOUND)
    distances, numbers = np.unique(tolerance.distances(cloud), return_inverse=True)
    return distances.tolist(), valid * np.minimum(numbers + FIRST_BOUND, MOST_GROUPS - 1)


def _fit_sensor(
    cloud: PointCloud, exact: np.ndarray, tracks: Tracks, groups: np.ndarray, distance: float, is_quick: bool
) -> Sensor | None:
    """Also moves the rows that the sensor cannot have shot to the group STRAY."""
    layout, rows = tracks.layout, np.flatnonzero(groups != MISSED)
    if tracks.mount is None or len(rows) < FEWEST_SHOTS:
        return None
    points = exact if len(rows) == len(cloud) else exact.take(rows, 0)
    ranges, _, elevations = tracks.mount.polar(points)
    usual_range = median(ranges[spread_rows(len(ranges), 512)])
    sample = cloud.points.take(rows[spread_rows(len(rows), 128)], 0)
    finest = max(5 * max(resolution(sample, cloud), own_step(sample.ravel())), usual_range / 20_000)
    precision = max(distance, finest)
    if not (1e-20 < precision < usual_range / 4 and np.abs(tracks.mount.origin).max() < 2**40 * precision):
        return None
    fitted = Rows(points, np.searchsorted(rows, layout.starts), layout.slots.take(rows))
    motion = fit_motion(fitted, tracks, precision / 4, is_quick)

    # A driver may put a missed shot next to the sensor, in any direction.
    near = np.flatnonzero(ranges < usual_range / 5)
    is_astray = ranges[near] < 2 * np.linalg.norm(motion.travel)  # Without firings, their time cannot be told.
    if len(near):
        if layout.has_firings:
            ranges[near], _, elevations[near] = motion.polar(points[near], motion.times_of(fitted.slots[near]))
            is_astray = ranges[near] < np.linalg.norm(motion.travel) / 3
        levels, own = np.zeros(len(layout.ranks)), fitted.tracks_of(near)
        for track in np.unique(own).tolist():
            some = slice(fitted.starts[track], fitted.starts[track + 1], 8)
            far = elevations[some][ranges[some] >= usual_range / 5]
            levels[track] = median(far if len(far) else elevations[some])
        is_astray |= np.abs(elevations[near] - levels[own]) > 0.25
    groups[rows[near[is_astray]]] = STRAY
    groups[rows[(ranges < precision) | (ranges > LONGEST_RANGE * precision)]] = STRAY
    return Sensor(tracks, motion, finest)

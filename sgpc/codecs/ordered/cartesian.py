"""Points as three fields, for rows that no spinning sensor explains."""

from collections.abc import Sequence

import numpy as np

from sgpc import _codecs
from sgpc.cloud import Grid
from sgpc.codecs.columns import Form, Surroundings
from sgpc.codecs.fields import Hints, code_field
from sgpc.codecs.grid import from_grid, to_grid, whole_steps
from sgpc.container.binary import Reader, Writer
from sgpc.sampling import spread_rows
from sgpc.tolerance import Bound

EXACT = Bound(0.0)
FEWEST_RADIAL = 256  # Rows.


def code_cartesian(
    stream: Reader | Writer,
    points: np.ndarray,
    count: int,
    grid: Grid | None,
    bound: Bound = EXACT,
    network: _codecs.Network | None = None,
    *,
    leads: Sequence[Surroundings] = (Surroundings(),),
    estimates: np.ndarray | None = None,
) -> tuple[np.ndarray, list[np.ndarray | None]]:
    """Write `points`, or read `count` of their type. Returns them as they decode, and x, y and z as they were coded.

    `leads` are ways to use what came before, with at most one guide each. With `estimates`, the points are exact.
    """
    errors = bound.per_axis.tolist()
    if isinstance(stream, Writer):
        numbers = to_grid(points, grid)
        stream.uint(numbers is not None)
    else:
        numbers = np.empty((0, 3), np.int64) if stream.uint(grid is not None and points.dtype == np.float64) else None
    if numbers is not None and grid:
        errors = whole_steps(bound, points, grid) if isinstance(stream, Writer) else errors
        with np.errstate(all="ignore"):
            estimates = None if estimates is None else np.nan_to_num((estimates - grid.offset) / grid.scale)
    source = points if numbers is None else numbers

    if estimates is None:
        fields, columns = _code_paths(stream, source, count, errors, network, leads)
    else:
        fields, columns = _code_differences(stream, source, count, network, estimates)
    if numbers is None or not grid:
        return np.stack(fields, axis=1), columns
    return points if isinstance(stream, Writer) and not bound.per_axis.any() else from_grid(fields, grid), columns


def _code_paths(
    stream: Reader | Writer,
    points: np.ndarray,
    count: int,
    errors: list[float],
    network: _codecs.Network | None,
    leads: Sequence[Surroundings],
) -> tuple[list[np.ndarray], list[np.ndarray | None]]:
    """The depth along the beams first, since it tells where on its beam a point lies; then the two axes across."""
    if isinstance(stream, Writer):
        stream.uint(is_radial := _is_seen_from_origin(points))
    else:
        is_radial = bool(stream.uint(1))
    fields, swapped = list(points.T), None
    if is_radial:  # Depth is the larger of x and y.
        with np.errstate(all="ignore"):
            is_sideways = np.abs(fields[1].astype(np.float64)) > np.abs(fields[0].astype(np.float64))
        swapped = code_field(stream, is_sideways, count, Hints(are_names=True)).values
        if isinstance(stream, Writer):
            fields[:2], errors = _swap(fields[0], fields[1], swapped), [min(errors[:2])] * 2 + errors[2:]

    lead = leads[0]
    pulses = lead.guides[0] if lead.guides else np.arange(count)
    before: list[np.ndarray] = []
    columns: list[np.ndarray | None] = [None] * 3
    for axis in (0, 1, 2) if is_radial else (2, 0, 1):
        choices = [lead._replace(guides=(guide, *lead.guides)) for guide in before] or list(leads)
        if not (before or network):  # The depth gains too little from time for a hurried coder.
            choices = [lead._replace(guides=())]
        if before[1:]:
            choices.append(lead._replace(guides=(before[1], before[0])))
        if before and (network or is_radial):
            form = Form.RADIAL if is_radial else Form.SWEPT
            choices.append(Surroundings(kinds=lead.kinds, guides=(before[0], pulses, *before[1:]), form=form))
        fields[axis], columns[axis] = code_field(stream, fields[axis], count, Hints(choices, network), errors[axis])
        if (column := columns[axis]) is not None:
            before.append(column)
    if swapped is not None:
        fields[:2] = _swap(fields[0], fields[1], swapped)
    return fields, columns


def _code_differences(
    stream: Reader | Writer, points: np.ndarray, count: int, network: _codecs.Network | None, estimates: np.ndarray
) -> tuple[list[np.ndarray], list[np.ndarray | None]]:
    fields = []
    before: tuple[np.ndarray, ...] = ()
    for values, estimated in zip(points.T, np.ascontiguousarray(estimates.T), strict=True):
        # A float's last place grows with its size, and with it the difference.
        sizes = (np.frexp(estimated)[1] & 15).astype(np.uint8)
        choices = [Surroundings(kinds=kinds, guides=before, is_centred=True) for kinds in (None, sizes)]
        fields.append(field := code_field(stream, values, count, Hints(choices, network, estimated)))
        before = before if field.column is None else (field.column, *before[:1])
    return [field.values for field in fields], [field.column for field in fields]


def _swap(x: np.ndarray, y: np.ndarray, swapped: np.ndarray) -> list[np.ndarray]:
    return [np.where(swapped, y, x), np.where(swapped, x, y)]


def _is_seen_from_origin(points: np.ndarray) -> bool:
    """Whether rows step along the line of sight from the origin, more than across it."""
    if len(points) < FEWEST_RADIAL:
        return False
    rows = spread_rows(len(points), 512)
    with np.errstate(all="ignore"):
        here = points[rows].astype(np.float64)
        steps = here - points[rows - 1]
        lengths = np.linalg.norm(steps, axis=1)
        along = np.abs((steps * here).sum(axis=1)) / (lengths * np.linalg.norm(here, axis=1))
    return bool(np.mean(along[np.argsort(lengths)[len(rows) * 3 // 4 :]] > 0.9) > 0.6)

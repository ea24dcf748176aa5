"""Points as three fields, for rows that no spinning sensor explains."""

from collections.abc import Sequence

import numpy as np

from sgpc import _codecs
from sgpc.cloud import Grid
from sgpc.codecs.columns import Surroundings
from sgpc.codecs.fields import Hints, code_field
from sgpc.codecs.grid import from_grid, to_grid, whole_steps
from sgpc.container.binary import Reader, Writer
from sgpc.tolerance import Bound

EXACT = Bound(0.0)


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
        errors = whole_steps(bound, grid.scale) if isinstance(stream, Writer) else errors
        with np.errstate(all="ignore"):
            estimates = None if estimates is None else np.nan_to_num((estimates - grid.offset) / grid.scale)
    source = points if numbers is None else numbers

    decoded = np.empty((count, 3), source.dtype)
    before: tuple[np.ndarray, ...] = ()
    columns: list[np.ndarray | None] = [None] * 3
    for axis in (2, 0, 1) if estimates is None else (0, 1, 2):
        if estimates is None:
            choices = [lead._replace(guides=(guide, *lead.guides)) for lead in leads[:1] for guide in before]
            choices += [leads[0]._replace(guides=before)] if before[1:] else leads
            hints = Hints(choices, network)
        else:
            # A float's last place grows with its size, and with it the difference.
            sizes = (np.frexp(estimates[:, axis])[1] & 15).astype(np.uint8)
            choices = [Surroundings(kinds=kinds, guides=before, is_centred=True) for kinds in (None, sizes)]
            hints = Hints(choices, network, np.ascontiguousarray(estimates[:, axis]))
        decoded[:, axis], column = code_field(stream, source[:, axis], count, hints, errors[axis])
        before = before if column is None else (column, *before[:1])
        columns[axis] = column
    return decoded if numbers is None or not grid else from_grid(decoded, grid), columns

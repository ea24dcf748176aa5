"""Where to cut a cloud so that each piece codes to about the same number of bytes, without coding it."""

import math
from typing import NamedTuple

import numpy as np

from sgpc.cloud import PointCloud
from sgpc.options import Method, Octree, Ordered
from sgpc.sampling import median, spread_rows
from sgpc.tiling import divide, rows_by_tile
from sgpc.tolerance import Bound

# Expected costs, fitted to the pieces of labelled street scans.
NODE_BITS = np.array([0, 10.6, 3.4, 5.4, 4.4, 17, 17, 17, 17])  # By a node's children. Flat surfaces have 2 or 4.
FIELD_BITS = 4.0  # A value that differs from the row before.
COUNT_BITS = 2  # The number of points in a cell, where they do not merge.
EXACT_BITS = 64.0  # A point that is stored exactly.
ORDERED_BITS = 5  # A point of `ordered` at ORDERED_TOLERANCE. At other tolerances it follows a power law.
ORDERED_TOLERANCE = 0.02
ORDERED_EXPONENT = 0.4
MISSED_SHARE = 0.25  # The cost of a missed shot over that of a point.

# A cell's three coordinates share one int64 key.
AXIS_BITS = 21
SHIFTS = AXIS_BITS * np.arange(3)
LOWEST_BITS = int((1 << SHIFTS).sum())  # A mask of each coordinate's lowest bit.


class Blocks(NamedTuple):
    """Groups of rows that should stay in one piece."""

    places: np.ndarray  # (B, 3)
    costs: np.ndarray  # (B,) expected bytes
    of_row: np.ndarray  # (N,) each row's block


def blocks_of(cloud: PointCloud, method: Method, bound: Bound) -> Blocks:
    """For an octree, cubes of 4 cells a side: a cut through one would cost a node on each side. Else single rows."""
    field_bits = FIELD_BITS * sum(map(_changing_columns, cloud.attributes.values()))
    if isinstance(method, Ordered):
        point_bits = EXACT_BITS
        if 0 < bound.distance < math.inf:
            point_bits = ORDERED_BITS * (ORDERED_TOLERANCE / bound.distance) ** ORDERED_EXPONENT
        costs = (min(point_bits, EXACT_BITS) + field_bits) / 8 * np.where(cloud.valid, 1, MISSED_SHARE)
        return Blocks(cloud.points, costs, np.arange(len(cloud)))
    keys = _cell_keys(cloud, bound)
    if keys is None:
        return single_rows(cloud, (EXACT_BITS + field_bits) / 8)
    cell_keys, cell_of_row = np.unique(keys, return_inverse=True)
    parent_keys, parent_of_cell = _parents(cell_keys)
    block_keys, block_of_parent = _parents(parent_keys)
    block_of_cell = block_of_parent[parent_of_cell]
    of_row = block_of_cell[cell_of_row]
    cell_counts = np.bincount(block_of_cell)
    bits = np.bincount(block_of_parent, NODE_BITS[np.bincount(parent_of_cell)])
    if isinstance(method, Octree) and not method.merge:
        bits = bits + (field_bits * np.bincount(of_row) + COUNT_BITS * cell_counts)
    else:
        bits = bits + field_bits * cell_counts
    places = (block_keys[:, None] >> SHIFTS) & ((1 << AXIS_BITS) - 1)
    return Blocks(places, bits / 8, of_row)


def single_rows(cloud: PointCloud, cost: float) -> Blocks:
    places = np.nan_to_num(cloud.points / 2.0)  # Halved, so that no difference overflows.
    return Blocks(places, np.full(len(cloud), cost), np.arange(len(cloud)))


def part_of(blocks: Blocks, rows: np.ndarray) -> Blocks:
    """The blocks of some rows. A block's cost is shared among its rows."""
    counts = np.bincount(blocks.of_row[rows], minlength=len(blocks.costs))
    is_kept = counts > 0
    shares = counts[is_kept] / np.bincount(blocks.of_row, minlength=len(blocks.costs))[is_kept]
    return Blocks(blocks.places[is_kept], blocks.costs[is_kept] * shares, (is_kept.cumsum() - 1)[blocks.of_row[rows]])


def cut(blocks: Blocks, count: int) -> list[np.ndarray]:
    """The sorted rows of up to `count` compact pieces of about equal cost."""
    if count == 1 or len(blocks.costs) < 2:
        return [np.arange(len(blocks.of_row))]
    # Cubes lie on a lattice, where many share a coordinate. A small shift for each lets a cut fall between them.
    places = blocks.places + np.linspace(0, 0.5, len(blocks.costs))[:, None] * (blocks.places.dtype.kind == "i")
    if (cuts := divide(places, count, blocks.costs)) is None:  # All lie in one place.
        places = np.outer(np.arange(len(places)), (1, 0, 0))
        cuts = divide(places, count, blocks.costs)
    pieces = list(rows_by_tile(cuts, places))
    piece_of_block = np.empty(len(blocks.costs), np.min_scalar_type(len(pieces)))
    for number, members in enumerate(pieces):
        piece_of_block[members] = number
    piece_of_row = piece_of_block[blocks.of_row]
    return np.split(np.argsort(piece_of_row, kind="stable"), np.bincount(piece_of_row).cumsum()[:-1])


def _cell_keys(cloud: PointCloud, bound: Bound) -> np.ndarray | None:
    """Each row's cell in an octree that keeps `bound`, roughly. None if there are no rows, or an axis is exact."""
    widths = 2 * bound.per_axis
    if not (len(cloud) and widths.all()):
        return None
    half = 1 << (AXIS_BITS - 1)
    keys = np.zeros(len(cloud), np.int64)
    with np.errstate(all="ignore"):
        for values, width, shift in zip(cloud.points.T, widths, SHIFTS, strict=True):
            middle = median(values[spread_rows(len(values), 255)])
            cells = values.astype(np.float64) / width - np.floor(middle / width)
            keys |= (np.clip(np.nan_to_num(cells), -half, half - 1) + half).astype(np.int64) << shift
    return keys


def _changing_columns(values: np.ndarray) -> float:
    """The mean number of an attribute's columns that differ from the row before."""
    rows = spread_rows(max(len(values) - 1, 0), 256)
    return np.count_nonzero(values[rows] != values[rows + 1]) / max(len(rows), 1)


def _parents(keys: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The cells one level up, and the one that each of `keys` lies in."""
    return np.unique((keys & ~LOWEST_BITS) >> 1, return_inverse=True)

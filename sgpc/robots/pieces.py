"""Where to cut a cloud so that each piece codes to about the same number of bytes, without coding it."""

import math
from typing import NamedTuple

import numpy as np

from sgpc.cloud import PointCloud
from sgpc.options import Method, Octree, Ordered
from sgpc.sampling import median, spread_rows
from sgpc.tiling import divide, rows_by_tile
from sgpc.tolerance import Bound

# Fitted to the pieces of labelled street scans.
NODE_BITS = np.array([0, 10.6, 3.4, 5.4, 4.4, 17, 17, 17, 17])  # By its children: even numbers are flat surfaces.
FIELD_BITS = 4.0
EXACT_BITS = 64.0  # A point that has no cell.
MISSED_SHARE = 0.25  # The bytes of a missed shot, to those of a point.
AXIS_BITS = 21  # Of a cell's key.
SHIFTS = AXIS_BITS * np.arange(3)
LOWEST_BITS = int((1 << SHIFTS).sum())  # Of each axis, in a key.


class Blocks(NamedTuple):
    """Groups of rows that no cut should part."""

    places: np.ndarray  # (B, 3)
    costs: np.ndarray  # (B,) expected bytes
    of_row: np.ndarray


def blocks_of(cloud: PointCloud, method: Method, bound: Bound) -> Blocks:
    """Cubes of 4 cells a side, since a cut through one costs the tree a node on each side. Or else single rows."""
    field_bits = FIELD_BITS * sum(map(_restless_columns, cloud.attributes.values()))
    if isinstance(method, Ordered):
        bits = 5 * (0.02 / bound.distance) ** 0.4 if 0 < bound.distance < math.inf else EXACT_BITS
        costs = (min(bits, EXACT_BITS) + field_bits) / 8 * np.where(cloud.valid, 1, MISSED_SHARE)
        return Blocks(cloud.points, costs, np.arange(len(cloud)))
    keys = _cell_keys(cloud, bound)
    if keys is None:
        return single_rows(cloud, (EXACT_BITS + field_bits) / 8)
    cell_keys, cell_of_row = np.unique(keys, return_inverse=True)
    parent_keys, parent_of_cell = _grouped(cell_keys)
    block_keys, block_of_parent = _grouped(parent_keys)
    block_of_cell = block_of_parent[parent_of_cell]
    of_row = block_of_cell[cell_of_row]
    cell_counts = np.bincount(block_of_cell)
    is_merged = not isinstance(method, Octree) or method.merge
    bits = np.bincount(block_of_parent, NODE_BITS[np.bincount(parent_of_cell)])
    bits = bits + (field_bits * cell_counts if is_merged else field_bits * np.bincount(of_row) + 2 * cell_counts)
    return Blocks(block_keys[:, None] >> SHIFTS & (1 << AXIS_BITS) - 1, bits / 8, of_row)


def single_rows(cloud: PointCloud, cost: float) -> Blocks:
    return Blocks(np.nan_to_num(cloud.points / 2.0), np.full(len(cloud), cost), np.arange(len(cloud)))


def part_of(blocks: Blocks, rows: np.ndarray) -> Blocks:
    """Those of some rows. A block's cost is shared among its rows."""
    counts = np.bincount(blocks.of_row[rows], minlength=len(blocks.costs))
    is_kept = counts > 0
    shares = counts[is_kept] / np.bincount(blocks.of_row, minlength=len(blocks.costs))[is_kept]
    return Blocks(blocks.places[is_kept], blocks.costs[is_kept] * shares, (is_kept.cumsum() - 1)[blocks.of_row[rows]])


def cut(blocks: Blocks, count: int) -> list[np.ndarray]:
    """The sorted rows of up to `count` compact pieces of about equal cost."""
    if count == 1 or len(blocks.costs) < 2:
        return [np.arange(len(blocks.of_row))]
    # Blocks lie on a lattice. A little more for each lets a cut part those of one plane.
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
    """Each row's cell in a tree that keeps `bound`, roughly. None if there is no such tree."""
    widths = 2 * bound.per_axis
    if not (len(cloud) and widths.all()):
        return None
    half, keys = 1 << AXIS_BITS - 1, np.zeros(len(cloud), np.int64)
    with np.errstate(all="ignore"):
        for values, width, shift in zip(cloud.points.T, widths, SHIFTS, strict=True):
            cells = values.astype(np.float64) / width - np.floor(median(values[spread_rows(len(values), 255)]) / width)
            keys |= (np.clip(np.nan_to_num(cells), -half, half - 1) + half).astype(np.int64) << shift
    return keys


def _restless_columns(values: np.ndarray) -> float:
    """Each column counts by how often it differs from the row before."""
    rows = spread_rows(max(len(values) - 1, 0), 256)
    return np.count_nonzero(values[rows] != values[rows + 1]) / max(len(rows), 1)


def _grouped(keys: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The cells one level up, and the one that each of `keys` lies in."""
    return np.unique((keys & ~LOWEST_BITS) >> 1, return_inverse=True)

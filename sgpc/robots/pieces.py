"""Where to cut a cloud so that each piece codes to about the same number of bytes, without coding it."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from sgpc import _codecs
from sgpc.cloud import PointCloud
from sgpc.codecs.octree.lattice import cells_within, coordinates
from sgpc.options import Method, Octree, Ordered
from sgpc.sampling import spread_rows
from sgpc.tolerance import Bound

# Fitted to the pieces of labelled street scans.
NODE_BITS = np.array([0, 10.6, 3.4, 5.4, 4.4, 17, 17, 17, 17])  # By its children: even numbers are flat surfaces.
FIELD_BITS = 4.0
EXACT_BITS = 64.0  # A point that has no cell.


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
        rows = np.arange(len(cloud))
        return Blocks(rows[:, None], np.full(len(cloud), (min(bits, EXACT_BITS) + field_bits) / 8), rows)
    found = cells_within(cloud, bound, True) if len(cloud) else None
    if found is None:
        return single_rows(cloud, (EXACT_BITS + field_bits) / 8)
    cells = found[1]
    parent_keys, parent_of_cell = _grouped(cells.keys)
    block_keys, block_of_parent = _grouped(parent_keys)
    block_of_cell = block_of_parent[parent_of_cell]
    of_row = np.empty(len(cloud), np.int32)
    of_row[cells.rows] = np.repeat(block_of_cell, np.diff(cells.starts))
    cell_counts = np.bincount(block_of_cell)
    is_merged = not isinstance(method, Octree) or method.merge
    bits = np.bincount(block_of_parent, NODE_BITS[np.bincount(parent_of_cell)])
    bits = bits + (field_bits * cell_counts if is_merged else field_bits * np.bincount(of_row) + 2 * cell_counts)
    return Blocks(coordinates(block_keys), bits / 8, of_row)


def single_rows(cloud: PointCloud, cost: float) -> Blocks:
    return Blocks(np.nan_to_num(cloud.points / 2.0), np.full(len(cloud), cost), np.arange(len(cloud)))


def cut(cloud: PointCloud, blocks: Blocks, count: int) -> list[PointCloud]:
    """Up to `count` compact pieces of about equal cost, each with its rows in their order."""
    if count == 1 or len(blocks.costs) < 2:
        return [cloud]
    pieces = list(_halves(blocks, np.arange(len(blocks.costs)), count))
    piece_of_block = np.empty(len(blocks.costs), np.min_scalar_type(len(pieces)))
    for number, members in enumerate(pieces):
        piece_of_block[members] = number
    piece_of_row = piece_of_block[blocks.of_row]
    rows = np.split(np.argsort(piece_of_row, kind="stable"), np.bincount(piece_of_row).cumsum()[:-1])
    return [cloud[own] for own in rows]


def _halves(blocks: Blocks, members: np.ndarray, count: int) -> Iterator[np.ndarray]:
    count = min(count, len(members))
    if count == 1:
        yield members
        return
    axes = blocks.places.take(members, 0).T.astype(np.float64, order="C")
    with np.errstate(all="ignore"):
        members = members[np.argsort(axes[axes.var(axis=1).argmax()], kind="stable")]
    spent, first_count = blocks.costs[members].cumsum(), count // 2
    middle = np.clip(np.searchsorted(spent, spent[-1] * first_count / count), 1, len(members) - 1)
    yield from _halves(blocks, members[:middle], first_count)
    yield from _halves(blocks, members[middle:], count - first_count)


def _restless_columns(values: np.ndarray) -> float:
    """Each column counts by how often it differs from the row before."""
    rows = spread_rows(max(len(values) - 1, 0), 256)
    return np.count_nonzero(values[rows] != values[rows + 1]) / max(len(rows), 1)


def _grouped(keys: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The cells one level up, and the one that each of `keys` lies in."""
    parents, rows, starts = _codecs.group_cells(keys, 1)
    parent_of = np.empty(len(keys), np.int32)
    parent_of[rows] = np.repeat(np.arange(len(parents)), np.diff(starts))
    return parents, parent_of

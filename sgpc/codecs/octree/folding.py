"""From cells to points on the likely surface: the paper's folding step, with a few hints where points are many."""

from typing import NamedTuple

import numpy as np

from sgpc import _codecs
from sgpc.cloud import PointCloud
from sgpc.codecs.columns import Surroundings, read_column, read_counts, write_column
from sgpc.codecs.octree.lattice import Cells, Lattice, coordinates
from sgpc.container.binary import Reader, Writer
from sgpc.schema import as_schema

BLOCK_LEVELS = 2  # A block is four cells wide.
HINTED_FROM = 48  # Points. Such a block tells their density and their mean place inside their cells.
OFFSET_STEPS = 8  # In a cell's width.
MOST_GENEROUS = 24  # In sixteenths of a doubling: how many more points a cell may give than it expects to hold.
HINTS = 16
ONE = 64  # Of a hint.
DENSITY = 93  # Its column in a proposal.
SET_SIZES = np.repeat(np.array([1, 2, 4, 8, 16], np.uint8), [16 + 128, 16, 16, 16, 512])  # By density plus generosity.


class Blocks(NamedTuple):
    keys: np.ndarray
    of_cell: np.ndarray
    cell_counts: np.ndarray
    middles: np.ndarray  # (B, 3): the mean place of a block's cells in it, in cell widths.
    spreads: np.ndarray  # (B, 3): their variance.
    places: np.ndarray  # (cells, 3): each cell's place in its block.

    def sums(self, values: np.ndarray) -> np.ndarray:
        return np.stack([np.bincount(self.of_cell, column, len(self.keys)) for column in values.T], axis=1)


def write_folding(
    writer: Writer,
    cells: Cells,
    lattice: Lattice,
    labels: np.ndarray | None,
    reach: float,
    network: _codecs.Network,
    threads: int,
) -> tuple[np.ndarray, np.ndarray]:
    """Returns float64 points, each within `reach` cell widths of a member and the reverse, and each cell's count."""
    blocks, total = _blocks(cells.keys), len(cells.rows)
    members = blocks.sums(np.column_stack([np.diff(cells.starts), np.add.reduceat(cells.places, cells.starts[:-1])]))
    is_hinted = members[:, 0] >= HINTED_FROM
    densities = is_hinted * (1 + np.rint(np.log2(members[:, 0] / blocks.cell_counts))).astype(np.int64)
    offsets = (members[is_hinted, 1:] / members[is_hinted, :1] - 0.5) * OFFSET_STEPS
    offsets = np.trunc(offsets + np.copysign(0.35, offsets)).astype(np.int64)  # Zero is cheap, so it gets more.
    usual_density = round(4 * np.log2(total / len(cells.keys)))

    writer.uint(usual_density)
    write_column(writer, densities, _for_densities(blocks, lattice))
    if is_hinted.any():
        write_column(writer, offsets.T.ravel(), _for_offsets(blocks, is_hinted))
    hints = _hints(blocks, usual_density, densities, offsets, labels, lattice.blank)
    proposals = _codecs.propose_points(cells.keys, hints, lattice.view, network, (cells.places, cells.starts), threads)

    # As many points as help, and never more than went in.
    counts = np.bincount(proposals[:, DENSITY], minlength=256)
    generosity = next(
        g for g in range(128 + MOST_GENEROUS, -257, -2) if counts @ _set_sizes(np.arange(256), g) <= total
    )
    wanted = _set_sizes(proposals[:, DENSITY], generosity)
    wanted[lattice.touch_the_origin(cells.keys)] = 0
    sizes = _codecs.enforce_reach(cells.keys, proposals, wanted, cells.places, cells.starts, reach)
    unfolded = np.flatnonzero(sizes == 0)
    writer.sint(generosity - 128)
    writer.uint(len(unfolded))
    write_column(writer, np.diff(unfolded, prepend=0))
    return _codecs.place_points(cells.keys, proposals, sizes, lattice.corner, lattice.widths), np.maximum(sizes, 1)


def read_folding(
    reader: Reader,
    keys: np.ndarray,
    lattice: Lattice,
    labels: np.ndarray | None,
    network: _codecs.Network,
    threads: int,
) -> tuple[np.ndarray, np.ndarray]:
    blocks, usual_density = _blocks(keys), reader.uint(100, "the usual density")
    densities = read_column(reader, len(blocks.keys), _for_densities(blocks, lattice))
    is_hinted, offsets = densities != 0, np.empty((0, 3), np.int64)
    if is_hinted.any():
        offsets = read_column(reader, 3 * int(is_hinted.sum()), _for_offsets(blocks, is_hinted)).reshape(3, -1).T
    hints = _hints(blocks, usual_density, densities, offsets, labels, lattice.blank)
    proposals = _codecs.propose_points(keys, hints, lattice.view, network, None, threads)
    sizes = _set_sizes(proposals[:, DENSITY], 128 + int(np.clip(reader.int64(), -400, 128)))
    sizes[np.cumsum(read_counts(reader, reader.uint(len(keys), "the number of unfolded cells"), len(keys) - 1))] = 0
    return _codecs.place_points(keys, proposals, sizes, lattice.corner, lattice.widths), np.maximum(sizes, 1)


def _set_sizes(densities: np.ndarray, generosity: int) -> np.ndarray:
    return SET_SIZES.take(densities.astype(np.int32) + generosity, mode="clip")


def _blocks(keys: np.ndarray) -> Blocks:
    block_keys, rows, starts = _codecs.group_cells(keys, BLOCK_LEVELS)
    counts, of_cell = np.diff(starts), np.empty(len(keys), np.int64)
    of_cell[rows] = np.repeat(np.arange(len(block_keys)), counts)
    places = (coordinates(keys) & (1 << BLOCK_LEVELS) - 1).astype(np.float64)
    blocks = Blocks(block_keys, of_cell, counts, places, places, places)
    middles = blocks.sums(places) / counts[:, None]
    return blocks._replace(middles=middles, spreads=blocks.sums(places * places) / counts[:, None] - middles * middles)


def _for_densities(blocks: Blocks, lattice: Lattice) -> list[Surroundings]:
    kinds = np.minimum(np.frexp(blocks.cell_counts)[1] - 1, 4) // 2 + (blocks.cell_counts > 7)
    if sensor := lattice.coarser(BLOCK_LEVELS).view.sensor:
        x, y, _ = (coordinates(blocks.keys) + 0.5 - sensor).T
        kinds = kinds + 4 * np.clip(np.frexp(x * x + y * y)[1] - 7, 0, 3)
    up, side, _ = _codecs.earlier_neighbours(blocks.keys)
    return [Surroundings(up, side, kinds.astype(np.uint8))]


def _for_offsets(blocks: Blocks, is_hinted: np.ndarray) -> list[Surroundings]:
    """Offsets are large only across a flat surface, along an axis on which the cells hardly spread."""
    kinds = np.searchsorted([0.01, 0.1, 0.2, 0.5], blocks.spreads[is_hinted].T) + np.arange(3)[:, None] // 2 * 5
    return [Surroundings(kinds=kinds.astype(np.uint8).ravel())]


def _hints(
    blocks: Blocks,
    usual_density: int,
    densities: np.ndarray,
    offsets: np.ndarray,
    labels: np.ndarray | None,
    blank: PointCloud,
) -> np.ndarray:
    """(cells, HINTS) int8: the inputs of the network that do not come from the window."""
    is_hinted = densities != 0
    by_block = np.zeros((len(blocks.keys), HINTS))
    by_block[:, 0], by_block[:, 1], by_block[:, 2] = usual_density / 12, is_hinted, densities / 4
    by_block[is_hinted, 3:6] = offsets * (3.5 / OFFSET_STEPS)
    by_block[is_hinted, 6] = blocks.cell_counts[is_hinted] / 32
    hints = np.clip(by_block * ONE, -127, 127).astype(np.int8).take(blocks.of_cell, 0)
    hinted_cells = np.flatnonzero(hints[:, 1])
    hints[hinted_cells, 7:10] = (blocks.places[hinted_cells] - blocks.middles[blocks.of_cell[hinted_cells]]) * (ONE / 2)
    schema = as_schema(blank.schema)
    if labels is not None and schema.classes:
        ids, slots = np.array(
            [[c.id, 15 if "vegetation" in c.name else 10 + c.layer] for c in schema.classes], object
        ).T
        class_ids = schema.class_ids(labels)
        found = np.minimum(np.searchsorted(ids.astype(np.float64), class_ids), len(ids) - 1)
        known = np.flatnonzero(ids.astype(np.float64)[found] == class_ids)
        hints[known, slots.astype(np.int64)[found[known]]] = ONE
    return hints

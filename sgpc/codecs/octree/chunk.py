"""One chunk: its cells, each cell's label and attributes, and the points that stand for it."""

from collections.abc import Mapping
from dataclasses import replace
from enum import IntEnum
from typing import NamedTuple

import numpy as np

from sgpc import _codecs
from sgpc.cloud import PointCloud
from sgpc.codecs.attributes import FieldChain
from sgpc.codecs.columns import Surroundings, read_counts, write_column
from sgpc.codecs.grid import nearest_storable
from sgpc.codecs.interface import Parts
from sgpc.codecs.networks import network
from sgpc.codecs.octree.folding import read_folding, write_folding
from sgpc.codecs.octree.lattice import AXIS_BITS, HALF_DIAGONAL, Cells, Lattice
from sgpc.codecs.octree.tree import read_tree, write_tree
from sgpc.container.binary import Reader, Writer
from sgpc.models.store import Weights
from sgpc.schema import as_schema
from sgpc.tolerance import SAFETY


class Filling(IntEnum):
    """What a cell decodes to."""

    FOLDED = 0
    CENTRE = 1
    EVERY_POINT = 2  # Its centre once for each point, with that point's own label and attributes.


class Tools(NamedTuple):
    weights: Weights
    threads: int = 1
    attribute_tolerances: Mapping[str, float] | None = None
    column_network: _codecs.Network | None = None


def write_cells(writer: Writer, cells: Cells, lattice: Lattice, weights: Weights) -> None:
    lattice.write(writer)
    write_tree(writer, cells.keys, lattice, network(weights, "occupancy"))


def read_cells(reader: Reader, most: int, blank: PointCloud, weights: Weights) -> tuple[Lattice, np.ndarray]:
    lattice = Lattice.read(reader, blank)
    return lattice, read_tree(reader, most, lattice, network(weights, "occupancy"))


def write_filling(
    parts: Parts[Writer],
    stream: Writer,
    cloud: PointCloud,
    cells: Cells,
    lattice: Lattice,
    filling: Filling,
    tools: Tools,
) -> PointCloud:
    """Returns the cloud as it decodes. Its points are within half a cell's diagonal of `cloud`'s, before rounding."""
    stream.uint(filling)
    if filling == Filling.EVERY_POINT:
        counts = np.diff(cells.starts)
        write_column(stream, counts - 1, _around(cells.keys))
        return _at_centres(
            _code_fields(parts, cloud[cells.rows], cells.keys, counts, tools), cells.keys, counts, lattice
        )
    rows = cells.rows[cells.starts[:-1]]
    if cloud.labels is not None:
        classes = as_schema(cloud.schema).class_ids(cloud.labels).astype(np.int64)
        rows = _codecs.typical_rows(cells.rows, cells.starts, classes)
    fields = _code_fields(parts, cloud[rows], cells.keys, None, tools)
    if filling == Filling.CENTRE:
        return _at_centres(fields, cells.keys, 1, lattice)
    folding, reach = network(tools.weights, "folding"), HALF_DIAGONAL * SAFETY
    return _spread(fields, *write_folding(stream, cells, lattice, fields.labels, reach, folding, tools.threads))


def read_filling(
    parts: Parts[Reader], stream: Reader, count: int, keys: np.ndarray, lattice: Lattice, tools: Tools
) -> tuple[PointCloud, np.ndarray]:
    """The cloud, and how many of its rows each cell gave."""
    filling = stream.uint(len(Filling) - 1, "what its cells hold")
    if filling == Filling.EVERY_POINT:
        counts = read_counts(stream, len(keys), max(count - len(keys), 0), _around(keys)) + 1
        stream.check(counts.sum() == count, "its cells do not give its number of points")
        return _at_centres(_code_fields(parts, lattice.blank, keys, counts, tools), keys, counts, lattice), counts
    fields = _code_fields(parts, lattice.blank, keys, None, tools)
    if filling == Filling.CENTRE:
        stream.check(len(keys) == count, "its cells do not give its number of points")
        return _at_centres(fields, keys, 1, lattice), np.ones(len(keys), np.int64)
    points, counts = read_folding(
        stream, keys, lattice, fields.labels, network(tools.weights, "folding"), tools.threads
    )
    stream.check(len(points) == count, "its cells do not give its number of points")
    return _spread(fields, points, counts), counts


def _around(keys: np.ndarray) -> list[Surroundings]:
    return [Surroundings(*_codecs.earlier_neighbours(keys))]


def _code_fields(
    parts: Parts, cloud: PointCloud, keys: np.ndarray, counts: np.ndarray | None, tools: Tools
) -> PointCloud:
    """One row a cell, or `counts` rows. Their points are not yet placed."""
    cell_of = np.arange(len(keys)) if counts is None else np.repeat(np.arange(len(keys)), counts)
    chain = FieldChain(parts, cloud, len(cell_of), tools.column_network, tools.attribute_tolerances or {})
    if cloud.attributes or cloud.labels is not None:
        up, side, kinds = _codecs.earlier_neighbours(keys)
        if counts is not None:
            lasts = np.append(np.cumsum(counts) - 1, -1).astype(np.int32)
            up, side, kinds = lasts[up][cell_of], lasts[side][cell_of], kinds[cell_of]
            kinds[1:][cell_of[1:] == cell_of[:-1]] &= 3
        chain.ups, chain.side, chain.kinds, chain.shape = [up], side, kinds, keys[cell_of] >> 2 * AXIS_BITS
    return chain.finish(np.zeros((len(cell_of), 3), cloud.points.dtype))


def _at_centres(fields: PointCloud, keys: np.ndarray, counts: np.ndarray | int, lattice: Lattice) -> PointCloud:
    return replace(fields, points=np.repeat(nearest_storable(lattice.centres(keys), fields), counts, axis=0))


def _spread(cells: PointCloud, points: np.ndarray, counts: np.ndarray) -> PointCloud:
    return replace(
        cells,
        points=nearest_storable(points, cells),
        labels=None if cells.labels is None else np.repeat(cells.labels, counts),
        attributes={name: np.repeat(values, counts, axis=0) for name, values in cells.attributes.items()},
    )

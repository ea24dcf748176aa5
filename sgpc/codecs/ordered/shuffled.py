"""Rows in no useful order: the tree of `octree`, and then the order."""

import numpy as np

from sgpc import _codecs
from sgpc.cloud import PointCloud
from sgpc.codecs.interface import Parts
from sgpc.codecs.octree.chunk import Filling, Tools, read_cells, read_filling, write_cells, write_filling
from sgpc.codecs.octree.lattice import cells_within
from sgpc.container.binary import Reader, Writer
from sgpc.models import store
from sgpc.tolerance import Tolerance


def write_shuffled(
    parts: Parts[Writer], cloud: PointCloud, tolerance: Tolerance, columns: _codecs.Network | None
) -> tuple[PointCloud, np.ndarray] | None:
    """The cloud as it decodes in the tree's order, and that order. None if it fits no tree."""
    found = None if tolerance.by_label or not cloud.valid.all() else cells_within(cloud, tolerance.bound(), False)
    if found is None:
        return None
    (lattice, cells), weights = found, store.load("default", "octree")
    parts["order"].block(_codecs.encode_permutation(cells.rows))
    parts["points"].raw(weights.id)
    write_cells(parts["points"], cells, lattice, weights)
    tools = Tools(weights, 1, tolerance.attributes, columns)
    return write_filling(parts, parts["points"], cloud, cells, lattice, Filling.EVERY_POINT, tools), cells.rows


def read_shuffled(
    parts: Parts[Reader], blank: PointCloud, count: int, columns: _codecs.Network | None
) -> tuple[PointCloud, np.ndarray]:
    reader = parts["points"]
    weights = store.find(bytes(reader.raw(store.ID_SIZE)), "octree", ())
    lattice, keys = read_cells(reader, count, blank, weights)
    cloud = read_filling(parts, reader, count, keys, lattice, Tools(weights, column_network=columns))[0]
    return cloud, _codecs.decode_permutation(parts["order"].block(), count)

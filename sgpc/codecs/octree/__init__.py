"""The `octree` method: every point within the tolerance of a decoded one, and the reverse."""

from collections.abc import Callable
from enum import IntEnum
from typing import Any

import numpy as np

from sgpc import _codecs
from sgpc.cloud import PointCloud
from sgpc.codecs.interface import Decoding, Encoding, Parts, empty_parts
from sgpc.codecs.networks import network
from sgpc.codecs.octree.chunk import Filling, Tools, read_cells, read_filling, write_cells, write_filling
from sgpc.codecs.octree.in_order import is_worth_trying, read_in_order, write_in_order
from sgpc.codecs.octree.lattice import HALF_DIAGONAL, Cells, Lattice, cells_within
from sgpc.codecs.octree.plain import read_plain, write_plain
from sgpc.codecs.octree.tiles import tiles
from sgpc.codecs.octree.tree import read_tree
from sgpc.container.binary import Reader, Writer
from sgpc.models import store
from sgpc.options import Method, Octree
from sgpc.parallel import ordered_map
from sgpc.tolerance import Bound, middle_side

BOUNDED = True
PARTS = ("points", "folding")

USUAL_CHUNK = 1 << 18
WORTH_A_THREAD = 1000  # Cells.
WORTH_NO_TREE = 0.9  # Of the tree's size. A tree is preferred, since a base can share its upper levels.


class Form(IntEnum):
    TREE = 0
    PLAIN = 1
    IN_ORDER = 2
    REFINED = 3  # The tree goes on from the base's cells.


def weights(method: Method) -> store.Weights:
    return store.load(method.model or "default", "octree")


def divide(cloud: PointCloud, job: Encoding, most: int) -> list[PointCloud]:
    return list(tiles(cloud, job.tolerance, min(most, USUAL_CHUNK)))


def encode(cloud: PointCloud, job: Encoding, parts: Parts[Writer]) -> PointCloud:
    assert isinstance(job.method, Octree) and job.weights
    bound = job.tolerance.bound(float(job.tolerance.distances(cloud[:1])[0]))
    found = cells_within(cloud, bound, job.method.merge)
    if found is None:
        parts["points"].uint(Form.PLAIN)
        return write_plain(parts, cloud, bound, job.method.merge, job.tolerance.attributes)
    chosen = empty_parts(PARTS, cloud)
    decoded = _write_as_tree(chosen, cloud, job, *found)
    if job.weights.is_bundled and is_worth_trying(cloud, *found):
        other = empty_parts(PARTS, cloud)
        other["points"].uint(Form.IN_ORDER)
        in_order = write_in_order(other, cloud, job)
        if other.size < WORTH_NO_TREE * chosen.size:
            chosen, decoded = other, in_order
    parts.extend(chosen)
    return decoded


def _write_as_tree(
    parts: Parts[Writer], cloud: PointCloud, job: Encoding, lattice: Lattice, cells: Cells
) -> PointCloud:
    assert isinstance(job.method, Octree) and job.weights
    parts["points"].uint(Form.TREE)
    filling = Filling.EVERY_POINT if not job.method.merge else Filling.FOLDED if lattice.folds else Filling.CENTRE
    tools = Tools(job.weights, max(job.threads - 1, 1), job.tolerance.attributes)
    # The tree and what fills its cells take about as long, and neither needs the other.
    steps: list[Callable[[], Any]] = [
        lambda: write_cells(parts["points"], cells, lattice, tools.weights),
        lambda: write_filling(parts, parts["folding"], cloud, cells, lattice, filling, tools),
    ]
    return list(ordered_map(lambda step: step(), steps, job.threads if len(cells.keys) > WORTH_A_THREAD else 1))[1]


def decode(parts: Parts[Reader], job: Decoding) -> PointCloud:
    found = decode_cells(parts, job)
    if isinstance(found, PointCloud):
        return found
    (lattice, keys), tools = found, Tools(job.needed_weights, job.threads)
    return read_filling(parts, parts["folding"], job.count, keys, lattice, tools)[0]


def decode_cells(parts: Parts[Reader], job: Decoding) -> tuple[Lattice, np.ndarray] | PointCloud:
    """The whole cloud, if the chunk has no tree."""
    reader = parts["points"]
    form = reader.uint(Form.REFINED if job.base else Form.IN_ORDER, "its form")
    if form == Form.PLAIN:
        return read_plain(parts, job.blank, job.count)
    if form == Form.IN_ORDER:
        return read_in_order(parts, job)
    if form == Form.TREE or job.base is None:
        return read_cells(reader, job.count, job.blank, job.needed_weights)
    job.base["points"].uint(Form.TREE, "the form of its base")
    coarse, start = read_cells(job.base["points"], job.count, job.blank, job.needed_weights)
    lattice = coarse.coarser(-coarse.coarsening)
    return lattice, read_tree(reader, job.count, lattice, network(job.needed_weights, "occupancy"), start)


def guess_tolerance(cloud: PointCloud, max_bytes: int) -> float:
    """From the number of cells at each level of a trial tree, at the bits that a cell usually takes."""
    valid = cloud[cloud.valid]
    finest = (middle_side(cloud) or 1.0) / 2048
    found = cells_within(valid, Bound(finest), True) if len(valid) else None
    if found is None:
        return finest
    keys, counts = found[1].keys, list[int]()
    while len(counts) < 2 or counts[-2] > 1:
        counts.append(len(keys))
        keys = _codecs.group_cells(keys, 1)[0]
    cells, fields = np.array(counts, np.float64), sum(values[0].size for values in cloud.attributes.values())
    has_labels = cloud.labels is not None
    bits = np.cumsum((0.65 * cells[:-1] + 2.1 * cells[1:])[::-1])[::-1] + cells[:-1] * (0.35 * has_labels + 3 * fields)
    level = np.interp(-np.log(max(8 * (max_bytes - 150 - 650 * has_labels), 8)), -np.log(bits), np.arange(len(bits)))
    return float(abs(found[0].widths[0]) * HALF_DIAGONAL * 2**level)

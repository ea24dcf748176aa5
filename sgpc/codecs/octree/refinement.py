"""A chunk as a coarse base that decodes alone, and the levels that complete it."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from sgpc import _codecs
from sgpc.cloud import PointCloud
from sgpc.codecs import octree
from sgpc.codecs.grid import resolution
from sgpc.codecs.interface import Decoding, Encoding, Parts, empty_parts
from sgpc.codecs.networks import network
from sgpc.codecs.octree.chunk import Filling, Tools, read_filling, write_cells, write_filling
from sgpc.codecs.octree.lattice import MOST_LEVELS, Cells, coordinates
from sgpc.codecs.octree.tree import write_tree
from sgpc.container.binary import Reader, Writer
from sgpc.options import Octree
from sgpc.tolerance import Tolerance, middle_side


class Base(NamedTuple):
    parts: Parts[Writer]
    cloud: PointCloud  # As it decodes.
    distance: float  # The farthest that it is from the chunk's decoded points, either way.
    levels: int | None  # Of the tree that it leaves out. None if the chunk does not build on it.


class Splitter:
    """Holds one chunk, decoded."""

    @np.errstate(all="ignore")  # A damaged file's numbers may overflow anywhere.
    def __init__(self, parts: Parts[Reader], job: Decoding) -> None:
        self._streams = {name: bytes(stream.rest) for name, stream in parts}
        self._blank, self._weights = job.blank, job.needed_weights
        found = octree.decode_cells(parts, job) if job.count else job.blank
        self._tree = None if isinstance(found, PointCloud) else found
        if isinstance(found, PointCloud):
            self.cloud = found
            self.finest = (middle_side(self.cloud) or 1.0) / 4096
        else:
            lattice, keys = found
            tools = Tools(self._weights, job.threads)
            self.cloud, self._counts = read_filling(parts, parts["folding"], job.count, keys, lattice, tools)
            self.finest = float(np.linalg.norm(lattice.widths)) / 2
        self.cloud = replace(self.cloud, attributes={})

    @np.errstate(all="ignore")
    def base(self, distance: float) -> Base:
        """With the widest cells whose half diagonal is within `distance`, and at least the chunk's own."""
        parts = empty_parts(octree.PARTS, self.cloud)
        if self._tree is not None:
            levels = int(np.clip(np.log2(distance / self.finest) + 1e-6, 0, MOST_LEVELS))
            cloud, reach = self._coarsened(parts, levels)
            if cloud.valid.all():
                return Base(parts, cloud, reach, levels)
            parts = empty_parts(octree.PARTS, self.cloud)
        job = Encoding(Octree(), Tolerance(distance), self._weights, 1)
        return Base(parts, octree.encode(self.cloud, job, parts) if len(self.cloud) else self.cloud, distance, None)

    @np.errstate(all="ignore")
    def rest(self, base: Base) -> Parts[Writer]:
        """Everything but the tree depends only on the finest cells, and stays as it is."""
        parts = empty_parts(octree.PARTS, self._blank)
        for name, stream in parts:
            if name == "points" and self._tree is not None and base.levels is not None:
                stream.uint(octree.Form.REFINED)
                write_tree(stream, self._tree[1], self._tree[0], network(self._weights, "occupancy"), base.levels)
            else:
                stream.raw(self._streams[name])
        return parts

    def _coarsened(self, parts: Parts[Writer], levels: int) -> tuple[PointCloud, float]:
        assert self._tree
        lattice = self._tree[0].coarser(levels)
        # By the fine cells, not by the points, which rounding may have moved across a side.
        keys, rows, starts = _codecs.group_cells(np.repeat(self._tree[1], self._counts), levels)
        places = (self.cloud.points.take(rows, 0) - lattice.corner) / lattice.widths
        places -= np.repeat(coordinates(keys), np.diff(starts), axis=0)
        cells = Cells(keys, rows, starts, np.clip(places, 0, 1).astype(np.float32))
        parts["points"].uint(octree.Form.TREE)
        write_cells(parts["points"], cells, lattice, self._weights)
        filling = Filling.FOLDED if lattice.folds else Filling.CENTRE
        cloud = write_filling(parts, parts["folding"], self.cloud, cells, lattice, filling, Tools(self._weights))
        largest = np.abs(cloud.points).max(axis=0, keepdims=True).max(axis=1, keepdims=True)
        return cloud, self.finest * 2**levels + 2 * resolution(largest, cloud)

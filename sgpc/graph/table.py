"""A graph as integers: what is stored, and what points are assigned by."""

from dataclasses import dataclass, replace

import numpy as np

from sgpc import _graph
from sgpc.cloud import PointCloud
from sgpc.graph.lattice import Lattice
from sgpc.schema import Schema

MAX_CLASSES = 255  # The points of rarer ones go to the "other" node.
MAX_BOXES = 4096

# The columns of `NodeTable.rows`: the fields of Node in csrc/graph/graph.hpp.
CLASS, IS_REMAINDER, STANDS_ON, COUNT = range(4)
TURN, LOW, HIGH = slice(4, 7), slice(7, 10), slice(10, 13)
COLUMNS = 13


@dataclass(frozen=True, eq=False)
class NodeTable:
    """Row r is node r + 1. Row 0 is the "other" terrain."""

    lattice: Lattice
    classes: tuple[int, ...]
    layers: tuple[int, ...]  # Of each class.
    rows: np.ndarray

    def assign(self, cloud: PointCloud, schema: Schema, threads: int) -> tuple[np.ndarray, "NodeTable"]:
        """Each point's node id, and the table with true counts and its boxes shrunk to their points."""
        scene = self.lattice.scene(cloud, None if cloud.labels is None else schema.class_ids(cloud.labels))
        node_ids, rows = scene.assign(as_int64(self.classes), self.rows, threads)
        return node_ids, replace(self, rows=rows)

    def without_empty_rows(self) -> tuple["NodeTable", np.ndarray]:
        """Also gives the new id of each old one, with -1 at the end so that -1 maps to itself."""
        kept = self.rows[:, COUNT] > 0
        kept[0] = True
        rows = self.rows[kept]
        used = np.flatnonzero(np.bincount(rows[1:, CLASS]))  # np.unique would import numpy.ma: 4 ms of a command.
        class_map = np.full(len(self.classes) + 1, -1)
        class_map[used] = np.arange(len(used))
        rows[:, [CLASS, STANDS_ON]] = class_map[rows[:, [CLASS, STANDS_ON]]]
        classes, layers = (tuple(values[index] for index in used) for values in (self.classes, self.layers))
        return NodeTable(self.lattice, classes, layers, rows), np.r_[0, np.cumsum(kept), -1].astype(np.int32)

    def parents(self) -> np.ndarray:
        """The row of the terrain that each row stands on. A class's last row is its remainder."""
        return np.searchsorted(self.rows[:, CLASS], self.rows[:, STANDS_ON], side="right") - 1

    def boxes(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Centres, extents and rotations in the cloud's unit. Boxes are only turned where the steps are equal."""
        rotations, step = _graph.rotations(self.rows[:, TURN]), np.array(self.lattice.step)
        low, high = self.rows[:, LOW], self.rows[:, HIGH]
        with np.errstate(over="ignore"):
            centers = self.lattice.origin + np.einsum("nij,nj->ni", rotations, (low + high) / 2) * step
        return centers, (high - low) * step, rotations


def as_int64(labels: tuple[int, ...]) -> list[int]:
    """The extension compares labels by their low 64 bits."""
    return [label - 2**64 if label >= 2**63 else label for label in labels]

"""SceneGraph: nodes and edges as users see them."""

import json
from collections.abc import Iterator, Sequence
from copy import copy
from dataclasses import dataclass
from itertools import accumulate
from typing import Any, NamedTuple

import numpy as np

from sgpc import _core
from sgpc.cloud import PointCloud
from sgpc.graph.table import CLASS, COUNT, IS_REMAINDER, NodeTable
from sgpc.parallel import cached_property, thread_count
from sgpc.schema import FRAME, TERRAIN, Schema


class Node(NamedTuple):
    """A point p is in the box if `abs((p - center) @ rotation) <= extent / 2`."""

    id: int
    label: int | None  # None for the frame and the "other" terrain.
    name: str
    layer: int
    center: np.ndarray  # (3,), in the cloud's unit
    extent: np.ndarray  # (3,), whole side lengths
    rotation: np.ndarray  # (3, 3), whose columns are the box's axes
    point_count: int
    is_remainder: bool  # Has all the points of its class that no other node has. True of all terrain.

    def as_dict(self) -> dict[str, Any]:
        return {
            key: value.tolist() if isinstance(value, np.ndarray) else value for key, value in self._asdict().items()
        }


@dataclass(frozen=True, eq=False, repr=False)
class SceneGraph:
    """A tree: the frame (node 0), its terrain, and what stands on each terrain."""

    schema: Schema
    tables: tuple[NodeTable, ...]  # One, or one for each part of a large map.

    def __repr__(self) -> str:
        return f"SceneGraph({len(self.nodes)} nodes, {len(self.edges)} edges)"

    @cached_property
    def nodes(self) -> list[Node]:
        """Indexed by id."""
        nodes = [node for table, first in self._numbered() for node in self._nodes_of(table, first)]
        return [_frame_around(nodes), *nodes]

    @cached_property
    def edges(self) -> list[tuple[int, int]]:
        """(parent, child): from the frame to each terrain node, and from those to what stands on them."""
        return [
            (first - 1 + parent if parent else 0, child)
            for table, first in self._numbered()
            for child, parent in enumerate(_core.graph.describe(table)[1], first)
        ]

    def layer_of(self, class_id: int) -> int:
        """The schema's layer, or else the one that the class's shape gave it. A class with no node is terrain."""
        if known := self.schema.get(class_id):
            return known.layer
        for table in self.tables:
            if class_id in table.classes:
                return table.layers[table.classes.index(class_id)]
        return TERRAIN

    def assign(self, cloud: PointCloud, threads: int | None = None) -> np.ndarray:
        """(N,) int32: each point's node, or -1 for a missed shot. The same on every machine."""
        return _core.graph.assign(self.table, self._under_schema(cloud), thread_count(threads))

    def settle(self, decoded: PointCloud, threads: int | None = None) -> tuple["SceneGraph", np.ndarray]:
        """The graph to store with these points (true counts, tight boxes, no empty nodes), and its `assign` of them."""
        table = _core.graph.settle(self.table, self._under_schema(decoded), thread_count(threads))
        settled = SceneGraph(self.schema, (NodeTable.of(table),))
        return settled, settled.assign(decoded, threads)

    def counted(self, node_ids: np.ndarray) -> "SceneGraph":
        """The same boxes with the point counts of `node_ids`, for a method that stores each point's node."""
        rows = self.table.rows.copy()
        rows[:, COUNT] = np.bincount(node_ids, minlength=len(rows) + 1)[1:]  # Node 0, the frame, has no row.
        return SceneGraph(self.schema, (self.table._replace(rows=rows),))

    def to_json(self) -> str:
        return json.dumps({"nodes": [node.as_dict() for node in self.nodes], "edges": self.edges})

    def to_networkx(self) -> Any:
        """A `networkx.DiGraph`, with each node's fields as its attributes."""
        import networkx

        graph = networkx.DiGraph(self.edges)
        graph.add_nodes_from((node.id, node.as_dict()) for node in self.nodes)
        return graph

    @property
    def table(self) -> NodeTable:
        if len(self.tables) != 1:
            raise ValueError("this graph is merged from the parts of a map; use build_graph on the cloud instead")
        return self.tables[0]

    def _under_schema(self, cloud: PointCloud) -> PointCloud:
        """The graph's own schema says whether labels hold instance ids."""
        cloud = copy(checked_cloud(cloud))
        cloud.schema = self.schema
        return cloud

    def _numbered(self) -> Iterator[tuple[NodeTable, int]]:
        """Each table, with the id of its first row."""
        return zip(self.tables, accumulate((len(table.rows) for table in self.tables), initial=1), strict=False)

    def _nodes_of(self, table: NodeTable, first: int) -> Iterator[Node]:
        classes: list[tuple[int | None, str, int]] = [
            (label, self.schema.name_of(label), layer) for label, layer in zip(table.classes, table.layers, strict=True)
        ]
        classes.append((None, "other", TERRAIN))  # Its row has the class number -1.
        boxes = _core.graph.describe(table)[0].reshape(-1, 5, 3)  # The centre, the extent and three axes.
        rows = zip(table.rows[:, [CLASS, COUNT, IS_REMAINDER]].tolist(), boxes, strict=True)
        for node_id, ((class_number, count, is_remainder), box) in enumerate(rows, first):
            label, name, layer = classes[class_number]
            yield Node(node_id, label, name, layer, box[0], box[1], box[2:].T, count, bool(is_remainder))


def checked_cloud(cloud: object) -> PointCloud:
    if not isinstance(cloud, PointCloud):
        raise TypeError(f"a graph needs a PointCloud, not {type(cloud).__name__}; pass PointCloud(points, labels)")
    return cloud


def _frame_around(nodes: list[Node]) -> Node:
    filled = [node for node in nodes if node.point_count] or nodes
    centers, extents, rotations = map(np.array, zip(*((n.center, n.extent, n.rotation) for n in filled), strict=True))
    with np.errstate(over="ignore", invalid="ignore"):
        reach = np.einsum("nij,nj->ni", np.abs(rotations), extents / 2)
        low, high = (centers - reach).min(0), (centers + reach).max(0)
        return Node(0, None, "frame", FRAME, low / 2 + high / 2, high - low, np.eye(3), 0, False)


def merge_graphs(graphs: Sequence[SceneGraph]) -> tuple[SceneGraph, list[np.ndarray]]:
    """One graph under one frame, and for each part an array such that `array[node_ids]` are the new ids (-1 stays)."""
    counts = [sum(len(table.rows) for table in graph.tables) for graph in graphs]
    firsts = zip(accumulate(counts, initial=1), counts, strict=False)
    id_maps = [np.r_[0, first : first + count, -1].astype(np.int32) for first, count in firsts]
    return SceneGraph(graphs[0].schema, tuple(table for graph in graphs for table in graph.tables)), id_maps

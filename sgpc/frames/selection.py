"""Choosing points by class, layer, node and box."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from numbers import Integral
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from sgpc.cloud import PointCloud
from sgpc.frames.chunks import Summary
from sgpc.graph import SceneGraph, class_layers
from sgpc.schema import as_schema, layer_id

Names: TypeAlias = str | int | Iterable[str | int] | None


@dataclass(frozen=True, eq=False)
class Selection:
    """A point is chosen if it passes every test that is not None. A missed shot passes none."""

    classes: frozenset[int] | None = None
    layers: frozenset[int] | None = None
    nodes: frozenset[int] | None = None
    box: np.ndarray | None = None  # (2, 3), ends included.
    node_table: np.ndarray | None = None  # Whether each node passes `layers` and `nodes`, then False for id -1.
    _implied: frozenset[int] | None = None

    @classmethod
    def of(
        cls,
        cloud: PointCloud,
        *,
        classes: Names = None,
        layers: Names = None,
        nodes: Any = None,
        box: ArrayLike | None = None,
    ) -> "Selection":
        """`cloud` supplies the class names."""
        if classes is not None and cloud.labels is None:
            raise ValueError("cannot select by class: the cloud has no labels")
        try:
            corners = None if box is None else np.array(box, np.float64)
        except (ValueError, TypeError):
            corners = np.empty(0)
        if corners is not None and (corners.shape != (2, 3) or not (corners[0] <= corners[1]).all()):
            raise ValueError(f"box must be ((xmin, ymin, zmin), (xmax, ymax, zmax)), not {box!r}")
        return cls(_ids(classes, as_schema(cloud.schema).id_of), _ids(layers, layer_id), _ids(nodes, _node_id), corners)

    @property
    def is_everything(self) -> bool:
        return self.classes is None and self.layers is None and self.nodes is None and self.box is None

    def within(self, graph: SceneGraph | None) -> "Selection":
        """The same choice, ready for the points of this graph, and with the classes that it implies."""
        if graph is None or self.node_table is not None or (self.layers is None and self.nodes is None):
            return self
        if unknown := sorted(node for node in self.nodes or () if not 0 <= node < len(graph.nodes)):
            raise ValueError(f"no node {unknown[0]}; the graph has nodes 0 to {len(graph.nodes) - 1}")
        chosen = [
            node
            for node in graph.nodes
            if (self.layers is None or node.layer in self.layers) and (self.nodes is None or node.id in self.nodes)
        ]
        table = np.zeros(len(graph.nodes) + 1, bool)
        table[[node.id for node in chosen]] = True
        implied: Any = frozenset(node.label for node in chosen if node.point_count)
        return replace(self, node_table=table, _implied=None if None in implied else implied)

    def may_touch(self, chunk: Summary) -> bool:
        if chunk.classes and any(own is not None and not own & chunk.classes for own in (self.classes, self._implied)):
            return False
        if self.box is None or chunk.bounds is None:
            return True
        return bool((chunk.bounds[0] <= self.box[1]).all() and (self.box[0] <= chunk.bounds[1]).all())

    def mask(self, cloud: PointCloud) -> np.ndarray:
        chosen, table = cloud.valid, self.within(cloud.graph).node_table
        if self.classes is not None:
            chosen &= _has_class(cloud, self.classes)
        if table is not None:
            chosen &= table[cloud.node_ids]
        elif self.nodes is not None:
            raise ValueError("cannot select by node: the cloud has no graph")
        elif self.layers is not None:
            if cloud.labels is None:
                raise ValueError("cannot select by layer: the cloud has neither labels nor a graph")
            chosen &= _has_class(cloud, [key for key, layer in class_layers(cloud).items() if layer in self.layers])
        if self.box is not None:
            for values, low, high in zip(cloud.points.T, *self.box, strict=True):
                chosen &= (low <= values) & (values <= high)
        return chosen


def _has_class(cloud: PointCloud, classes: Iterable[int]) -> np.ndarray:
    assert cloud.labels is not None
    ids, span = as_schema(cloud.schema).class_ids(cloud.labels), np.iinfo(cloud.labels.dtype)
    return np.isin(ids, np.array([key for key in classes if span.min <= key <= span.max], ids.dtype))


def _node_id(node: Any) -> int:
    if not isinstance(getattr(node, "id", node), Integral):
        raise TypeError(f"nodes takes nodes of the graph or their ids, not {node!r}")
    return int(getattr(node, "id", node))


def _ids(names: Any, to_id: Any) -> frozenset[int] | None:
    if names is None:
        return None
    is_one = isinstance(names, str | Integral) or hasattr(names, "id")
    return frozenset(map(to_id, [names] if is_one else names))

"""Choosing points by class, layer, node and box."""

from collections.abc import Iterable
from dataclasses import dataclass
from numbers import Integral
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from sgpc.cloud import PointCloud
from sgpc.frames.chunks import Summary
from sgpc.graph import class_layers
from sgpc.schema import as_schema, layer_id

Names: TypeAlias = str | int | Iterable[str | int] | None


@dataclass(frozen=True)
class Selection:
    """A point is chosen if it passes every test that is not None. A missed shot passes none."""

    classes: frozenset[int] | None = None
    layers: frozenset[int] | None = None
    nodes: frozenset[int] | None = None
    box: np.ndarray | None = None  # (2, 3), ends included.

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
        corners = None if box is None else np.array(box, np.float64)
        if corners is not None and (corners.shape != (2, 3) or not (corners[0] <= corners[1]).all()):
            raise ValueError(f"box must be ((xmin, ymin, zmin), (xmax, ymax, zmax)), not {box!r}")
        return cls(_ids(classes, as_schema(cloud.schema).id_of), _ids(layers, layer_id), _ids(nodes, _node_id), corners)

    @property
    def is_everything(self) -> bool:
        return self.classes is None and self.layers is None and self.nodes is None and self.box is None

    def may_touch(self, chunk: Summary) -> bool:
        if self.classes is not None and chunk.classes is not None and not self.classes & chunk.classes:
            return False
        if self.box is None or chunk.bounds is None:
            return True
        return bool((chunk.bounds[0] <= self.box[1]).all() and (self.box[0] <= chunk.bounds[1]).all())

    def mask(self, cloud: PointCloud) -> np.ndarray:
        chosen = cloud.valid
        class_ids = None if cloud.labels is None else as_schema(cloud.schema).class_ids(cloud.labels)
        if self.classes is not None:
            chosen &= np.isin(class_ids, list(self.classes))
        if self.layers is not None and cloud.graph is not None:
            chosen &= np.isin(cloud.node_ids, [node.id for node in cloud.graph.nodes if node.layer in self.layers])
        elif self.layers is not None:
            if class_ids is None:
                raise ValueError("cannot select by layer: the cloud has neither labels nor a graph")
            chosen &= np.isin(class_ids, [key for key, layer in class_layers(cloud).items() if layer in self.layers])
        if self.nodes is not None:
            if cloud.graph is None:
                raise ValueError("cannot select by node: the cloud has no graph")
            if unknown := sorted(self.nodes - set(range(len(cloud.graph.nodes)))):
                raise ValueError(f"no node {unknown[0]}; the graph has nodes 0 to {len(cloud.graph.nodes) - 1}")
            chosen &= np.isin(cloud.node_ids, list(self.nodes))
        if self.box is not None:
            for values, low, high in zip(cloud.points.T, *self.box, strict=True):
                chosen &= (low <= values) & (values <= high)
        return chosen


def _node_id(node: Any) -> int:
    return int(getattr(node, "id", node))


def _ids(names: Any, to_id: Any) -> frozenset[int] | None:
    if names is None:
        return None
    is_one = isinstance(names, str | Integral) or hasattr(names, "id")
    return frozenset(map(to_id, [names] if is_one else names))

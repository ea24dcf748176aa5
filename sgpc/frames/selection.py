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
from sgpc.schema import AGENTS, Schema, as_schema, layer_id

Names: TypeAlias = str | int | Iterable[str | int] | None

MOVING = "moving"  # Stands for every class whose name starts with it.
ON_ROAD = "agents-on-road"  # Stands for the nodes of agents whose terrain is one of ROADS.
ROADS = ("road", "lane-marking", "driveable-surface", "road-surface")


@dataclass(frozen=True, eq=False)
class Selection:
    """A point is chosen if it passes every test that is not None, and none of `dropped`. A missed shot passes none."""

    classes: frozenset[int] | None = None
    layers: frozenset[int] | None = None
    nodes: frozenset[int | str] | None = None
    box: np.ndarray | None = None  # (2, 3), ends included.
    dropped: tuple["Selection", ...] = ()
    attributes: frozenset[str] | None = None  # Those to decode, if not all.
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
        drop_classes: Names = None,
        drop_layers: Names = None,
        drop_nodes: Any = None,
        attributes: str | Iterable[str] | None = None,
    ) -> "Selection":
        """`cloud` supplies the names of classes and attributes."""
        if classes is not None and cloud.labels is None:
            raise ValueError("cannot select by class: the cloud has no labels")
        try:
            corners = None if box is None else np.array(box, np.float64)
        except (ValueError, TypeError):
            corners = np.empty(0)
        if corners is not None and corners.shape == (2, 2):
            corners = np.column_stack([corners, [-np.inf, np.inf]])
        if corners is not None and (corners.shape != (2, 3) or not (corners[0] <= corners[1]).all()):
            raise ValueError(f"box must be ((xmin, ymin, zmin), (xmax, ymax, zmax)), with or without z, not {box!r}")
        unwanted: Any = {"classes": drop_classes, "layers": drop_layers, "nodes": drop_nodes}
        dropped = tuple(cls.of(cloud, **{kind: names}) for kind, names in unwanted.items() if names is not None)
        class_ids = _class_ids(classes, as_schema(cloud.schema))
        wanted = _ids(attributes, str)
        if wanted:
            cloud.without(*sorted(wanted))  # Raises for a name that the cloud lacks.
        return cls(class_ids, _ids(layers, layer_id), _ids(nodes, _node_id), corners, dropped, wanted)

    def fields(self, cloud: PointCloud) -> PointCloud:
        """`cloud` less the attributes that are not wanted."""
        return cloud if self.attributes is None else cloud.without(*cloud.attributes.keys() - self.attributes)

    @property
    def is_everything(self) -> bool:
        """Whether it chooses every row."""
        return self._has_no_test and not self.dropped

    @property
    def _has_no_test(self) -> bool:
        return self.classes is None and self.layers is None and self.nodes is None and self.box is None

    def within(self, graph: SceneGraph | None) -> "Selection":
        """The same choice, ready for the points of this graph, and with the classes that it implies."""
        ready = replace(self, dropped=tuple(part.within(graph) for part in self.dropped))
        if graph is None or self.node_table is not None or (self.layers is None and self.nodes is None):
            return ready
        nodes = {node for node in self.nodes or () if isinstance(node, int)}
        nodes |= _agents_on_road(graph) if ON_ROAD in (self.nodes or ()) else set()
        if unknown := sorted(node for node in nodes if not 0 <= node < len(graph.nodes)):
            raise ValueError(f"no node {unknown[0]}; the graph has nodes 0 to {len(graph.nodes) - 1}")
        chosen = [
            node
            for node in graph.nodes
            if (self.layers is None or node.layer in self.layers) and (self.nodes is None or node.id in nodes)
        ]
        table = np.zeros(len(graph.nodes) + 1, bool)
        table[[node.id for node in chosen]] = True
        implied: Any = frozenset(node.label for node in chosen if node.point_count)
        return replace(ready, node_table=table, _implied=None if None in implied else implied)

    def may_touch(self, chunk: Summary) -> bool:
        if chunk.classes and any(own is not None and not own & chunk.classes for own in (self.classes, self._implied)):
            return False
        if self.box is None or chunk.bounds is None:
            return True
        return bool((chunk.bounds[0] <= self.box[1]).all() and (self.box[0] <= chunk.bounds[1]).all())

    def mask(self, cloud: PointCloud) -> np.ndarray:
        chosen = np.ones(len(cloud), bool) if self._has_no_test else cloud.valid
        for part in self.dropped:
            chosen &= ~part.mask(cloud)
        table = self.within(cloud.graph).node_table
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
                with np.errstate(invalid="ignore"):  # A missed shot may be a signalling NaN.
                    chosen &= (low <= values) & (values <= high)
        return chosen


def _has_class(cloud: PointCloud, classes: Iterable[int]) -> np.ndarray:
    assert cloud.labels is not None
    ids, span = as_schema(cloud.schema).class_ids(cloud.labels), np.iinfo(cloud.labels.dtype)
    return np.isin(ids, np.array([key for key in classes if span.min <= key <= span.max], ids.dtype))


def _class_ids(names: Names, schema: Schema) -> frozenset[int] | None:
    def ids_of(name: Any) -> frozenset[int]:
        if str(name).strip().lower() != MOVING:
            return frozenset([schema.id_of(name)])
        if moving := frozenset(known.id for known in schema.classes if known.name.lower().startswith(MOVING)):
            return moving
        raise ValueError(f"no class of the schema says that it is moving; the nodes {ON_ROAD!r} are a rough guess")

    groups = _ids(names, ids_of)
    return None if groups is None else frozenset().union(*groups)


def _agents_on_road(graph: SceneGraph) -> set[int]:
    """The paper's rule for what moves."""
    roads = [known.id for known in graph.schema.classes if known.name.lower() in ROADS]
    if not roads:
        raise ValueError(f"{ON_ROAD} needs labels whose schema has a class named {' or '.join(ROADS)}")
    nodes = graph.nodes
    return {child for parent, child in graph.edges if nodes[child].layer == AGENTS and nodes[parent].label in roads}


def _node_id(node: Any) -> int | str:
    if isinstance(node, str) and node.strip().lower() == ON_ROAD:
        return ON_ROAD
    if not isinstance(getattr(node, "id", node), Integral):
        raise TypeError(f"nodes takes nodes of the graph, their ids or {ON_ROAD!r}, not {node!r}")
    return int(getattr(node, "id", node))


def _ids(names: Any, to_id: Any) -> frozenset[Any] | None:
    if names is None:
        return None
    is_one = isinstance(names, str | Integral) or hasattr(names, "id")
    return frozenset(map(to_id, [names] if is_one else names))

"""A graph from a labelled cloud, and to and from its bytes."""

from typing import Any

from sgpc import _core
from sgpc.cloud import PointCloud
from sgpc.graph.scene import SceneGraph, checked_cloud
from sgpc.graph.table import NodeTable
from sgpc.parallel import thread_count
from sgpc.schema import SchemaLike, as_schema


def build_graph(cloud: PointCloud, *, threads: int | None = None) -> SceneGraph:
    """The scene graph of a cloud. `graph.assign(cloud)` gives each point's node."""
    fitted = _core.graph.fit(checked_cloud(cloud), 0.0)
    return _graph(cloud.schema, _core.graph.settle(fitted, cloud, thread_count(threads)))


def fit_graph(cloud: PointCloud, *, margin: float = 0.0) -> SceneGraph:
    """A first graph, with loose boxes. `settle` tightens them on points that lie within `margin` of these."""
    return _graph(cloud.schema, _core.graph.fit(cloud, margin))


def class_layers(cloud: PointCloud) -> dict[int, int]:
    """The layer of each class in the cloud, as its graph's `layer_of` would give it."""
    return _core.graph.class_layers(cloud)


def dump_graph(graph: SceneGraph) -> bytes:
    return _core.graph.dump(graph.table)


def load_graph(data: bytes | memoryview, schema: SchemaLike) -> SceneGraph:
    return _graph(schema, _core.graph.load(data))


def _graph(schema: SchemaLike, native: tuple[Any, ...]) -> SceneGraph:
    return SceneGraph(as_schema(schema), (NodeTable.of(native),))

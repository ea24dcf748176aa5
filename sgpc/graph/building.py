"""From a labelled cloud to its graph."""

from typing import NamedTuple

import numpy as np

from sgpc import _graph
from sgpc.cloud import PointCloud
from sgpc.graph.lattice import Lattice, choose_lattice
from sgpc.graph.scene import SceneGraph, checked_cloud
from sgpc.graph.table import MAX_BOXES, MAX_CLASSES, NodeTable, as_int64
from sgpc.schema import TERRAIN, Schema, as_schema

POINTS_PER_BOX = 1200  # A box takes about 9 bytes, so this holds a graph near 0.07 bits a point.
MIN_BOX_BUDGET = 64
MAX_MARGIN = 2.0**20  # Steps.
UNKNOWN = 0  # Asks the extension for a class's layer.


def build_graph(cloud: PointCloud, *, threads: int | None = None) -> SceneGraph:
    """The scene graph of a cloud. `graph.assign(cloud)` gives each point's node."""
    return fit_graph(checked_cloud(cloud)).settle(cloud, threads)[0]


def fit_graph(cloud: PointCloud, *, margin: float = 0.0) -> SceneGraph:
    """Roomy boxes and edges, to be settled on points that lie within `margin` of these. One thread does it."""
    schema, lattice = as_schema(cloud.schema), choose_lattice(cloud)
    census = _census(cloud, schema)
    rows, layers = _scene(cloud, schema, lattice, census).fit(
        as_int64(census.common),
        census.layers,
        min(margin / min(lattice.step), MAX_MARGIN),
        min(max(len(cloud) // POINTS_PER_BOX, MIN_BOX_BUDGET), MAX_BOXES),
        len(set(lattice.step)) == 1,
    )
    return SceneGraph(schema, (NodeTable(lattice, census.common, tuple(layers), rows),))


def class_layers(cloud: PointCloud) -> dict[int, int]:
    """The layer of each class in the cloud, as its graph's `layer_of` would give it."""
    schema = as_schema(cloud.schema)
    census = _census(cloud, schema)
    layers = census.layers
    if UNKNOWN in layers:
        layers = _scene(cloud, schema, choose_lattice(cloud), census).guess_layers(as_int64(census.common), layers)
    listed = {known.id: known.layer for known in schema.classes}
    rare = {label: listed.get(label, TERRAIN) for label in census.rare.tolist()}
    return dict(zip(census.common, layers, strict=True)) | rare


class _Census(NamedTuple):
    class_ids: np.ndarray | None  # (N,) int64
    common: tuple[int, ...]  # The classes that get nodes, in ascending order.
    layers: list[int]  # Theirs, by the schema.
    rare: np.ndarray


def _census(cloud: PointCloud, schema: Schema) -> _Census:
    if cloud.labels is None:
        return _Census(None, (), [], np.zeros(0, np.int64))
    class_ids = schema.class_ids(cloud.labels).astype(np.int64, copy=False)
    found, counts = _graph.count_labels(class_ids).T
    ranked = found[np.argsort(-counts, kind="stable")].astype(cloud.labels.dtype)
    common = tuple(sorted(ranked[:MAX_CLASSES].tolist()))
    listed = {known.id: known.layer for known in schema.classes}
    return _Census(class_ids, common, [listed.get(label, UNKNOWN) for label in common], ranked[MAX_CLASSES:])


def _scene(cloud: PointCloud, schema: Schema, lattice: Lattice, census: _Census) -> _graph.Scene:
    instances = cloud.attributes.get("instance")
    if instances is None or instances.ndim != 1 or instances.dtype.kind not in "iu":
        instances = None if cloud.labels is None else schema.instance_ids(cloud.labels)
    return lattice.scene(cloud, census.class_ids, instances)

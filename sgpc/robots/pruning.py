"""Leaving out classes, layers and nodes before a cloud is encoded."""

from dataclasses import replace
from typing import Any

from sgpc.cloud import PointCloud
from sgpc.frames.selection import Names, Selection
from sgpc.graph import fit_graph


def prune(cloud: PointCloud, *, classes: Names = None, layers: Names = None, nodes: Any = None) -> PointCloud:
    """The cloud less every point of these classes, layers or nodes.

    The class "moving" stands for every class whose name starts with "moving". The nodes "agents-on-road" are the
    vehicles and people that stand on a road, which is the paper's guess at what moves.
    Node ids are those of the cloud's own graph, or else of `build_graph`.
    """
    if not isinstance(cloud, PointCloud):
        raise TypeError(f"prune takes a PointCloud, not {type(cloud).__name__}; use PointCloud(points, labels, schema)")
    selection = Selection.of(cloud, drop_classes=classes, drop_layers=layers, drop_nodes=nodes)
    with_nodes = cloud
    if cloud.graph is None and nodes is not None:
        graph, node_ids = fit_graph(cloud).settle(cloud)
        with_nodes = replace(cloud, graph=graph, node_ids=node_ids)
    elif cloud.graph is not None and cloud.node_ids is None:
        with_nodes = replace(cloud, node_ids=cloud.graph.assign(cloud))
    return cloud[selection.mask(with_nodes)]

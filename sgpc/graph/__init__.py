"""The scene graph: what is in a cloud, as labelled boxes in layers."""

from sgpc.graph.building import build_graph, class_layers, dump_graph, fit_graph, load_graph
from sgpc.graph.scene import Node, SceneGraph, merge_graphs

__all__ = ["Node", "SceneGraph", "build_graph", "class_layers", "dump_graph", "fit_graph", "load_graph", "merge_graphs"]

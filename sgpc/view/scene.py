"""What a picture or a viewer shows of a cloud: points with colours, and the graph's boxes and edges."""

import colorsys
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from sgpc.cloud import PointCloud
from sgpc.graph import Node, SceneGraph
from sgpc.metrics import nearest_distances
from sgpc.schema import TERRAIN, as_schema
from sgpc.text import printable

# The first word found in a class's name gives its colour, so that like things look alike in every schema.
COLOURS = {
    "unlabeled": "b8b8b8", "classified": "b8b8b8", "noise": "e040c0", "outlier": "e040c0", "marking": "f4f0d8",
    "road": "7c8290", "driveable": "7c8290", "parking": "b08fb8", "sidewalk": "d8b8c8", "terrain": "b4cc78",
    "other-ground": "a87858", "ground": "c8b088", "floor": "c8b088", "water": "58a8e0", "building": "f0b858",
    "manmade": "f0b858", "wall": "f0d8a8", "fence": "d87838", "low-veg": "b4cc78", "medium-veg": "78b858",
    "vegetation": "3c9850", "trunk": "805028", "pole": "f0d800", "sign": "e82828", "cycl": "20c8c8",
    "person": "f03890", "adult": "f03890", "truck": "6848c8", "bus": "9050e0", "car": "3880f0",
    "ceiling": "dcdce4", "clutter": "98a0a8", "window": "58a8e0", "table": "3c9850",
    "column": "d87838", "sofa": "20c8c8",
}  # fmt: skip
RAMP = np.array([[48, 60, 150], [40, 150, 200], [110, 200, 130], [250, 215, 70], [225, 50, 40]])
LEGEND_CLASSES = 20
LONGEST_NAME = 30  # Letters.
UP = np.array([0.0, 0.0, 1.0])


@dataclass
class Scene:
    points: np.ndarray  # (N, 3) float64, in one unit along all axes
    colours: np.ndarray  # (N, 3) uint8
    summary: str  # What the colours stand for, in a few words.
    legend: dict[str, np.ndarray] = field(default_factory=dict)  # The commonest classes' colours.
    ramp: tuple[str, float, float] | None = None  # Or what the ramp stands for, and its two ends.
    nodes: list[Node] = field(default_factory=list)  # Indexed by id.
    edges: list[tuple[int, int]] = field(default_factory=list)
    boxed: list[Node] = field(default_factory=list)  # The nodes whose boxes are drawn.

    @property
    def tops(self) -> np.ndarray:
        """The middle of the top of each node's bounds, where its edge starts."""
        return np.array([node.center + UP * (abs(node.rotation[2]) @ node.extent / 2) for node in self.nodes])

    @property
    def terrain(self) -> list[int]:
        """These nodes span the cloud, so they are drawn as dots above it, under the frame's."""
        return [child for parent, child in self.edges if parent == 0]


def scene_of(
    cloud: PointCloud, graph: SceneGraph | None = None, against: PointCloud | None = None, hidden: Sequence[str] = ()
) -> Scene:
    """Coloured by the distance to `against` if that is given, else by class, else by height. `hidden` names classes."""
    schema, keep = as_schema(cloud.schema), cloud.valid
    hidden_ids = [schema.id_of(name) for name in hidden]
    if hidden_ids:
        if cloud.labels is None:
            raise ValueError("the cloud has no labels, so no class can be hidden")
        keep &= ~np.isin(schema.class_ids(cloud.labels), hidden_ids)
    cloud = cloud[keep]
    scale = cloud.metres_per_unit if cloud.unit == "deg" else np.ones(3)
    unit = "m" if cloud.unit in (None, "deg") else cloud.unit
    points = cloud.points * scale
    if against is not None:
        if not against.valid.any():
            raise ValueError("the original has no points to measure against")
        errors = nearest_distances(points, against.points * scale)
        scene = _ramped(points, errors, f"distance to the original, {unit}", 0.0, _percentile(errors, 99.5))
        scene.summary = (
            f"by distance: median {_percentile(errors, 50):.3g} {unit}, largest {errors.max(initial=0):.3g} {unit}"
        )
    elif cloud.labels is not None and len(cloud):
        scene = _classed(points, cloud)
    else:
        heights = points[:, 2]
        scene = _ramped(points, heights, f"height, {unit}", _percentile(heights, 1), _percentile(heights, 99))
    if graph is not None:
        scene.nodes = [node._replace(center=node.center * scale, extent=node.extent * scale) for node in graph.nodes]
        # A remainder's box spans the whole cloud and says nothing.
        scene.boxed = [n for n in scene.nodes if n.layer > TERRAIN and not n.is_remainder and n.label not in hidden_ids]
        shown = {node.id for node in scene.boxed}
        shown |= {parent for parent, child in graph.edges if child in shown}
        shown |= {node.id for node in graph.nodes if node.layer == TERRAIN and node.point_count}
        scene.edges = [edge for edge in graph.edges if edge[1] in shown]
        scene.summary += f", boxes: {len(scene.boxed):,}"
    return scene


def caption(name: str, longest: int = LONGEST_NAME) -> str:
    """A name from a file as one short line."""
    text = printable(name[: longest + 1])
    return text if len(text) <= longest else text[: longest - 1] + "…"


def colour_of(name: str, label: int | None) -> np.ndarray:
    if known := next((code for word, code in COLOURS.items() if word in name.lower()), None):
        return np.frombuffer(bytes.fromhex(known), np.uint8)
    hue = (label or 0) * 0.618034 % 1  # The golden ratio keeps neighbouring ids far apart.
    return (np.array(colorsys.hsv_to_rgb(hue, 0.6 * (label is not None), 0.85)) * 255).astype(np.uint8)


def _classed(points: np.ndarray, cloud: PointCloud) -> Scene:
    schema = as_schema(cloud.schema)
    ids, rows, counts = np.unique(schema.class_ids(np.asarray(cloud.labels)), return_inverse=True, return_counts=True)
    names = [schema.name_of(label) for label in ids.tolist()]
    palette = np.array([*map(colour_of, names, ids.tolist())])
    legend = {caption(names[row]): palette[row] for row in np.argsort(-counts)[:LEGEND_CLASSES]}
    return Scene(points, palette[rows], "by class", legend)


def _ramped(points: np.ndarray, values: np.ndarray, title: str, low: float, high: float) -> Scene:
    high = high if high > low else low + 1
    stops = np.linspace(low, high, len(RAMP))
    colours = np.column_stack([np.interp(values, stops, channel) for channel in RAMP.T]).astype(np.uint8)
    return Scene(points, colours, f"by {title.partition(',')[0]}", ramp=(title, low, high))


def _percentile(values: np.ndarray, rank: float) -> float:
    return float(np.percentile(values, rank, method="nearest")) if len(values) else 0.0

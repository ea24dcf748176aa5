"""What a picture or a viewer shows of a cloud: points with colours, and the graph's boxes and edges."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from sgpc.cloud import PointCloud
from sgpc.graph import Node, SceneGraph
from sgpc.metrics import nearest_distances
from sgpc.schema import TERRAIN, as_schema
from sgpc.view.colouring import Colouring, colouring_of, percentile, ramped

UP = np.array([0.0, 0.0, 1.0])
BESIDE_THE_CAMERA = 10  # Degrees. From the camera's own place, depth would not show.

# For each of a cloud's axes, the rotation that makes it point up. Rows are the scene's axes.
UPRIGHT = {
    "z": ((1, 0, 0), (0, 1, 0), (0, 0, 1)),
    "-z": ((1, 0, 0), (0, -1, 0), (0, 0, -1)),
    "y": ((1, 0, 0), (0, 0, -1), (0, 1, 0)),
    "-y": ((1, 0, 0), (0, 0, 1), (0, -1, 0)),
    "x": ((0, 1, 0), (0, 0, 1), (1, 0, 0)),
    "-x": ((0, 1, 0), (0, 0, -1), (-1, 0, 0)),
}


@dataclass
class Scene:
    points: np.ndarray  # (N, 3) float64, with z up
    unit: str  # Along all axes.
    colouring: Colouring
    azimuth: float | None = None  # Degrees: from where it is best seen, if the cloud tells.
    pose: np.ndarray = field(default_factory=lambda: np.eye(4))  # From `points` to the world.
    nodes: list[Node] = field(default_factory=list)  # Indexed by id.
    edges: list[tuple[int, int]] = field(default_factory=list)
    boxed: list[Node] = field(default_factory=list)  # The nodes that have a box to draw.

    @property
    def tops(self) -> np.ndarray:
        """The middle of the top of each node's bounds, where its edge starts."""
        return np.array([node.center + UP * (abs(node.rotation[2]) @ node.extent / 2) for node in self.nodes])

    @property
    def terrain(self) -> list[int]:
        """These nodes span the cloud, so they are drawn as dots above it, under the frame's."""
        return [child for parent, child in self.edges if parent == 0]


def scene_of(
    cloud: PointCloud,
    graph: SceneGraph | None = None,
    against: PointCloud | None = None,
    hidden: Sequence[str] = (),
    colour: str = "auto",
    up: str | None = None,
) -> Scene:
    """Coloured by the distance to `against` if that is given. `hidden` names classes, and `up` an axis of the cloud."""
    is_from_a_camera = up is None and _is_from_a_camera(cloud)
    up = "-y" if is_from_a_camera else (up or "z").lower()
    if up not in UPRIGHT:
        raise ValueError(f"unknown axis {up!r}; use {', '.join(UPRIGHT)}")
    schema, keep = as_schema(cloud.schema), cloud.valid
    hidden_ids = [schema.id_of(name) for name in hidden]
    if hidden_ids:
        if cloud.labels is None:
            raise ValueError("the cloud has no labels, so no class can be hidden")
        keep &= ~np.isin(schema.class_ids(cloud.labels), hidden_ids)
    cloud = cloud[keep]
    scale = cloud.metres_per_unit if cloud.unit == "deg" else np.ones(3)
    unit = "m" if cloud.unit in (None, "deg") else str(cloud.unit)
    upright = np.array(UPRIGHT[up], np.float64)
    points = cloud.points * scale @ upright.T
    if against is None:
        scene = Scene(points, unit, colouring_of(cloud, points, unit, colour))
    else:
        scene = Scene(points, unit, _by_error(points, against.points[against.valid] * scale @ upright.T, unit))
    scene.azimuth = BESIDE_THE_CAMERA if is_from_a_camera else None
    if cloud.pose is not None:
        # The pose is for the cloud's own axes. An axis that the user names is up in the world too.
        turn = np.eye(4)
        turn[:3, :3] = upright
        scene.pose = (cloud.pose if is_from_a_camera else turn @ cloud.pose) @ turn.T
    if graph is not None:
        _add_graph(scene, graph, scale, upright, hidden_ids)
    return scene


def _add_graph(scene: Scene, graph: SceneGraph, scale: np.ndarray, upright: np.ndarray, hidden_ids: list[int]) -> None:
    scene.nodes = [
        node._replace(
            center=upright @ (node.center * scale), extent=node.extent * scale, rotation=upright @ node.rotation
        )
        for node in graph.nodes
    ]
    # A remainder's box spans the whole cloud and says nothing.
    scene.boxed = [n for n in scene.nodes if n.layer > TERRAIN and not n.is_remainder and n.label not in hidden_ids]
    shown = {node.id for node in scene.boxed}
    shown |= {parent for parent, child in graph.edges if child in shown}
    shown |= {node.id for node in graph.nodes if node.layer == TERRAIN and node.point_count}
    scene.edges = [edge for edge in graph.edges if edge[1] in shown]


def _is_from_a_camera(cloud: PointCloud) -> bool:
    """An image of points that all lie ahead along z. Cameras have y pointing down."""
    if cloud.shape is None or min(cloud.shape) < 2 or not cloud.valid.any():
        return False
    x, y, z = cloud.points[cloud.valid].T
    return bool(np.mean(np.maximum(abs(x), abs(y)) < 2 * z) > 0.99)


def _by_error(points: np.ndarray, original: np.ndarray, unit: str) -> Colouring:
    if len(original) == 0:
        raise ValueError("the original has no points to measure against")
    errors = nearest_distances(points, original)
    colouring = ramped(errors, f"distance to the original, {unit}", 0.0, percentile(errors, 99.5))
    median, largest = percentile(errors, 50), errors.max(initial=0)
    colouring.summary = f"by distance: median {median:.3g} {unit}, largest {largest:.3g} {unit}"
    return colouring

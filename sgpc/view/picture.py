"""Scenes as a picture file."""

import warnings
from collections.abc import Mapping
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np

from sgpc.view.camera import Camera
from sgpc.view.figure import DPI, new_figure
from sgpc.view.scene import RAMP, Scene, caption, colour_of

CORNERS = np.array(list(product((-0.5, 0.5), repeat=3)))
BOX_LINES = np.array([(corner, corner | bit) for corner in range(8) for bit in (1, 2, 4) if not corner & bit])
SKY = 90  # Pixels above the cloud, for the frame and the terrain.
NAMED_TERRAIN = 12  # More names would cover each other.
LONGEST_TITLE = 100  # Letters.


def save_picture(
    path: Path, scenes: Mapping[str, Scene], azimuth: float | None = None, elevation: float = 35, zoom: float = 1
) -> None:
    """One panel under each title, all from the first one's point of view."""
    first, columns = next(iter(scenes.values())), min(len(scenes), 2)
    rows = -(-len(scenes) // columns)
    width, height = (1600, 950) if len(scenes) == 1 else (1000, 520)
    sky = SKY if first.edges else 0
    figure = new_figure(columns * width / DPI + 2, rows * ((height + sky) / DPI + 0.4))
    camera = Camera.facing(first.points, width, height, azimuth, elevation, zoom)
    for number, (title, scene) in enumerate(scenes.items(), 1):
        axes = figure.add_subplot(rows, columns, number)
        axes.imshow(camera.draw(scene.points, scene.colours), extent=(0, width, height, 0))
        axes.set_title(caption(title, LONGEST_TITLE), parse_math=False)
        axes.set(xlim=(0, width), ylim=(height, -sky))
        axes.set_axis_off()
        if scene.edges:
            _draw_graph(axes, camera, scene)
    _draw_key(figure, first)
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph|Matplotlib currently does not support")  # The picture shows as much.
        figure.savefig(path)


def _draw_graph(axes: Any, camera: Camera, scene: Scene) -> None:
    from matplotlib.collections import LineCollection
    from matplotlib.patches import Rectangle

    colours = np.array([colour_of(node.name, node.label) for node in scene.nodes]) / 255
    corners = [node.center + (CORNERS * node.extent) @ node.rotation.T for node in scene.boxed]
    lines = camera.project(np.reshape(corners, (-1, 8, 3)))[:, BOX_LINES, :2].reshape(-1, 2, 2)
    shades = np.repeat(colours[[node.id for node in scene.boxed]] * 0.65, len(BOX_LINES), axis=0)
    boxes = axes.add_collection(LineCollection([*lines], colors=shades, linewidths=0.7))
    boxes.set_clip_path(Rectangle((0, 0), camera.width, camera.height, transform=axes.transData))

    anchors, edges, floating = camera.project(scene.tops)[:, :2], np.array(scene.edges), [0, *scene.terrain]
    anchors[floating, 0] = np.r_[0.5, np.linspace(0.1, 0.9, len(floating) + 1)[1:-1]] * camera.width
    anchors[floating, 1] = np.r_[-0.7, [-0.15] * len(scene.terrain)] * SKY
    edges = edges[(abs(anchors[edges[:, 1]] / [camera.width, camera.height] - 0.5) < 0.5).all(1) | (edges[:, 0] == 0)]
    faintness = min(0.4, 40 / len(edges) + 0.03)
    axes.add_collection(
        LineCollection([*anchors[edges]], colors=colours[edges[:, 0]] * 0.6, linewidths=0.6, alpha=faintness)
    )
    axes.scatter(*anchors[floating].T, s=90, c=colours[floating], edgecolors="0.2", zorder=3)
    for node in floating[: NAMED_TERRAIN + 1]:
        name = caption(scene.nodes[node].name)
        axes.annotate(name, anchors[node], xytext=(0, 8), textcoords="offset points", ha="center", parse_math=False)


def _draw_key(figure: Any, scene: Scene) -> None:
    from matplotlib.cm import ScalarMappable
    from matplotlib.colors import LinearSegmentedColormap, Normalize
    from matplotlib.patches import Patch

    if scene.ramp:
        title, low, high = scene.ramp
        ramp = ScalarMappable(Normalize(low, high), LinearSegmentedColormap.from_list("", RAMP / 255))
        figure.colorbar(ramp, ax=figure.axes, label=title, shrink=0.6, extend="max")
        return
    patches = [Patch(color=tuple(colour / 255)) for colour in scene.legend.values()]
    for text in figure.legend(patches, [*scene.legend], loc="outside right center", frameon=False).get_texts():
        text.set_parse_math(False)

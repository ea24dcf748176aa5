"""Scenes as a picture file."""

import math
import warnings
from collections.abc import Mapping
from dataclasses import replace
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np

from sgpc.view.camera import Camera
from sgpc.view.colouring import RAMP, Colouring, caption, colour_of
from sgpc.view.figure import DPI, new_figure
from sgpc.view.scene import Scene

CORNERS = np.array(list(product((-0.5, 0.5), repeat=3)))
BOX_LINES = np.array([(corner, corner | bit) for corner in range(8) for bit in (1, 2, 4) if not corner & bit])
SKY = 90  # Pixels above the cloud, for the frame and the terrain.
NAMED_TERRAIN = 12  # More names would cover each other.
SMALLEST_BOX = 10  # Pixels across. A smaller one is a blot.
MOST_BOXES = 250  # In view. More would bury the points.
LONGEST_TITLE = 100  # Letters.


def save_picture(
    path: Path, scenes: Mapping[str, Scene], azimuth: float | None = None, elevation: float = 35, zoom: float = 1
) -> int:
    """One panel under each title, all from the first one's point of view. Returns the number of boxes drawn."""
    first, columns = next(iter(scenes.values())), min(len(scenes), 2)
    rows = math.ceil(len(scenes) / columns)
    width, height = (1600, 950) if len(scenes) == 1 else (1000, 520)
    azimuth = first.azimuth if azimuth is None else azimuth
    camera = Camera.facing(first.points, width, height, azimuth, elevation, zoom)
    scenes = {title: _readable(scene, camera) for title, scene in scenes.items()}
    sky = SKY if any(scene.edges for scene in scenes.values()) else 0
    figure = new_figure(columns * width / DPI + 2, rows * ((height + sky) / DPI + 0.4))
    for number, (title, scene) in enumerate(scenes.items(), 1):
        axes = figure.add_subplot(rows, columns, number)
        axes.imshow(camera.draw(scene.points, scene.colouring.colours), extent=(0, width, height, 0))
        axes.set_title(caption(title, LONGEST_TITLE), parse_math=False)
        axes.set(xlim=(0, width), ylim=(height, -sky))
        axes.set_axis_off()
        _draw_boxes(axes, camera, scene)
        if scene.edges:
            _draw_edges(axes, camera, scene)
        if len(scene.points) > 1:
            _draw_scale_bar(axes, camera, scene.unit)
    _draw_key(figure, first.colouring)
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph|Matplotlib currently does not support")  # The picture shows as much.
        figure.savefig(path)
    return sum(len(scene.boxed) for scene in scenes.values())


def _corners(camera: Camera, scene: Scene) -> np.ndarray:
    """(boxes, 8, 2), in pixels."""
    corners = [node.center + (CORNERS * node.extent) @ node.rotation.T for node in scene.boxed]
    return camera.project(np.reshape(corners, (-1, 8, 3)))[..., :2]


def _readable(scene: Scene, camera: Camera) -> Scene:
    """With only as much of its graph as can be told apart in the picture."""
    corners = _corners(camera, scene)
    low, high = corners.min(axis=1), corners.max(axis=1)
    is_in_view = ((high > 0) & (low < [camera.width, camera.height])).all(axis=1)
    is_shown = is_in_view & ((high - low).max(axis=1) >= SMALLEST_BOX)
    if np.count_nonzero(is_shown) > MOST_BOXES:
        return replace(scene, boxed=[], edges=[])
    boxed = [node for node, shown in zip(scene.boxed, is_shown, strict=True) if shown]
    ids = {node.id for node in boxed}
    edges = [(parent, child) for parent, child in scene.edges if parent == 0 or child in ids]
    return replace(scene, boxed=boxed, edges=edges if len(scene.terrain) <= NAMED_TERRAIN else [])


def _draw_scale_bar(axes: Any, camera: Camera, unit: str) -> None:
    """A round length of up to a fifth of the width. The camera has no perspective, so it holds across the picture."""
    pixels_per_unit = float(np.linalg.norm(camera.axes[0]))
    longest = camera.width / 5 / pixels_per_unit
    power = 10.0 ** math.floor(math.log10(longest))
    length = max(digit * power for digit in (1, 2, 5) if digit == 1 or digit * power <= longest)
    left, row = 20, camera.height - 15
    ends = [left, left + length * pixels_per_unit]
    axes.plot(ends, [row, row], color="white", linewidth=6, solid_capstyle="projecting")
    axes.plot(ends, [row, row], color="black", linewidth=2, marker="|", markersize=8)
    backing = {"facecolor": "white", "edgecolor": "none", "pad": 1}
    axes.text(sum(ends) / 2, row - 12, f"{length:g} {unit}", ha="center", bbox=backing)


def _draw_boxes(axes: Any, camera: Camera, scene: Scene) -> None:
    from matplotlib.collections import LineCollection
    from matplotlib.patches import Rectangle

    colours = np.reshape([colour_of(node.name, node.label) for node in scene.boxed], (-1, 3)) / 255
    lines = _corners(camera, scene)[:, BOX_LINES].reshape(-1, 2, 2)
    shades = np.repeat(colours * 0.65, len(BOX_LINES), axis=0)
    boxes = axes.add_collection(LineCollection([*lines], colors=shades, linewidths=0.7))
    boxes.set_clip_path(Rectangle((0, 0), camera.width, camera.height, transform=axes.transData))


def _draw_edges(axes: Any, camera: Camera, scene: Scene) -> None:
    from matplotlib.collections import LineCollection

    colours = np.array([colour_of(node.name, node.label) for node in scene.nodes]) / 255
    anchors = camera.project(scene.tops)[:, :2]
    edges = np.array(scene.edges)
    floating = [0, *scene.terrain]  # These are dots in the sky.
    anchors[floating, 0] = np.r_[0.5, np.linspace(0.1, 0.9, len(floating) + 1)[1:-1]] * camera.width
    anchors[floating, 1] = np.r_[-0.7, [-0.15] * len(scene.terrain)] * SKY
    ends_in_view = (abs(anchors[edges[:, 1]] / [camera.width, camera.height] - 0.5) < 0.5).all(1)
    edges = edges[ends_in_view | (edges[:, 0] == 0)]
    faintness = min(0.4, 40 / len(edges) + 0.03)
    axes.add_collection(
        LineCollection([*anchors[edges]], colors=colours[edges[:, 0]] * 0.6, linewidths=0.6, alpha=faintness)
    )
    axes.scatter(*anchors[floating].T, s=90, c=colours[floating], edgecolors="0.2", zorder=3)
    for node in floating:
        name = caption(scene.nodes[node].name)
        axes.annotate(name, anchors[node], xytext=(0, 8), textcoords="offset points", ha="center", parse_math=False)


def _draw_key(figure: Any, colouring: Colouring) -> None:
    from matplotlib.cm import ScalarMappable
    from matplotlib.colors import LinearSegmentedColormap, Normalize
    from matplotlib.patches import Patch

    if colouring.ramp:
        title, low, high = colouring.ramp
        ramp = ScalarMappable(Normalize(low, high), LinearSegmentedColormap.from_list("", RAMP / 255))
        figure.colorbar(ramp, ax=figure.axes, label=title, shrink=0.6, extend="max")
    if not colouring.legend:
        return
    patches = [Patch(color=tuple(colour / 255)) for colour in colouring.legend.values()]
    for text in figure.legend(patches, [*colouring.legend], loc="outside right center", frameon=False).get_texts():
        text.set_parse_math(False)

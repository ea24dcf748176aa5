"""Augmentation of whole scenes, before they are gridded. Each function returns new columns and alters none."""

from collections.abc import Callable, Collection
from typing import TypeAlias

import numpy as np

from sgpc.kernels import knn
from sgpc.segmentation.measurements import COLOURS, Columns

Rng: TypeAlias = np.random.Generator
Draw: TypeAlias = Callable[[], Columns]  # Gives a random scene: level at z = 0, with its rows shuffled.

SURVEY_POINTS = 140_000  # Gridded for one crop of a survey.
FEWEST_SURVEY_POINTS = 8000  # Left by thinning.

# The share of the scenes of each kind that gets each change.
STREET = {"spliced": 0.45, "fewer lasers": 0.12, "thinned": 0.25, "no intensity": 0.12}
AERIAL = {"thinned": 0.5, "strays": 0.15, "no returns": 0.3}
INDOOR = {"pasted into": 0.3, "denser": 0.12, "thinned": 0.4, "along the axes": 0.6, "no colour": 0.1}
PASTE_REACH = 35  # Metres from the sensor, along x plus along y.


def street(draw: Draw, movable: Collection[int], rng: Rng) -> Columns:
    """`movable` are the classes that may be pasted from one scene into another. The result may have no rows."""
    scene = _turned(draw(), rng.uniform(0, 2 * np.pi))
    if rng.random() < STREET["spliced"]:
        other, edge = _turned(draw(), rng.uniform(0, 2 * np.pi)), rng.uniform(-1, 1)
        ahead = _rows(scene, scene["x"] > edge * np.abs(scene["y"]))
        scene = _joined(ahead, _rows(other, other["x"] <= edge * np.abs(other["y"])))
    for _ in range(rng.choice(3, p=[0.4, 0.4, 0.2])):
        other = draw()
        other = _rows(
            other, np.isin(other["label"], list(movable)) & (np.abs(other["x"]) + np.abs(other["y"]) < PASTE_REACH)
        )
        scene = _joined(scene, _turned(other, rng.uniform(0, 2 * np.pi)))
    if rng.random() < STREET["fewer lasers"]:
        scene = _rows(scene, scene["ring"] % rng.integers(2, 5) == scene["ring"][:1] % 2)
    if rng.random() < STREET["thinned"]:
        scene = _rows(scene, rng.random(len(scene["x"]), np.float32) < rng.uniform(0.35, 1))
    scene = _warped(_stretched(scene, 0.25, 0.15, rng), 0.03, 60, rng)
    if rng.random() < STREET["no intensity"]:
        return _blanked(scene, "intensity")
    by_class = np.exp(rng.normal(0, 0.06, 256), dtype=np.float32)[scene["label"]]
    return scene | {"intensity": (np.abs(scene["intensity"]) * by_class) ** np.float32(np.exp(rng.normal(0, 0.15)))}


def aerial(draw: Draw, movable: Collection[int], rng: Rng) -> Columns:
    scene = draw()
    if rng.random() < AERIAL["thinned"]:
        count = len(scene["x"])
        scene = _rows(scene, slice(int(count * min(FEWEST_SURVEY_POINTS / count, 1) ** (rng.random() ** 1.5))))
    if len(scene["x"]) > SURVEY_POINTS:
        candidates = rng.integers(len(scene["x"]), size=200)
        labels = scene["label"][candidates]
        middle = candidates[np.argmax(labels == rng.choice(np.unique(labels)))]  # Rare classes as often as ground.
        scene = _rows(scene, nearest(scene["x"], scene["y"], middle, SURVEY_POINTS))
    scene = _stretched(_turned(scene, rng.uniform(0, 2 * np.pi)), 0.4, 0.35, rng)
    scene = _warped(_warped(scene, 0.35 * rng.random() ** 2, 200, rng), 0.15 * rng.random() ** 2, 35, rng)
    scene["z"] += rng.standard_normal(len(scene["z"]), np.float32) * 0.06 * rng.random() ** 2
    if rng.random() < AERIAL["strays"]:  # Echoes from under the ground and from birds.
        strays = rng.integers(len(scene["z"]), size=len(scene["z"]) // 3000)
        scene["z"][strays] += rng.normal(0, 15, len(strays))
        scene["label"] = scene["label"].copy()
        scene["label"][strays] = -1
    return _blanked(scene, "multiple", "passed") if rng.random() < AERIAL["no returns"] else scene


def indoor(draw: Draw, movable: Collection[int], rng: Rng) -> Columns:
    scene = _centred(draw())
    if rng.random() < INDOOR["pasted into"]:
        other = _turned(_centred(draw()), np.pi / 2 * rng.integers(4))
        inside = [(scene[axis].min() < other[axis]) & (other[axis] < scene[axis].max()) for axis in "xy"]
        chosen = np.isin(other["label"], [label for label in movable if rng.random() < 0.5])
        scene = _joined(scene, _rows(other, chosen & inside[0] & inside[1]))
    if rng.random() < INDOOR["denser"]:
        scene = _densified(scene, rng)
    elif rng.random() < INDOOR["thinned"]:
        scene = _rows(scene, rng.random(len(scene["x"])) < rng.uniform(0.5, 1))
    angle = np.pi / 2 * rng.integers(4) if rng.random() < INDOOR["along the axes"] else rng.uniform(0, 2 * np.pi)
    scene = _warped(_turned(_stretched(scene, 0.2, 0.08, rng), angle), 0.02 * rng.random(), 4, rng)
    if rng.random() < INDOOR["no colour"]:
        return _blanked(scene, *COLOURS)
    gamma, by_class = np.exp(rng.normal(0, 0.2)), rng.normal(0, 0.08, 256)
    for name in COLOURS:
        gain = np.exp(by_class + rng.normal(0, 0.02, 256) + rng.normal(0, 0.04))
        scene[name] = (np.abs(scene[name]) * gain[scene["label"]]) ** gamma
    return scene


def nearest(x: np.ndarray, y: np.ndarray, middle: int | np.integer, count: int) -> np.ndarray:
    """The `count` rows nearest to row `middle`, seen from above, in no order."""
    distances = (x - x[middle]) ** 2 + (y - y[middle]) ** 2
    return np.argpartition(distances, count)[:count] if count < len(x) else np.arange(len(x))


def _rows(scene: Columns, rows: np.ndarray | slice) -> Columns:
    rows = np.flatnonzero(rows) if isinstance(rows, np.ndarray) and rows.dtype == bool else rows
    return {name: values[rows] for name, values in scene.items()}


def _joined(first: Columns, second: Columns) -> Columns:
    return {name: np.concatenate([values, second[name]]) for name, values in first.items()}


def _blanked(scene: Columns, *names: str) -> Columns:
    return scene | {name: np.zeros_like(scene[name]) for name in names}


def _centred(scene: Columns) -> Columns:
    return scene | {axis: scene[axis] - scene[axis].mean() for axis in "xy"}


def _turned(scene: Columns, angle: float) -> Columns:
    cos, sin = float(np.cos(angle)), float(np.sin(angle))
    return scene | {"x": cos * scene["x"] - sin * scene["y"], "y": sin * scene["x"] + cos * scene["y"]}


def _stretched(scene: Columns, level: float, upright: float, rng: Rng) -> Columns:
    """By factors whose logarithms are within these limits, and half the time mirrored."""
    factors = np.exp(rng.uniform(-1, 1, 3) * [level, level, upright]) * [rng.choice([-1, 1]), 1, 1]
    return scene | {axis: scene[axis] * factor for axis, factor in zip("xyz", factors.tolist(), strict=True)}


def _warped(scene: Columns, slope: float, wavelength: float, rng: Rng) -> Columns:
    """On rolling ground, and moved against the grid."""
    z = scene["z"] + rng.random()
    for axis in "xy":
        frequency = 2 * np.pi / wavelength * rng.uniform(0.5, 2)
        z += slope * rng.random() / frequency * np.sin(frequency * scene[axis] + rng.uniform(0, 2 * np.pi))
    return scene | {"x": scene["x"] + rng.random(), "y": scene["y"] + rng.random(), "z": z}


def _densified(scene: Columns, rng: Rng) -> Columns:
    """With points between neighbours, as a scan that was never thinned has."""
    points = np.column_stack([scene[axis] for axis in "xyz"])
    near = knn(points, points, min(8, len(points)), threads=1)[1]
    farther = rng.integers(near.shape[1], size=3) // 2 + near.shape[1] // 2
    start, end = np.tile(near[:, 0], 3), near[:, farther].T.ravel()
    share = rng.uniform(0, 0.5, len(start)).astype(np.float32)
    between = {axis: scene[axis][start] * (1 - share) + scene[axis][end] * share for axis in "xyz"}
    return _joined(scene, _rows(scene, start) | between)

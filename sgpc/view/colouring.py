"""The colours of a cloud's points: by class, by their own RGB, or on a ramp of intensity, height or error."""

import colorsys
from dataclasses import dataclass, field

import numpy as np

from sgpc.cloud import PointCloud
from sgpc.io import colour
from sgpc.io.description import Description
from sgpc.io.export import Export
from sgpc.schema import as_schema
from sgpc.text import printable

MODES = ("auto", "class", "rgb", "intensity", "height")

# The first word found in a class's name gives its colour, so that like things look alike in every schema.
COLOURS = {
    "unlabeled": "b8b8b8", "classified": "b8b8b8", "noise": "e040c0", "outlier": "e040c0", "marking": "f4f0d8",
    "road": "7c8290", "driveable": "7c8290", "parking": "b08fb8", "sidewalk": "d8b8c8", "terrain": "b4cc78",
    "other-ground": "a87858", "ground": "c8b088", "floor": "c8b088", "water": "58a8e0", "building": "f0b858",
    "manmade": "f0b858", "wall": "f0d8a8", "fence": "d87838", "low-veg": "b4cc78", "medium-veg": "78b858",
    "vegetation": "3c9850", "trunk": "805028", "pole": "f0d800", "sign": "e82828", "cycl": "20c8c8",
    "person": "f03890", "adult": "f03890", "truck": "6848c8", "bus": "9050e0", "car": "3880f0",
    "ceiling": "dcdce4", "clutter": "98a0a8", "window": "58a8e0", "table": "3c9850",
    "column": "d87838", "overlap": "b8b8b8", "sofa": "20c8c8",
}  # fmt: skip
RAMP = np.array([[48, 60, 150], [40, 150, 200], [110, 200, 130], [250, 215, 70], [225, 50, 40]])
LEGEND_CLASSES = 20
LONGEST_NAME = 30  # Letters.
ONE_CLASS = 0.98  # Of the points. If the commonest class has more, classes show next to nothing.
FLAT = 0.04  # Height over width. Under this, height shows less than intensity does.


@dataclass
class Colouring:
    colours: np.ndarray  # (N, 3) uint8
    summary: str  # What they stand for, in a few words.
    legend: dict[str, np.ndarray] = field(default_factory=dict)  # The commonest classes' colours.
    ramp: tuple[str, float, float] | None = None  # Or what the ramp stands for, and its two ends.


def colouring_of(cloud: PointCloud, points: np.ndarray, unit: str, mode: str = "auto") -> Colouring:
    """`points` are the cloud's in `unit`, with z up. Under "auto" it is the first mode that shows something."""
    if mode not in MODES:
        raise ValueError(f"unknown colouring {mode!r}; use {', '.join(MODES)}")
    fields = Export(lambda: iter([cloud.attributes]), len(cloud), (), None, {}, Description(), None)
    found = {"class": cloud.labels, "rgb": _rgb(fields), "intensity": _intensity(fields), "height": points[:, 2]}
    mode = _suited(found, points) if mode == "auto" else mode
    if (values := found[mode]) is None:
        raise ValueError(f"the cloud has no {'labels' if mode == 'class' else mode}, so it cannot be coloured by that")
    if mode == "class":
        return _classed(cloud)
    if mode == "rgb":
        return Colouring(values, "by RGB")
    title = f"height, {unit}" if mode == "height" else mode
    return ramped(values, title, percentile(values, 1), percentile(values, 99))


def ramped(values: np.ndarray, title: str, low: float, high: float) -> Colouring:
    high = high if high > low else low + 1
    stops = np.linspace(low, high, len(RAMP))
    colours = np.column_stack([np.interp(values, stops, channel) for channel in RAMP.T]).astype(np.uint8)
    return Colouring(colours, f"by {title.partition(',')[0]}", ramp=(title, low, high))


def percentile(values: np.ndarray, rank: float) -> float:
    return float(np.percentile(values, rank, method="nearest")) if len(values) else 0.0


def caption(name: str, longest: int = LONGEST_NAME) -> str:
    """A name from a file as one short line."""
    text = printable(name[: longest + 1])
    return text if len(text) <= longest else text[: longest - 1] + "…"


def colour_of(name: str, label: int | None) -> np.ndarray:
    if known := next((code for word, code in COLOURS.items() if word in name.lower()), None):
        return np.frombuffer(bytes.fromhex(known), np.uint8)
    hue = (label or 0) * 0.618034 % 1  # The golden ratio keeps neighbouring ids far apart.
    return (np.array(colorsys.hsv_to_rgb(hue, 0.6 * (label is not None), 0.85)) * 255).astype(np.uint8)


def _suited(found: dict[str, np.ndarray | None], points: np.ndarray) -> str:
    def varies(mode: str) -> bool:
        values = found[mode]
        return values is not None and bool((values != values[:1]).any())

    if (labels := found["class"]) is not None and len(labels):
        commonest = np.unique(labels, return_counts=True)[1].max()
        if commonest <= ONE_CLASS * len(labels) or not (varies("rgb") or varies("intensity") or varies("height")):
            return "class"
    if varies("rgb"):
        return "rgb"
    *widths, height = (percentile(axis, 99) - percentile(axis, 1) for axis in points.T)
    return "intensity" if varies("intensity") and height < FLAT * max(widths) else "height"


def _rgb(fields: Export) -> np.ndarray | None:
    block = next(colour.as_8_bits(fields).blocks())
    if not all(name in block and block[name].dtype == np.uint8 and block[name].ndim == 1 for name in colour.RGB):
        return None
    return np.column_stack([block[name] for name in colour.RGB])


def _intensity(fields: Export) -> np.ndarray | None:
    name = fields.find(*colour.INTENSITY, "reflectivity")
    if name is None or fields.fields[name].ndim != 1:
        return None
    return np.nan_to_num(next(fields.column(name)).astype(np.float64), posinf=0, neginf=0)


def _classed(cloud: PointCloud) -> Colouring:
    schema = as_schema(cloud.schema)
    ids, rows, counts = np.unique(schema.class_ids(np.asarray(cloud.labels)), return_inverse=True, return_counts=True)
    names = [schema.name_of(label) for label in ids.tolist()]
    palette = np.array([*map(colour_of, names, ids.tolist())], np.uint8).reshape(-1, 3)
    legend = {caption(names[row]): palette[row] for row in np.argsort(-counts)[:LEGEND_CLASSES]}
    return Colouring(palette[rows], "by class", legend)

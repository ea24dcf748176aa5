"""What the network sees of a cell. Nothing here depends on the origin, or on the scale of intensity or colour."""

from itertools import pairwise, product

import numpy as np

from sgpc.models.segmenter.settings import Settings
from sgpc.segmentation.cells import centroids
from sgpc.segmentation.measurements import COLOURS

COLUMN_WIDTHS = (2, 8, 32)  # Cells. Heights are taken from the lowest and highest points of 3 x 3 such columns.
FULL_CELL = 32  # Points. More count as this many, since a map may hold any number.
REACH = 1e6  # Cells from the middle of a tile.

# Cells are in random order, so the first few are a sample.
MIDDLE_SAMPLE = 1024
LEVEL_SAMPLE = 4096  # For the scale of intensity and colour.


def positions_of(cells: np.ndarray, grid: float) -> np.ndarray:
    """(N, 3) float32 centroids, in cells from the middle."""
    places = centroids(cells)
    middle = np.median(places[:, :MIDDLE_SAMPLE], axis=1, keepdims=True)
    return ((places - middle) / grid).clip(-REACH, REACH).T.astype(np.float32, order="C")


def features_of(cells: np.ndarray, positions: np.ndarray, settings: Settings) -> np.ndarray:
    """(N, settings.feature_count) float32. The factors and limits bring each to about unit size."""
    rows = _heights(*positions.T)
    if "density" in settings.inputs:
        rows += _density(cells, settings.grid)
    if "intensity" in settings.inputs:
        rows += _intensity(cells)
    if "colour" in settings.inputs:
        rows += _colour(cells)
    if "returns" in settings.inputs:
        has_returns = np.array(cells["multiple"].any())
        rows += [_mean(cells, "multiple"), _mean(cells, "passed"), has_returns]
    features = np.zeros((settings.feature_count, len(cells)), np.float32)
    for target, values in zip(features, rows, strict=False):
        target[:] = values
    return features.T


def _mean(cells: np.ndarray, name: str) -> np.ndarray:
    return cells[name] / cells["count"]


def _deviation(cells: np.ndarray, name: str) -> np.ndarray:
    return np.sqrt(np.maximum(_mean(cells, f"{name}_squared") - _mean(cells, name) ** 2, 0))


def _density(cells: np.ndarray, grid: float) -> list[np.ndarray]:
    fullness = np.log(np.minimum(cells["count"], FULL_CELL)) / 2
    roughness = np.sqrt(np.minimum(4 * _deviation(cells, "z") / grid, 2))
    return [fullness, roughness]


def _intensity(cells: np.ndarray) -> list[np.ndarray]:
    intensity = _mean(cells, "intensity")
    floor = min(np.quantile(intensity[:LEVEL_SAMPLE], 0.02), 0)  # Decibels and signed integers go below zero.
    intensity = np.maximum(intensity - floor, 0)
    gain = _gain(intensity, 0.6)
    is_present = bool(gain)
    level = intensity * gain
    texture = 4 * _deviation(cells, "intensity") * gain
    return [8 * level / (1 + level) - 4 * is_present, 3 * texture / (1 + texture), np.array(is_present)]


def _colour(cells: np.ndarray) -> list[np.ndarray]:
    red, green, blue = (_mean(cells, name) for name in COLOURS)
    gain = _gain((red + green + blue) / 3, 0.75)
    is_present = bool(gain)
    brightness = 2 * (red + green + blue) / 3 * gain - 1.5 * is_present
    redness = 4 * (red - green) * gain
    blueness = 4 * (blue - green) * gain
    return [*(tone.clip(-3, 3) for tone in (brightness, redness, blueness)), np.array(is_present)]


def _gain(values: np.ndarray, quantile: float) -> float:
    """What brings a typical value to 1; 0 where all are alike, which is how files store a missing attribute."""
    sample = values[:LEVEL_SAMPLE]
    sample = sample[sample > 0]
    varies = len(sample) > 0 and np.ptp(values) > 1e-4 * sample[0]
    return float(1 / np.quantile(sample, quantile)) if varies else 0.0


def _heights(x: np.ndarray, y: np.ndarray, z: np.ndarray) -> list[np.ndarray]:
    """HEIGHT_FEATURES rows: how far each cell is above the lowest and below the highest around it, at each width."""
    across, along = (np.floor((axis + 2 * REACH) / COLUMN_WIDTHS[0]).astype(np.int64) for axis in (x, y))
    low, high = z, z  # Of each column.
    owners = np.arange(len(z))  # Each cell's column.
    rows: list[np.ndarray] = []
    for finer, width in pairwise((COLUMN_WIDTHS[0], *COLUMN_WIDTHS)):
        ratio = width // finer
        keys, parents = np.unique((across // ratio) << 32 | (along // ratio), return_inverse=True)
        across, along = keys >> 32, keys & 0xFFFFFFFF
        owners = parents[owners]
        low = _lowest(low, parents, len(keys))
        high = -_lowest(-high, parents, len(keys))
        floor, ceiling = _floor_and_ceiling(keys, low, high)
        above = z - floor[owners]
        below = ceiling[owners] - z
        if width == COLUMN_WIDTHS[0]:
            above_own_column = z - low[owners]
            rows.append(np.arcsinh(4 * above_own_column) / 2)
        rows += [np.arcsinh(4 * above).clip(-3, 7) / 2, np.arcsinh(below).clip(0, 6) / 2]
    return [*rows, above.clip(0, 96) / 24, below.clip(0, 96) / 24]  # At the widest, on a linear scale too.


def _floor_and_ceiling(keys: np.ndarray, low: np.ndarray, high: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Of the 3 x 3 columns around each. The floor is the second lowest, so one echo from underground does not count."""
    lowest = second = np.full_like(low, np.inf)
    highest = high
    for across, along in product((-1, 0, 1), repeat=2):
        wanted = keys + (across << 32) + along
        at = np.minimum(np.searchsorted(keys, wanted), len(keys) - 1)
        exists = keys[at] == wanted
        other = np.where(exists, low[at], np.inf)
        second = np.minimum(second, np.maximum(lowest, other))
        lowest = np.minimum(lowest, other)
        highest = np.maximum(highest, np.where(exists, high[at], -np.inf))
    return np.where(np.isfinite(second), second, lowest), highest


def _lowest(values: np.ndarray, groups: np.ndarray, count: int) -> np.ndarray:
    lowest = np.full(count, np.inf, np.float32)
    np.minimum.at(lowest, groups, values)
    return lowest

"""What the network sees of a cell. Nothing here depends on the origin, or on the scale of intensity or colour."""

import numpy as np

from sgpc.models.segmenter.settings import Settings
from sgpc.segmentation.measurements import COLOURS

COLUMN_WIDTHS = (2, 8, 32)  # Cells. Heights are taken from the lowest and highest points of 3 x 3 such columns.
FULL_CELL = 32  # Points. A map may hold any number more.
REACH = 1e6  # Cells from the middle of a tile.


def positions_of(cells: np.ndarray, grid: float) -> np.ndarray:
    """(N, 3) float32 centroids, in cells from the middle."""
    centroids = np.stack([cells[axis] / cells["count"] for axis in "xyz"])
    middle = np.median(centroids[:, :1024], axis=1, keepdims=True)  # The first cells are a random sample.
    return ((centroids - middle) / grid).clip(-REACH, REACH).T.astype(np.float32, order="C")


def features_of(cells: np.ndarray, positions: np.ndarray, settings: Settings) -> np.ndarray:
    """(N, settings.feature_count) float32."""
    count = cells["count"]

    def mean(name: str) -> np.ndarray:
        return cells[name] / count

    def deviation(name: str) -> np.ndarray:
        return np.sqrt(np.maximum(mean(f"{name}_squared") - mean(name) ** 2, 0))

    rows = _heights(*positions.T)
    if "density" in settings.inputs:
        rows += [np.log(np.minimum(count, FULL_CELL)) / 2, np.sqrt(np.minimum(4 * deviation("z") / settings.grid, 2))]
    if "intensity" in settings.inputs:
        intensity = mean("intensity")
        floor = min(np.quantile(intensity[:4096], 0.02), 0)  # Decibels and signed integers go below zero.
        intensity = np.maximum(intensity - floor, 0)
        gain = _gain(intensity, 0.6)
        level, texture = intensity * gain, 4 * deviation("intensity") * gain
        rows += [8 * level / (1 + level) - 4 * bool(gain), 3 * texture / (1 + texture), np.array(bool(gain))]
    if "colour" in settings.inputs:
        red, green, blue = map(mean, COLOURS)
        gain = _gain((red + green + blue) / 3, 0.75)
        brightness = 2 * (red + green + blue) / 3 * gain - 1.5 * bool(gain)
        tones = [brightness, 4 * (red - green) * gain, 4 * (blue - green) * gain]
        rows += [*(tone.clip(-3, 3) for tone in tones), np.array(bool(gain))]
    if "returns" in settings.inputs:
        rows += [mean("multiple"), mean("passed"), np.array(cells["multiple"].any())]
    features = np.zeros((settings.feature_count, len(cells)), np.float32)
    for target, values in zip(features, rows, strict=False):
        target[:] = values
    return features.T


def _gain(values: np.ndarray, quantile: float) -> float:
    """What brings a typical value to 1; 0 where all are alike, which is how files store a missing attribute."""
    sample = values[:4096]
    sample = sample[sample > 0]
    varies = len(sample) > 0 and np.ptp(values) > 1e-4 * sample[0]
    return float(1 / np.quantile(sample, quantile)) if varies else 0.0


def _heights(x: np.ndarray, y: np.ndarray, z: np.ndarray) -> list[np.ndarray]:
    """HEIGHT_FEATURES rows: how far each cell is above the lowest and below the highest around it, at each width."""
    across, along = (np.floor((axis + 2 * REACH) / COLUMN_WIDTHS[0]).astype(np.int64) for axis in (x, y))
    low, high, owners = z, z, np.arange(len(z))
    rows: list[np.ndarray] = []
    around = (np.arange(-1, 2)[:, None] << 32) + np.arange(-1, 2)
    for finer, width in zip((COLUMN_WIDTHS[0], *COLUMN_WIDTHS), COLUMN_WIDTHS, strict=False):
        keys, parents = np.unique(across // (width // finer) << 32 | along // (width // finer), return_inverse=True)
        across, along, owners = keys >> 32, keys & 0xFFFFFFFF, parents[owners]
        low, high = _lowest(low, parents, len(keys)), -_lowest(-high, parents, len(keys))
        lowest, second, highest = np.full_like(low, np.inf), np.full_like(low, np.inf), high
        for offset in around.ravel():
            at = np.minimum(np.searchsorted(keys, keys + offset), len(keys) - 1)
            exists = keys[at] == keys + offset
            other = np.where(exists, low[at], np.inf)
            lowest, second = np.minimum(lowest, other), np.minimum(second, np.maximum(lowest, other))
            highest = np.maximum(highest, np.where(exists, high[at], -np.inf))
        # The second lowest, so that one echo from under the ground does not count.
        above, below = z - np.where(np.isfinite(second), second, lowest)[owners], highest[owners] - z
        rows += [] if rows else [np.arcsinh(4 * (z - low[owners])) / 2]
        rows += [np.arcsinh(4 * above).clip(-3, 7) / 2, np.arcsinh(below).clip(0, 6) / 2]
    return [*rows, above.clip(0, 96) / 24, below.clip(0, 96) / 24]


def _lowest(values: np.ndarray, groups: np.ndarray, count: int) -> np.ndarray:
    lowest = np.full(count, np.inf, np.float32)
    np.minimum.at(lowest, groups, values)
    return lowest

"""An orthographic camera that draws points with a depth buffer."""

from dataclasses import dataclass

import numpy as np

# The inner two bound the picture, so that an outlier does not shrink the rest to a dot.
PERCENTILES = (0, 0.7, 99.3, 100)
NEAR = 0.16  # Share of the width between those two. The outermost points are shown if they lie within it.
MARGIN = 1.04
SAMPLE = 50_000  # Points that the picture is framed by.
DOT_SIZES = (2, 6)  # Pixels.
SHADING = 0.45  # How much each neighbouring pixel that is nearer darkens a point.


@dataclass(frozen=True)
class Camera:
    axes: np.ndarray  # Rows: right, down and away, in pixels a unit.
    origin: np.ndarray  # The place in the middle of the picture.
    width: int
    height: int

    @classmethod
    def facing(
        cls,
        points: np.ndarray,
        width: int,
        height: int,
        azimuth: float | None,
        elevation: float,
        zoom: float,
    ) -> "Camera":
        """Frames nearly all points. Angles are degrees; with no azimuth the long side lies across."""
        sample = points[:: 1 + len(points) // SAMPLE] if len(points) else np.zeros((1, 3))
        middle = np.median(sample, axis=0)
        turn = _across(sample - middle) if azimuth is None else np.radians(azimuth)
        tilt = np.radians(elevation)
        right = np.array([np.cos(turn), np.sin(turn), 0])
        away = np.array([-np.sin(turn) * np.cos(tilt), np.cos(turn) * np.cos(tilt), -np.sin(tilt)])
        axes = np.array([right, np.cross(away, right), away])
        least, low, high, most = np.percentile((sample - middle) @ axes.T, PERCENTILES, axis=0, method="nearest")
        near = (high - low) * NEAR  # A room's or a tile's corners are shown, and a scan's far returns are not.
        low = np.where(low - least <= near, least, low - near / 3)
        high = np.where(most - high <= near, most, high + near / 3)
        span = float(max((high - low)[:2] / [width, height])) * MARGIN or 1.0
        return cls(axes * zoom / span, middle + (low + high) / 2 @ axes / zoom, width, height)

    def project(self, points: np.ndarray) -> np.ndarray:
        """(..., 3): column, row and depth, in pixels."""
        return (points - self.origin) @ self.axes.T + [self.width / 2, self.height / 2, 0]

    def draw(self, points: np.ndarray, colours: np.ndarray) -> np.ndarray:
        """(height, width, 3) in 0 to 1, on white. Points grow when they are few, and darken behind an edge."""
        seen = self.project(points)
        inside = ((seen[:, :2] >= 0) & (seen[:, :2] < [self.width, self.height])).all(1)
        seen, colours = seen[inside], colours[inside]
        size = int(np.clip(np.sqrt(self.width * self.height / max(len(seen), 1)) * 0.7, *DOT_SIZES))
        far_first = np.argsort(-seen[:, 2])
        seen, colours = seen[far_first], colours[far_first]
        front = self._front(seen, size)
        return np.vstack([[255] * 3, colours])[front] / 255 * self._shade(front, seen[:, 2], size)[..., None]

    def _front(self, seen: np.ndarray, size: int) -> np.ndarray:
        """For each pixel, the last of the points whose dots cover it, counted from 1. The background is 0."""
        middles = np.zeros((self.height + size - 1, self.width + size - 1), np.int64)
        columns, rows = seen[:, :2].astype(np.int64).T
        np.maximum.at(middles, (rows + size // 2, columns + size // 2), np.arange(1, len(seen) + 1))
        return np.maximum.reduce([self._window(middles, *corner) for corner in np.ndindex(size, size)])

    def _shade(self, front: np.ndarray, depths: np.ndarray, size: int) -> np.ndarray:
        """Eye-dome lighting: a pixel darkens by how far it lies behind those one dot away on each side."""
        depth = np.pad(np.r_[np.inf, depths][front], size, constant_values=np.inf)
        own = np.where(front > 0, self._window(depth, size, size), -1e30)
        corners = ((0, size), (2 * size, size), (size, 0), (size, 2 * size))
        hidden = sum(np.clip((own - self._window(depth, *corner)) / (10 * size), 0, 1) for corner in corners)
        return np.exp(-SHADING * hidden)

    def _window(self, image: np.ndarray, row: int, column: int) -> np.ndarray:
        return image[row : row + self.height, column : column + self.width]


def _across(offsets: np.ndarray) -> float:
    """A little off the widest horizontal spread, so that two sides of a box show."""
    distances = np.hypot(offsets[:, 0], offsets[:, 1])
    x, y = offsets[distances <= np.percentile(distances, 95), :2].T
    return float(np.arctan2(2 * x @ y, x @ x - y @ y) / 2 + np.radians(20))

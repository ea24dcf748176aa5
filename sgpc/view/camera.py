"""An orthographic camera that draws points with a depth buffer."""

from dataclasses import dataclass

import numpy as np

PERCENTILES = (
    0,
    0.7,
    99.3,
    100,
)  # The inner two bound the picture, so that an outlier does not shrink the rest to a dot.
NEAR = 0.16  # Of the width between them.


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
        sample = points[:: 1 + len(points) // 50_000] if len(points) else np.zeros((1, 3))
        middle = np.median(sample, axis=0)
        turn, tilt = _across(sample - middle) if azimuth is None else np.radians(azimuth), np.radians(elevation)
        right = np.array([np.cos(turn), np.sin(turn), 0])
        away = np.array([-np.sin(turn) * np.cos(tilt), np.cos(turn) * np.cos(tilt), -np.sin(tilt)])
        axes = np.array([right, np.cross(away, right), away])
        least, low, high, most = np.percentile((sample - middle) @ axes.T, PERCENTILES, axis=0, method="nearest")
        near = (high - low) * NEAR  # A room's or a tile's corners are shown, and a scan's far returns are not.
        low, high = (
            np.where(low - least <= near, least, low - near / 3),
            np.where(most - high <= near, most, high + near / 3),
        )
        span = float(max((high - low)[:2] / [width, height])) * 1.04 or 1.0
        return cls(axes * zoom / span, middle + (low + high) / 2 @ axes / zoom, width, height)

    def project(self, points: np.ndarray) -> np.ndarray:
        """(..., 3): column, row and depth, in pixels."""
        return (points - self.origin) @ self.axes.T + [self.width / 2, self.height / 2, 0]

    def draw(self, points: np.ndarray, colours: np.ndarray) -> np.ndarray:
        """(height, width, 3) in 0 to 1, on white. Points grow when they are few, and darken behind an edge."""
        seen = self.project(points)
        inside = ((seen[:, :2] >= 0) & (seen[:, :2] < [self.width, self.height])).all(1)
        seen, colours = seen[inside], colours[inside]
        size = int(np.clip(np.sqrt(self.width * self.height / max(len(seen), 1)) * 0.7, 2, 6))
        far_first = np.argsort(-seen[:, 2])
        front = np.zeros((self.height + size - 1, self.width + size - 1), np.int64)  # 0 is the background.
        columns, rows = seen[far_first, :2].astype(np.int64).T
        np.maximum.at(front, (rows + size // 2, columns + size // 2), np.arange(1, len(seen) + 1))
        front = np.maximum.reduce([front[i : i + self.height, j : j + self.width] for i, j in np.ndindex(size, size)])
        depth = np.pad(np.r_[np.inf, seen[far_first, 2]][front], size, constant_values=np.inf)
        own = np.where(front > 0, depth[size:-size, size:-size], -1e30)
        around = [
            depth[i : i + self.height, j : j + self.width] for i, j in np.array([[0, 1], [2, 1], [1, 0], [1, 2]]) * size
        ]
        hidden = sum(np.clip((own - other) / (10 * size), 0, 1) for other in around)
        return np.vstack([[255] * 3, colours[far_first]])[front] / 255 * np.exp(-0.45 * hidden)[..., None]


def _across(offsets: np.ndarray) -> float:
    """A little off the widest horizontal spread, so that two sides of a box show."""
    distances = np.hypot(offsets[:, 0], offsets[:, 1])
    x, y = offsets[distances <= np.percentile(distances, 95), :2].T
    return float(np.arctan2(2 * x @ y, x @ x - y @ y) / 2 + np.radians(20))

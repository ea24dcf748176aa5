import numpy as np
import pytest

import sgpc


@pytest.fixture(scope="session")
def street():
    """Builds a small labelled street: a road, a wall and two cars."""

    def build(count=600, seed=0):
        rng = np.random.default_rng(seed)
        labels = rng.choice(np.array([40, 50, 10], np.uint16), count, p=[0.5, 0.25, 0.25])
        points = rng.uniform((-30, -30, -1.8), (30, 30, -1.7), (count, 3))
        wall, car = labels == 50, labels == 10
        points[wall] = rng.uniform((-3, 12, -1.7), (3, 12.1, 1), (wall.sum(), 3))
        points[car] = rng.uniform((4, 2, -1.7), (7, 3.5, -0.3), (car.sum(), 3))
        points[car, 0] -= 15 * rng.integers(0, 2, car.sum())
        attributes = {"intensity": rng.integers(0, 100, count).astype(np.uint8)}
        return sgpc.PointCloud(points.astype(np.float32), labels, "semantickitti", attributes)

    return build

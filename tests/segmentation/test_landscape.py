import numpy as np
import pytest

from sgpc.kernels import knn
from sgpc.simulator.landscape import landscape


@pytest.mark.parametrize("seed", range(1, 5))
def test_roofs_and_plants_stand_above_the_ground_near_them(seed):
    cloud = landscape(np.random.default_rng(seed), density=1)
    assert np.isfinite(cloud.points).all() and {2, 5} <= set(cloud.labels.tolist()) <= {1, 2, 5, 6}
    assert (cloud.attributes["return_number"] <= cloud.attributes["number_of_returns"]).all()
    level, is_ground = cloud.points * [1, 1, 0], cloud.labels == 2
    below = cloud.points[is_ground, 2][knn(level[is_ground], level[~is_ground], 1)[1][:, 0]]
    assert np.mean(cloud.points[~is_ground, 2] > below) > 0.95

"""Training varies its clouds at random, so an odd cloud must pass under every draw: one fault ends a long run."""

import numpy as np
import pytest

import sgpc
from sgpc.training.segmenter.recipes import RECIPES
from sgpc.training.segmenter.scenes import to_scene

RNG = np.random.default_rng(0)
AHEAD = RNG.uniform((5, -1, -2), (15, 1, 1), (50, 3))  # What a sensor with a narrow view sees.


@pytest.mark.parametrize("name", RECIPES)
@pytest.mark.parametrize("count", [1, 50])
def test_a_narrow_scan_takes_every_augmentation(name, count):
    recipe = RECIPES[name]
    scene = to_scene(sgpc.PointCloud(AHEAD[:count], np.full(count, recipe.settings.classes[1])), recipe)
    for seed in range(300):
        varied = recipe.augment(lambda: scene, [], np.random.default_rng(seed))
        assert all(values.shape == varied["x"].shape and np.isfinite(values).all() for values in varied.values())


@pytest.mark.parametrize("shape", [(0,), (50, 2)], ids=["no points", "two intensities"])
def test_an_odd_scan_takes_every_variation_for_ordered(shape, monkeypatch):
    pytest.importorskip("torch")
    from sgpc.training import ordered

    monkeypatch.setattr(ordered, "WITH_AN_OBJECT", 0)  # It is slow, and does not depend on the scan.
    cloud = sgpc.PointCloud(AHEAD[: shape[0]], attributes={"intensity": RNG.random(shape)})
    for seed in range(40):
        encodes = list(ordered.RECIPE.encodes(cloud, np.random.default_rng(seed)))
        assert bool(encodes) == bool(len(cloud)) and all(len(encode.cloud) >= len(cloud) for encode in encodes)

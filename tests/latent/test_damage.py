"""Chunks that pass their checksum but were not written by the encoder, and weights that training did not write."""

from dataclasses import asdict, replace

import numpy as np
import pytest

import sgpc
from sgpc.container.binary import Writer
from sgpc.latent import codec, layout
from sgpc.models import store
from sgpc.models.autoencoder.design import Design
from sgpc.simulator import SENSORS, simulate

pytest.importorskip("torch")


@pytest.mark.parametrize("coded", [False, True])
def test_damaged_parts_give_an_error_or_finite_points(coded):
    cloud = simulate(1, sensor=replace(SENSORS["vlp16"], columns=60))
    cloud = cloud.without(*cloud.attributes)[cloud.valid]
    cloud.graph = sgpc.build_graph(cloud)
    cloud.node_ids = cloud.graph.assign(cloud)
    weights = store.load("street", "latent")
    written, node_ids = codec.encode(cloud, codec.Encoding(sgpc.Latent(entropy_coded=coded), weights, 1, 700))
    count, rng, refused = len(node_ids), np.random.default_rng(0), 0
    for _ in range(300):
        streams = dict(zip(["patches", "latents", "labels"], map(bytearray, written), strict=True))
        decoded = sgpc.PointCloud(np.full((count, 3), np.nan))
        target = streams[rng.choice(["patches", "patches", "latents", "labels"])]
        at = rng.integers(len(target) + 1)
        target[at : at + rng.choice([1, 1, 1, 0, 999])] = rng.bytes(1)
        try:
            codec.decode(codec.Decoding(streams, cloud[:0], count, weights, cloud.graph, 1), decoded)
        except sgpc.Error:
            refused += 1
        else:
            assert np.isfinite(decoded.points).all()
    assert refused > 50


def test_a_chunk_may_not_claim_more_patches_than_the_limit():
    cloud = sgpc.PointCloud(np.ones((1, 3)))
    graph, patches = sgpc.build_graph(cloud), Writer()
    patches.uint(0, layout.MOST_PATCHES + 1, 0)
    job = codec.Decoding({"patches": bytes(patches)}, cloud[:0], 1 << 21, store.load("street", "latent"), graph, 1)
    with pytest.raises(sgpc.CorruptError, match="the number of patches"):
        codec.decode(job, cloud)


def test_a_cloud_with_a_patch_for_each_point_stays_within_the_limit(monkeypatch):
    for module in (codec, layout):
        monkeypatch.setattr(module, "MOST_PATCHES", 300)
    points = np.random.default_rng(0).uniform(1, 50, (1000, 3))
    assert sorted(sgpc.decode(sgpc.encode(points, np.arange(1000), method="latent")).labels) == list(range(1000))


def designed(**changes):
    return {"designs": [asdict(Design()) | changes] * 4}


@pytest.mark.parametrize(
    ("settings", "tensors"),
    [
        ({"designs": []}, {}),
        ({"designs": "four"}, {}),
        ({"classes": [3]}, {}),
        ({"classes": list(map(str, range(100_000)))}, {}),
        *((designed(**{name: 10**9}), {}) for name in ("blocks", "trunk", "slots", "points", "cap", "dropout")),
        *((designed(**{name: 0}), {}) for name in ("slots", "tokens", "cap")),
        *((designed(**change), {}) for change in ({"heads": 5}, {"tokens": 8}, {"cap": 99.5}, {"trunk": 1024})),
        ({}, {"gains": np.zeros(3, np.float32)}),
        ({}, {"steps": np.full((4, 6, 128), np.nan, np.float32)}),
        ({}, {"tables": np.ones((4, 6, 128, 63), np.uint16)}),
        ({}, {"3.decoder.fold.bias": np.full(4, np.inf)}),
        ({}, {"3.decoder.fold.bias.scale": np.ones((9, 1))}),
    ],
)
def test_unusable_weights_are_named(tmp_path, settings, tensors):
    bundled, path = store.load("street", "latent"), tmp_path / "odd.safetensors"
    store.save(path, tensors=bundled.tensors | tensors, **bundled.settings | settings)
    with pytest.raises(sgpc.ModelError, match=r"odd\.safetensors"):
        sgpc.encode(np.random.default_rng(0).normal(size=(500, 3)), method=sgpc.Latent(model=path))
    path.unlink()

"""Chunks that pass their checksum but were not written by the encoder, and weights that training did not write."""

from dataclasses import asdict, replace

import numpy as np
import pytest

import sgpc
from sgpc.codecs import latent
from sgpc.codecs.interface import Decoding, Encoding, Parts, empty_parts
from sgpc.codecs.latent import layout
from sgpc.container.binary import Reader, Writer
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
    method, written = sgpc.Latent(entropy_coded=coded), empty_parts(latent.PARTS, cloud)
    weights = latent.weights(method)
    count = len(latent.encode(cloud, Encoding(method, sgpc.Tolerance(), weights, 1, 700), written))
    job, rng, refused = Decoding(cloud[:0], count, lambda: weights, cloud.graph, 1), np.random.default_rng(0), 0
    for _ in range(300):
        streams = {name: bytearray(bytes(stream)) for name, stream in written}
        target = streams[rng.choice(["patches", "patches", "latents", "labels"])]
        at = rng.integers(len(target) + 1)
        target[at : at + rng.choice([1, 1, 1, 0, 999])] = rng.bytes(1)
        try:
            decoded = latent.decode(Parts(latent.PARTS, cloud, lambda name, own=streams: Reader(own[name], name)), job)
        except sgpc.Error:
            refused += 1
        else:
            assert len(decoded) == count and np.isfinite(decoded.points).all()
    assert refused > 50


def test_a_chunk_may_not_claim_more_patches_than_the_limit():
    cloud = sgpc.PointCloud(np.ones((1, 3)))
    graph, patches = sgpc.build_graph(cloud), Writer()
    patches.uint(0, layout.MOST_PATCHES + 1, 0)
    parts = Parts(latent.PARTS, cloud, lambda name: Reader(bytes(patches), name))
    with pytest.raises(sgpc.CorruptError, match="the number of patches"):
        latent.decode(parts, Decoding(cloud[:0], 1 << 21, lambda: latent.weights(sgpc.Latent()), graph, 1))


def test_a_cloud_with_a_patch_for_each_point_stays_within_the_limit(monkeypatch):
    for module in (latent, layout):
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
    bundled, path = latent.weights(sgpc.Latent()), tmp_path / "odd.safetensors"
    store.save(path, tensors=bundled.tensors | tensors, **bundled.settings | settings)
    with pytest.raises(sgpc.ModelError, match=r"odd\.safetensors"):
        sgpc.encode(np.random.default_rng(0).normal(size=(500, 3)), method=sgpc.Latent(model=path))
    path.unlink()

"""Chunks that pass their checksum but were not written by the encoder."""

from dataclasses import replace

import numpy as np
import pytest

import sgpc
from sgpc.codecs import latent
from sgpc.codecs.interface import Decoding, Encoding, Parts, empty_parts
from sgpc.container.binary import Reader
from sgpc.models import store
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


def test_weights_of_the_wrong_shape_are_named(tmp_path):
    store.save(tmp_path / "odd.safetensors", "latent", {"gains": np.zeros(3)}, designs=[], classes=[])
    with pytest.raises(sgpc.Error, match=r"odd\.safetensors is not a usable latent model"):
        sgpc.encode(np.ones((1, 3)), method=sgpc.Latent(model=tmp_path / "odd.safetensors"))

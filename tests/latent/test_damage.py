"""Chunks that pass their checksum but were not written by the encoder, and weights that training did not write."""

from dataclasses import asdict, replace

import numpy as np
import pytest

import sgpc
from sgpc.container.binary import Reader, Writer
from sgpc.container.records import RecordReader, Type, as_file
from sgpc.container.storage import in_memory
from sgpc.frames.chunks import Summary
from sgpc.latent import codec, layout
from sgpc.models import store
from sgpc.models.autoencoder.design import Design
from sgpc.simulator import SENSORS, simulate

pytest.importorskip("torch")


def taken_apart(data):
    """The records before a small file's only chunk, that chunk, and its parts."""
    file = RecordReader(in_memory(data))
    *before, chunk = (file.load(entry) for entry in file.walk() if entry.type < Type.END)
    reader, parts = Reader(chunk.body, "chunk"), []
    while reader.remaining:
        parts.append(bytearray(reader.block()))
    return before, chunk, parts


def put_together(before, chunk, parts):
    """A file with sound checksums."""
    body = Writer()
    for part in parts:
        body.block(part)
    return as_file([*before, chunk._replace(body=bytes(body))])


@pytest.mark.parametrize("coded", [False, True])
def test_damaged_parts_give_an_error_or_finite_points(coded):
    cloud = simulate(1, sensor=replace(SENSORS["vlp16"], columns=60))
    data = sgpc.encode(cloud.without(*cloud.attributes), method=sgpc.Latent(entropy_coded=coded), max_bytes=1200)
    assert put_together(*taken_apart(data)) == data
    rng, refused = np.random.default_rng(0), 0
    for _ in range(300):
        before, chunk, parts = taken_apart(data)
        target = parts[rng.choice([0, 0, 1, 2])]
        at = rng.integers(len(target) + 1)
        target[at : at + rng.choice([1, 1, 1, 0, 999])] = rng.bytes(1)
        try:
            assert np.isfinite(sgpc.decode(put_together(before, chunk, parts)).points).all()
        except sgpc.CorruptError:
            refused += 1
    assert 50 < refused < 280


def test_a_chunk_may_not_claim_more_patches_than_the_limit():
    before, chunk, _ = taken_apart(sgpc.encode(np.ones((1, 3)), method="latent"))
    patches = Writer()
    patches.uint(0, 2**18 + 1, 0)
    forged = put_together(before, chunk._replace(summary=bytes(Summary(2**19, True))), [bytes(patches), b""])
    with pytest.raises(sgpc.CorruptError, match="the number of patches is 262145"):
        sgpc.decode(forged)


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

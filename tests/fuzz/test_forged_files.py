"""Mutated golden files give points or an sgpc.Error. Checksums and lengths are repaired, to reach the inner code."""

import io
from pathlib import Path

import pytest

import sgpc
from sgpc.container.records import Type

GOLDEN = Path(__file__).parent.parent / "golden"

# For each: how the names of its files start, and the records to change.
TARGETS = {
    "container": (("packet", "recording.", "map", "own-model", "from", "schemas", "units", "octree-base"), set(Type)),
    "graph": (("fast-rings", "fast-by-class", "fast-survey", "fast-world-frame", "map", "schemas"), {Type.GRAPH}),
    "ordered": (("ordered", "fast", "number-types"), {Type.CHUNK, Type.FRAME}),
    "octree": (("octree", "unmerged"), {Type.CHUNK, Type.FRAME}),
    "latent": (("latent",), {Type.CHUNK, Type.GRAPH, Type.FRAME}),
}


def use(data, rng):
    with sgpc.open(io.BytesIO(data), threads=1) as archive:
        for index in range(len(archive)):
            info, cloud = archive.info(index), archive[index]
            assert len(cloud) == info.point_count
            assert min(info.sizes.values()) >= 0 and isinstance(info.latents, dict)
            assert info.graph is None or info.graph.to_json()
            if info.graph and rng.random() < 0.2:
                assert len(archive.read(index, layers=[1, 4], box=((-9, -9, -9), (9, 9, 9)))) <= len(cloud)
    if len(archive) == 1 and info.method == "octree" and rng.random() < 0.2:
        try:
            sgpc.split(data, len(data) // 2 + 1, threads=1)
        except ValueError as error:
            assert "smallest base" in str(error) or "already" in str(error)


@pytest.mark.parametrize("target", TARGETS)
@pytest.mark.parametrize("version", sorted(GOLDEN.glob("version-*")), ids=lambda folder: folder.name)
def test_forged_files_give_points_or_an_error(version, target, fuzz):
    if target == "latent":
        pytest.importorskip("torch")
    starts, types = TARGETS[target]
    files = [path.read_bytes() for path in sorted(version.glob("*.sgpc")) if path.name.startswith(starts)]
    chances = [1 / (len(data) + 3000) for data in files]  # Small ones take less time.
    fuzz(lambda rng: use(rng.forged(rng.choices(files, chances)[0], types), rng))

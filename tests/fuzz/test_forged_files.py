"""Mutated files give points or an sgpc.Error. Checksums and lengths are repaired, so that the inner code is reached."""

import io
import itertools
from dataclasses import replace

import numpy as np
import pytest

import sgpc
from sgpc.container.records import Type
from sgpc.simulator import SENSORS


def scan(sensor="vlp16", **changes):
    return sgpc.simulate(1, sensor=replace(SENSORS[sensor], columns=48, **changes))


def survey(count=1500):
    rng, grid = np.random.default_rng(0), sgpc.Grid((0.01,) * 3, (5e5, 4e6, 0.0))
    number = rng.integers(1, 3, count).astype(np.uint8)
    pulses = np.cumsum(number == 1)
    steps = np.column_stack([pulses % 50 * 30, pulses // 50 * 30, rng.integers(0, 40, count)])
    fields = {"return_number": number, "number_of_returns": number * 0 + 2, "gps_time": 1e5 + pulses * 1e-5}
    fields |= {"intensity": rng.integers(0, 900, count).astype(np.uint16), "red": (pulses % 99 * 256).astype(np.uint16)}
    return sgpc.PointCloud(steps * grid.scale + grid.offset, number + 1, "asprs", fields, grid)


def ordered_files():
    shuffled, by_class = scan()[np.random.default_rng(0).permutation(600)], sgpc.Tolerance(0.1, classes={40: 0.02})
    kitti = sgpc.simulate(1, sensor=replace(SENSORS["hdl64"], columns=40, travel=0.5))
    for method, cloud in itertools.product(("ordered", sgpc.Ordered(fast=True)), (scan(), kitti, survey(), shuffled)):
        yield sgpc.encode(cloud, method=method, graph=False)
    yield sgpc.encode(scan(missed="nan", azimuth_jitter=0.1), tolerance=by_class, graph=False)
    yield sgpc.encode(scan(order="ring", missed="zero").points, tolerance=0, graph=False)


def octree_files():
    for method, tolerance in itertools.product(("octree", sgpc.Octree(merge=False)), (0, 0.01, 2)):
        yield from (
            sgpc.encode(c, method=method, tolerance=tolerance, graph=False) for c in (scan()[:400], survey(400))
        )
    yield sgpc.encode(survey(9000), method="octree", tolerance=0.02, graph=False)  # Along its flight lines.
    data = sgpc.encode(scan(), method="octree", tolerance=0.3, graph=False)
    yield b"".join(sgpc.split(data, len(data) // 4))


def latent_files():
    pytest.importorskip("torch")
    cloud = scan()
    for coded in (False, True):
        yield sgpc.encode(cloud.without(*cloud.attributes), method=sgpc.Latent(entropy_coded=coded), max_bytes=1200)


def container_files():
    cloud = replace(scan()[:30], shape=(5, 6), stamp=7, pose=np.eye(4), unit="m", source=sgpc.Source("x", b"y" * 99))
    cloud = replace(cloud, schema=[(40, "road", 1)], grid=sgpc.Grid((1, 1, 1), (0, 0, 0)))
    for frames in (1, 4):
        with sgpc.open(
            file := io.BytesIO(), "w", tolerance=sgpc.Tolerance(0.1, classes={40: 0.01}, axes=(1, 1, 1))
        ) as out:
            for _ in range(frames):
                out.append(cloud, notes={"name": "a"})
        yield file.getvalue()
    yield from sgpc.packets(scan().without("ring", "time"), method="octree", tolerance=0.5)[:1]


def graph_files():
    return (
        sgpc.encode(c.points, c.labels, schema=c.schema, method=sgpc.Ordered(fast=True)) for c in (scan(), survey(300))
    )


# For each: its files, and the records to change.
TARGETS = {
    "container": (container_files, set(Type)),
    "graph": (graph_files, {Type.GRAPH}),
    "ordered": (ordered_files, {Type.CHUNK, Type.FRAME}),
    "octree": (octree_files, {Type.CHUNK, Type.FRAME}),
    "latent": (latent_files, {Type.CHUNK, Type.GRAPH}),
}


def use(data):
    with sgpc.open(io.BytesIO(data), threads=1) as archive:
        for index in range(len(archive)):
            info = archive.info(index)
            assert info.graph is None or info.graph.to_json()
            assert min(info.sizes.values()) >= 0 and isinstance(info.latents, dict)
            assert len(archive[index]) == info.point_count


@pytest.mark.parametrize("target", TARGETS)
def test_forged_files_give_points_or_an_error(target, fuzz):
    make, types = TARGETS[target]
    files = list(make())
    fuzz(lambda rng: use(rng.forged(rng.choice(files), types)))

"""Patches as arrays, drawn again, and through the PyTorch module."""

import re
import runpy
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import sgpc
from sgpc.simulator import SENSORS, simulate

torch = pytest.importorskip("torch")

SCAN = simulate(5, sensor=replace(SENSORS["vlp16"], columns=400))
SCAN = SCAN.without(*SCAN.attributes)[SCAN.valid]
CLOUDS = {"scan": SCAN, "survey": sgpc.PointCloud(SCAN.points * 3.0 + np.array([5e5, 5e6, 0]))}


@pytest.fixture(scope="module", params=CLOUDS)
def data(request):
    return sgpc.encode(CLOUDS[request.param], method=sgpc.Latent(entropy_coded=request.param == "survey"))


def test_unedited_patches_draw_what_decode_gives(data):
    table, decoded = sgpc.latent.patches(data), sgpc.decode(data)
    drawn = sgpc.latent.draw(table)
    assert np.array_equal(drawn.points, decoded.points) and np.array_equal(drawn.node_ids, decoded.node_ids)
    assert np.array_equal(drawn.labels, decoded.labels)
    for node_id, vectors in sgpc.inspect(data).latents.items():
        own = table.vectors[(table.node_ids == node_id) & table.vectors.any(axis=1), : vectors.shape[1]]
        assert np.array_equal(own, vectors[vectors.any(axis=1)])


def test_a_frame_of_several_chunks_or_none(monkeypatch):
    monkeypatch.setattr("sgpc.limits.CHUNK_POINTS", 2000)
    for cloud in (SCAN, SCAN[:0]):
        data = sgpc.encode(cloud, method="latent")
        assert np.array_equal(sgpc.latent.draw(sgpc.latent.patches(data)).points, sgpc.decode(data).points)


def test_edits_show_in_the_points(data):
    table = sgpc.latent.patches(data)
    patch = table[[np.argmax(table.counts)]]
    before = sgpc.latent.draw(patch).points
    assert np.linalg.norm(before.mean(0) - patch.boxes[0, :3]) < 0.3 * patch.boxes[0, 3:6].max()

    patch.boxes[:, 2] += 2
    assert sgpc.latent.draw(patch).points[:, 2].mean() - before[:, 2].mean() == pytest.approx(2, abs=0.3)
    patch.boxes[:, 2] -= 2
    patch.vectors[:] = 0
    assert not np.allclose(sgpc.latent.draw(patch).points, before, rtol=0, atol=0.01)
    patch.counts[:] = 20
    assert len(sgpc.latent.draw(patch[[0, 0]])) == 40
    patch.vectors[0, 0] = np.nan
    with pytest.raises(ValueError, match="vectors must be finite"):
        sgpc.latent.draw(patch)


def test_only_a_latent_file_has_patches():
    with pytest.raises(ValueError, match="this one is ordered"):
        sgpc.latent.patches(sgpc.encode(SCAN[:10]))


def test_the_module_draws_the_same_points_and_has_gradients(data):
    from sgpc.latent.module import PatchAutoencoder

    table = sgpc.latent.patches(data)
    table = table[np.argsort(-table.counts)[:12]]
    module, vectors = PatchAutoencoder(table), torch.tensor(table.vectors, requires_grad=True)
    points, rows = module.decode(table, vectors)
    assert sgpc.compare(sgpc.latent.draw(table).points, points.detach().numpy()).chamfer < 1e-3
    points.sum().backward()
    assert vectors.grad.any(dim=1).all()

    given = points.detach().requires_grad_()
    again, _ = module(table, given, rows)
    sides = table.boxes[:, 3:6].max()
    assert sgpc.compare(given.detach().numpy(), again.detach().numpy()).chamfer < 0.02 * sides
    module.zero_grad()
    again.sum().backward()
    assert given.grad.any() and any(own.grad is not None and own.grad.any() for own in module.parameters())


def test_the_example_finds_objects_again(tmp_path, monkeypatch, capsys):
    scan = simulate(2, sensor=replace(SENSORS["hdl64"], columns=600))
    for name, shift in (("a.pcd", 0), ("b.pcd", 0.3)):
        sgpc.write(tmp_path / name, replace(scan, points=scan.points + np.float32([shift, 0, 0]))[scan.valid])
    monkeypatch.setattr("sys.argv", ["match_objects", str(tmp_path / "a.pcd"), str(tmp_path / "b.pcd")])
    runpy.run_path(str(Path(__file__).parents[2] / "examples" / "match_objects.py"), run_name="__main__")
    found, total, by_chance = map(float, re.findall(r"\d[\d.]*", capsys.readouterr().out))
    assert total >= found > 1.5 * by_chance

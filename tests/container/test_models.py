import io
from pathlib import Path

import numpy as np
import pytest

import sgpc
from sgpc.models import store


def custom(path, padding=0, method=sgpc.Ordered):
    """A bundled model under another id."""
    weights = store.load("default", method.name)
    settings = {name: value for name, value in weights.settings.items() if name != "kind"}
    store.save(path, method.name, weights.tensors, **settings, remark=np.random.default_rng(0).bytes(padding).hex())
    return method(model=path)


def test_a_small_model_travels_inside_the_file(street, tmp_path):
    method = custom(tmp_path / "own.safetensors")
    data = sgpc.encode(street(), method=method, tolerance=0.01)
    assert len(sgpc.encode(street(), method=method, max_bytes=len(data) - 500)) <= len(data) - 500
    Path(method.model).unlink()
    assert np.linalg.norm(sgpc.decode(data).points - street().points, axis=1).max() <= 0.01


def test_a_large_model_must_be_passed(street, tmp_path):
    method = custom(tmp_path / "own.safetensors", padding=300_000)
    data = sgpc.encode(street(), method=method)
    assert len(data) < 10_000 and sgpc.inspect(data).graph
    with pytest.raises(sgpc.ModelError, match="models="):
        sgpc.decode(data)
    assert len(sgpc.decode(data, models=[method.model])) == 600
    with sgpc.open(io.BytesIO(data), models=iter([method.model])) as archive:
        assert len(archive[0]) == len(archive[0]) == 600


def test_a_recording_holds_its_model_once_and_outside_max_bytes(street, tmp_path):
    method, path = custom(tmp_path / "own.safetensors"), tmp_path / "run.sgpc"
    model_size = len(sgpc.encode(street()[:0], method=method)) - len(sgpc.encode(street()[:0]))
    for mode in "wa":
        with sgpc.open(path, mode, method=method, max_bytes=2500) as recorder:
            recorder.append(street())
            recorder.append(street())
    Path(method.model).unlink()
    assert 4 * 2200 < path.stat().st_size - model_size <= 4 * 2500 + 100
    with sgpc.open(path) as recording:
        assert [len(cloud) for cloud in recording] == [600] * 4


@pytest.mark.parametrize("kind", [sgpc.Ordered, sgpc.Octree])
def test_a_file_with_its_own_model_needs_no_bundled_one(kind, street, tmp_path):
    """On the clouds for which each method borrows the other's."""
    rng, count = np.random.default_rng(0), np.arange(9000)
    lines = np.column_stack([count % 100 * 0.7, count // 100 * 0.7, 100 + rng.normal(0, 0.01, 9000)]) + 1000
    points, other = (street().points, "octree") if kind is sgpc.Ordered else (lines, "ordered")
    borrowed, method = store.load("default", other).id, custom(tmp_path / "own.safetensors", method=kind)
    assert borrowed in sgpc.encode(points, method=kind(), tolerance=0.02)
    assert borrowed not in sgpc.encode(points, method=method, tolerance=0.02)

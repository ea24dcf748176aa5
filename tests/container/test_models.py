import io
from pathlib import Path

import numpy as np
import pytest

import sgpc
from sgpc.models import store


def custom(path, padding=0):
    """The bundled network of `ordered` under another id."""
    weights = store.load("default", "ordered")
    settings = {name: value for name, value in weights.settings.items() if name != "kind"}
    store.save(path, "ordered", weights.tensors, **settings, remark=np.random.default_rng(0).bytes(padding).hex())
    return sgpc.Ordered(model=path)


def test_a_small_model_travels_inside_the_file(street, tmp_path):
    method, plain = custom(tmp_path / "own.safetensors"), sgpc.encode(street())
    data = sgpc.encode(street(), method=method)
    assert len(sgpc.encode(street(), method=method, max_bytes=len(data) - 500)) <= len(data) - 500
    Path(method.model).unlink()
    assert np.array_equal(sgpc.decode(data).points, sgpc.decode(plain).points)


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
    model_size = len(sgpc.encode(street(), method=method)) - len(sgpc.encode(street()))
    for mode in "wa":
        with sgpc.open(path, mode, method=method, max_bytes=2500) as recorder:
            recorder.append(street())
            recorder.append(street())
    Path(method.model).unlink()
    assert 4 * 2200 < path.stat().st_size - model_size <= 4 * 2500 + 100
    with sgpc.open(path) as recording:
        assert [len(cloud) for cloud in recording] == [600] * 4

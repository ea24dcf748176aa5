import hashlib
import io
from pathlib import Path

import numpy as np
import pytest

import sgpc
from sgpc.models import store

GOLDEN = Path(__file__).parents[1] / "golden" / "version-1"


def custom(path, padding=0, method=sgpc.Ordered):
    """The bundled model under another id."""
    store.save(path, "codec", store.load("default", "codec").tensors, remark="x" * padding)
    return method(model=path)


def test_a_small_model_travels_inside_the_file(street, tmp_path):
    method = custom(tmp_path / "own.safetensors")
    data = sgpc.encode(street(), method=method, tolerance=0.01)
    assert len(sgpc.encode(street(), method=method, max_bytes=len(data) - 500)) <= len(data) - 500
    Path(method.model).unlink()
    assert np.linalg.norm(sgpc.decode(data).points - street().points, axis=1).max() <= 0.01


def test_a_large_model_must_be_passed(street, tmp_path):
    method = custom(tmp_path / "own.safetensors", padding=600_000)
    data = sgpc.encode(street(), method=method)
    assert len(data) < 10_000 and sgpc.inspect(data).graph and sgpc.inspect(data).models[0].place == "outside"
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
def test_inspect_names_each_model_and_its_licence(kind, street, tmp_path):
    (bundled,) = sgpc.inspect(sgpc.encode(street(), method=kind())).models
    assert (bundled.name, bundled.licence, bundled.place) == ("codec/open", "Apache-2.0", "bundled")
    method = custom(tmp_path / "own.safetensors", method=kind)
    model_id = hashlib.sha256(method.model.read_bytes()).hexdigest()[:16]
    for embed_model, place in ((True, "inside"), (False, "outside")):
        data = sgpc.encode(street(), method=method, embed_model=embed_model)
        assert sgpc.inspect(data).models == [(model_id, None, None, place)]


def test_a_file_of_release_0_1_names_the_model_that_it_borrows():
    models = sgpc.inspect((GOLDEN / "ordered-shuffled.sgpc").read_bytes()).models
    assert [model.name for model in models] == ["ordered/default", "octree/default"]
    assert {model.licence for model in models} == {"CC-BY-NC-SA-4.0"}


def test_a_model_of_release_0_1_must_be_trained_again(street):
    with pytest.raises(sgpc.ModelError, match="train it again"):
        sgpc.encode(street(), method=sgpc.Ordered(model=store.BUNDLED / "ordered" / "default.safetensors"))

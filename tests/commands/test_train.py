import dataclasses
import re

import numpy as np
import pytest

import sgpc
from sgpc.models import store
from sgpc.simulator import SENSORS, survey

pytest.importorskip("torch")


@pytest.fixture
def train(run, tmp_path):
    """train(method, clouds, *options): the weights file, and what the command printed."""

    def train(method, clouds, *options, error=None):
        (tmp_path / "clouds").mkdir()
        for number, cloud in enumerate(clouds):
            sgpc.write(f"clouds/{number}.npz", cloud)
        return tmp_path / "mine.safetensors", run(f"train {method} clouds mine.safetensors", *options, error=error).out

    return train


def street(seed):
    return sgpc.simulate(seed, sensor=dataclasses.replace(SENSORS["hdl32"], columns=500))


def sparse_survey(seed):
    return survey(seed, density=1)


def size(cloud, method, tolerance):
    return len(sgpc.encode(cloud, method=method, tolerance=tolerance, graph=False, embed_model=False))


def untrained(weights, network):
    """The same model with zeros for one network's weights, so that it gives the codec's own predictions unchanged."""
    tensors = store.load(weights, "codec").tensors
    zeros = {key: 0 * values for key, values in tensors.items() if key.startswith(network)}
    store.save(path := weights.with_name(f"no {network}.safetensors"), "codec", tensors | zeros)
    return path


@pytest.mark.parametrize(
    ("parts", "make", "options", "tolerance"),
    [
        ({"ranges": "points"}, street, sgpc.Ordered, 0.01),
        ({"levels": "intensity"}, street, sgpc.Ordered, 0.01),
        ({"columns": "intensity", "depths": "points", "across": "points"}, sparse_survey, sgpc.Ordered, 0.01),
        ({"occupancy": "points"}, street, sgpc.Octree, 0.1),
    ],
    ids=["ranges", "levels", "columns,depths,across", "occupancy"],
)
def test_training_from_random_weights_beats_no_training(train, parts, make, options, tolerance):
    """Each network is judged by the part of the file that it codes, so that the other parts do not hide its gain."""
    effort = "--steps", 240, "--samples", 60_000
    weights, _ = train(options.name, [make(1)], "--network", ",".join(parts), "--start", "random", *effort)
    unseen = make(2)

    def sizes(model):
        data = sgpc.encode(unseen, method=options(model=model), tolerance=tolerance, graph=False)
        return sgpc.inspect(data).sizes

    trained = sizes(weights)
    for network, part in parts.items():
        assert trained[part] < 0.98 * sizes(untrained(weights, network))[part], network


def test_folding_from_random_weights_comes_nearer_to_the_surface_than_cell_centres(train):
    effort = "--steps", 150, "--samples", 60_000
    weights, _ = train("octree", [street(1)], "--network", "folding", "--start", "random", *effort)
    unseen = street(2)

    def error(model):
        decoded = sgpc.decode(sgpc.encode(unseen.points, method=sgpc.Octree(model=model), tolerance=0.3))
        return sgpc.compare(unseen, decoded).chamfer

    assert error(weights) < 0.95 * error(untrained(weights, "folding"))


def test_a_model_of_ones_own_sensor_beats_the_bundled_one_and_travels_in_the_file(train, tmp_path):
    def odd_sensor(seed):
        """Every other shot reads 8 cm too far, unlike in any sensor that the bundled model knows."""
        scan = sgpc.simulate(seed, sensor=dataclasses.replace(SENSORS["ouster64"], columns=300, range_noise=0.002))
        ranges = np.linalg.norm(scan.points, axis=1) + 1e-9
        stretch = 1 + 0.08 * (np.arange(len(scan)) % 2) / ranges
        return sgpc.PointCloud((scan.points * stretch[:, None]).astype(np.float32), shape=scan.shape)

    effort = "--steps", 450, "--samples", 100_000
    weights, said = train("ordered", [odd_sensor(1), odd_sensor(2)], "--network", "ranges", *effort)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["clouds", "mine.safetensors"]
    figures = re.search(r"on 1 held-out cloud it takes ([\d,]+) bytes and the bundled model ([\d,]+)", said)
    own, bundled = (int(figure.replace(",", "")) for figure in figures.groups())
    assert own == size(sgpc.read(tmp_path / "clouds/1.npz"), sgpc.Ordered(model=weights), None) < 0.97 * bundled

    data = sgpc.encode(unseen := odd_sensor(3), method=sgpc.Ordered(model=weights))
    weights.unlink()
    assert np.linalg.norm(sgpc.decode(data).points - unseen.points, axis=1).max() <= sgpc.inspect(data).tolerance


def test_clouds_that_a_network_never_codes_are_refused(train):
    train("ordered", [sgpc.PointCloud([[1.0, 2, 3]])], "--network", "ranges", error="nothing in these clouds")


def test_a_model_of_release_0_1_is_no_start(train):
    train("octree", [street(1)], "--start", store.BUNDLED / "octree/default.safetensors", error="train it again")

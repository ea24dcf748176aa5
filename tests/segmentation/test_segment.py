from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

import sgpc
from sgpc import kernels, segmentation
from sgpc.models import store
from sgpc.simulator import survey
from sgpc.training.clouds import find_scenes, read_cloud
from sgpc.training.segmenter.recipes import RECIPES
from sgpc.training.segmenter.scores import Scores

torch = pytest.importorskip("torch")


@pytest.fixture(scope="module")
def street():
    cloud = sgpc.simulate(11)
    return cloud[np.abs(cloud.points).max(1) < 12]


@pytest.fixture(scope="module")
def labels(street):
    return sgpc.segment(street, "street")


@pytest.fixture(scope="module")
def coloured(street):
    cloud = street[::20]
    colours = np.random.default_rng(0).integers(0, 256, (256, 3), np.uint8)[cloud.labels]
    return sgpc.PointCloud(cloud.points / 5, attributes=dict(zip(("red", "green", "blue"), colours.T, strict=True)))


def scores(clouds, model):
    return Scores.of([(cloud, sgpc.segment(cloud, model)) for cloud in clouds], RECIPES[model])


def changed_weights(path, tensors=lambda tensors: tensors, **changes):
    weights = store.load("street", "segmenter")
    values = weights.settings | changes
    store.save(path, values.pop("kind"), tensors(dict(weights.tensors)), **values)
    return path


def test_a_simulated_street_is_labelled(street):
    result = scores([street], "street")
    assert result.accuracy > 0.85 and result.layer_accuracy > 0.97


def with_box(cloud, low, high):
    """With 2,000 points in that box, which come last."""
    return np.vstack([cloud.points, np.random.default_rng(0).uniform(low, high, (2000, 3))])


@pytest.mark.parametrize(
    ("low", "high"),
    [((-1.2, -0.6, -0.5), (-0.7, 0.6, 0.4)), ((1.8, -0.7, -0.9), (2.5, 0.7, -0.8))],
    ids=["mast", "bonnet"],
)
def test_the_sensors_own_vehicle_is_unlabelled(street, labels, low, high):
    found = sgpc.segment(with_box(street, low, high), "street")
    assert labels.all() and found[:-2000].all() and not found[-2000:].any()


def test_what_stands_on_the_ground_beside_the_sensor_keeps_a_label(street):
    assert sgpc.segment(with_box(street, (1.1, 0, -1.7), (1.4, 0.4, 0)), "street").all()


@pytest.mark.parametrize("name", ["rellis_os1_000104.bin", "ouster_os1_64_organized.pcd", "hesai_xt32_cloudini.pcd"])
def test_real_scans_have_no_car_or_person_at_the_sensor(data, name):
    cloud = read_cloud(data / "sensors" / name)
    near = sgpc.segment(cloud, "street")[cloud.valid & (np.linalg.norm(cloud.points, axis=1) < 2)]
    assert len(near) > 5000 and np.isin(near, (10, 30)).mean() < 0.01


@pytest.mark.parametrize("has_kernels", [True, False])
def test_a_gpu_gives_the_labels_of_the_cpu(street, labels, monkeypatch, has_kernels):
    if not torch.cuda.is_available():
        pytest.skip("needs a CUDA GPU")
    if not has_kernels:
        monkeypatch.setattr(kernels, "cuda_available", lambda: False)
    torch.cuda.reset_peak_memory_stats()
    with torch.autocast("cuda"):
        found = sgpc.segment(street, "street")
    assert torch.cuda.max_memory_allocated() > torch.cuda.memory_allocated() + 1e6
    monkeypatch.setenv("SGPC_DEVICE", "cpu")
    assert np.mean(found == sgpc.segment(street, "street")) > 0.999


def test_a_simulated_survey_is_labelled():
    assert scores([survey(2, density=2)], "aerial").accuracy > 0.95


@pytest.mark.parametrize(
    ("model", "folder", "least"),
    [("street", "semantickitti", 0.75), ("aerial", "aerial", 0.9), ("indoor", "s3dis", 0.85)],
)
def test_real_clouds_are_labelled(data, model, folder, least):
    smallest = sorted(find_scenes([data / folder / "test"]), key=lambda path: path.stat().st_size)[:2]
    assert scores(map(read_cloud, smallest), model).accuracy > least


@pytest.mark.parametrize("model", RECIPES)
def test_a_bundled_model_is_small_and_follows_its_recipe(model):
    assert len(store.load(model, "segmenter").data) < 2e6
    assert segmentation.Segmenter(model).settings == RECIPES[model].settings


def test_labels_depend_on_neither_threads_nor_row_order(street, labels):
    assert all(np.array_equal(sgpc.segment(street, "street", threads=threads), labels) for threads in (1, 3))
    order = np.random.default_rng(0).permutation(len(street))
    assert np.mean(sgpc.segment(street[order], "street") == labels[order]) > 0.999


@pytest.mark.parametrize(
    ("unit", "per_metre", "origin"),
    [
        ("m", 1, (512_345.6, 5_412_345.6, 310)),
        ("us-ft", 3937 / 1200, (2e6, 8e5, 900)),
        ("deg", (1 / 111_320 / np.cos(np.radians(50)), 1 / 111_320, 1), (8, 50, 100)),
    ],
)
def test_any_origin_and_unit(street, labels, unit, per_metre, origin):
    moved = replace(street, points=street.points.astype(float) * per_metre + origin)
    found = sgpc.segment(replace(moved, unit=unit), "street")
    assert np.mean(found == labels) > 0.88  # Another origin gives other cells and another random sample.
    assert np.array_equal(sgpc.segment(moved, "street", unit=unit), found)


@pytest.mark.parametrize(("name", "scale", "dtype"), [("intensity", 25_500, np.uint16), ("Reflectivity", 0.01, float)])
def test_intensity_under_any_name_and_scale(street, labels, name, scale, dtype):
    values = (street.attributes["intensity"] * scale + (dtype is not float) / 2).astype(dtype)
    assert np.mean(sgpc.segment(replace(street, attributes={name: values}), "street") == labels) > 0.999


@pytest.mark.parametrize("filler", [0, 255, np.nan])
def test_intensity_that_says_nothing_counts_as_missing(street, labels, filler):
    bare = sgpc.segment(street.points, "street")
    assert 0.85 < np.mean(bare == labels) < 1
    filled = replace(street, attributes={"intensity": np.full(len(street), filler)})
    assert np.array_equal(sgpc.segment(filled, "street"), bare)


def test_colour_in_any_form(coloured):
    red, green, blue = (values.astype(np.uint32) for values in coloured.attributes.values())
    forms = [
        {"Red": red * 257, "Green": green * 257, "Blue": blue * 257},
        {"rgb": (255 << 24 | red << 16 | green << 8 | blue).view(np.float32)},
        {"colors": np.column_stack([red, green, blue]) / 255},
    ]
    expected, *found, bare = (
        sgpc.segment(replace(coloured, attributes=form), "indoor", passes=1)
        for form in (coloured.attributes, *forms, {})
    )
    assert min(np.mean(each == expected) for each in found) > 0.999 > np.mean(bare == expected)


def test_missed_shots_and_strays_get_labels_and_spoil_none(street, labels):
    extra = np.array(
        [[0, 0, 0], [0, 0, 0], [np.nan, 1, 2], [np.inf, 0, 0], [3e38, -3e38, 1e20], [1e6, 0, 0]], np.float32
    )
    intensity = np.append(street.attributes["intensity"], [0, 0, np.nan, 1, 3e38, np.inf])
    found = sgpc.segment(
        sgpc.PointCloud(np.vstack([street.points, extra]), attributes={"intensity": intensity}), "street"
    )
    assert found[-6:-2].tolist() == [0, 0, 0, 0] and found[-2:].all()
    assert np.mean(found[:-6] == labels) > 0.98


@settings(max_examples=30)
@given(arrays(st.sampled_from(["f2", "f4", "f8", "i2", "u8"]), st.tuples(st.integers(0, 40), st.just(3))))
@pytest.mark.filterwarnings("error")
def test_any_few_points_get_a_label_each(points):
    found = sgpc.segment(points, "aerial")
    assert np.array_equal(np.isin(found, (1, 2, 5, 6)), sgpc.PointCloud(points).valid)


def test_a_map_in_shuffled_batches_and_tiles_agrees_with_the_whole(street, labels, tmp_path):
    segmenter = segmentation.Segmenter(changed_weights(tmp_path / "small", tile=5000))
    batches = np.array_split(np.random.default_rng(0).permutation(len(street)), 4)
    batches.insert(0, batches[0][:0])
    found = np.concatenate(list(segmenter.stream(street[rows] for rows in batches)))
    assert 0.8 < np.mean(found == labels[np.concatenate(batches)]) < 1


def test_a_coarser_grid_gives_a_cell_one_label(street):
    cells = np.unique(np.floor(street.points / 0.5), axis=0, return_inverse=True)[1]
    found = sgpc.segment(street, "street", grid=0.5)
    assert len(np.unique(cells * 256 + found)) == cells.max() + 1


def test_labels_are_replaced_only_when_asked(street, labels):
    own = street.labels.copy()
    assert np.array_equal(segmentation.labelled(street, "street").labels, own) and not np.array_equal(own, labels)
    relabelled = segmentation.labelled(street, "street", overwrite=True)
    assert np.array_equal(relabelled.labels, labels) and "instance" not in relabelled.attributes
    unclassified = segmentation.labelled(replace(street, labels=np.ones(len(street), int), schema="asprs"), "street")
    assert np.array_equal(unclassified.labels, labels) and unclassified.schema == "semantickitti"


@pytest.mark.parametrize(
    "options", [{"grid": 0}, {"grid": float("nan")}, {"passes": 0}, {"passes": 1.5}, {"unit": "feet"}, {"threads": 0}]
)
def test_wrong_options_are_named(options):
    with pytest.raises(ValueError, match=next(iter(options))):
        sgpc.segment(np.ones((1, 3)), "street", **options)


@pytest.mark.parametrize(
    "changes",
    [
        {"classes": [1, 2]},
        {"classes": 3},
        {"widths": [2**40] * 5},
        {"grid": "fine"},
        {"grid": 10**400},
        {"inputs": ["density", "intensity", "density"]},
        {"tensors": lambda tensors: tensors | {"stem.linear.bias.scale": np.ones((10_000, 1), np.float32)}},
        {"schema": "unknown"},
        {"kind": "latent"},
        {"tensors": lambda tensors: {name: tensors[name] for name in tensors if name != "stem.linear.bias"}},
        {"tensors": lambda tensors: {name: tensors[name] for name in tensors if not name.endswith(".scale")}},
        {"tensors": lambda tensors: tensors | {"stem.linear.bias": np.full(16, np.nan, np.float32)}},
    ],
    ids=lambda changes: next(iter(changes)),
)
def test_unusable_weights_are_refused(changes, tmp_path):
    with pytest.raises(sgpc.ModelError, match="broken"):
        sgpc.segment(np.ones((1, 3)), changed_weights(tmp_path / "broken", **changes))


def test_rolling_ground_is_ground_with_fifty_metres_between_points():
    x, y = np.random.default_rng(0).uniform(0, 3000, (2, 2000))
    points = np.column_stack([x, y, 20 * np.sin(x / 300) * np.cos(y / 400)])
    assert np.mean(sgpc.segment(points, "aerial") == 2) > 0.95

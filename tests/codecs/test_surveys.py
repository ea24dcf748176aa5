"""Airborne surveys under `ordered`."""

import io
from dataclasses import replace

import laspy
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import sgpc

METHODS = [sgpc.Ordered(), sgpc.Ordered(fast=True)]


def encoded(cloud, method="ordered"):
    """After checking that everything comes back."""
    data = sgpc.encode(cloud, method=method, graph=False)
    decoded = sgpc.decode(data)
    assert decoded.points.tobytes() == cloud.points.tobytes()
    assert np.array_equal(decoded.labels, cloud.labels)
    assert all(decoded.attributes[name].tobytes() == values.tobytes() for name, values in cloud.attributes.items())
    return data


def bits(cloud, *parts):
    sizes = sgpc.inspect(encoded(cloud)).sizes
    return 8 * sum(sizes[part] for part in parts or sizes) / len(cloud)


def laz_size(cloud, tmp_path):
    sgpc.write(tmp_path / "tile.laz", cloud)
    return (tmp_path / "tile.laz").stat().st_size


def alternating(cloud):
    """One row of each flight line in turn."""
    lines = cloud.attributes["point_source_id"]
    return cloud[np.argsort(np.arange(len(lines)) - np.searchsorted(lines, lines), kind="stable")]


def by_place(cloud):
    return cloud[np.lexsort((cloud.points[:, :2] // 2).T)]


def by_level(cloud):
    """As in COPC: a thin sample of everything first, and then denser ones, each by place."""
    levels = np.random.default_rng(0).geometric(0.75, len(cloud))
    return cloud[np.lexsort((*(cloud.points[:, :2] // 20).T, -levels))]


@pytest.mark.parametrize("pattern", ["parallel", "zigzag", "circle"])
def test_time_and_height_leave_little_of_x_and_y(survey, pattern):
    cloud = survey(pattern=pattern)
    heights_alone = replace(cloud, points=np.where([False, False, True], cloud.points, cloud.points[0]))
    assert bits(cloud, "points") < bits(heights_alone, "points") + 3


def test_two_lasers_on_one_clock_cost_little_more_than_one(survey):
    assert bits(survey(lasers=2, side=150, kept=0.3), "points") < bits(survey(side=150, kept=0.3), "points") + 2


def test_flight_lines_that_alternate_cost_little_more_than_one_after_another(survey):
    cloud = survey(lines=4, side=40)
    assert bits(alternating(cloud)) < bits(cloud) + 2


@pytest.mark.parametrize("method", METHODS, ids=repr)
@pytest.mark.parametrize("arrange", [lambda cloud: cloud, alternating, by_place, by_level, lambda cloud: cloud[::3]])
def test_laz_is_larger_in_any_order(survey, tmp_path, arrange, method):
    cloud = arrange(survey(lines=4, side=40))
    assert laz_size(cloud, tmp_path) > 1.05 * len(encoded(cloud, method))


def test_laz_is_larger_on_every_open_survey(data):
    paths = sorted((data / "open" / "surveys").glob("*.laz"))
    assert paths
    for path in paths:
        records = laspy.read(path)
        records.points = records.points[:100_000]
        records.write(file := io.BytesIO(), do_compress=True)
        assert len(file.getvalue()) > 1.05 * len(encoded(sgpc.read(path)[:100_000])), path.name


def test_a_sorted_survey_keeps_each_class_within_its_bound_and_on_the_grid(survey):
    cloud = by_place(survey(lines=4, side=40))
    decoded = sgpc.decode(sgpc.encode(cloud, tolerance=sgpc.Tolerance(0.2, classes={2: 0.03, 6: 0})))
    errors = np.linalg.norm(decoded.points - cloud.points, axis=1)
    assert errors[cloud.labels == 6].max() == 0
    assert 0 < errors[cloud.labels == 2].max() <= 0.03 < errors.max() <= 0.2
    offset = cloud.grid.offset
    assert np.array_equal(np.rint((decoded.points - offset) / 0.01) * 0.01 + offset, decoded.points)


@pytest.mark.parametrize("wanted", [[], ["intensity"], ["gps_time"]])
def test_a_sorted_survey_decodes_with_any_of_its_attributes(survey, wanted):
    cloud = by_place(survey(lines=4, side=40))
    decoded = sgpc.decode(encoded(cloud), attributes=wanted)
    assert decoded.points.tobytes() == cloud.points.tobytes()
    assert {name: values.tobytes() for name, values in decoded.attributes.items()} == {
        name: cloud.attributes[name].tobytes() for name in wanted
    }


@settings(max_examples=40)
@given(st.integers(0, 2**32), st.sampled_from(METHODS))
def test_any_times_returns_and_outliers_come_back(survey, seed, method):
    rng = np.random.default_rng(seed)
    cloud = survey(side=25, lines=2)[: rng.integers(1, 8000)]
    points, attributes = cloud.points.copy(), {name: values.copy() for name, values in cloud.attributes.items()}

    def some():
        return rng.random(len(cloud)) < rng.choice([0, 0.001, 0.1, 1])

    attributes["gps_time"][some()] = rng.choice([0, np.nan, -np.inf, 1e300, 3e8])
    attributes["return_number"][some()] = rng.choice([0, 7, 255])
    axis = rng.integers(3)
    points[some(), axis] = rng.choice([-(2**31), 2**31 - 1, 2**40, 0.5]) * 0.01 + cloud.grid.offset[axis]
    encoded(replace(cloud, points=points, attributes=attributes), method)

"""COPC, as laspy's reader and PDAL's answer queries on it."""

import json
import shutil
import subprocess
import tracemalloc
from dataclasses import replace

import laspy
import numpy as np
import pytest

import sgpc
from sgpc import NotStoredWarning, PointCloud, io
from sgpc.io import origins

COUNT = 90_000
BOX = np.array([[500_020.007, 30.007], [500_061.003, 75.003]])  # laspy rounds it to the grid.


@pytest.fixture(scope="module")
def terrain():
    rng = np.random.default_rng(0)
    xy = rng.uniform(0, 200, (COUNT, 2))
    points = np.c_[xy + np.array([500_000, 0]), 3 * np.sin(xy[:, 0] / 9)].round(2)
    return PointCloud(points, rng.integers(2, 7, COUNT), "asprs", {"number": np.arange(COUNT, dtype="u4")})


def in_box(cloud):
    return np.flatnonzero(((cloud.points[:, :2] > BOX[0]) & (cloud.points[:, :2] < BOX[1])).all(axis=1))


def test_laspy_answers_box_and_resolution_queries(terrain, tmp_path):
    io.write_batches(tmp_path / "a.copc.laz", [terrain[:500], terrain[500:]])
    with laspy.CopcReader.open(tmp_path / "a.copc.laz") as reader:
        every, part, coarse = reader.query(), reader.query(laspy.Bounds(*BOX)), reader.query(resolution=2)
    order = np.argsort(every["number"])
    assert np.column_stack([every.x, every.y, every.z])[order] == pytest.approx(terrain.points, abs=1e-9, rel=0)
    assert np.array_equal(every.classification[order], terrain.labels)
    assert sorted(part["number"]) == in_box(terrain).tolist()
    cells = np.histogram2d(coarse.x, coarse.y, 20)[0]
    assert len(coarse) < COUNT / 3 and cells.min() > cells.mean() / 2


@pytest.mark.skipif(not shutil.which("pdal"), reason="needs PDAL's command")
def test_pdal_answers_them_too_and_finds_the_crs(terrain, survey, tmp_path):
    keys = np.array([1, 1, 0, 2, 1024, 0, 1, 1, 3072, 0, 1, 32632], "<u2").tobytes()
    source = io.read(survey(vlrs=[laspy.VLR("LASF_Projection", 34735, record_data=keys)])).source
    io.write(path := tmp_path / "a.copc.laz", replace(terrain, source=origins.essentials(source)))

    def asked(option):
        words = ["pdal", "info", "--stats", "--metadata", f"--readers.copc.{option}", path]
        answer = json.loads(subprocess.run(words, capture_output=True, check=True).stdout)
        assert "UTM zone 32N" in answer["metadata"]["spatialreference"]
        return answer["stats"]["statistic"][0]["count"]

    assert asked(f"bounds=({BOX[:, 0].tolist()},{BOX[:, 1].tolist()})") == len(in_box(terrain))
    assert COUNT / 20 < asked("resolution=2") < COUNT / 3


@pytest.mark.parametrize("name", ["a.copc.laz", "a.laz"])
def test_copc_comes_back_from_an_archive_as_it_was(terrain, tmp_path, name):
    io.write(tmp_path / "first.copc.laz", terrain[:30_000])
    original = (tmp_path / "first.copc.laz").rename(tmp_path / name).read_bytes()
    io.write(tmp_path / io.writable_name(name), sgpc.decode(sgpc.encode(io.read(tmp_path / name))))
    assert (tmp_path / name).read_bytes() == original


def test_other_rows_get_a_new_octree_and_a_plain_name_none(terrain, through, tmp_path):
    cloud = through("a.copc.laz", terrain)
    for rows in (slice(None, None, -1), slice(40_000)):
        io.write(tmp_path / "b.copc.laz", cloud[rows])
        with laspy.CopcReader.open(tmp_path / "b.copc.laz") as reader:
            found = reader.query(laspy.Bounds(*BOX))["number"]
        assert sorted(found) == sorted(cloud[rows].attributes["number"][in_box(cloud[rows])])
    assert np.array_equal(through("c.laz", cloud).points, cloud.points)
    assert b"copc" not in (tmp_path / "c.laz").read_bytes()


@pytest.mark.parametrize("point_format", range(11))
def test_any_point_format_becomes_copc_with_its_records(survey, through, tmp_path, point_format):
    evlrs = [laspy.VLR("me", 8, "", b"de")] * (point_format >= 6)
    cloud = io.read(survey(point_format=point_format, vlrs=[laspy.VLR("me", 7, "", b"abc")], evlrs=evlrs))
    back = through("a.copc.laz", cloud)
    assert np.array_equal(back.points, cloud.points) and np.array_equal(back.labels, cloud.labels)
    for name in cloud.attributes.keys() - {"scan_angle_rank"}:
        assert back.attributes[name].tobytes() == cloud.attributes[name].tobytes()
    with laspy.CopcReader.open(tmp_path / "a.copc.laz") as reader:
        assert len(reader.query()) == 10
        records = [*reader.header.vlrs, *laspy.read(tmp_path / "a.copc.laz").evlrs]
    assert [vlr.record_data for vlr in records if vlr.user_id == "me"] == [b"abc", b"de"][: 1 + len(evlrs)]


@pytest.mark.parametrize("count", [0, 1, 20_000])
def test_no_points_or_all_in_one_place(through, tmp_path, count):
    assert len(through("a.copc.laz", PointCloud(np.ones((count, 3))))) == count
    with laspy.CopcReader.open(tmp_path / "a.copc.laz") as reader:
        assert len(reader.query()) == count


def test_real_copc_keeps_its_nodes(data, tmp_path):
    original = data / "formats/laspy_simple.copc.laz"
    io.write(tmp_path / "a.copc.laz", sgpc.decode(sgpc.encode(io.read(original))))
    with laspy.CopcReader.open(original) as before, laspy.CopcReader.open(tmp_path / "a.copc.laz") as after:
        for level in range(3):
            assert after.query(level=level).array.tobytes() == before.query(level=level).array.tobytes()


def test_a_crs_that_copc_cannot_state_is_named(survey, tmp_path):
    keys = np.array([1, 1, 0, 1, 3072, 0, 1, 32767], "<u2").tobytes()
    with pytest.warns(NotStoredWarning, match="no EPSG code"):
        io.write(tmp_path / "a.copc.laz", io.read(survey(vlrs=[laspy.VLR("LASF_Projection", 34735, "", keys)])))


def test_sorting_takes_under_100_bytes_a_point(terrain, tmp_path):
    io.write(tmp_path / "a.copc.laz", terrain[:9])  # Imports take memory too.
    tracemalloc.start()
    io.write_batches(tmp_path / "a.copc.laz", [terrain] * 4)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 100 * 4 * COUNT

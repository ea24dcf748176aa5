"""What PCL, Open3D, RViz and PDAL need of the files that we write."""

import json
import shutil
import subprocess
from dataclasses import replace

import numpy as np
import pytest

import sgpc
from sgpc import PointCloud, io, ros
from sgpc.io import origins

RANDOM = np.random.default_rng(0).uniform(-50, 50, (30, 3))
GRID = sgpc.Grid((0.001, 0.001, 0.01), (0.0, 0.0, 0.0))


def declared(path):
    """A PCD's type for each field."""
    lines = {
        words[0]: words[1:] for words in map(str.split, path.read_bytes().split(b"\nDATA")[0].decode().split("\n"))
    }
    return {name: kind + size for name, kind, size in zip(lines["FIELDS"], lines["TYPE"], lines["SIZE"], strict=True)}


@pytest.mark.parametrize(
    ("cloud", "kind"),
    [
        (PointCloud(np.rint(RANDOM / GRID.scale) * GRID.scale, grid=GRID), "F4"),
        (PointCloud(RANDOM.round(4)), "F4"),
        (PointCloud(RANDOM.astype(int)), "F4"),
        (PointCloud(np.vstack([RANDOM.round(2), [np.nan] * 3])), "F4"),
        (PointCloud(RANDOM.round(2) + 5e6), "F8"),
        (PointCloud(RANDOM / 1e4 + 50), "F8"),
    ],
)
@pytest.mark.filterwarnings("ignore:.*float64 coordinates")
def test_coordinates_are_float32_wherever_that_keeps_them(through, tmp_path, cloud, kind):
    for _ in range(2):  # The second time as a cloud from a PCD.
        back = through("a.pcd", cloud)
        assert declared(tmp_path / "a.pcd") == dict.fromkeys("xyz", kind)
        assert np.array_equal(back.points, cloud.points, equal_nan=True) and back.grid == cloud.grid
        cloud = back
    pytest.importorskip("rosbags")
    assert ros.to_message(cloud).point_step == 3 * int(kind[1])


def test_float32_is_enough_within_a_tolerance(tmp_path):
    io.write(tmp_path / "a.pcd", PointCloud(RANDOM, error_bound=0.005))
    assert declared(tmp_path / "a.pcd") == dict.fromkeys("xyz", "F4")


def test_float64_near_the_origin_is_float32_with_the_exact_values_beside_it(through, tmp_path, assert_same):
    cloud = back = PointCloud(np.vstack([RANDOM, [np.nan] * 3]))
    for _ in range(2):  # The second time as a cloud from a PCD.
        assert_same(back := through("a.pcd", back), cloud)
        assert declared(tmp_path / "a.pcd") == dict.fromkeys("xyz", "F4") | {f"exact_{axis}": "F8" for axis in "xyz"}


def test_float64_that_pcl_would_misread_gets_a_warning(tmp_path):
    with pytest.warns(UserWarning, match="read as zeros"):
        io.write(tmp_path / "a.pcd", PointCloud(RANDOM + 5e6, error_bound=0.005))
    assert declared(tmp_path / "a.pcd") == dict.fromkeys("xyz", "F8")


@pytest.mark.skipif(not shutil.which("pcl_transform_point_cloud"), reason="needs PCL's commands")
def test_pcl_reads_a_float64_cloud(tmp_path):
    io.write(tmp_path / "a.pcd", PointCloud(RANDOM))
    subprocess.run(["pcl_transform_point_cloud", "a.pcd", "b.pcd", "-trans", "1,2,3"], cwd=tmp_path, check=True)
    assert io.read(tmp_path / "b.pcd").points == pytest.approx(RANDOM + np.array([1, 2, 3]), abs=1e-4)


def test_points_that_another_tool_has_moved_are_not_rounded(tmp_path):
    io.write(path := tmp_path / "a.pcd", PointCloud(RANDOM.round(1)))
    moved = (RANDOM + 0.01).astype("<f4")
    path.write_bytes(path.read_bytes()[: -moved.nbytes] + moved.tobytes())
    assert np.array_equal(io.read(path).points, moved)


def test_fields_have_pcls_types_and_their_values_come_back(through, tmp_path):
    fields = {"intensity": RANDOM[:, 0] / 7, "curvature": RANDOM[:, 1].round(2)}
    back = through("a.pcd", PointCloud(RANDOM.astype("f4"), np.arange(30, dtype="u1"), attributes=fields))
    assert [declared(tmp_path / "a.pcd")[name] for name in ("label", *fields)] == ["U4", "F4", "F4"]
    assert {k: v.tolist() for k, v in back.attributes.items()} == {k: v.tolist() for k, v in fields.items()}


@pytest.mark.parametrize("suffix", ["ply", "pcd"])
def test_names_are_identifiers_in_the_file_and_as_before_once_read(through, tmp_path, suffix):
    fields = {name: np.arange(3, dtype="u1") for name in ("2nd echo", "range (m)", "Ring", "ring")}
    cloud = PointCloud(np.eye(3, dtype="f4"), attributes=fields)
    for _ in range(2):
        cloud = through(f"a.{suffix}", cloud)
        assert list(cloud.attributes) == list(fields)
        words = (tmp_path / f"a.{suffix}").read_bytes().split()
        assert {b"field_2nd_echo", b"range__m_", b"Ring", b"ring_2"} <= set(words)


def test_a_frame_id_alone_is_a_source():
    pytest.importorskip("rosbags")
    cloud = ros.from_message(ros.to_message(PointCloud(np.eye(3)), frame_id="mast"))
    assert ros.to_message(replace(cloud, source=origins.essentials(cloud.source))).header.frame_id == "mast"


@pytest.mark.skipif(not shutil.which("pdal"), reason="needs PDAL's command")
@pytest.mark.parametrize("name", ["a.laz", "a.ply", "a.pcd", "a.csv", "a.pts"])
def test_pdal_reads_it(tmp_path, quietly, name):
    fields = {field: np.arange(30, dtype="u1") for field in ("red", "green", "blue", "x")[: 4 - (name == "a.csv")]}
    io.write(tmp_path / name, PointCloud(RANDOM.round(3), np.arange(30), attributes=fields))
    said = subprocess.run(["pdal", "info", "--stats", tmp_path / name], capture_output=True, check=True).stdout
    x = next(each for each in json.loads(said)["stats"]["statistic"] if each["name"] == "X")
    assert (x["count"], x["average"]) == (30, pytest.approx(RANDOM[:, 0].mean(), abs=1e-3))

import csv
import itertools
import tracemalloc
from dataclasses import replace

import laspy
import numpy as np
import plyfile
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import sgpc
from sgpc import FormatError, PointCloud, io
from sgpc.cloud import concatenate

RGB = ("red", "green", "blue")
FULL = ["las", "laz", "ply", "pcd", "npy", "npz", "csv", "xyz"]  # These have room for any field.


def sample(count=40):
    rng = np.random.default_rng(1)
    attributes = {name: rng.integers(256, size=count, dtype=np.uint8) for name in RGB}
    attributes |= {
        "intensity": rng.random(count, np.float32),
        "gps_time": rng.random(count),
        "ring": np.arange(count) % 7,
    }
    return PointCloud(rng.integers(-8000, 8000, (count, 3)) / 4, rng.choice([0, 40, 252], count), None, attributes)


def colour_of(cloud):
    if "rgb" in cloud.attributes:
        return np.column_stack([cloud.attributes["rgb"].view(np.uint32) >> shift & 255 for shift in (16, 8, 0)])
    channels = np.column_stack([cloud.attributes[name] for name in RGB])
    return channels / 257 if channels.max() > 255 else channels


@pytest.mark.parametrize(("first", "second"), list(itertools.product(FULL, FULL)))
def test_values_survive_every_pair_of_formats(through, first, second):
    cloud = sample()
    back = through(f"b.{second}", through(f"a.{first}", cloud))
    assert np.array_equal(back.points, cloud.points)
    assert np.array_equal(back.labels, cloud.labels)
    assert np.array_equal(colour_of(back), colour_of(cloud))
    for name in ("intensity", "gps_time", "ring"):
        assert np.array_equal(back.attributes.get(f"exact_{name}", back.attributes[name]), cloud.attributes[name])


@pytest.mark.parametrize("suffix", ["ply", "pcd", "npz"])
def test_what_a_cloud_knows_survives(through, assert_same, suffix):
    attributes = {"normal": np.ones((6, 3), np.float32), "class": np.arange(6, dtype=np.int16)}
    pose = np.random.default_rng(0).normal(size=(3, 4))
    grid = sgpc.Grid((0.5, 0.5, 0.5), (0.0, 1.0, 2.0))
    cloud = PointCloud(
        np.ones((6, 3)), np.arange(6, dtype="u4"), [(1, "a\ncafé", 2)], attributes, grid, (2, 3), 10**18, pose
    )
    assert_same(through(f"a.{suffix}", replace(cloud, unit="ft")), replace(cloud, unit="ft"))
    unlabelled = PointCloud(cloud.points, attributes=attributes)
    unlabelled.points = unlabelled.points / 3
    assert_same(through(f"a.{suffix}", unlabelled), unlabelled)
    assert through(f"a.{suffix}", replace(cloud, points=cloud.points + 0.1)).grid is None


def test_packed_colour_takes_each_form(through, tmp_path):
    rgb = np.array([0xFF8000], np.uint32).view(np.float32)
    cloud = through("a.pcd", PointCloud(np.ones((1, 3), np.float32), attributes={"rgb": rgb}))
    for name in ("a.las", "a.ply", "a.pts"):
        io.write(tmp_path / name, cloud)
    las, vertex = laspy.read(tmp_path / "a.las"), plyfile.PlyData.read(tmp_path / "a.ply")["vertex"]
    assert [las[name][0] for name in RGB] == [65535, 128 * 257, 0]
    assert [(vertex[name][0], vertex[name].dtype) for name in RGB] == [(255, "u1"), (128, "u1"), (0, "u1")]
    assert (tmp_path / "a.pts").read_text() == "1\n1.0 1.0 1.0 0 255 128 0\n"


@pytest.mark.parametrize("suffix", ["ply", "pcd"])
@pytest.mark.parametrize("values", [[200, 3], [200 * 256, 3 * 256], [200 * 257, 3 * 257], [200 * 257 + 1, 3 * 257]])
def test_las_colour_of_any_depth_shows_right_and_comes_back(survey, through, suffix, values):
    cloud = io.read(survey(count=2))
    cloud.attributes |= {name: np.array(values, np.uint16) for name in RGB}
    middle = through(f"a.{suffix}", cloud)
    assert colour_of(middle)[:, 0].tolist() == [200, 3]
    assert through("b.las", middle).attributes["red"].tolist() == values


@pytest.mark.parametrize(
    ("values", "levels"),
    [([0.0, 0.5, 1.0], [0, 32768, 65535]), ([0.0, 7.0, 255.0], [0, 7, 255]), ([-2048, 0, 2047], [0, 2048, 4095])],
)
def test_intensity_in_las(through, values, levels):
    back = through("a.las", PointCloud(np.eye(3), attributes={"scalar_Intensity": np.array(values)}))
    assert back.attributes["intensity"].tolist() == levels
    assert through("a.ply", back).attributes["intensity"].tolist() == values


def test_colour_channels_of_different_types(made, through):
    cloud = io.read(made("a.csv", "x,y,z,red,green,blue\n1,2,3,0,65535,257\n"))
    assert colour_of(through("a.ply", cloud)).tolist() == [[0, 255, 1]]


def test_64_bit_integers_in_ply(through):
    assert through("a.ply", PointCloud(np.eye(3), [-1, 0, 2**40])).labels.tolist() == [-1, 0, 2**40]
    with pytest.raises(FormatError, match="64-bit integers, which time needs"):
        through("a.ply", PointCloud(np.eye(3), attributes={"time": np.full(3, 2**60 + 1)}))


@settings(max_examples=150)
@given(
    suffix=st.sampled_from(FULL),
    count=st.integers(0, 3),
    point_type=st.sampled_from(["f2", "f4", "f8", "i2", "u1", "i8"]),
    fields=st.dictionaries(
        st.text(max_size=40)
        | st.text(" \t\xa0\x1c\x85\u2028,;|#([\"'a0", max_size=5)
        | st.sampled_from(["x", "X", "_", "label", "classification", "points", "nir", "withheld"]),
        st.sampled_from(["?", "u1", "i2", "u8", "f2", "f4", "(2,)f8", "(1,)u1"]),
        max_size=4,
    ),
)
def test_any_cloud_keeps_its_numbers(tmp_path, quietly, suffix, count, point_type, fields):
    points = np.arange(3 * count).reshape(count, 3).astype(point_type)
    attributes = {name: np.full(count, 100 + n, "u1").astype(kind) for n, (name, kind) in enumerate(fields.items())}
    io.write(tmp_path / f"a.{suffix}", PointCloud(points, np.full(count, 9), attributes=attributes))
    back = io.read(tmp_path / f"a.{suffix}")
    assert np.array_equal(back.points, points)

    def numbers(arrays):
        return sorted(float(value) for values in arrays if values is not None for value in values.ravel() if value > 1)

    assert numbers([back.labels, *back.attributes.values()]) == numbers([np.full(count, 9), *attributes.values()])


@pytest.mark.parametrize("suffix", [*FULL, "bin", "pts"])
@pytest.mark.parametrize("count", [0, 1, 40])
def test_batches_equal_the_whole(tmp_path, quietly, assert_same, suffix, count):
    whole, parts = tmp_path / f"whole.{suffix}", tmp_path / f"parts.{suffix.upper()}"
    cloud = sample(count)
    io.write(whole, cloud)
    io.write_batches(parts, [cloud[:0], cloud[:7], cloud[7:]])
    assert parts.read_bytes() == whole.read_bytes()
    batches = list(io.read_batches(whole, 16))
    assert [len(batch) for batch in batches] == {0: [0], 1: [1], 40: [16, 16, 8]}[count]
    assert {batch.source for batch in batches} == {io.read(whole).source}
    assert_same(concatenate(batches), io.read(whole))
    assert io.count_points(whole) in (count, None)


@pytest.mark.parametrize("suffix", ["las", "ply", "pcd", "npy", "bin"])
def test_batches_take_bounded_memory(tmp_path, suffix):
    cloud = PointCloud(np.ones((20_000, 3), np.float32), attributes={"intensity": np.ones(20_000, np.float32)})
    io.write_batches(tmp_path / f"a.{suffix}", [cloud] * 100)
    tracemalloc.start()
    io.write_batches(tmp_path / f"b.{suffix}", io.read_batches(tmp_path / f"a.{suffix}", 20_000))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < (tmp_path / f"b.{suffix}").stat().st_size / 4


def test_a_failed_write_leaves_the_old_file(made, tmp_path):
    path = made("a.ply", "old")
    with pytest.raises(ValueError, match="same fields"):
        io.write_batches(path, [sample(), sample().without("ring")])
    assert (list(tmp_path.iterdir()), path.read_text()) == ([path], "old")


def test_find_clouds(made, tmp_path):
    clouds = [made("a.bin", ""), made("b/c.LAZ", ""), made("d.xyz", "1 2 3\n"), made("e.csv", "x,y,z\n")]
    for name in ("a.label", "a_lidarseg.bin", "._a.bin", ".trash/f.las", "g.sgpc"):
        made(name, "")
    made("notes.txt", "Flown on 3 May, in 2 passes.\n")
    made("tiles.csv", "a.las,1,2,3,done,by me,today\n")
    made("poses.txt", "1 0 0 0 0 1 0 0 0 0 1 0\n")
    assert io.find_clouds(tmp_path) == clouds


def test_public_samples_read_right_and_come_back(data, tmp_path, quietly, assert_same):
    for row in csv.DictReader((data / "formats/expected.tsv").read_text().splitlines(), delimiter="\t"):
        path, out = data / "formats" / row["file"], tmp_path / io.writable_name(row["file"])
        if "no xyz" in row["note"]:
            with pytest.raises(FormatError, match="no x, y and z"):
                io.read(path)
            continue
        cloud = io.read(path)
        finite = cloud.points[np.isfinite(cloud.points).all(axis=1)]
        assert (len(cloud), len(finite)) == (int(row["points"]), int(row["finite_points"])), path.name
        if len(finite):
            bounds = [*finite.min(axis=0).tolist(), *finite.max(axis=0).tolist()]
            if io.is_from_text(cloud) and b'"widened"' in cloud.source.header:  # The table has the declared type.
                bounds = np.float32(bounds).tolist()
            assert bounds == pytest.approx(list(map(float, f"{row['min_xyz']} {row['max_xyz']}".split())), rel=1e-12)
        io.write(out, cloud)
        assert_same(io.read(out), cloud)
        assert path.suffix != ".las" or out.read_bytes() == path.read_bytes()


def test_a_cloud_knows_whether_it_came_from_text(made, through):
    ply = "ply\nformat ascii 1.0\nelement vertex 1\nproperty float x\nproperty float y\nproperty float z\nend_header\n"
    pcd = "FIELDS x y z\nWIDTH 1\nDATA ascii\n"
    for name, top in {"a.xyz": "", "a.ply": ply, "a.pcd": pcd}.items():
        assert io.is_from_text(io.read(made(name, top + "1 2 3\n")))
    for name in ("b.ply", "b.pcd", "b.las", "b.bin", "b.npy"):
        assert not io.is_from_text(through(name, PointCloud(np.eye(3))))

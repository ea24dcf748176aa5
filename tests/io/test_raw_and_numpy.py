import json
from dataclasses import replace

import numpy as np
import pytest

import sgpc
from sgpc import FormatError, NotStoredWarning, PointCloud, io


def scan(columns, count=600):
    angle = np.linspace(0, 1.5, count)
    rest = np.random.default_rng(0).uniform(0, 1, (columns - 3, count))
    return np.column_stack([10 * np.cos(angle), 20 * np.sin(angle), angle, *rest]).astype("<f4")


@pytest.mark.parametrize("label_name", ["velodyne/a.label", "labels/a.label"])
def test_semantickitti(made, tmp_path, label_name):
    packed = np.tile(np.array([40, 7 << 16 | 252], "<u4"), 300)
    made(label_name, packed.tobytes())
    cloud = io.read(made("velodyne/a.bin", scan(4).tobytes()))
    assert (cloud.schema, cloud.source, cloud.labels.dtype) == ("semantickitti", None, np.uint16)
    assert (cloud.labels[:2].tolist(), cloud.attributes["instance"][:2].tolist()) == ([40, 252], [0, 7])
    io.write(tmp_path / "out.bin", cloud)
    assert (tmp_path / "out.bin").read_bytes() == scan(4).tobytes()
    assert (tmp_path / "out.label").read_bytes() == packed.tobytes()


def test_an_earlier_scans_labels_are_not_inherited(made, tmp_path):
    made("a.label", bytes(12))
    with pytest.raises(FormatError, match=r"a\.label would be read as its labels"):
        io.write(tmp_path / "a.bin", PointCloud(np.eye(3)))


def test_nuscenes(made, tmp_path):
    made("a_lidarseg.bin", bytes([24] * 600))
    cloud = io.read(made("a.pcd.bin", scan(5).tobytes()))
    assert (cloud.schema, list(cloud.attributes), cloud.source) == ("nuscenes", ["intensity", "ring"], None)
    io.write(tmp_path / "out.pcd.bin", cloud)
    assert (tmp_path / "out.pcd.bin").read_bytes() == scan(5).tobytes()
    assert (tmp_path / "out_lidarseg.bin").read_bytes() == bytes([24] * 600)


def test_label_files(made, tmp_path):
    path = made("a.bin", scan(4).tobytes())
    np.save(tmp_path / "b.npy", np.full(600, 3))
    for file in (made("b.label", np.full(600, 3, "<u4").tobytes()), made("b.txt", "3\n" * 600), tmp_path / "b.npy"):
        cloud = io.read(path, labels=file)
        assert (set(cloud.labels), cloud.schema) == ({3}, None)
    with pytest.raises(FormatError, match=r"600 points, but c\.label has 2 labels"):
        io.read(path, labels=made("c.label", bytes(8)))
    with pytest.raises(FileNotFoundError):
        io.read(path, labels="missing.label")


@pytest.mark.parametrize(
    "rows", [scan(3), scan(5), scan(6), scan(7), scan(8), scan(4).astype("<f8"), scan(4).ravel()[:-1]]
)
def test_a_layout_in_doubt_is_not_guessed(made, rows):
    with pytest.raises(FormatError, match="state its layout"):
        io.read(made("a.bin", rows.tobytes()))


def test_a_stated_layout_comes_back(made, tmp_path):
    rows = np.array([(7, 1, 2, 3, 9)], [("ring", "<u2"), ("x", ">f8"), ("y", "<f4"), ("z", "<f4"), ("label", "u1")])
    cloud = io.read(made("a.bin", rows.tobytes()), layout="ring:u2,x:>f8,y,z:float32,label:u1")
    assert (cloud.points.tolist(), cloud.labels.tolist(), cloud.attributes["ring"]) == ([[1, 2, 3]], [9], [7])
    io.write(tmp_path / "out.bin", cloud)
    assert (tmp_path / "out.bin").read_bytes() == rows.tobytes()
    for layout in ("x,y", "x,y,z:f3", "x,y,z,:u1"):
        with pytest.raises(ValueError, match="layout"):
            io.read(tmp_path / "a.bin", layout=layout)


def test_what_a_bin_cannot_hold(tmp_path):
    with pytest.raises(FormatError, match="x as float32"):
        io.write(tmp_path / "a.bin", PointCloud([[500000.01, 0, 0]]))
    with pytest.raises(FormatError, match="label from 0 to 255"):
        io.write(tmp_path / "a.pcd.bin", PointCloud(np.eye(3), [0, 1, 259]))
    assert not list(tmp_path.iterdir())
    with pytest.warns(NotStoredWarning, match="no room for ring"):
        io.write(tmp_path / "a.bin", PointCloud(np.eye(3), attributes={"ring": np.arange(3)}))


@pytest.mark.parametrize(
    "array",
    [
        scan(3),
        scan(4),
        np.asfortranarray(scan(6)),
        scan(3).reshape(20, 30, 3),
        np.arange(12).reshape(4, 3),
        np.array([(5, 1, 2, 3, [4, 5])], [("Class", "f4"), ("X", "f8"), ("Y", "f8"), ("Z", "f4"), ("uv", "u1", (2,))]),
    ],
)
def test_npy_comes_back(tmp_path, array):
    np.save(tmp_path / "in.npy", array)
    io.write(tmp_path / "out.npy", io.read(tmp_path / "in.npy"))
    back = np.load(tmp_path / "out.npy")
    assert (back.dtype, back.shape, back.tobytes()) == (array.dtype, array.shape, array.tobytes())


def test_npz(tmp_path):
    arrays = {"xyz": scan(3), "label": np.arange(600), "colors": scan(6)[:, 3:]}
    arrays |= {"pose": np.eye(4), "name": np.array("hall")}
    np.savez_compressed(tmp_path / "in.npz", **arrays)
    cloud = io.read(tmp_path / "in.npz")
    assert np.array_equal(cloud.labels, arrays["label"])
    io.write(tmp_path / "out.npz", cloud)
    assert {k: v.tobytes() for k, v in np.load(tmp_path / "out.npz").items()} == {
        k: v.tobytes() for k, v in arrays.items()
    }


@pytest.mark.parametrize(
    ("array", "message"),
    [
        (scan(3).T, "transpose"),
        (np.zeros(5), "shape"),
        (np.array([[{}] * 3]), "numbers"),
        (np.full((2, 3), "a"), "numbers"),
    ],
)
def test_other_arrays_are_refused(tmp_path, array, message):
    np.save(tmp_path / "in.npy", array)
    with pytest.raises(FormatError, match=message):
        io.read(tmp_path / "in.npy")


@pytest.mark.parametrize("name", ["points", "sgpc"])
def test_labels_named_like_an_archives_own_arrays_do_not_replace_them(tmp_path, name):
    rows = np.array([(1, 2, 3, 7), (4, 5, 6, 8)], [("x", "f4"), ("y", "f4"), ("z", "f4"), (name, "u1")])
    np.save(tmp_path / "a.npy", rows)
    io.write(tmp_path / "b.npz", replace(io.read(tmp_path / "a.npy", labels=name), stamp=5))
    cloud = io.read(tmp_path / "b.npz")
    assert (cloud.points.tolist(), cloud.labels.tolist(), cloud.stamp) == ([[1, 2, 3], [4, 5, 6]], [7, 8], 5)


def test_an_archives_pickled_array_comes_back_unread(tmp_path):
    np.savez(tmp_path / "in.npz", xyz=scan(3), meta={"site": 4})
    io.write(tmp_path / "out.npz", sgpc.decode(sgpc.encode(io.read(tmp_path / "in.npz"), tolerance=0.01)))
    assert np.load(tmp_path / "out.npz", allow_pickle=True)["meta"].item() == {"site": 4}


@pytest.mark.parametrize("name", ["a.bin", "a.pcd.bin"])
@pytest.mark.parametrize("rows_in_a_record", [2, 3, 4])
def test_a_wider_record_is_not_taken_for_several_points(made, name, rows_in_a_record):
    rng, width = np.random.default_rng(0), 4 + (name != "a.bin")
    shots = rng.permutation(street()) if rows_in_a_record == 3 else street()
    content = np.c_[shots, rng.random((len(shots), width * rows_in_a_record - 3))].astype("<f4").tobytes()
    with pytest.raises(FormatError, match="state its layout"):
        io.read(made(name, content))


@pytest.mark.parametrize("order", ["interleaved lasers", "shuffled", "second returns missing"])
def test_a_scan_in_any_order_is_read(made, order):
    rng, rows = np.random.default_rng(0), np.c_[street(), np.arange(4000) % 2 / 2]
    if order == "shuffled":
        rows = rng.permutation(rows)
    if order == "second returns missing":
        rows[1::2] *= rng.random((2000, 1)) < 0.3
    assert len(io.read(made("a.bin", rows.astype("<f4").tobytes()))) == 4000


def street():
    """A laser that meets the ground and one that meets walls, firing in turn."""
    rng, azimuth = np.random.default_rng(1), np.linspace(-np.pi, np.pi, 4000)
    ranges = np.tile([6, 20], 2000) * rng.uniform(0.8, 1.2, 4000)
    return np.c_[ranges * np.cos(azimuth), ranges * np.sin(azimuth), np.tile([-1.7, 0.4], 2000) * ranges / 6]


@pytest.mark.parametrize(("classes", "schema"), [([17, 24, 31], "nuscenes"), ([4, 11, 16], "nuscenes-16")])
def test_nuscenes_labels_are_found_by_their_token(made, tmp_path, classes, schema):
    for folder in ("samples", "lidarseg"):
        (tmp_path / folder).mkdir()
    entries = [
        {"token": "aa", "prev": "", "filename": "sweeps/LIDAR_TOP/n015__LIDAR_TOP__1.pcd.bin"},
        {"token": "bb", "prev": "aa", "filename": "samples/LIDAR_TOP/n015__LIDAR_TOP__2.pcd.bin"},
        {"filename": "samples/LIDAR_TOP/n015__LIDAR_TOP__3.pcd.bin", "token": "cc"},
    ]
    made("v1.0-mini/sample_data.json", json.dumps(entries, indent=0))
    made("lidarseg/v1.0-mini/bb_lidarseg.bin", bytes(classes * 200))
    labelled, other = (io.read(made(entry["filename"], scan(5).tobytes())) for entry in entries[1:])
    assert (labelled.labels[:3].tolist(), labelled.schema, other.labels) == (classes, schema, None)

import struct
from dataclasses import replace

import numpy as np
import plyfile
import pytest

import sgpc
from sgpc import FormatError, PointCloud, io
from sgpc.io.names import NoPointsError

XYZ = "property float x\nproperty float y\nproperty float z\n"


def ply(count, body, properties=XYZ, after=""):
    return f"ply\nformat ascii 1.0\nelement vertex {count}\n{properties}{after}end_header\n{body}"


def pcd(count, body, fields="x y z", sizes="4 4 4", types="F F F", more="", data="ascii"):
    header = f"VERSION .7\nFIELDS {fields}\nSIZE {sizes}\nTYPE {types}\n{more}POINTS {count}\nDATA {data}\n"
    return header.encode() + (body if isinstance(body, bytes) else body.encode())


@pytest.mark.parametrize("form", [{"text": True}, {"byte_order": "<"}, {"byte_order": ">"}])
def test_ply_keeps_names_types_order_comments_and_encoding(tmp_path, form):
    types = [("t", "f8"), ("X", "f8"), ("Y", "f8"), ("Z", "f4"), ("scalar_Label", "f4"), ("a", "i1"), ("b", "u4")]
    vertices = np.array([(0.1, 5e6 + 0.001, 2, 0.3, 40, -5, 2**32 - 1), (np.inf, 4, 5, 6, 259, 1, 2)], types)
    element = plyfile.PlyElement.describe(vertices, "vertex")
    plyfile.PlyData([element], comments=["a  b", "c"], obj_info=["d"], **form).write(tmp_path / "in.ply")
    cloud = io.read(tmp_path / "in.ply")
    assert (cloud.labels.tolist(), cloud.points[0, 0], list(cloud.attributes)) == (
        [40, 259],
        5e6 + 0.001,
        ["t", "a", "b"],
    )
    io.write(tmp_path / "out.ply", cloud)
    before, after = plyfile.PlyData.read(tmp_path / "in.ply"), plyfile.PlyData.read(tmp_path / "out.ply")
    assert after.header == before.header
    assert after["vertex"].data.tobytes() == before["vertex"].data.tobytes()


@pytest.mark.parametrize("text", [False, True])
def test_vertices_with_lists_after_faces(tmp_path, text):
    faces = np.array([([0, 1, 1],)], [("vertex_indices", "i4", (3,))])
    vertices = np.array([(1, 2, 3, [4, 5]), (6, 7, 8, [9, 0])], [*((axis, "f4") for axis in "xyz"), ("uv", "f4", (2,))])
    elements = [plyfile.PlyElement.describe(faces, "face"), plyfile.PlyElement.describe(vertices, "vertex")]
    plyfile.PlyData(elements, text=text).write(tmp_path / "in.ply")
    cloud = io.read(tmp_path / "in.ply")
    assert np.hstack([cloud.points, cloud.attributes["uv"]]).tolist() == [[1, 2, 3, 4, 5], [6, 7, 8, 9, 0]]
    io.write(tmp_path / "out.ply", cloud)
    assert np.stack(plyfile.PlyData.read(tmp_path / "out.ply")["vertex"]["uv"]).tolist() == [[4, 5], [9, 0]]
    assert plyfile.PlyData.read(tmp_path / "out.ply")["face"]["vertex_indices"][0].tolist() == [0, 1, 1]


@pytest.mark.filterwarnings("ignore:loadtxt")  # plyfile's, for an empty list.
@pytest.mark.parametrize(
    ("encoding", "body"),
    [
        ("ascii", b"2 0 1 1 2 3 0\n0 4 5 6 0\n"),
        ("binary_big_endian", struct.pack(">H2i3fBH3fB", 2, 0, 1, 1, 2, 3, 0, 0, 4, 5, 6, 0)),
    ],
)
def test_lists_of_different_lengths_come_back_row_by_row(made, tmp_path, encoding, body):
    header = ply(2, "", f"property list ushort int near\n{XYZ}property list uchar int none\n")
    cloud = io.read(made("in.ply", header.replace("ascii", encoding).encode() + body))
    assert (cloud.points.tolist(), cloud.attributes["near_length"].tolist()) == ([[1, 2, 3], [4, 5, 6]], [2, 0])
    io.write(tmp_path / "out.ply", cloud[::-1])
    vertex = plyfile.PlyData.read(tmp_path / "out.ply")["vertex"]
    assert (vertex.data.dtype.names, [near.tolist() for near in vertex["near"]]) == (("near", *"xyz"), [[], [0, 1]])


def test_a_ply_with_64_bit_integers_comes_back(made, tmp_path):
    content = ply(1, f"1.0 2.0 3.0 {2**63 + 1}\n", XYZ + "property uint64 t\n")
    io.write(tmp_path / "out.ply", io.read(made("in.ply", content)))
    assert (tmp_path / "out.ply").read_text() == content


def test_an_organised_cloud_keeps_its_shape_through_batches(tmp_path):
    io.write(tmp_path / "in.pcd", PointCloud(np.ones((6, 3)), shape=(2, 3)))
    io.write_batches(tmp_path / "out.pcd", io.read_batches(tmp_path / "in.pcd", 4))
    assert io.read(tmp_path / "out.pcd").shape == io.shape_of(tmp_path / "in.pcd") == (2, 3)


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.ply", ply(1, "1,5 2,25 3,0\n"), "decimal comma"),
        ("a.ply", ply(3, "1.0 2.0 3.0\n4.0 5.0 6.0\n"), "says 3 vertices, but it holds 2"),
        ("a.ply", ply(1, "1 2 3\n4 5 6\n"), "says 1 vertices, but it holds 2"),
        ("a.ply", ply(1, "1 2 3\n3 0 0 0\n", after="element face 2\nproperty list uchar int v\n"), "cut off"),
        ("a.ply", ply(10**15, "1 2 3\n"), "cut off"),
        ("a.ply", ply(1, "1 2 3 300\n", XYZ + "property uchar red\n"), "red is declared as uint8"),
        ("a.ply", ply(1, "1 2\n", "property float u\nproperty float v\n"), "no x, y and z"),
        ("a.ply", ply(2, "x" * 20).replace("ascii", "binary_big_endian"), "says 2 vertices, but it holds 1"),
        ("a.pcd", pcd(2, "1 2 3\n"), "says 2 points, but it holds 1"),
        ("a.pcd", pcd(1, b"x" * 24, data="binary"), "says 1 points, but it holds 2"),
        ("a.pcd", pcd(3, b"x" * 24, data="binary"), "says 3 points, but it holds 2"),
        ("a.pcd", pcd(10**8, struct.pack("<II", 2, 12 * 10**8) + b"ab", data="binary_compressed"), "damaged"),
        ("a.pcd", pcd(1, "1 2 3\n", sizes="4 4"), "SIZE"),
        ("a.pcd", b"\x89PNG\n", "not PCD"),
    ],
)
def test_faults_are_named(made, name, content, message):
    with pytest.raises(FormatError, match=f"cannot read {name}: .*{message}"):
        io.read(made(name, content))


def test_a_label_that_is_not_whole_stays_an_attribute(made):
    path = made("in.ply", ply(2, "0 0 0 1 7\n1 1 1 0.5 8\n", XYZ + "property float class\nproperty int part\n"))
    assert io.read(path).labels is None
    assert io.read(path, labels="part").labels.tolist() == [7, 8]
    with pytest.raises(ValueError, match="the fields are class, part"):
        io.read(path, labels="other")


@pytest.mark.parametrize("newline", ["\r", "\r\n"])
@pytest.mark.parametrize("is_text", [False, True])
def test_headers_with_other_line_ends(made, newline, is_text):
    points = np.frombuffer(b"\n\r\n?" * 6, "<f4").reshape(2, 3)  # Bytes that look like line ends too.
    body = ("".join("{} {} {}\n".format(*row) for row in points.tolist())).replace("\n", newline).encode()
    headers = {
        "a.ply": ply(2, "").replace("ascii", "ascii" if is_text else "binary_little_endian").encode(),
        "a.pcd": pcd(2, "", data="ascii" if is_text else "binary"),
    }
    for name, header in headers.items():
        content = header.replace(b"\n", newline.encode()) + (body if is_text else points.tobytes())
        assert np.array_equal(io.read(made(name, content)).points, points)


@pytest.mark.parametrize("data", ["ascii", "binary", "binary_compressed"])
def test_pcd_keeps_its_encoding_and_colour_bits(made, through, tmp_path, data):
    empty = io.read(made("in.pcd", pcd(0, "", "x y z rgb", "4 4 4 4", "F F F F", data=data)))
    bits = np.array([0xFFC81020, 0x00FF0000, 0xFF801020, 0] * 50, np.uint32)
    extras = {"rgb": bits.view(np.float32), "t": np.full(200, 2**63 + 1, np.uint64), "h": np.ones((200, 3), np.int8)}
    points = np.random.default_rng(0).normal(size=(200, 3)).astype(np.float32)
    back = through("out.pcd", replace(empty, points=points, attributes=extras, shape=(4, 50)))
    assert f"DATA {data}\n".encode() in (tmp_path / "out.pcd").read_bytes()
    assert (back.points.tobytes(), back.shape) == (points.tobytes(), (4, 50))
    assert {k: v.tobytes() for k, v in back.attributes.items()} == {k: v.tobytes() for k, v in extras.items()}


def test_compressed_pcd_is_column_by_column(made):
    columns = np.array([1, 2, 3, 4, 5, 6], "<f4").tobytes()
    path = made("in.pcd", pcd(2, struct.pack("<IIB", 25, 24, 23) + columns, data="binary_compressed"))
    assert io.read(path).points.tolist() == [[1, 3, 5], [2, 4, 6]]


def test_pcd_padding(made, through, tmp_path):
    body = struct.pack("<3f4sH", 1, 2, 3, b"junk", 9)
    content = pcd(1, body + bytes(99), "x y z _ _ ring", "4 4 4 1 1 2", "F F F U U U", "COUNT 1 1 1 4 0 1\n", "binary")
    back = through("out.pcd", io.read(made("in.pcd", content)))
    assert (back.points.tolist(), list(back.attributes), back.attributes["ring"][0]) == ([[1, 2, 3]], ["ring"], 9)
    assert (tmp_path / "out.pcd").read_bytes().endswith(body.replace(b"junk", bytes(4)))


def test_viewpoint_is_the_pose(made, tmp_path):
    line = "VIEWPOINT 500000.123 5500000.456 10 0.707107 0 0 0.707107\n"
    cloud = sgpc.decode(sgpc.encode(io.read(made("in.pcd", pcd(3, "1 2 3\n" * 3, more=line)))))
    assert cloud.pose[:3, 3].tolist() == [500000.123, 5500000.456, 10]
    assert cloud.pose[:3, :3] == pytest.approx(np.array([[0, -1, 0], [1, 0, 0], [0, 0, 1]]))
    io.write(tmp_path / "out.pcd", cloud)
    assert line in (tmp_path / "out.pcd").read_text()
    io.write(tmp_path / "new.pcd", PointCloud(cloud.points, pose=cloud.pose))
    words = (tmp_path / "new.pcd").read_bytes().split(b"VIEWPOINT")[1].split()[:7]
    assert list(map(float, words)) == pytest.approx([500000.123, 5500000.456, 10, 0.5**0.5, 0, 0, 0.5**0.5])


def test_a_sound_file_that_is_no_cloud_has_an_error_of_its_own(made):
    files = {"a.pcd": pcd(1, "1 2 3\n", fields="u v w"), "a.ply": ply(1, "1 2 3\n").replace("vertex", "camera")}
    for name, content in files.items():
        with pytest.raises(NoPointsError):
            io.read(made(name, content))

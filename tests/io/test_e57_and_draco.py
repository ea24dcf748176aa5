import numpy as np
import plyfile
import pytest

import sgpc
from sgpc import FormatError, NotStoredWarning, io
from sgpc.io import origins
from sgpc.io.summary import summarise

POINTS = np.random.default_rng(0).uniform(-9, 9, (50, 3)).astype(np.float32)
COLOUR = np.random.default_rng(1).integers(256, size=(50, 3), dtype=np.uint8)
RGB = ("red", "green", "blue")


@pytest.fixture
def site(tmp_path):
    """Two scans, of which the second is turned and has a missed shot."""
    pye57 = pytest.importorskip("pye57")
    fields = dict(zip(("cartesianX", "cartesianY", "cartesianZ"), POINTS.T.astype("f8"), strict=True))
    fields |= dict(zip(("colorRed", "colorGreen", "colorBlue"), COLOUR.T.copy(), strict=True))
    fields["intensity"] = np.arange(50, dtype="f4") / 64
    with pye57.E57(str(tmp_path / "site.e57"), "w") as file:
        file.write_scan_raw(fields, name="hall")
        fields["cartesianInvalidState"] = np.int8([2] + [0] * 49)
        file.write_scan_raw(fields, rotation=np.array([0.5**0.5, 0, 0, 0.5**0.5]), translation=np.array([5e5, 2, 3]))
    return tmp_path / "site.e57"


def test_each_scan_is_a_frame_with_its_pose_colours_and_intensity(site, through, tmp_path):
    first, second = (io.read(site, frame=frame) for frame in range(io.count_frames(site)))
    assert np.array_equal(first.points, POINTS) and np.array_equal(first.pose, np.eye(4))
    assert np.array_equal(np.column_stack([first.attributes[name] for name in RGB]), COLOUR)
    assert first.attributes["intensity"].tolist() == [n / 64 for n in range(50)]
    assert second.pose[:3] == pytest.approx(np.array([[0, -1, 0, 5e5], [1, 0, 0, 2], [0, 0, 1, 3]]))
    assert second.valid.tolist() == [False] + [True] * 49
    assert np.array_equal(np.concatenate([b.points for b in io.read_batches(site, 7, frame=0)]), POINTS)
    io.write(tmp_path / "a.ply", sgpc.decode(sgpc.encode(first)))
    assert "name hall" in plyfile.PlyData.read(tmp_path / "a.ply").comments
    assert (summarise(site).frames, summarise(site).point_count) == (2, 100)


def test_what_e57_refuses(site, made, tmp_path):
    with pytest.raises(FormatError, match="has 2 scans"):
        io.read(site)
    with pytest.raises(FormatError, match="only read"):
        io.write(tmp_path / "a.e57", io.read(site, frame=0))
    whole = site.read_bytes()
    for damaged in (b"", whole[:-1024], whole[:200] + b"?" + whole[201:]):
        with pytest.raises(FormatError, match="cut off or damaged"):
            io.read(made("bad.e57", damaged), frame=0)


def test_a_spherical_scan_with_an_image_and_a_crs(tmp_path):
    pye57 = pytest.importorskip("pye57")
    library = pye57.libe57
    fields = {"sphericalRange": [2.0, 3.0], "sphericalAzimuth": [np.pi / 2, 0], "sphericalElevation": [0, np.pi / 2]}
    fields = {name: np.array(values) for name, values in fields.items()}
    image = library.ImageFile(str(tmp_path / "a.e57"), "w")
    image.extensionsAdd("", library.E57_V1_0_URI)
    image.root().set("coordinateMetadata", library.StringNode(image, "EPSG:25832"))
    prototype, buffers = library.StructureNode(image), library.VectorSourceDestBuffer()
    for name, values in fields.items():
        prototype.set(name, library.FloatNode(image, 0.0))
        buffers.append(library.SourceDestBuffer(image, name, values, 2))
    for name in ("images2D", "data3D"):
        image.root().set(name, vector := library.VectorNode(image, True))
        vector.append(scan := library.StructureNode(image))
    scan.set("points", points := library.CompressedVectorNode(image, prototype, library.VectorNode(image, True)))
    writer = points.writer(buffers)
    writer.write(2)
    writer.close()
    image.close()
    with pytest.warns(NotStoredWarning, match="images"):
        summary, cloud = summarise(tmp_path / "a.e57"), io.read(tmp_path / "a.e57")
    assert cloud.points == pytest.approx(np.array([[0, 2, 0], [0, 0, 3]]))
    assert "UTM zone 32N" in origins.crs_of(summary.fields.source)


def test_real_e57_files_read_as_in_pye57(data):
    pye57 = pytest.importorskip("pye57")
    for path in sorted((data / "e57").glob("*.e57")):
        cloud, raw = io.read(path), pye57.E57(str(path)).read_scan(0, transform=False, ignore_missing_fields=True)
        assert cloud.points == pytest.approx(np.column_stack([raw[f"cartesian{axis}"] for axis in "XYZ"]), abs=1e-12)
        assert np.array_equal(sgpc.decode(sgpc.encode(cloud, tolerance=0)).points, cloud.points)


def test_a_draco_cloud_with_its_attributes(made):
    draco = pytest.importorskip("DracoPy")
    ring = np.arange(300, 350, dtype="u2")[:, None]
    data = draco.encode(POINTS, preserve_order=True, colors=COLOUR, generic_attributes={"ring": ring, "label": ring})
    cloud = io.read(made("a.drc", data))
    assert np.array_equal(cloud.points, draco.decode(data).points) and cloud.points == pytest.approx(POINTS, abs=1e-3)
    assert np.array_equal(np.column_stack([cloud.attributes[name] for name in RGB]), COLOUR)
    assert cloud.attributes["ring"].tolist() == cloud.labels.tolist() == ring[:, 0].tolist()
    for size in range(0, len(data) - 1, 37):
        with pytest.raises(FormatError):
            io.read(made("cut.drc", data[:size]))


def test_a_draco_mesh_comes_back_as_ply_with_normals_and_faces(made, tmp_path):
    draco = pytest.importorskip("DracoPy")
    normals = POINTS / np.linalg.norm(POINTS, axis=1, keepdims=True)
    data = draco.encode(POINTS, np.arange(48).reshape(-1, 3), normals=normals.astype("f8"))
    io.write(out := tmp_path / io.writable_name("a.drc"), sgpc.decode(sgpc.encode(io.read(made("a.drc", data)))))
    ply, decoded = plyfile.PlyData.read(out), draco.decode(data)
    assert np.array_equal(np.stack(ply["face"]["vertex_indices"]), decoded.faces)
    assert np.array_equal(ply["vertex"]["nz"], decoded.normals[:, 2])

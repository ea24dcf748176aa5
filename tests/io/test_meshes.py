"""Faces, other elements and header lines are written back only while they are true."""

from dataclasses import replace

import numpy as np
import plyfile
import pytest

import sgpc
from sgpc import NotStoredWarning, io

COUNT = 400


@pytest.fixture(params=[{"text": True}, {"byte_order": ">"}], ids=["text", "binary"])
def mesh(request, tmp_path):
    rng = np.random.default_rng(0)
    vertices = rng.uniform(0, 2, (COUNT, 3)).astype("f4").view([(axis, "f4") for axis in "xyz"])[:, 0]
    faces = np.array(
        [(rng.integers(COUNT, size=3 + n % 2), n) for n in range(99)], [("vertex_indices", "O"), ("a", "u1")]
    )
    tables = {"material": np.ones(2, [("shine", "f4")]), "vertex": vertices, "face": faces}
    elements = [plyfile.PlyElement.describe(table, name) for name, table in tables.items()]
    comments = ["TextureFile bark.png", f"{COUNT} points", "by me"]
    plyfile.PlyData(elements, comments=comments, obj_info=["num_cols 20", "num_rows 20"], **request.param).write(
        tmp_path / "in.ply"
    )
    return tmp_path / "in.ply"


def others(path):
    data = plyfile.PlyData.read(path)
    return data.header, [(e.name, str(e.data.tolist())) for e in data.elements if e.name != "vertex"]


@pytest.mark.parametrize("tolerance", [0, 0.02])
def test_other_elements_come_back(mesh, tmp_path, tolerance):
    io.write(tmp_path / "out.ply", sgpc.decode(sgpc.encode(io.read(mesh), tolerance=tolerance)))
    assert others(tmp_path / "out.ply") == others(mesh)


def test_faces_survive_batches_that_are_coded_with_loss_twice(mesh, tmp_path):
    with sgpc.open(tmp_path / "a.sgpc", "w", tolerance=0.01) as recording:
        recording.append(io.read_batches(mesh, 150))
    cloud = sgpc.decode(sgpc.encode(sgpc.read(tmp_path / "a.sgpc"), tolerance=0.1))
    io.write_batches(tmp_path / "out.ply", [cloud[:70], cloud[70:]])
    assert others(tmp_path / "out.ply") == others(mesh)


def test_faces_survive_a_move_that_is_vouched_for(mesh, tmp_path):
    cloud = io.read(mesh)
    io.write(tmp_path / "out.ply", io.with_moved_points(cloud, cloud.points * 2))
    assert others(tmp_path / "out.ply") == others(mesh)
    for stale in (replace(cloud, points=cloud.points * 2), io.with_moved_points(cloud[::-1], cloud.points * 2)):
        with pytest.warns(NotStoredWarning, match="face elements"):
            io.write(tmp_path / "out.ply", stale)


def seamed_mesh(made):
    """Its first two vertices differ only in their texture coordinate, and the third is 1 mm from them."""
    top = "ply\nformat ascii 1.0\nelement vertex 4\n" + "".join(f"property float {name}\n" for name in "xyzs")
    top += "element face 1\nproperty list uchar int vertex_indices\nend_header\n"
    return io.read(made("in.ply", top + "1 1 1 0\n1 1 1 1\n1.001 1 1 0.5\n9 9 9 0.25\n3 0 2 3\n"))


@pytest.mark.parametrize("tolerances", [(0, 0), (1e-4, 0), (0, 1e-4), (0.1, 0.1)])
@pytest.mark.parametrize("rows", [[1, 0, 2, 3], [0, 2, 1, 3]])
def test_close_rows_that_are_swapped_before_or_after_coding_get_no_faces(made, tmp_path, tolerances, rows):
    before, after = tolerances
    cloud = sgpc.decode(sgpc.encode(seamed_mesh(made), tolerance=before))[rows]
    with pytest.warns(NotStoredWarning, match="face elements"):
        io.write(tmp_path / "out.ply", sgpc.decode(sgpc.encode(cloud, tolerance=after)))


def test_faces_outlive_edits_of_the_other_fields(made, tmp_path):
    cloud = seamed_mesh(made)
    edited = replace(cloud, labels=np.arange(4), attributes={"s": cloud.attributes["s"] / 2})
    for own in (edited, cloud.without("s")):
        io.write(tmp_path / "out.ply", own)
        assert (tmp_path / "out.ply").read_text().endswith("3 0 2 3\n")


@pytest.mark.parametrize("tolerance", [0, 0.02])
@pytest.mark.parametrize("rows", [slice(1, None), slice(None, None, -1), [1, 0, *range(2, COUNT)], [7] * COUNT])
def test_other_rows_get_no_faces(mesh, tmp_path, tolerance, rows):
    cloud = sgpc.decode(sgpc.encode(io.read(mesh), tolerance=tolerance))[rows]
    with pytest.warns(NotStoredWarning, match="99 face elements"):
        io.write(tmp_path / "out.ply", cloud)
    data = plyfile.PlyData.read(tmp_path / "out.ply")
    is_as_many = len(cloud) == COUNT
    assert [element.name for element in data.elements] == ["vertex"]
    assert (data.comments, len(data.obj_info)) == ([f"{COUNT} points"] * is_as_many + ["by me"], 2 * is_as_many)


def test_another_format_names_the_faces(mesh, through):
    with pytest.warns(NotStoredWarning, match="face elements"):
        assert len(through("out.pcd", io.read(mesh))) == COUNT

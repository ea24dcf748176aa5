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


def test_faces_survive_batches_and_a_move(mesh, tmp_path):
    turn = np.float32([[0.6, 0.8, 0], [-0.8, 0.6, 0], [0, 0, 1]])
    io.write_batches(tmp_path / "out.ply", (replace(b, points=b.points @ turn + 9) for b in io.read_batches(mesh, 150)))
    assert others(tmp_path / "out.ply") == others(mesh)


@pytest.mark.parametrize("tolerance", [0, 0.02])
@pytest.mark.parametrize("rows", [slice(1, None), slice(None, None, -1), [1, 0, *range(2, COUNT)], [7] * COUNT])
def test_other_rows_get_no_faces(mesh, tmp_path, tolerance, rows):
    cloud = sgpc.decode(sgpc.encode(io.read(mesh), tolerance=tolerance))[rows]
    with pytest.warns(NotStoredWarning, match="99 of element face"):
        io.write(tmp_path / "out.ply", cloud)
    data = plyfile.PlyData.read(tmp_path / "out.ply")
    is_as_many = len(cloud) == COUNT
    assert [element.name for element in data.elements] == ["vertex"]
    assert (data.comments, len(data.obj_info)) == ([f"{COUNT} points"] * is_as_many + ["by me"], 2 * is_as_many)


def test_another_format_names_the_faces(mesh, through):
    with pytest.warns(NotStoredWarning, match="element face"):
        assert len(through("out.pcd", io.read(mesh))) == COUNT

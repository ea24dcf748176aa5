from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import sgpc
from sgpc.segmentation import Segmenter
from sgpc.simulator import SENSORS

pytest.importorskip("torch")

KINDS = ("ordered", "octree", "latent", "segmenter")
QUICK = "--points 1024 --device cpu"


@pytest.fixture(scope="module")
def street():
    return sgpc.simulate(2, sensor=replace(SENSORS["ouster64"], columns=64, missed="nan"))


@pytest.fixture(scope="module")
def bare(street):
    return replace(street.without("instance"), labels=None, schema=None)


def slabs(seed):
    """A floor and a wall, which a few steps tell apart."""
    rng = np.random.default_rng(seed)
    floor, wall = rng.uniform(0, [8, 8, 0.02], (900, 3)), rng.uniform([4, 0, 0.5], [4.02, 8, 5], (700, 3))
    return sgpc.PointCloud(np.vstack([floor, wall]), np.repeat([7, 300], [900, 700]))


@pytest.mark.parametrize("suffix", ["pcd", "sgpc"])
def test_the_output_is_the_input_with_labels(run, bare, suffix):
    sgpc.write("in.pcd", bare)
    run(f"segment in.pcd out.{suffix} --model street --unit ft --grid 0.3 --passes 3")
    out = sgpc.read(f"out.{suffix}")
    assert np.array_equal(out.labels, sgpc.segment(bare, "street", unit="ft", grid=0.3, passes=3))
    assert (out.schema, out.shape, out.points.tobytes()) == ("semantickitti", bare.shape, bare.points.tobytes())
    assert list(out.attributes) == list(bare.attributes)


def test_labels_are_kept_unless_asked(run, street, bare):
    sgpc.write("in.ply", street)
    assert "--relabel" in run("segment in.ply kept.ply --model street").out
    assert "non-commercial" in run("segment in.ply new.ply --model street --relabel").out
    assert "non-commercial" not in run("segment in.ply open.ply --model aerial --relabel").out
    assert np.array_equal(sgpc.read("kept.ply").labels, street.labels)
    assert np.array_equal(sgpc.read("new.ply").labels, sgpc.segment(bare, "street"))
    assert 0.3 < np.mean((sgpc.read("new.ply").labels == street.labels)[street.valid]) < 1


def test_a_folder_is_labelled_file_by_file(run, bare):
    Path("in").mkdir()
    for name in ("a.ply", "b.npz"):
        sgpc.write(f"in/{name}", bare)
    run("segment in out --model street")
    for name in ("a.ply", "b.npz"):
        assert np.array_equal(sgpc.read(f"out/{name}").labels, sgpc.segment(bare, "street"))


def test_raw_points_get_a_scene_graph(run, bare):
    sgpc.write("in.pcd", bare)
    run("encode in.pcd out.sgpc --segment street")
    assert {"road", "building"} <= {node.name for node in sgpc.inspect(Path("out.sgpc").read_bytes()).graph.nodes}


def test_a_model_learns_the_users_own_classes(run):
    Path("train").mkdir()
    sgpc.write("train/a.sgpc", slabs(0))
    sgpc.write("train/b.npy", sgpc.PointCloud(slabs(1).points))
    Path("classes.csv").write_text("7,deck,terrain\n300,hull,infrastructure\n")
    assert "skipped 1" in run(f"train segmenter train own.safetensors --schema classes.csv --steps 40 {QUICK}").out
    assert sorted(path.name for path in Path().iterdir()) == ["classes.csv", "own.safetensors", "train"]
    assert np.mean(sgpc.segment(slabs(2).points, "own.safetensors") == slabs(2).labels) > 0.9
    assert Segmenter("own.safetensors").settings.label_schema.name_of(300) == "hull"


def test_the_semantickitti_layout_with_a_teacher_and_workers(run, street):
    scan = sgpc.PointCloud(street.points, attributes={"intensity": street.attributes["intensity"]})[street.valid]
    for folder in ("00/velodyne", "00/labels", "00/voxels", "11/velodyne"):
        Path("sequences", folder).mkdir(parents=True)
    sgpc.write("sequences/00/velodyne/000000.bin", scan)
    sgpc.write("sequences/11/velodyne/000000.bin", scan)
    street.labels[street.valid].astype("<u4").tofile("sequences/00/labels/000000.label")
    Path("sequences/00/voxels/000000.bin").write_bytes(b"\xff" * 7)
    Path("sequences/00/calib.txt").write_text("P0: 1 0 0 0 0 1 0 0 0 0 1 0\n")
    options = f"--steps 3 --workers 1 --simulated 0 {QUICK}"
    line = run(f"train segmenter sequences m.safetensors --unlabelled sequences/11 {options}").out
    assert "19 classes on 1 clouds" in line


def test_the_s3dis_layout(run):
    folder = Path("Area_1/office_1/Annotations")
    folder.mkdir(parents=True)
    for name, label in (("floor_1", 7), ("wall_12", 300)):
        points = slabs(0).points[slabs(0).labels == label]
        np.savetxt(folder / f"{name}.txt", np.column_stack([points, np.full_like(points, label % 256)]), "%.6g")
    np.savetxt(folder.parent / "office_1.txt", np.ones((5, 6)))
    model = Path("m.safetensors")
    assert "13 classes on 1 clouds" in run(f"train segmenter Area_1 {model} --steps 2 --float --grid 0.05 {QUICK}").out
    settings = Segmenter(model).settings
    assert (settings.schema, settings.grid, model.stat().st_size > 4e6) == ("s3dis", 0.05, True)


@pytest.mark.parametrize(
    ("line", "error"),
    [
        ("segment a.ply out.ply --model forest", "aerial, indoor, street"),
        ("segment a.ply out.ply --model a.ply", "not a weights file"),
        ("segment a.ply out.ply --model street --grid -1", "grid must be"),
        ("train segmenter a.ply m.safetensors", "has labels"),
        *((f"train {kind} a.ply own.ply --force", "must end in .safetensors") for kind in KINDS),
        *((f"train {kind} a.ply nowhere/m.safetensors", "no folder nowhere") for kind in KINDS),
        *((f"train {kind} own.ply m.safetensors --minutes nan", "--minutes must be") for kind in KINDS),
        *((f"train {kind} own.ply m.safetensors --device gpu", "cannot use the device") for kind in KINDS),
        ("train segmenter nowhere m.safetensors", "nowhere does not exist"),
        ("train segmenter own.ply m.safetensors --like forest", "street, aerial, indoor"),
        ("train segmenter own.ply m.safetensors --simulated 0.5", "only for"),
        ("train segmenter own.ply m.safetensors --ignore 7,300", "number of classes"),
    ],
)
def test_errors_name_their_cause(run, line, error):
    sgpc.write("a.ply", sgpc.PointCloud(slabs(0).points))
    sgpc.write("own.ply", slabs(0))
    run(line, error=error)
    assert sorted(path.name for path in Path().iterdir()) == ["a.ply", "own.ply"]

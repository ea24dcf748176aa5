import dataclasses
import re
import shutil
import sys

import numpy as np
import pytest
from matplotlib.image import imread
from scipy.spatial.transform import Rotation

import sgpc
from sgpc.cli.demo import demo
from sgpc.cli.view import view
from sgpc.simulator import SENSORS
from sgpc.view import viewer
from sgpc.view.camera import Camera
from sgpc.view.scene import RAMP, colour_of, scene_of


@pytest.fixture(scope="module")
def scan():
    return sgpc.simulate(1, sensor=dataclasses.replace(SENSORS["vlp16"], columns=600))


def pixels_of(path, colour):
    return int((abs(imread(path)[:, :1500, :3] * 255 - colour).max(2) < 4).sum())


def test_a_picture_shows_the_classes_that_are_not_hidden(scan, tmp_path):
    sgpc.write(tmp_path / "scan.sgpc", scan)
    view(tmp_path / "scan.sgpc", tmp_path / "all.png")
    view(tmp_path / "scan.sgpc", tmp_path / "less.png", hide=["building"])
    building = colour_of("building", 50)
    assert pixels_of(tmp_path / "all.png", building) > 1000 and pixels_of(tmp_path / "less.png", building) == 0
    with pytest.raises(ValueError, match="--force"):
        view(tmp_path / "scan.sgpc", tmp_path / "all.png")


def test_errors_are_coloured(scan):
    original = scan[scan.valid]
    moved = dataclasses.replace(
        original, points=original.points + np.float32([0, 0, 50]) * (original.labels == 50)[:, None]
    )
    colours = scene_of(moved, against=original).colours
    assert ((colours == RAMP[0]).all(1) == (original.labels != 50)).all()


def test_the_nearer_point_is_drawn_and_x_points_right():
    points = np.array([[0.0, 0, 1], [0, 0, 0], [1, 1, 0]])
    camera = Camera.facing(points, 100, 100, azimuth=0, elevation=90, zoom=1)
    image = camera.draw(points, np.eye(3) * 255)
    assert image[98, 1].tolist() == [1, 0, 0] and image[1, 98].tolist() == [0, 0, 1]


@pytest.mark.parametrize("points", [np.zeros((0, 3)), np.array([[5e5, 5e6, 1.0], [np.nan, 0, 0]])])
def test_next_to_nothing_and_odd_names(points, tmp_path, capsys):
    cloud = sgpc.PointCloud(points, np.ones(len(points), int), {1: ("$\\broken$\n\x1b木" * 999, "terrain")})
    sgpc.write(tmp_path / "$a^$.sgpc", cloud)
    view(tmp_path / "$a^$.sgpc", tmp_path / "out.png")
    assert (pixels_of(tmp_path / "out.png", colour_of("", 1)) > 0) == (len(points) > 0)
    assert ";" not in capsys.readouterr().out  # No warning from Matplotlib.


def points_by_frame(path):
    chunks = pytest.importorskip("rerun.chunk").RrdReader(path).stream()
    tables = [
        chunk.to_record_batch().select(["frame", "Points3D:positions"])
        for chunk in chunks
        if chunk.entity_path == "/cloud/points"
    ]
    return {row["frame"]: len(row["Points3D:positions"]) for table in tables for row in table.to_pylist()}


def test_a_recording_goes_to_rerun_frame_by_frame(scan, tmp_path, capsys):
    with sgpc.open(tmp_path / "drive.sgpc", "w") as recording:
        for number, frame in enumerate([scan, scan[:0], scan[::2]]):
            recording.append(frame, stamp=10**18 + number, pose=np.eye(4))
    view(tmp_path / "drive.sgpc", tmp_path / "drive.rrd")
    view(tmp_path / "drive.sgpc", tmp_path / "last.rrd", frame=2)
    assert capsys.readouterr().out.splitlines()[0].endswith("drive.rrd: 3 frames")
    counts = [int(scan.valid.sum()), 0, int(scan[::2].valid.sum())]
    assert points_by_frame(tmp_path / "drive.rrd") == dict(enumerate(counts))
    assert points_by_frame(tmp_path / "last.rrd") == {0: counts[2]}
    with pytest.raises(ValueError, match="no frame 3"):
        view(tmp_path / "drive.sgpc", tmp_path / "out.png", frame=3)


def test_the_viewer_is_found_without_an_active_environment(scan, tmp_path, monkeypatch):
    def spawn(stream):
        assert shutil.which("rerun")
        raise RuntimeError("no display")

    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setattr(pytest.importorskip("rerun").RecordingStream, "spawn", spawn)
    sgpc.write(tmp_path / "a.ply", scan[:9])
    with pytest.raises(OSError, match=r"no display.*\.rrd"):
        view(tmp_path / "a.ply", rerun=True)


def test_a_folder_and_a_bag_are_recordings(scan, tmp_path, capsys):
    (folder := tmp_path / "run").mkdir()
    clouds = [scan[scan.valid][:count] for count in (300, 200)]
    for number, cloud in enumerate(clouds):
        sgpc.write(folder / f"{number}.ply", cloud)
    sgpc.ros.write_bag(tmp_path / "run.mcap", clouds)
    view(folder, tmp_path / "a.png", frame=1)
    view(tmp_path / "run.mcap", tmp_path / "b.png", frame=1, against=folder / "1.ply")
    first, second = capsys.readouterr().out.splitlines()
    assert "200 points, by class" in first and second.endswith("200 points, by distance: median 0 m, largest 0 m")


def test_boxes_keep_their_rotation_in_rerun():
    for turn in Rotation.from_quat([*np.eye(4), *np.random.default_rng(0).normal(size=(20, 4))]):
        assert Rotation.from_quat(viewer._quaternion(turn.as_matrix())).approx_equal(turn)


def test_the_demo_runs_twice_and_without_matplotlib(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "sgpc-demo.png").write_text("an earlier one")
    demo(sensor="vlp16")
    assert pixels_of(tmp_path / "sgpc-demo-2.png", colour_of("road", 40)) > 300
    capsys.readouterr()
    monkeypatch.setitem(sys.modules, "matplotlib", None)
    demo(sensor="vlp16")
    printed = capsys.readouterr().out
    assert re.findall(r"^(ordered|octree|latent) .* ms$", printed, re.MULTILINE) == ["ordered", "octree", "latent"]
    assert "ordered  tolerance 0.01 m" in printed and "no picture: this needs matplotlib" in printed
    assert (tmp_path / "sgpc-demo.png").read_text() == "an earlier one"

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
from sgpc.view.camera import Camera
from sgpc.view.colouring import RAMP, colour_of
from sgpc.view.scene import scene_of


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
    colours = scene_of(moved, against=original).colouring.colours
    assert ((colours == RAMP[0]).all(1) == (original.labels != 50)).all()


def ground(count=4000, height=0.01, **fields):
    points = np.random.default_rng(0).random((count, 3)) * [10, 10, height]
    return sgpc.PointCloud(points, fields.pop("labels", None), attributes=fields)


HALVES = np.arange(4000) % 2
RED_AND_GREY = {"red": HALVES * 65535, "green": 0 * HALVES, "blue": 0 * HALVES}


@pytest.mark.parametrize(
    ("cloud", "summary"),
    [
        (ground(labels=HALVES, **RED_AND_GREY), "by class"),
        (ground(labels=0 * HALVES, **RED_AND_GREY), "by RGB"),
        (ground(rgb=(HALVES << 23).astype(np.uint32).view(np.float32)), "by RGB"),
        (ground(Intensity=HALVES, red=0 * HALVES, green=0 * HALVES, blue=0 * HALVES), "by intensity"),
        (ground(height=5, intensity=HALVES), "by height"),
    ],
)
def test_the_colouring_suits_the_cloud(cloud, summary, tmp_path, capsys):
    sgpc.write(tmp_path / "a.sgpc", cloud)
    view(tmp_path / "a.sgpc", tmp_path / "a.png")
    assert f"4,000 points, {summary}" in capsys.readouterr().out


def test_a_chosen_colouring_is_drawn_or_refused(tmp_path):
    sgpc.write(tmp_path / "a.ply", ground(labels=HALVES, **RED_AND_GREY))
    view(tmp_path / "a.ply", tmp_path / "a.png", colour="RGB", graph=False)
    assert pixels_of(tmp_path / "a.png", [255, 0, 0]) > 5000
    with pytest.raises(ValueError, match="has no intensity"):
        view(tmp_path / "a.ply", tmp_path / "b.png", colour="intensity")


@pytest.mark.parametrize("up", ["x", "y", "z", "-x", "-y", "-z"])
def test_the_chosen_axis_points_up_and_nothing_is_mirrored(up):
    points = scene_of(sgpc.PointCloud(np.eye(3)), up=up).points
    assert points["xyz".index(up[-1]), 2] == (-1 if "-" in up else 1) and np.linalg.det(points) == pytest.approx(1)


def test_the_scale_bar_is_as_long_as_it_says(tmp_path):
    line = np.linspace([1, 1, 1], [101, 1, 1], 5000)
    sgpc.write(
        tmp_path / "a.ply",
        sgpc.PointCloud(line, attributes={name: np.full(5000, 99, np.uint8) for name in RED_AND_GREY}),
    )
    view(tmp_path / "a.ply", tmp_path / "a.png", colour="rgb", azimuth=0)
    image = imread(tmp_path / "a.png")[..., :3] * 255
    cloud_pixels, bar_pixels = ((abs(image - grey).max(2) < 30).sum(1).max() for grey in (99, 0))
    assert bar_pixels / cloud_pixels == pytest.approx(20 / 100, rel=0.03)


def test_boxes_are_drawn_only_while_they_can_be_read(tmp_path, capsys):
    generator = np.random.default_rng(0)
    corners = np.array([[6 * x, 6 * y, 0] for x in range(20) for y in range(20)])
    points = (corners[:, None] + generator.random((400, 1300, 3)) * 2).reshape(-1, 3)
    instances = np.repeat(np.arange(1, 401), 1300)
    cloud = sgpc.PointCloud(points, np.full(len(points), 10), "semantickitti", {"instance": instances})
    sgpc.write(tmp_path / "cars.npz", cloud)
    view(tmp_path / "cars.npz", tmp_path / "far.png", schema="semantickitti")
    view(tmp_path / "cars.npz", tmp_path / "near.png", schema="semantickitti", zoom=4)
    far, near = re.findall(r"boxes: (\d+) of 400", capsys.readouterr().out)
    assert int(far) == 0 < int(near) < 200


def test_a_large_map_is_shown_by_its_overview(tmp_path, capsys, monkeypatch):
    monkeypatch.setattr("sgpc.view.frames.OVERVIEW_FROM", 100_000)
    (tiles := tmp_path / "tiles").mkdir()
    for name in "ab":
        sgpc.write(tiles / f"{name}.sgpc", sgpc.PointCloud(ground(60_000).points.round(2)))
    view(tiles, tmp_path / "thinned.png")
    view(tiles, tmp_path / "whole.png", overview=False)
    view(tiles / "a.sgpc", tmp_path / "one.png")
    thinned, whole, one = capsys.readouterr().out.splitlines()
    assert "2,000 points" in thinned and "overview" in thinned and "120,000 points" in whole and "60,000" in one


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


def by_frame(path, entity, column):
    chunks = pytest.importorskip("rerun.chunk").RrdReader(path).stream()
    tables = [chunk.to_record_batch().select(["frame", column]) for chunk in chunks if chunk.entity_path == entity]
    return {row["frame"]: row[column] for table in tables for row in table.to_pylist()}


def points_by_frame(path):
    return {frame: len(points) for frame, points in by_frame(path, "/cloud/points", "Points3D:positions").items()}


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


@pytest.mark.parametrize("name", ["a.pcd", "a.sgpc"])
def test_a_depth_cameras_frame_stands_upright(tmp_path, name):
    points = np.float32(ground(100).points * 0.1 + [0, 0, 5])
    sgpc.write(tmp_path / name, sgpc.PointCloud(points, shape=(10, 10)))
    view(tmp_path / name, tmp_path / "a.rrd")
    shown = np.array(by_frame(tmp_path / "a.rrd", "/cloud/points", "Points3D:positions")[0])
    assert np.array_equal(shown[:, 2], -points[:, 1])


@pytest.mark.parametrize("up", [None, "-y"])
def test_a_depth_cameras_frames_meet_in_rerun(tmp_path, up):
    wall = ground(100).points * 0.1 + [0, 0, 5]
    moved = np.eye(4)
    moved[:3, :3], moved[:3, 3] = Rotation.from_euler("y", 10, degrees=True).as_matrix(), (0.3, 0.1, 1)
    with sgpc.open(tmp_path / "camera.sgpc", "w", tolerance=0) as recording:
        for pose in np.eye(4), moved:
            recording.append((wall - pose[:3, 3]) @ pose[:3, :3], shape=(10, 10), pose=pose)
    view(tmp_path / "camera.sgpc", path := tmp_path / "camera.rrd", up=up)
    points = by_frame(path, "/cloud/points", "Points3D:positions")
    turns, shifts = (by_frame(path, "/cloud", f"Transform3D:{part}") for part in ("mat3x3", "translation"))
    first, second = (points[frame] @ np.reshape(turns[frame], (3, 3)) + shifts[frame] for frame in (0, 1))
    assert np.abs(first - second).max() < 1e-4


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


@pytest.mark.parametrize("up", ["z", "-z", "x", "-y"])
def test_boxes_keep_their_rotation_in_rerun(scan, tmp_path, up):
    sgpc.write(tmp_path / "a.sgpc", scan)
    view(tmp_path / "a.sgpc", tmp_path / "a.rrd", up=up)
    shown = Rotation.from_quat(by_frame(tmp_path / "a.rrd", "/cloud/graph/boxes", "Boxes3D:quaternions")[0])
    cloud = sgpc.read(tmp_path / "a.sgpc")
    expected = [node.rotation for node in scene_of(cloud, cloud.graph, up=up).boxed]
    assert len(expected) > 5 and np.abs(shown.as_matrix() - expected).max() < 1e-5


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

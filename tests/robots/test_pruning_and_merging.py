import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest

import sgpc


@pytest.fixture(scope="module")
def street():
    """A moving car and a standing one on the road, and a standing one in a car park."""
    rng = np.random.default_rng(0)
    boxes = [
        (40, (-20, -4, -1.7), (20, 4, -1.7)),
        (44, (-20, 6, -1.7), (20, 14, -1.7)),
        (252, (5, -1, -1.6), (9, 1, 0)),
        (10, (-9, -1, -1.6), (-5, 1, 0)),
        (10, (5, 9, -1.6), (9, 11, 0)),
    ]
    points = np.vstack([rng.uniform(low, high, (2000, 3)) for _, low, high in boxes])
    return sgpc.PointCloud(points, np.repeat([label for label, _, _ in boxes], 2000), "semantickitti")


def command(folder, line):
    return subprocess.run([sys.executable, "-m", "sgpc", *line.split()], cwd=folder, capture_output=True, text=True)


@pytest.mark.parametrize(
    ("choice", "kept"),
    [
        ({"classes": "moving"}, [0, 1, 3, 4]),
        ({"classes": ["Moving", "road"]}, [1, 3, 4]),
        ({"layers": "agents"}, [0, 1]),
        ({"nodes": "agents-on-road"}, [0, 1, 4]),
        ({"nodes": "agents-on-road", "classes": 44}, [0, 4]),
        ({}, [0, 1, 2, 3, 4]),
    ],
)
def test_pruning_at_encode_and_at_decode_agree(street, choice, kept):
    expected = street.points.reshape(5, -1, 3)[kept].reshape(-1, 3)
    assert np.array_equal(sgpc.prune(street, **choice).points, expected)
    dropped = {f"drop_{kind}": names for kind, names in choice.items()}
    assert np.array_equal(sgpc.decode(sgpc.encode(street, tolerance=0), **dropped).points, expected)


def test_keeping_and_dropping_combine(street):
    data = sgpc.encode(street, tolerance=0)
    assert set(sgpc.decode(data, classes="moving").labels) == {252}
    assert np.array_equal(sgpc.decode(data, layers="agents", drop_nodes="agents-on-road").points, street.points[8000:])


def test_dropping_leaves_missed_shots(street):
    cloud = replace(street, points=np.vstack([np.zeros((2, 3)), street.points[2:]]))
    assert not sgpc.decode(sgpc.encode(cloud), drop_classes="car").valid[0]


def test_labels_that_cannot_tell_are_refused(street):
    with pytest.raises(ValueError, match="no class of the schema says that it is moving"):
        sgpc.prune(replace(street, schema="nuscenes"), classes="moving")
    with pytest.raises(ValueError, match="class named road"):
        sgpc.prune(replace(street, schema=None), nodes="agents-on-road")


def test_merging_puts_frames_in_the_world(street, drive):
    poses = [cloud.pose + np.pad([[5e5], [5e6]], ((0, 2), (3, 0))) for cloud in drive]
    world = street.points + poses[0][:3, 3]
    frames = [replace(street, points=(world - pose[:3, 3]) @ pose[:3, :3], pose=pose) for pose in poses]
    merged = sgpc.merge(frames)
    assert np.abs(merged.points - np.tile(world, (4, 1))).max() < 1e-6 and merged.pose is None
    assert np.array_equal(merged.labels, np.tile(street.labels, 4))
    assert np.array_equal(sgpc.merge([replace(frame, pose=None) for frame in frames], poses).points, merged.points)


def test_a_voxel_keeps_its_first_point(drive):
    frames = drive + drive[:2]
    whole = sgpc.merge(frames)
    firsts = np.sort(np.unique(np.floor(whole.points / 0.5), axis=0, return_index=True)[1])
    assert np.array_equal(sgpc.merge(frames, voxel=0.5).points, whole.points[firsts])


@pytest.mark.parametrize(("voxel", "count"), [(None, 4), (1, 1)])
def test_points_that_land_on_the_worlds_origin_are_no_missed_shots(voxel, count):
    frame = sgpc.PointCloud(np.ones((2, 3)), pose=np.column_stack([np.eye(3), -np.ones(3)]))
    merged = sgpc.merge([frame, frame], voxel=voxel)
    assert len(merged) == merged.valid.sum() == count
    assert len(sgpc.decode(sgpc.encode(merged, method=sgpc.Octree(merge=False)))) == count


def test_normals_turn_with_their_frame():
    normal = {"nx": np.ones(1, np.float32), "ny": np.zeros(1, np.float32), "nz": np.zeros(1, np.float32)}
    merged = sgpc.merge([sgpc.PointCloud(np.ones((1, 3)), attributes=normal)], [np.eye(4)[[2, 0, 1, 3]]])
    assert [values[0] for values in merged.attributes.values()] == [0, 1, 0]


def test_frames_that_cannot_merge_are_refused(drive, scan):
    for arguments, options, message in [
        (([],), {}, "no frames"),
        (([scan],), {}, "no pose"),
        ((drive, [np.eye(4)]), {}, "fewer poses"),
        (([scan], [np.eye(4)] * 2), {}, "more poses"),
        (([scan], [np.full((4, 4), np.nan)]), {}, "must be finite"),
        (([scan], [np.diag([1e308, 1, 1, 1])]), {}, "largest float64"),
        (([drive[0], drive[1].without("intensity")],), {}, "same attributes"),
        ((drive,), {"voxel": 0}, "above 0"),
        ((drive,), {"voxel": 1e-6}, "larger voxel"),
    ]:
        with pytest.raises((ValueError, sgpc.LimitError), match=message):
            sgpc.merge(*arguments, **options)


def test_the_commands_prune_and_merge(tmp_path, drive, street):
    for name, frames in ("a.sgpc", drive[:2]), ("b.sgpc", drive[2:]):
        with sgpc.open(tmp_path / name, "w", tolerance=0) as recording:
            for frame in frames:
                recording.append(frame)
    expected = sgpc.merge((sgpc.prune(frame, classes="moving") for frame in drive), voxel=0.2)
    assert len(expected) < len(sgpc.merge(drive, voxel=0.2))
    for output in "map.ply", "map.sgpc --tolerance 0":
        assert "4 frames" in command(tmp_path, f"merge --drop-classes moving --voxel 0.2 a.sgpc b.sgpc {output}").stdout
        assert np.array_equal(sgpc.read(tmp_path / output.split()[0]).points, expected.points)
    assert "exists" in command(tmp_path, "merge a.sgpc map.ply").stderr
    (tmp_path / "map.label").write_text("mine")
    assert "map.label exists" in command(tmp_path, "merge a.sgpc map.bin").stderr
    assert (tmp_path / "map.label").read_text() == "mine"

    sgpc.write(tmp_path / "street.npz", street)
    assert "no pose" in command(tmp_path, "merge street.npz none.ply").stderr and not (tmp_path / "none.ply").exists()
    assert command(tmp_path, "encode street.npz --drop-nodes agents-on-road").returncode == 0
    assert len(sgpc.read(tmp_path / "street.npz.sgpc")) == 6000
    assert command(tmp_path, "verify street.npz.sgpc street.npz").returncode == 0

"""Which clouds are lossy by default, and when a row at the origin is a point."""

import io
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import sgpc

VOXELS = np.stack(np.meshgrid(*[np.arange(6)] * 3), -1).reshape(-1, 3)
METHODS = ["ordered", sgpc.Octree(merge=False)]


@pytest.fixture(scope="module")
def scan():
    return sgpc.simulate(seed=2, sensor="vlp16")


def default_of(cloud):
    return sgpc.inspect(sgpc.encode(cloud, graph=False)).tolerance


def test_a_scan_is_lossy_by_at_most_a_centimetre(scan):
    assert 0.001 <= default_of(scan.points) <= 0.01
    assert default_of(scan.points * 10) == 0.01
    assert 0 < default_of(scan.points / 4) < default_of(scan.points)


def test_everything_else_is_exact(scan, tmp_path):
    rng = np.random.default_rng(0)
    sgpc.write(tmp_path / "scan.csv", scan[:5000])
    clouds = {
        "text": sgpc.read(tmp_path / "scan.csv"),
        "integers": np.int32(scan.points * 1000),
        "degrees": replace(scan, unit="deg"),
        "control points": rng.uniform(0, 900, (40, 3)) + np.array([477_000, 5_500_000, 0]),
        "an object": rng.normal(0, 30, (5000, 3)).astype(np.float32),
        "voxels": VOXELS * np.float32(20),
    }
    assert {name: default_of(cloud) for name, cloud in clouds.items()} == dict.fromkeys(clouds, 0)


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize(
    "cloud",
    [
        sgpc.PointCloud(VOXELS.repeat(2, 0)),
        sgpc.PointCloud(VOXELS.repeat(2, 0) * 0.5, grid=sgpc.Grid((0.5,) * 3, (0.0,) * 3)),
        sgpc.PointCloud(VOXELS.repeat(2, 0) * 0.5, unit="ft"),
        sgpc.PointCloud(VOXELS.astype(np.float32)),
    ],
    ids=["integers", "grid", "feet", "alone"],
)
def test_the_origin_is_a_point(cloud, method):
    data = sgpc.encode(cloud, method=method)
    back = sgpc.decode(data)
    assert cloud.valid.all() and len(back) == len(cloud) and back.valid.all() and (back.node_ids > 0).all()
    at_origin = sgpc.decode(data, box=((0, 0, 0), (0, 0, 0)))
    assert len(at_origin) == (~cloud.points.any(axis=1)).sum() and at_origin.valid.all()


@given(zeros=st.sets(st.integers(0, 59), max_size=3), cut=st.integers(1, 59), tolerance=st.sampled_from([0, 3.0]))
@settings(max_examples=40)
def test_the_parts_of_a_frame_agree_with_the_whole(zeros, cut, tolerance):
    points = np.random.default_rng(cut).normal(size=(60, 3))
    points[[*zeros]] = 0
    cloud = sgpc.PointCloud(points)
    expected = points.any(axis=1) | (len(zeros) == 1)
    assert np.array_equal(cloud.valid, expected)
    assert np.array_equal(np.r_[cloud[:cut].valid, cloud[cut:].valid], expected)
    assert np.array_equal(sgpc.decode(sgpc.encode(cloud[:cut], tolerance=tolerance)).valid, expected[:cut])

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("sgpc.limits.CHUNK_POINTS", cut)
        data = sgpc.encode(cloud, tolerance=tolerance)
    with sgpc.open(io.BytesIO(data)) as archive:
        assert np.array_equal(np.concatenate([batch.valid for batch in archive.batches()]), expected)
        assert np.array_equal(archive[0].valid, expected) and np.array_equal(archive[0].node_ids >= 0, expected)
        assert len(archive.read(box=((-99, -99), (99, 99)))) == expected.sum()


@pytest.mark.parametrize("method", METHODS)
def test_a_later_batch_of_a_map_keeps_its_point_at_the_origin(method, monkeypatch):
    monkeypatch.setattr("sgpc.recorder.BATCH", 50)
    with sgpc.open(file := io.BytesIO(), "w", method=method) as recorder:
        recorder.append(np.array_split(VOXELS[::-1].astype(np.float32), 4))
    assert sgpc.decode(file.getvalue()).valid.sum() == len(VOXELS)


def test_a_bound_on_float64_leaves_room_for_float32(scan):
    points = scan.points.astype(np.float64) + 300
    back = sgpc.decode(sgpc.encode(points, method="ordered", tolerance=0.005))
    assert back.error_bound == 0.005 and sgpc.decode(sgpc.encode(points, tolerance=0)).error_bound is None
    assert np.linalg.norm(back.points.astype(np.float32) - points, axis=1).max() <= 0.005

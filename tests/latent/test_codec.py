"""The latent method through the public API, with the bundled weights."""

import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest

import sgpc
from sgpc import Latent, PointCloud
from sgpc.metrics import errors
from sgpc.simulator import SENSORS, simulate

pytest.importorskip("torch")

SCAN = simulate(5, sensor=replace(SENSORS["hdl64"], columns=500))
SCAN = SCAN.without(*SCAN.attributes)[SCAN.valid & (np.linalg.norm(SCAN.points, axis=1) < 50)]
both_codings = pytest.mark.parametrize("method", [Latent(), Latent(entropy_coded=True)], ids=["half", "coded"])


def chamfer(data, original=SCAN):
    return errors(original, sgpc.decode(data)).chamfer


@both_codings
def test_a_scan_comes_back_with_its_labels_and_nodes(method):
    data = sgpc.encode(SCAN, method=method)
    decoded = sgpc.decode(data)
    scores = sgpc.compare(SCAN, decoded)
    assert scores.chamfer < 0.13 and scores.label_accuracy > 0.95
    assert decoded.points.dtype == SCAN.points.dtype and decoded.labels.dtype == SCAN.labels.dtype
    nodes = decoded.graph.nodes
    assert np.bincount(decoded.node_ids, minlength=len(nodes)).tolist() == [node.point_count for node in nodes]
    assert [nodes[node_id].label for node_id in decoded.node_ids] == decoded.labels.tolist()


@both_codings
def test_threads_change_no_byte_and_no_point(method):
    data = sgpc.encode(SCAN, method=method, threads=1)
    assert sgpc.encode(SCAN, method=method, threads=3) == data
    np.testing.assert_array_equal(sgpc.decode(data, threads=1).points, sgpc.decode(data, threads=3).points)


def test_longer_vectors_cost_more_and_draw_better():
    files = [sgpc.encode(SCAN, method=Latent((size,) * 4)) for size in (8, 16, 32, 64, 128)]
    distances = list(map(chamfer, files))
    assert (np.diff(list(map(len, files))) > 0).all()
    assert (np.diff(distances[:4]) < 0).all() and distances[-1] < 0.9 * distances[0]


@both_codings
def test_max_bytes_is_met_and_used(method):
    limits = (5500, 9000, 14000)
    files = [sgpc.encode(SCAN, method=method, max_bytes=limit) for limit in limits]
    assert all(0.9 * limit < len(data) <= limit for limit, data in zip(limits, files, strict=True))
    assert (np.diff(list(map(chamfer, files))) < 0).all()
    with pytest.raises(ValueError, match="smallest size"):
        sgpc.encode(SCAN, method=method, max_bytes=300)


def test_entropy_coding_beats_half_precision_at_equal_size():
    half = sgpc.encode(SCAN, method="latent")
    assert chamfer(sgpc.encode(SCAN, method=Latent(entropy_coded=True), max_bytes=len(half))) < 0.9 * chamfer(half)


@pytest.mark.parametrize("coded", [False, True])
def test_inspect_gives_descriptors_by_node_without_torch(coded):
    sizes = (8, 64, 16, 32)
    data = sgpc.encode(SCAN, method=Latent(sizes, coded))
    info = sgpc.inspect(data)
    assert {info.graph.nodes[node_id].layer for node_id in info.latents} == {1, 2, 3, 4}
    for node_id, vectors in info.latents.items():
        assert vectors.shape[1] == sizes[info.graph.nodes[node_id].layer - 1]
    script = "import sgpc, sys; assert sgpc.inspect(sys.stdin.buffer.read()).latents; sys.exit('torch' in sys.modules)"
    subprocess.run([sys.executable, "-c", script], input=data, check=True)


ODD_CLOUDS = {
    "no labels": (PointCloud(SCAN.points), 0.2),
    "no schema": (PointCloud(SCAN.points, -SCAN.labels.astype(np.int64)), 0.2),
    "UTM": (replace(SCAN, points=SCAN.points + np.array([5e5, 5.5e6, 300])), 0.25),
    "millimetres": (replace(SCAN, points=(SCAN.points * 1000).astype(np.int32)), 250),
    "huge": (replace(SCAN, points=SCAN.points.astype(float) * 1e100), 0.25e100),
    "half floats": (replace(SCAN, points=SCAN.points.astype(np.float16)), 0.2),
    "one point": (PointCloud([[1.0, 2.0, 3.0]], [7]), 0.1),
    "copies": (PointCloud(np.full((3000, 3), 4.0)), 0.1),
    "missed shots": (PointCloud(np.r_[SCAN.points, np.zeros((99, 3)), np.full((99, 3), np.nan)]), 0.2),
    "far points": (PointCloud(np.r_[SCAN.points, [[9000, 0, 0], [0, -4e4, 20]]]), 0.2),
}


@both_codings
@pytest.mark.parametrize("name", ODD_CLOUDS)
def test_any_cloud_is_accepted(name, method):
    cloud, limit = ODD_CLOUDS[name]
    decoded = sgpc.decode(sgpc.encode(cloud, method=method))
    assert decoded.points.dtype == cloud.points.dtype and np.isfinite(decoded.points).all()
    assert errors(cloud, decoded).chamfer < limit


@pytest.mark.parametrize("points", [np.zeros((0, 3)), np.full((5, 3), np.nan)])
def test_a_cloud_with_no_valid_point_decodes_to_none(points):
    assert len(sgpc.decode(sgpc.encode(points, method="latent"))) == 0


def test_classes_too_rare_for_a_node_keep_their_labels():
    labels = np.arange(2000) // 4 * -(2**40)
    points = np.c_[np.arange(2000) // 4 % 25, np.arange(2000) // 100, np.ones(2000)] * 3.0
    decoded = sgpc.decode(sgpc.encode(points, labels, method="latent"))
    assert sgpc.compare(PointCloud(points, labels), decoded).label_accuracy == 1


def test_returns_from_the_vehicle_itself_leave_no_points_in_mid_air():
    rng = np.random.default_rng(0)
    strays = np.r_[rng.normal(0, 0.5, (12, 3)), rng.normal((-8, 30, 0), 1, (12, 3))].astype(np.float32)
    cloud = PointCloud(np.r_[SCAN.points, strays], np.r_[SCAN.labels, np.full(24, 999)], SCAN.schema)
    decoded = sgpc.decode(sgpc.encode(cloud, method=Latent(entropy_coded=True), max_bytes=2000))
    assert errors(strays, decoded.points[decoded.labels == 999]).max_error < 3


def test_selecting_a_class_gives_its_points():
    data = sgpc.encode(SCAN, method="latent")
    whole = sgpc.decode(data)
    np.testing.assert_array_equal(sgpc.decode(data, classes=["car"]).points, whole.points[whole.labels == 10])


def test_a_gpu_decodes_what_a_cpu_does(monkeypatch):
    if not pytest.importorskip("torch").cuda.is_available():
        pytest.skip("needs a GPU")
    data = sgpc.encode(SCAN, method="latent")
    on_gpu = sgpc.decode(data)
    monkeypatch.setenv("SGPC_DEVICE", "cpu")
    assert errors(on_gpu, sgpc.decode(data)).chamfer < 1e-3


@pytest.mark.parametrize(
    ("method", "bits", "limits"),
    [(Latent(), 1.8, (0.055, 0.022, 0.43)), (Latent(entropy_coded=True), 0.9, (0.048, 0.019, 0.47))],
)
def test_real_scans_reach_the_documented_quality(data, method, bits, limits):
    rows = []
    for path in sorted((data / "semantickitti/test").glob("*.bin")):
        cloud = sgpc.read(path)
        cloud = cloud.without(*cloud.attributes)[np.linalg.norm(cloud.points, axis=1) <= 50]
        file = sgpc.encode(cloud, method=method)
        scores = sgpc.compare(cloud, sgpc.decode(file))
        rows.append((8 * len(file) / len(cloud), scores.chamfer, scores.plane, -scores.iou, -scores.label_accuracy))
    assert (np.mean(rows, axis=0) <= (bits, limits[0], limits[1], -limits[2], -0.95)).all()


def test_speckled_labels_cost_bytes_and_not_accuracy():
    scan = sgpc.simulate(sensor="hdl32")
    rng, runs = np.random.default_rng(0), np.arange(len(scan)) // 2
    wrong = rng.choice([40, 48, 50, 70], len(scan)).astype(scan.labels.dtype)[runs]
    speckled = np.where(rng.random(len(scan))[runs] < 0.3, wrong, scan.labels)
    files = [
        sgpc.encode(scan.points, labels, schema=scan.schema, method="latent") for labels in (scan.labels, speckled)
    ]
    true, poor = (sgpc.compare(scan.points, sgpc.decode(data).points).chamfer for data in files)
    assert len(files[1]) > len(files[0]) and poor < 1.2 * true

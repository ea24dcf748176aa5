import numpy as np
import pytest
from scipy.spatial import cKDTree

import sgpc


def octree(cloud, tolerance=0.15, **options):
    return sgpc.encode(cloud, method="octree", tolerance=tolerance, **options)


def test_folding_is_closer_than_the_cells_centres(small_scan):
    scan = small_scan("hdl64", columns=1000)
    folded = sgpc.compare(scan, sgpc.decode(octree(scan, 0.3)))
    centres = sgpc.compare(scan, sgpc.decode(sgpc.encode(scan, method=sgpc.Octree(merge=False), tolerance=0.3)))
    assert folded.max_error <= 0.3
    assert folded.chamfer < 0.7 * centres.chamfer
    assert folded.label_accuracy > 0.9


def test_a_scan_on_a_grid_is_folded_too(small_scan):
    points = np.rint(small_scan().points.astype(float) * 1000) * 0.001
    on_grid = sgpc.decode(octree(sgpc.PointCloud(points, grid=sgpc.Grid((0.001,) * 3, (0.0,) * 3))))
    assert sgpc.compare(points, on_grid).chamfer < 1.05 * sgpc.compare(points, sgpc.decode(octree(points))).chamfer


@pytest.mark.parametrize("merge", [True, False])
def test_a_sparse_survey_gains_from_its_flight_lines(merge):
    shot = np.arange(30_000)
    x, y = np.abs(shot % 400 - 200) * 1.37, shot * 0.0113
    points = np.column_stack([x + 500_000, y + 5_500_000, np.sin(x / 9) + np.cos(y / 7)])
    cloud = sgpc.PointCloud(points, (x > 100).astype(np.uint8), attributes={"shot": shot})
    options = {"method": sgpc.Octree(merge=merge), "tolerance": 0.05}
    data = sgpc.encode(cloud, **options)
    assert len(data) < 0.5 * len(sgpc.encode(cloud[np.random.default_rng(0).permutation(shot)], **options))

    decoded = sgpc.decode(data)
    rows = decoded.attributes["shot"]
    assert np.linalg.norm(decoded.points - points[rows], axis=1).max() <= 0.05
    assert np.array_equal(np.sort(rows), shot) and np.array_equal(decoded.labels, cloud.labels[rows])
    base, rest = sgpc.split(data, len(data) // 2)
    assert sgpc.compare(cloud, sgpc.decode(base)).max_error <= sgpc.inspect(base).tolerance
    assert sgpc.decode(base + rest).points.tobytes() == decoded.points.tobytes()


def test_a_bound_of_whole_grid_steps_still_merges_points():
    steps = np.random.default_rng(0).integers(0, 60, (5000, 3))
    cloud = sgpc.PointCloud(steps * 0.01 + 500_000, grid=sgpc.Grid((0.01,) * 3, (500_000.0,) * 3))
    decoded = sgpc.decode(octree(cloud, sgpc.Tolerance(axes=(0.1, 0.1, 0.02))))
    assert len(decoded) < 500
    assert cKDTree(decoded.points / (0.1, 0.1, 0.02)).query(cloud.points / (0.1, 0.1, 0.02), p=np.inf)[0].max() <= 1


def test_no_point_near_the_origin_becomes_a_missed_shot():
    for seed in range(30):
        points = np.random.default_rng(seed).integers(-seed - 1, seed + 2, (3000, 3), np.int16)
        assert sgpc.decode(octree(points, 9)).valid.all()


def test_a_cell_has_its_commonest_label_and_a_real_points_attributes():
    points = 5 + np.random.default_rng(0).uniform(0, 0.01, (4, 3))
    attributes = {"time": np.array([0.09, 0.08, 3.4028235e38, np.nan], np.float32), "row": np.arange(4)}
    cloud = sgpc.decode(sgpc.encode(points, [7, 9, 3, 3], attributes=attributes, method="octree", tolerance=1))
    assert set(cloud.labels) == {3}
    assert set(cloud.attributes["row"]) == {2}
    assert set(cloud.attributes["time"]) == {np.float32(3.4028235e38)}


def test_a_survey_is_exact_by_default_but_for_order_and_duplicates():
    grid = sgpc.Grid((0.01, 0.01, 0.001), (5e5, 4e6, 0.0))
    numbers = np.random.default_rng(0).integers(0, 3000, (2000, 3))[np.arange(3000) % 2000]
    cloud = sgpc.PointCloud(numbers * grid.scale + grid.offset, grid=grid)
    decoded = sgpc.decode(sgpc.encode(cloud, method="octree"))
    assert len(decoded) == 2000
    assert np.array_equal(np.unique(decoded.points, axis=0), np.unique(cloud.points, axis=0))


@pytest.mark.parametrize("share", [0.5, 0.15])
def test_a_base_decodes_alone_and_its_rest_completes_it(small_scan, share):
    scan = small_scan("hdl64", columns=1000)
    data = octree(scan, 0.08)
    base, rest = sgpc.split(data, int(share * len(data)))
    assert len(base) <= share * len(data) and len(base + rest) < 1.1 * len(data)

    info, coarse = sgpc.inspect(base), sgpc.decode(base)
    assert 0.08 < sgpc.compare(scan, coarse).max_error <= info.tolerance
    assert sgpc.compare(scan, coarse).label_accuracy > 0.85 and not coarse.attributes
    assert info.graph.to_json() == sgpc.inspect(data).graph.to_json()

    whole, joined = sgpc.decode(data), sgpc.decode(base + rest)
    assert joined.points.tobytes() == whole.points.tobytes()
    assert np.array_equal(joined.labels, whole.labels) and np.array_equal(joined.node_ids, whole.node_ids)
    assert np.array_equal(joined.attributes["intensity"], whole.attributes["intensity"])
    assert sgpc.inspect(base + rest).tolerance == 0.08


@pytest.mark.parametrize(
    "options",
    [
        {"method": sgpc.Octree(merge=False), "tolerance": 0.05},
        {"method": "octree", "tolerance": 0},
        {"method": "octree", "tolerance": 0.0005},
        {"method": "octree", "tolerance": sgpc.Tolerance(0.2, classes={"car": 0.02})},
    ],
)
def test_every_kind_of_octree_file_splits(small_scan, options):
    scan = small_scan(columns=200)
    data = sgpc.encode(scan, **options)
    base, rest = sgpc.split(data, 3000)
    assert len(base) <= 3000
    assert sgpc.compare(scan, sgpc.decode(base)).max_error <= sgpc.inspect(base).tolerance
    assert sgpc.decode(base + rest).points.tobytes() == sgpc.decode(data).points.tobytes()


def test_a_rest_is_refused_alone_cut_off_or_after_another_base(small_scan):
    data = octree(small_scan())
    base, rest = sgpc.split(data, len(data) // 3)
    other = sgpc.split(data, len(data) // 8)[0]
    for damaged, cause in [(rest, "SGPC"), (base + rest[:-20], "cut off"), (other + rest, "another base")]:
        with pytest.raises(sgpc.Error, match=cause):
            sgpc.decode(damaged)


def test_split_says_what_it_cannot_do(small_scan):
    data = octree(small_scan())
    assert sgpc.split(data, len(data)) == (data, b"")
    with pytest.raises(ValueError, match=r"smallest base is \d+"):
        sgpc.split(data, 50)
    with pytest.raises(ValueError, match="only an octree"):
        sgpc.split(sgpc.encode(small_scan()), 1000)


def test_a_large_cloud_is_tiled_and_keeps_its_bound():
    rng = np.random.default_rng(0)
    places = rng.uniform(0, 100, (300_000, 2))
    points = np.column_stack([places, np.sin(places[:, 0] / 5)]) + np.array([5e5, 4e6, 100])
    decoded = sgpc.decode(octree(points, 0.8)).points
    assert cKDTree(decoded).query(points)[0].max() <= 0.8 >= cKDTree(points).query(decoded)[0].max()

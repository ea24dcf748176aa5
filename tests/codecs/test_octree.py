import numpy as np
import pytest
from scipy.spatial import cKDTree

import sgpc


def octree(cloud, tolerance=0.15, **options):
    return sgpc.encode(cloud, method="octree", tolerance=tolerance, **options)


def unmerged(cloud, tolerance):
    return sgpc.encode(cloud, method=sgpc.Octree(merge=False), tolerance=tolerance)


def bumpy_ball(count):
    """Random points on a smooth surface, about 1 from the origin."""
    points = np.random.default_rng(0).normal(size=(count, 3))
    points /= np.linalg.norm(points, axis=1, keepdims=True)
    return points * (1 + 0.1 * np.sin(4 * points[:, :1]))


def bits_a_point(data, part):
    return 8 * sgpc.inspect(data).sizes[part] / len(sgpc.decode(data))


def test_folding_is_closer_than_the_cells_centres(small_scan):
    scan = small_scan("hdl64", columns=1000)
    folded = sgpc.compare(scan, sgpc.decode(octree(scan, 0.3)))
    centres = sgpc.compare(scan, sgpc.decode(unmerged(scan, 0.3)))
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


@pytest.mark.parametrize("tolerance", [0, 0.3, 2, 9])
@pytest.mark.parametrize("dtype", [np.int16, np.float16, np.float32])
def test_a_point_at_the_origin_is_kept_and_none_becomes_a_missed_shot(dtype, tolerance):
    points = np.mgrid[-4:5, -4:5, -4:5].reshape(3, -1).T.astype(dtype)
    for encode in (octree, unmerged):
        decoded = sgpc.decode(encode(points, tolerance))
        assert decoded.valid.all() and sgpc.compare(points, decoded).max_error <= tolerance
    assert len(decoded) == len(points)


@pytest.mark.parametrize("tolerance", [0, 0.01, 2])
@pytest.mark.parametrize("step", [1, 0.25, 8])
def test_voxels_cost_the_same_in_floats_as_in_integers(step, tolerance):
    voxels = np.unique(np.rint(30 * bumpy_ball(60_000)).astype(np.int32), axis=0)
    as_floats = unmerged((voxels * step).astype(np.float32), tolerance * step)
    as_integers = unmerged(voxels, tolerance)
    assert bits_a_point(as_floats, "points") == bits_a_point(as_integers, "points") < 2
    assert np.array_equal(sgpc.decode(as_floats).points, sgpc.decode(as_integers).points * step)


def test_sparse_points_gain_from_the_surface_that_they_lie_on():
    points = bumpy_ball(20_000)
    # Each halving of the tolerance would take 3 bits for points in a volume.
    gained = bits_a_point(unmerged(points, 0.001), "points") - bits_a_point(unmerged(points, 0.004), "points")
    assert 4 < gained < 5.8


@pytest.mark.parametrize(("tolerance", "most_bits"), [(0.02, 3.6), (1e-5, 3.6), (0, 4.5)])  # Exact floats have no tree.
def test_smooth_colours_cost_little_however_fine_the_tolerance(tolerance, most_bits):
    points = bumpy_ball(20_000)
    red = np.rint(128 + 100 * np.sin(3 * points[:, 0])).astype(np.uint8)
    data = unmerged(sgpc.PointCloud(points, attributes={"red": red}), tolerance)
    assert bits_a_point(data, "red") < most_bits
    decoded = sgpc.decode(data)
    assert (
        np.abs(decoded.attributes["red"] - 128.0 - 100 * np.sin(3 * decoded.points[:, 0])).max()
        <= 0.5 + 300 * tolerance
    )


@pytest.mark.parametrize("seed", range(24))
def test_a_folded_cloud_and_its_base_keep_their_bounds(seed):
    """Clumps, lines and sheets, whose points are seldom where the network expects them."""
    rng = np.random.default_rng(seed)
    shapes = [rng.normal(size=(rng.integers(1, 600), 3)) * 10 ** rng.uniform(-3, 0.3, 3) for _ in range(8)]
    points = np.concatenate([shape + rng.normal(0, 2, 3) for shape in shapes]) + rng.choice([0, 1000])
    if seed % 2:
        grid = sgpc.Grid(tuple(rng.choice([0.001, 0.01, -0.01], 3)), tuple(rng.uniform(-1, 1, 3)))
        cloud = sgpc.PointCloud(np.rint((points - grid.offset) / grid.scale) * grid.scale + grid.offset, grid=grid)
    else:
        cloud = sgpc.PointCloud(points.astype(np.float32))
    tolerance = 10 ** rng.uniform(-2, 0)
    data = octree(cloud, tolerance)
    decoded = sgpc.decode(data)
    assert len(decoded) <= len(cloud) and sgpc.compare(cloud, decoded).max_error <= tolerance
    base, rest = sgpc.split(data, max(len(data) // 2, 200))
    assert sgpc.compare(cloud, sgpc.decode(base)).max_error <= sgpc.inspect(base).tolerance
    assert sgpc.decode(base + rest).points.tobytes() == decoded.points.tobytes()


def test_a_loose_axis_does_not_cost_the_others_their_tree():
    points = (bumpy_ball(5000) + 5).astype(np.float32)
    decoded = sgpc.decode(octree(points, sgpc.Tolerance(axes=(0.1, 0.1, 1e12))))
    assert len(decoded) < 150
    assert cKDTree(decoded.points[:, :2]).query(points[:, :2], p=np.inf)[0].max() <= 0.1


def test_integers_too_large_for_float64_are_merged_only_if_they_are_equal():
    points = 2**62 + np.random.default_rng(0).integers(0, 4, (500, 3))
    assert np.array_equal(np.unique(sgpc.decode(octree(points, 0)).points, axis=0), np.unique(points, axis=0))
    assert len(sgpc.decode(octree(points, 0))) == 64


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

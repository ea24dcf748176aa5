"""Every promise holds on clouds with all their fields, on any sample of their rows, and through packets.

The clouds are simulated, and with SGPC_DATA real too. SGPC_FUZZ_SECONDS sets how long each test goes on.
"""

import functools
import traceback
import warnings
from dataclasses import replace

import numpy as np
import pytest
from cases import all_ordered_cases
from scipy.spatial import cKDTree
from scipy.spatial.transform import Rotation

import sgpc
from sgpc.io import find_clouds

FOLDERS = (
    "open",
    "drivers",
    "sensors",
    "aerial",
    "kitti/test",
    "nuscenes",
    "semantickitti/test",
    "s3dis/test",
    "formats",
)
METHODS = [sgpc.Ordered(), sgpc.Ordered(), sgpc.Ordered(fast=True), sgpc.Octree(), sgpc.Octree(merge=False)]
TOLERANCES = [None, None, 0, 0.0005, 0.005, 0.005, 0.02, 0.15, 2]
SHORT_ROUNDS = 40
MOST_ROWS = 600_000
MOST_PACKET_ROWS = 40_000
ROW = "row number"  # An attribute that tells which row an `octree` point came from.


@functools.lru_cache(64)
def read(path):
    """None for a file that is broken on purpose."""
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            cloud = sgpc.read(path)
    except sgpc.Error:
        return None
    return cloud if len(cloud) <= MOST_ROWS else cloud[:MOST_ROWS]


@pytest.fixture(scope="module", params=["simulated", "real"])
def pick_cloud(request):
    """pick_cloud(rng) gives a cloud and its name."""
    if request.param == "simulated":
        clouds = [(sgpc.api.as_cloud(cloud), name) for name, (cloud, _) in all_ordered_cases()]
        return lambda rng: clouds[rng.integers(len(clouds))]
    data = request.getfixturevalue("data")
    groups = [find_clouds(data / name) for name in FOLDERS if (data / name).is_dir()]

    def pick(rng):
        while True:
            paths = groups[rng.integers(len(groups))]
            path = paths[rng.integers(len(paths))]
            if (cloud := read(path)) is not None:
                return cloud, path.name

    return pick


def sampled(cloud, rng):
    """The whole cloud, or what a filter, a crop or a driver's packet leaves of it."""
    count = len(cloud)
    start, length = rng.integers(count + 1), int((count + 1) ** rng.random())
    with np.errstate(all="ignore"):
        samples = {
            "whole": lambda: cloud,
            "valid rows": lambda: cloud[cloud.valid],
            "run": lambda: cloud[start : start + length],
            "stride": lambda: cloud[:: rng.integers(2, 40)],
            "random rows": lambda: cloud[np.sort(rng.permutation(count)[:length])],
            "shuffled": lambda: cloud[rng.permutation(count)[:length]],
            "reversed": lambda: cloud[np.arange(count)[::-1]],
            "repeated": lambda: cloud[np.repeat(np.arange(count)[start : start + length], rng.integers(2, 4))],
            "half space": lambda: cloud[cloud.points[:, rng.integers(3)] > np.nanmedian(cloud.points[start:, 0])],
            "some labels": lambda: cloud if cloud.labels is None else cloud[cloud.labels % 3 == rng.integers(3)],
            "some fields": lambda: cloud.without(*(name for name in cloud.attributes if rng.random() < 0.5)),
            "moved": lambda: moved(cloud, rng),
        }
        name = rng.choice(["whole", *samples])
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", RuntimeWarning)  # The median of no rows.
            return samples[name](), name


def moved(cloud, rng):
    """In a world frame, with its missed shots as they were."""
    turn = Rotation.from_rotvec(rng.normal(size=3) * rng.choice([0.01, 1]))
    points = cloud.points.astype(float) @ turn.as_matrix().T + rng.normal(size=3) * rng.choice([1, 1e3, 1e6])
    points = np.where(cloud.valid[:, None], points, cloud.points).astype(rng.choice(["f4", "f8"]))
    return replace(cloud, points=points, grid=None, source=None)


def same_bits(first, second):
    return (first.dtype, first.shape, first.tobytes()) == (second.dtype, second.shape, second.tobytes())


def check_ordered(cloud, decoded, bound):
    assert (decoded.points.dtype, decoded.points.shape) == (cloud.points.dtype, cloud.points.shape)
    is_exact = ~cloud.valid if bound else np.ones(len(cloud), bool)
    assert same_bits(decoded.points[is_exact], cloud.points[is_exact])
    assert np.array_equal(decoded.valid, cloud.valid)
    check_rows(cloud, decoded, bound)
    assert list(decoded.attributes) == list(cloud.attributes)
    assert all(same_bits(decoded.attributes[name], values) for name, values in cloud.attributes.items())
    assert (decoded.shape, decoded.unit, decoded.stamp) == (cloud.shape, cloud.unit, cloud.stamp)


def check_rows(cloud, decoded, bound):
    """Row by row: the bound and the labels."""
    errors = cloud.points[cloud.valid].astype(float) - decoded.points[cloud.valid]
    assert np.linalg.norm(errors, axis=1).max(initial=0) <= bound
    assert cloud.labels is None or same_bits(decoded.labels, cloud.labels)


def check_numbered(cloud, decoded, bound, method):
    """Each decoded point has the fields of a row near it, and no row is far from a decoded point."""
    rows = decoded.attributes[ROW]
    for name, values in cloud.attributes.items():
        assert np.array_equal(decoded.attributes[name], values[rows], equal_nan=True), name
    if method == sgpc.Octree():
        valid, kept = cloud.points[cloud.valid].astype(float), decoded.points.astype(float)
        assert len(kept) <= len(valid) and bool(len(kept)) == bool(len(valid))
        for points, others in ((valid, kept), (kept, valid)):
            assert not len(points) or cKDTree(others).query(points)[0].max() <= bound
    else:
        wanted = np.flatnonzero(cloud.valid) if method.name == "octree" else np.arange(len(cloud))
        assert np.array_equal(np.sort(rows), wanted)
        check_rows(cloud[rows], decoded, bound)


def numbered(cloud):
    return replace(cloud, attributes={**cloud.attributes, ROW: np.arange(len(cloud), dtype=np.uint32)})


def bound_of(data, tolerance):
    """The file must state the tolerance that was asked for. The default is 1 cm or finer."""
    stated = sgpc.tolerance.as_tolerance(sgpc.inspect(data).tolerance).default
    assert stated <= 0.01 if tolerance is None else stated == tolerance
    return stated


def file_case(cloud, method, tolerance, rng):
    cloud = numbered(cloud) if method.name == "octree" else cloud
    data = sgpc.encode(cloud, method=method, tolerance=tolerance, graph=rng.random() < 0.8, threads=1)
    decoded, bound = sgpc.decode(data, threads=1), bound_of(data, tolerance)
    if method.name == "ordered":
        check_ordered(cloud, decoded, bound)
    else:
        check_numbered(cloud, decoded, bound, method)
    names = [name for name in cloud.attributes if rng.random() < 0.3]
    alone = sgpc.decode(data, attributes=names, threads=1)
    assert same_bits(alone.points, decoded.points)
    assert all(same_bits(alone.attributes[name], decoded.attributes[name]) for name in names)


def packet_case(cloud, method, tolerance, rng):
    cloud, size = numbered(cloud[:MOST_PACKET_ROWS]), rng.choice([1200, 1400, 8000, 60_000])
    try:
        packets = sgpc.packets(cloud, size, method=method, tolerance=tolerance, threads=1)
    except ValueError as error:  # The names of many fields can fill a packet.
        assert "size" in str(error) and size < 8000 and len(cloud.attributes) > 15, error
        return
    assert max(map(len, packets)) <= size
    decoded = sgpc.assemble([packets[index] for index in rng.permutation(len(packets))])
    check_numbered(cloud, decoded, bound_of(packets[0], tolerance), method)


@pytest.mark.parametrize("case", [file_case, packet_case], ids=["files", "packets"])
def test_any_sample_keeps_the_promises(case, pick_cloud, seeds):
    count, faults = 0, {}
    for seed in seeds(SHORT_ROUNDS):
        rng = np.random.default_rng(seed)
        cloud, name = pick_cloud(rng)
        cloud, sample = sampled(cloud, rng)
        method, tolerance = METHODS[rng.integers(len(METHODS))], rng.choice(TOLERANCES)
        if cloud.unit == "deg" and tolerance:
            tolerance = 0  # A distance in degrees and metres means nothing.
        try:
            case(cloud, method, tolerance, rng)
        except Exception as error:  # The run goes on, and keeps the first fault from each line.
            line = traceback.extract_tb(error.__traceback__)[-1][:2]
            what = f"seed {seed}: {name}, {sample}, {method}, tolerance {tolerance}"
            faults.setdefault(line, f"{what}\n{traceback.format_exc()}")
        count += 1
    print(f"\n{count} samples were tried")
    assert not faults, "\n".join(faults.values())


def test_one_agent_among_many_points_is_sent():
    scan = sgpc.simulate(sensor="vlp16")
    labels = np.where(np.arange(len(scan)) == 5000, 10, 40)  # A car and the road.
    packet_case(replace(scan, labels=labels, attributes={}), sgpc.Octree(), 0.1, np.random.default_rng(0))

import multiprocessing
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pytest

import sgpc

RNG = np.random.default_rng(0)
AWKWARD = {
    "empty": np.empty((0, 3), np.float32),
    "one point": np.array([[1.5, 2.5, 3.5]]),
    "duplicates": np.tile(np.float32([1, 2, 3]), (50, 1)),
    "missed shots": np.vstack([RNG.uniform(-40, 40, (40, 3)), [[np.nan] * 3, [0, 0, 0], [1, -np.inf, 2]]]),
    "only missed shots": np.full((5, 3), np.nan, np.float32),
    "UTM": RNG.uniform(0, 100, (80, 3)) + np.array([500_000, 5_500_000, 200]),
    "integers": RNG.integers(-1000, 1000, (80, 3)).astype(np.int16),
}


@pytest.mark.parametrize("tolerance", [0, 0.02])
@pytest.mark.parametrize("name", AWKWARD)
def test_awkward_clouds_come_back(name, tolerance):
    points = AWKWARD[name]
    labels = np.arange(len(points)) % 3
    cloud = sgpc.decode(sgpc.encode(points, labels, tolerance=tolerance))
    valid = sgpc.PointCloud(points).valid
    assert cloud.points.dtype == points.dtype and np.array_equal(cloud.labels, labels)
    assert (np.linalg.norm(cloud.points[valid] - points[valid].astype(float), axis=1) <= tolerance).all()
    assert cloud.points[~valid].tobytes() == points[~valid].tobytes()
    assert np.array_equal(cloud.node_ids >= 0, valid)


def test_all_that_is_not_in_the_rows_comes_back(street):
    pose = np.eye(4)
    pose[:3, 3] = 500_000.123, 5_500_000.456, 10
    known = {"shape": (20, 30), "stamp": -5, "unit": "us-ft", "source": sgpc.Source("ply", b"x" * 500)}
    schema = [(40, "Straße\n", 1), (10, "car", "agents")]
    original = replace(street(), pose=pose, schema=schema, **known)
    cloud = sgpc.decode(sgpc.encode(original))
    assert {name: getattr(cloud, name) for name in known} == known
    assert np.array_equal(cloud.pose, pose) and cloud.schema == original.schema


def test_fixed_overhead_is_at_most_64_bytes(street):
    cloud = street()
    assert len(sgpc.encode(np.empty((0, 3)), graph=False)) <= 64
    assert sgpc.inspect(sgpc.encode(cloud.points, cloud.labels, schema="semantickitti")).sizes["container"] <= 64


@pytest.mark.parametrize("tolerance", [0.1 + 0.2, 5e-324, 1e22, 1234.0, -0.0])
def test_a_tolerance_is_stored_exactly(tolerance):
    assert sgpc.inspect(sgpc.encode(np.ones((1, 3)), tolerance=tolerance)).tolerance == tolerance


def test_inspect_accounts_for_every_byte(street):
    cloud = street()
    data = sgpc.encode(cloud, attributes={"graph": cloud.labels, "container": cloud.labels}, tolerance=0.05)
    info = sgpc.inspect(data)
    assert (info.point_count, info.method, info.tolerance) == (600, "ordered", 0.05)
    assert sum(info.sizes.values()) == len(data)
    assert {"graph", "labels", "intensity", "attribute graph", "attribute container"} <= info.sizes.keys()
    assert sum(node.point_count for node in info.graph.nodes) == 600


@pytest.mark.parametrize("graph", [True, False])
def test_selections_are_the_rows_of_a_full_decode(street, graph):
    data = sgpc.encode(street(), graph=graph)
    whole = sgpc.decode(data)
    box = (0, -5, -2), (20, 20, 5)
    inside = ((box[0] <= whole.points) & (whole.points <= box[1])).all(1)
    cases = [
        ({"classes": "car"}, whole.labels == 10),
        ({"classes": ["Road", 50, 2**70]}, whole.labels != 10),
        ({"classes": []}, whole.labels == 99),
        ({"layers": ["agents", 2]}, whole.labels != 40),
        ({"box": box}, inside),
        ({"box": box, "layers": 4}, inside & (whole.labels == 10)),
    ]
    if graph:
        car = next(node for node in whole.graph.nodes if node.name == "car")
        cases += [({"nodes": car}, whole.node_ids == car.id), ({"nodes": [0, car.id]}, whole.node_ids == car.id)]
    for selection, mask in cases:
        part = sgpc.decode(data, **selection)
        assert np.array_equal(part.points, whole.points[mask]), selection
        assert np.array_equal(part.attributes["intensity"], whole.attributes["intensity"][mask])


@pytest.mark.parametrize(
    ("selection", "message"),
    [
        ({"classes": "dragon"}, "unknown class"),
        ({"layers": 7}, "unknown layer"),
        ({"nodes": 999}, "no node 999"),
        ({"nodes": -1}, "no node -1"),
        ({"nodes": ["car"]}, "nodes takes"),
        ({"box": (1, 2, 3)}, "box must be"),
        ({"box": ((1, 1, 1), (0, 0))}, "box must be"),
        ({"box": ((1, 1, 1), (0, 0, 0))}, "box must be"),
    ],
)
def test_wrong_selections_name_their_fault(street, selection, message):
    with pytest.raises((ValueError, TypeError), match=message):
        sgpc.decode(sgpc.encode(street(50)), **selection)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"labels": [1, 2]}, "one label a point"),
        ({"method": "draco"}, "unknown method"),
        ({"tolerance": -1}, "at least 0"),
        ({"max_bytes": 0.5}, "whole number"),
        ({"max_bytes": 10}, "smallest size"),
        ({"threads": 0}, "threads"),
        ({"graph": "yes"}, "True or False"),
        ({"method": "latent", "tolerance": 0.1}, "no error bound"),
    ],
)
def test_wrong_options_name_their_fault(street, options, message):
    with pytest.raises((ValueError, TypeError), match=message):
        sgpc.encode(street(50).points, **options)


def test_a_stamp_in_seconds_is_not_rounded_to_nanoseconds(street):
    with pytest.raises(TypeError, match="nanoseconds"):
        sgpc.encode(replace(street(10), stamp=1.5))


def test_too_many_attributes_are_refused():
    with pytest.raises(sgpc.LimitError, match="attribute columns"):
        sgpc.encode(np.ones((2, 3)), attributes={"wide": np.zeros((2, 5000), np.uint8)})


def test_read_and_write_lose_nothing(street, tmp_path):
    cloud = street()
    sgpc.write(tmp_path / "a.SGPC", cloud)
    assert sgpc.read(tmp_path / "a.SGPC").points.tobytes() == cloud.points.tobytes()
    with pytest.raises(TypeError, match=r"sgpc\.read takes a path"):
        sgpc.decode(tmp_path / "a.SGPC")


def test_threads_change_no_byte(street):
    cloud = street(60_000)
    data = sgpc.encode(cloud, threads=1)
    points = sgpc.decode(data, threads=1).points
    with ThreadPoolExecutor(3) as pool:
        assert set(pool.map(lambda threads: sgpc.encode(cloud, threads=threads), [2, 3, 8])) == {data}
        assert all(np.array_equal(points, c.points) for c in pool.map(lambda _: sgpc.decode(data, threads=2), range(3)))


@pytest.mark.skipif(sys.platform != "linux", reason="needs fork")
@pytest.mark.filterwarnings("ignore:.*fork")
def test_forked_processes_share_an_open_recording(street, tmp_path):
    with sgpc.open(tmp_path / "run.sgpc", "w", threads=2) as recorder:
        for stamp in range(10):
            recorder.append(street(60_000 if stamp == 0 else 20), stamp=stamp)

    def read_all():
        assert [archive[index % 10].stamp for index in range(1, 11)] == [*range(1, 10), 0]
        assert all(archive.info(1 + index % 9).fields.stamp == 1 + index % 9 for index in range(300))

    with sgpc.open(tmp_path / "run.sgpc", threads=2) as archive:
        archive[0]
        children = [multiprocessing.get_context("fork").Process(target=read_all, daemon=True) for _ in range(3)]
        for child in children:
            child.start()
        for child in children:
            child.join(60)
    assert [child.exitcode for child in children] == [0, 0, 0]


def test_import_loads_no_heavy_library():
    script = "import sgpc, sys; print(*{'torch', 'laspy', 'rich', 'typer', 'scipy', 'zstandard'} & sys.modules.keys())"
    assert subprocess.run([sys.executable, "-c", script], capture_output=True, check=True).stdout.strip() == b""


def test_threads_may_write_the_same_path(street, tmp_path):
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda count: sgpc.write(tmp_path / "a.sgpc", street(count)), range(1, 41)))
    assert [path.name for path in tmp_path.iterdir()] == ["a.sgpc"] and len(sgpc.read(tmp_path / "a.sgpc"))


def test_a_base_with_its_rest_is_one_file(street, tmp_path):
    data = sgpc.encode(street(3000), method="octree", tolerance=0.01)
    base, rest = sgpc.split(data, 2000)
    info = sgpc.inspect(base + rest)
    assert sum(info.sizes.values()) == len(base + rest) and info.sizes["intensity"] and info.tolerance == 0.01
    (tmp_path / "a.sgpc").write_bytes(base + rest)
    with sgpc.open(tmp_path / "a.sgpc") as archive:
        assert np.array_equal(archive.read(classes="car").points, sgpc.decode(data, classes="car").points)
    with pytest.raises(sgpc.FormatError, match="refinement"):
        sgpc.open(tmp_path / "a.sgpc", "a")
    for wrong in (rest, base + rest[:-1], base + rest + rest, sgpc.split(data, 900)[0] + rest):
        with pytest.raises(sgpc.Error):
            sgpc.decode(wrong)


@pytest.mark.filterwarnings("error")
def test_a_box_leaves_out_signalling_nans_quietly():
    points = np.ones((4, 3), np.float32)
    points.view(np.uint32)[1] = 0x7F800001
    assert len(sgpc.decode(sgpc.encode(points), box=((0, 0, 0), (2, 2, 2)))) == 3

import errno
import gc
import io
import multiprocessing
import operator
import pickle
import tracemalloc
from collections import deque
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import sgpc
import sgpc.recorder
from sgpc.frames.tiles import tiled


def record(clouds, **options):
    """The file, and its size after each frame."""
    file, ends = io.BytesIO(), []
    with sgpc.open(file, "w", **options) as recorder:
        for number, cloud in enumerate(clouds):
            recorder.append(cloud, stamp=100 * number)
            ends.append(file.tell())
    return file.getvalue(), ends


def opened(data):
    return sgpc.open(io.BytesIO(data))


class Counting(io.BytesIO):
    """Also gives at most 1,000 bytes a call, as a raw stream may."""

    count = 0

    def read(self, size):
        data = super().read(min(size, 1000))
        self.count += len(data)
        return data


class SmallDisk(io.BytesIO):
    room = 10**9

    def write(self, data):
        if self.tell() >= self.room:
            raise OSError(errno.ENOSPC, "No space left on device")
        return super().write(data[: self.room - self.tell()])


@pytest.fixture
def small_batches(monkeypatch):
    monkeypatch.setattr(sgpc.recorder, "BATCH", 500)


def test_frames_by_number_and_by_time(street, tmp_path):
    clouds, pose = [street(50, seed) for seed in range(5)], np.diag([1.0, -1, -1, 1])
    with sgpc.open(tmp_path / "run.sgpc", "w", tolerance=0) as recorder:
        for cloud, stamp in zip(clouds, [10**18 + 30, 10**18 + 10, None, 10**18 + 20, 0], strict=True):
            recorder.append(cloud, stamp=stamp, pose=pose, notes={"robot": "ä"})
    with sgpc.open(tmp_path / "run.sgpc") as run:
        assert len(run) == 5 and run.is_finished and run.stamps[1:3] == [10**18 + 10, None]
        assert all(np.array_equal(a.points, b.points) for a, b in zip(run, clouds, strict=True))
        assert np.array_equal(run[-1].pose, pose) and len(run[1:4]) == 3 and run.info(2).notes == {"robot": "ä"}
        assert [run.at(10**18 + delay).stamp - 10**18 for delay in (0, 15, 16, 99)] == [10, 10, 20, 30]
        with pytest.raises(IndexError):
            run[5]
        with pytest.raises(TypeError, match="nanoseconds"):
            run.at(1.5)
    with pytest.raises(sgpc.FormatError, match=r"recording of 5 frames.*sgpc\.open"):
        sgpc.read(tmp_path / "run.sgpc")


@pytest.mark.parametrize("start", multiprocessing.get_all_start_methods())
@pytest.mark.filterwarnings("ignore:.*multi-threaded")
def test_an_open_recording_serves_other_processes(street, tmp_path, monkeypatch, start):
    monkeypatch.chdir(tmp_path)
    Path("run.sgpc").write_bytes(record([street(50, seed) for seed in range(3)], tolerance=0)[0])
    with sgpc.open("run.sgpc", attributes=[], threads=1) as run:
        monkeypatch.chdir(tmp_path.parent)
        with multiprocessing.get_context(start).Pool(1) as pool:
            cloud = pool.apply(operator.getitem, (run, 2))
    assert np.array_equal(cloud.points, street(50, 2).points) and not cloud.attributes


def test_only_the_attributes_that_are_asked_for_come_back(street):
    cloud = replace(street(), attributes={**street().attributes, "ring": street().labels})
    run = pickle.loads(pickle.dumps(sgpc.open(io.BytesIO(record([cloud])[0]), attributes=["ring"])))
    found = run[0], run.at(0), next(run.batches()), run.read(attributes="intensity"), run.read(attributes=None)
    assert [list(own.attributes) for own in found] == [["ring"]] * 3 + [["intensity"], ["intensity", "ring"]]


def test_one_frame_is_the_file_that_encode_gives(street):
    assert record([street()])[0] == sgpc.encode(replace(street(), stamp=0))


def test_max_bytes_is_for_each_frame(street):
    data, ends = record([street(seed=seed) for seed in range(3)], max_bytes=2500)
    assert all(2200 < size <= 2500 for size in np.diff([0, *ends])) and len(opened(data)) == 3


def test_every_cut_leaves_the_whole_frames(street):
    data, ends = record([street(5, seed) for seed in range(4)])
    for size in range(ends[0], len(data)):
        with pytest.warns(sgpc.UnfinishedWarning):
            run = opened(data[:size])
        assert len(run) == sum(end <= size for end in ends) and not run.is_finished
    assert len(run[-1]) == 5
    with pytest.raises(sgpc.CorruptError, match="cut off"):
        run.check()


@pytest.mark.parametrize("tail", [b"", bytes(300), None], ids=["cut", "zeros", "finished"])
def test_appending_after_a_crash_gives_the_unbroken_file(street, tmp_path, tail):
    clouds = [street(20, seed) for seed in range(5)]
    data, ends = record(clouds, tolerance=0.1)
    broken = record(clouds[:4], tolerance=0.1)[0] if tail is None else data[: ends[3] + 30 * (not tail)] + tail
    (tmp_path / "run.sgpc").write_bytes(broken)
    with sgpc.open(tmp_path / "run.sgpc", "a", tolerance=0.1) as recorder:
        recorder.append(clouds[4], stamp=400)
        assert len(recorder) == 5
    assert (tmp_path / "run.sgpc").read_bytes() == data


def test_a_damaged_frame_spoils_no_other(street, tmp_path):
    data, ends = record([street(20, seed) for seed in range(5)])
    damaged = bytearray(data)
    damaged[ends[1] - 10] ^= 1
    run = opened(damaged)
    assert [len(run[index]) for index in (0, 2, 4)] == [20] * 3
    with pytest.raises(sgpc.CorruptError, match="checksum"):
        run[1]
    (tmp_path / "run.sgpc").write_bytes(damaged)
    with pytest.raises(sgpc.CorruptError):
        sgpc.open(tmp_path / "run.sgpc", "a")
    assert (tmp_path / "run.sgpc").read_bytes() == damaged


def test_a_damaged_index_is_rebuilt(street):
    data, ends = record([street(20, seed) for seed in range(5)])
    damaged = bytearray(data)
    damaged[ends[-1] + 9] ^= 1
    with pytest.warns(sgpc.UnfinishedWarning, match="checksum"):
        assert [len(cloud) for cloud in opened(damaged)] == [20] * 5


def test_a_full_disk_costs_only_the_frame_that_met_it(street):
    disk = SmallDisk()
    with sgpc.open(disk, "w") as recorder:
        recorder.append(street(), stamp=1)
        disk.room = disk.tell() + 500
        with pytest.raises(OSError, match="No space"):
            recorder.append(street(), stamp=2)
        disk.room = 10**9
        recorder.append(street(), stamp=3)
    run = opened(disk.getvalue())
    run.check()
    assert run.stamps == [1, 3]


def test_a_stream_needs_only_write(street):
    class Pipe(bytearray):
        write = bytearray.extend

    with sgpc.open(pipe := Pipe(), "w", tolerance=sgpc.Tolerance(classes={"car": 0.1})) as recorder:
        with pytest.raises(ValueError, match="needs labels"):
            recorder.append(street().points)
        recorder.append(street())
    assert len(sgpc.decode(pipe)) == 600


def test_threads_may_append_together(street):
    with sgpc.open(file := io.BytesIO(), "w") as recorder, ThreadPoolExecutor(4) as pool:
        deque(pool.map(lambda stamp: recorder.append(street(50), stamp=stamp), range(16)))
    run = opened(file.getvalue())
    run.check()
    assert sorted(run.stamps) == list(range(16))


def test_wrong_use_touches_no_file(tmp_path):
    (path := tmp_path / "a.sgpc").write_bytes(b"precious")
    for mode, options, error in (
        ("w", {"tolerance": -1}, ValueError),
        ("x", {}, FileExistsError),
        ("a", {}, sgpc.FormatError),
        ("rw", {}, ValueError),
    ):
        with pytest.raises(error):
            sgpc.open(path, mode, **options)
    assert path.read_bytes() == b"precious"
    for wrong in (b"SGPC", io.StringIO()):
        with pytest.raises(TypeError, match="binary file"):
            sgpc.open(wrong)


def test_memory_for_a_long_recording_is_small():
    data, _ = record([np.empty((0, 3))] * 1000, graph=False)
    tracemalloc.start()
    run = opened(data)
    held = tracemalloc.get_traced_memory()[0]
    tracemalloc.stop()
    assert len(run) == 1000 and held < 100 * 1000


@pytest.mark.parametrize("kind", [list, tuple, iter, deque])
def test_batches_are_one_frame(street, small_batches, kind):
    cloud = street(1800)
    with sgpc.open(file := io.BytesIO(), "w", tolerance=0) as recorder:
        recorder.append(kind([cloud[:0], cloud[:700], cloud[700:]]), shape=(2, 900))
        recorder.append(kind([cloud.points[:9], cloud.points[9:20]]))
        recorder.append(cloud.points[:4].tolist(), cloud.labels[:4])
        recorder.append([])
    run = opened(file.getvalue())
    assert [len(frame) for frame in run] == [1800, 20, 4, 0] and run[0].shape == (2, 900)
    assert np.array_equal(run[0].points, cloud.points) and max(map(len, run.batches())) == 500
    whole = run[0]
    assert [whole.graph.nodes[node].label for node in whole.node_ids] == cloud.labels.tolist()
    assert np.bincount(whole.node_ids).tolist()[1:] == [node.point_count for node in whole.graph.nodes[1:]]


def test_batches_that_do_not_fit_together_leave_no_trace(street, small_batches):
    cloud = street(1800)
    with sgpc.open(file := io.BytesIO(), "w") as recorder:
        with pytest.raises(ValueError, match="same attributes"):
            recorder.append([cloud, cloud, cloud.without("intensity")])
        with pytest.raises(ValueError, match="rows and columns"):
            recorder.append([cloud, cloud], shape=(2, 900))
        with pytest.raises(ValueError, match="at least one"):
            recorder.append(iter([]))
        recorder.append(cloud)
    assert file.getvalue() == sgpc.encode(cloud)


def test_threads_change_no_byte_of_a_map(street, small_batches):
    assert len({record([[street(3000)]], threads=threads)[0] for threads in (1, 2, 8)}) == 1


def test_a_selection_reads_only_its_chunks(street, small_batches):
    cloud = street(10_000)
    cloud = cloud[np.argsort(cloud.points[:, 0])]
    data, _ = record([[cloud]], tolerance=0)
    whole = opened(data)[0]
    car = max((node for node in whole.graph.nodes if node.name == "car"), key=lambda node: node.point_count)
    for selection, mask in (
        ({"box": ((20, -99, -99), (22, 99, 99))}, (cloud.points[:, 0] >= 20) & (cloud.points[:, 0] <= 22)),
        ({"classes": "building"}, cloud.labels == 50),
        ({"layers": "infrastructure"}, cloud.labels == 50),
        ({"nodes": car}, whole.node_ids == car.id),
    ):
        file = Counting(data)
        assert np.array_equal(sgpc.open(file).read(**selection).points, cloud.points[mask])
        assert file.count < len(data) / 2, selection


@pytest.mark.parametrize("is_flat", [False, True])
def test_an_octree_map_in_no_order_is_sorted_into_tiles(small_batches, monkeypatch, is_flat):
    monkeypatch.setattr("sgpc.frames.tiles.SAMPLE_EVERY", 4)
    points = np.random.default_rng(0).integers(1, (1000, 2 if is_flat else 1000, 5), (12_000, 3))
    cloud = sgpc.PointCloud(points, attributes={"row": np.arange(len(points))})
    data, _ = record([[cloud]], method=sgpc.Octree(merge=False))
    whole = opened(data)[0]
    assert np.array_equal(whole.points[np.argsort(whole.attributes["row"])], points)
    file = Counting(data)
    part = sgpc.open(file).read(box=((400, 0, 0), (450, 100, 9)))
    assert len(part) == ((points[:, 0] >= 400) & (points[:, 0] <= 450) & (points[:, 1] <= 100)).sum()
    assert file.count < len(data) / 4


def test_sorting_a_map_into_tiles_holds_few_of_its_batches():
    cloud = sgpc.PointCloud(np.random.default_rng(0).uniform(1, 100, (10_000, 3)))
    gc.disable()  # The commands seldom let it run.
    tracemalloc.start()
    try:
        count = sum(map(len, tiled(iter([cloud] * 40), len(cloud))))
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
        gc.enable()
    assert count == 40 * len(cloud) and peak < 15 * cloud.points.nbytes

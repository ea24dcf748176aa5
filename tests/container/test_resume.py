"""Adding to a recording: after damage, with its own settings, and by one writer at a time."""

import io
import os
import warnings
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import sgpc
import sgpc.recorder
from sgpc.simulator import SENSORS


@pytest.fixture(scope="module")
def scan():
    cloud = sgpc.simulate(sensor=replace(SENSORS["vlp16"], columns=400))
    return sgpc.PointCloud(cloud.points, cloud.labels, cloud.schema)


@pytest.fixture
def path(tmp_path):
    return tmp_path / "run.sgpc"


def never_closed(frames, **options):
    """The bytes, and the size after each frame."""
    file, ends = io.BytesIO(), []
    recorder = sgpc.open(file, "w", **options)
    for stamp, frame in enumerate(frames):
        recorder.append(frame, stamp=stamp)
        ends.append(file.tell())
    return file.getvalue(), ends


def write(path, mode, *frames, **options):
    with sgpc.open(path, mode, **options) as recorder:
        for frame in frames:
            recorder.append(frame)


def infos(path):
    run = sgpc.open(io.BytesIO(path.read_bytes()))
    return [run.info(index) for index in range(len(run))]


def test_no_flipped_bit_makes_appending_remove_a_sound_frame(street, path):
    data, ends = never_closed([street(5, seed) for seed in range(4)], tolerance=0.1)
    for place in range(ends[2]):
        damaged = bytearray(data)
        damaged[place] ^= 1 << place % 8
        path.write_bytes(damaged)
        with pytest.raises(sgpc.Error):
            sgpc.open(path, "a")
        assert path.read_bytes() == damaged


@pytest.mark.parametrize("tail", [b"", bytes(999)], ids=["cut", "zeros"])
def test_the_sound_chunks_of_a_torn_map_are_not_removed(street, path, monkeypatch, tail):
    monkeypatch.setattr(sgpc.recorder, "BATCH", 200)
    data, _ = never_closed([[street(1000)]])
    path.write_bytes(data[:-50] + tail)
    with pytest.raises(sgpc.CorruptError, match="sgpc recover"):
        sgpc.open(path, "a")
    assert path.read_bytes() == data[:-50] + tail


def test_a_crash_at_any_byte_costs_only_the_last_frame(street, path):
    data, ends = never_closed([street(5, seed) for seed in range(2)], tolerance=0.1)
    for size in range(ends[0], ends[1], 3):
        for tail in (b"", bytes(500)):
            path.write_bytes(data[:size] + tail)
            write(path, "a")
            assert path.read_bytes()[:-11] == data[: ends[0]]


@pytest.mark.parametrize("place", [-30, -3], ids=["index", "end"])
def test_a_damaged_ending_is_written_anew(street, path, place):
    write(path, "w", *(street(5, seed) for seed in range(4)))
    data = path.read_bytes()
    path.write_bytes(data[:place] + bytes([data[place] ^ 4]) + data[place + 1 :])
    write(path, "a")
    assert path.read_bytes() == data


def test_frames_keep_their_numbers_after_damage(street):
    data, ends = never_closed([street(5, seed) for seed in range(4)], tolerance=0.1)
    for place in range(ends[0], ends[1]):
        damaged = bytearray(data)
        damaged[place] ^= 1 << place % 8
        with pytest.warns(sgpc.UnfinishedWarning):
            run = sgpc.open(io.BytesIO(damaged))
        assert run.stamps == [0, None, 2, 3]
    assert run[3].stamp == 3
    with pytest.raises(sgpc.CorruptError, match="frame 1 is damaged"):
        run[1]


def test_no_frame_gets_a_wrong_number(street):
    data, ends = never_closed([street(5, seed) for seed in range(6)], tolerance=0.1)
    rng = np.random.default_rng(0)
    for _ in range(100):
        start, stop = sorted(rng.integers(ends[0], ends[4], 2))
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            run = sgpc.open(io.BytesIO(data[:start] + rng.bytes(stop - start) + data[stop:]))
        for index in range(len(run)):
            with suppress(sgpc.CorruptError):
                assert run.info(index).fields.stamp == index


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"tolerance": 0},
        {"tolerance": 0.003, "graph": False},
        {"method": sgpc.Ordered(fast=True), "tolerance": sgpc.Tolerance(0.05, classes={"car": 0.01})},
        {"method": sgpc.Octree(merge=False), "tolerance": sgpc.Tolerance(axes=(0.1, 0.1, 0.02))},
        {"method": "octree", "tolerance": 0.2},
    ],
    ids=str,
)
def test_a_resumed_recording_is_the_unbroken_one(scan, path, options):
    small = replace(scan[:50], points=np.random.default_rng(0).random((50, 3), np.float32) / 50)
    frames = [scan, small, scan[:0], scan, small]
    write(path, "w", *frames, **options)
    unbroken = path.read_bytes()
    write(path, "w", frames[0], **options)
    for frame in frames[1:]:
        write(path, "a", frame)
    assert path.read_bytes() == unbroken


@pytest.mark.filterwarnings("ignore::sgpc.UnfinishedWarning")
@pytest.mark.parametrize("name", ["recording", "recording-unfinished", "map-octree", "own-model", "fast-by-class"])
def test_a_recording_of_the_first_release_goes_on(path, name):
    path.write_bytes(old := (Path(__file__).parent.parent / "golden" / "version-1" / f"{name}.sgpc").read_bytes())
    before = list(sgpc.open(io.BytesIO(old)))
    write(path, "a", before[-1])
    with sgpc.open(path) as run:
        run.check()
        assert all(a.points.tobytes() == b.points.tobytes() for a, b in zip(before, run[:-1], strict=True))
        assert (run.info(-1).method, run.info(-1).tolerance) == (run.info(-2).method, run.info(-2).tolerance)


def test_options_that_are_given_win(scan, path):
    write(path, "w", scan, method="octree", tolerance=0.2)
    write(path, "a", scan, tolerance=0.1)
    write(path, "a", replace(scan, schema=None), method="ordered")
    found = [(info.method, info.tolerance, info.schema) for info in infos(path)]
    assert found[1:] == [("octree", 0.1, scan.schema), ("ordered", 0.1, scan.schema)]


def test_the_default_tolerance_is_each_frames_own(scan, path, monkeypatch):
    monkeypatch.setattr(sgpc.recorder, "BATCH", 500)
    monkeypatch.setattr(sgpc.recorder, "LARGEST_SCAN", len(scan))
    small = np.random.default_rng(0).random((300, 3), np.float32) / 50
    write(path, "w", small, scan, small, [scan[:100], scan[100:]], [scan, replace(scan[:300], points=small)])
    lossy = sgpc.inspect(sgpc.encode(scan)).tolerance
    assert lossy > 0 and [info.tolerance for info in infos(path)] == [0, lossy, 0, lossy, 0]


@pytest.mark.parametrize("mode", ["a", "w"])
def test_a_second_writer_is_refused_and_changes_nothing(street, path, mode):
    with sgpc.open(path, "w") as first:
        first.append(street(5))
        with pytest.raises(sgpc.Error, match="another writer"):
            sgpc.open(path, mode)
        with path.open("r+b") as file, pytest.raises(sgpc.Error, match="another writer"):
            sgpc.open(file, mode)
        first.append(street(6))
    write(path, "a", street(7))
    assert [info.point_count for info in infos(path)] == [5, 6, 7]


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
@pytest.mark.filterwarnings("ignore:.*multi-threaded")
def test_a_forked_child_neither_writes_nor_unlocks(street, path):
    with sgpc.open(path, "w") as recorder:
        recorder.append(street(5))
        if (child := os.fork()) == 0:
            try:
                recorder.append(street(9))
            except sgpc.Error:
                recorder.close()
                os._exit(0)
            finally:
                os._exit(1)
        assert os.waitpid(child, 0)[1] == 0
        with pytest.raises(sgpc.Error, match="another writer"):
            sgpc.open(path, "a")
        recorder.append(street(6))
    assert [info.point_count for info in infos(path)] == [5, 6]

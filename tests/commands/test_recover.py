import io
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import sgpc


def recorded(frames, is_finished, **options):
    """The bytes, and the size after each frame."""
    file, ends = io.BytesIO(), []
    with sgpc.open(file, "w", **{"tolerance": 0, **options}) as recorder:
        for stamp, frame in enumerate(frames):
            recorder.append(frame, stamp=stamp)
            ends.append(file.tell())
    return file.getvalue()[: None if is_finished else ends[-1]], ends


def save(data, flipped=None):
    data = bytearray(data)
    if flipped is not None:
        data[flipped] ^= 1 << flipped % 8
    Path("a.sgpc").write_bytes(data)


def recover(run):
    line = run("recover a.sgpc b.sgpc --force").out
    run("verify b.sgpc")
    return line, sgpc.open(io.BytesIO(Path("b.sgpc").read_bytes()))


@pytest.mark.parametrize("is_finished", [False, True])
def test_a_flipped_bit_costs_at_most_its_frame(run, scan, is_finished):
    frames = [scan(8, seed) for seed in range(4)]
    data, ends = recorded(frames, is_finished)
    for place in (*range(8), *range(ends[0], ends[1], 17), *range(ends[3], len(data), 13)):
        save(data, place)
        line, saved = recover(run)
        hit = [0] * (5 <= place < ends[0]) + [1] * (ends[0] <= place < ends[1])
        lost = sorted({0, 1, 2, 3} - set(saved.stamps))
        assert lost == hit or (not lost and "the scene graph of frame 1" in line)
        assert all(f"gone: frame {number}" in line for number in lost)
        assert all(np.array_equal(cloud.points, frames[cloud.stamp].points) for cloud in saved)


def test_any_run_of_damage_leaves_the_other_frames_and_no_false_one(run, scan):
    frames, rng = [scan(8, seed) for seed in range(6)], np.random.default_rng(0)
    data, ends = recorded(frames, False)
    for _ in range(25):
        start, stop = sorted(rng.integers(ends[0], len(data), 2))
        save(data[:start] + [bytes, rng.bytes][start % 2](stop - start) + data[stop:])
        _, saved = recover(run)
        untouched = {n for n in range(6) if ends[n] <= start or (n and ends[n - 1] >= stop)}
        assert untouched <= set(saved.stamps)
        assert all(np.array_equal(cloud.points, frames[cloud.stamp].points) for cloud in saved)


@pytest.mark.parametrize("is_finished", [False, True])
def test_a_map_keeps_its_sound_chunks(run, scan, small_batches, is_finished):
    cloud = scan(3500)
    data, ends = recorded([[cloud]], is_finished)
    middle = ends[0] // 2
    save(data[:middle] + bytes(40) + data[middle + 40 :])
    line, saved = recover(run)
    assert "a part of frame 0 (4 of its chunks are saved)" in line
    assert np.array_equal(saved[0].points, np.delete(cloud.points, np.s_[1400:2100], 0))


def test_an_image_that_was_cut_off_keeps_its_first_rows(run, scan, small_batches):
    sgpc.write("a.pcd", replace(scan(2000), shape=(40, 50)))
    run("encode a.pcd a.sgpc --tolerance 0")
    save(Path("a.sgpc").read_bytes()[:-900])
    run("decode a.sgpc a.ply", error="sgpc recover")
    cloud = recover(run)[1][0]
    assert np.array_equal(cloud.points, scan(2000).points[:1400]) and cloud.shape is None and cloud.graph


def test_a_base_outlives_its_refinement(run, scan):
    base, rest = sgpc.split(sgpc.encode(scan(3000), method="octree", tolerance=0.02), 2000)
    save(base + rest)
    assert "nothing was damaged" in recover(run)[0] and Path("b.sgpc").read_bytes() == base + rest
    for place in (len(base) + 3, len(base) + len(rest) // 2):
        save(base + rest, place)
        assert "the refinement" in recover(run)[0] and Path("b.sgpc").read_bytes() == base


@pytest.mark.parametrize("is_finished", [False, True])
def test_other_commands_refuse_damage_but_read_a_sound_frame(run, scan, is_finished):
    frames = [scan(20, seed) for seed in range(5)]
    data, ends = recorded(frames, is_finished)
    save(data, ends[2] - 20)
    for line in ("convert a.sgpc b.sgpc", "decode a.sgpc out", "info a.sgpc"):
        run(line, error="sgpc recover")
    run("decode a.sgpc b.ply --frame 2", error="damaged")
    run("decode a.sgpc b.ply --frame 4")
    assert np.array_equal(sgpc.read("b.ply").points, frames[4].points)
    assert "3 ns" in run("info a.sgpc --frame 3").out


def test_nothing_to_save_is_an_error(run, scan):
    save(sgpc.encode(scan())[:200])
    run("recover a.sgpc b.sgpc", error="nothing can be saved")
    save(b"ply\n" * 99)
    run("recover a.sgpc b.sgpc", error="not a .sgpc file")
    assert not Path("b.sgpc").exists()

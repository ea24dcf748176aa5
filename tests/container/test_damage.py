"""Files are taken apart and forged here from docs/format.md alone."""

import io
import struct
import subprocess
import sys
import zlib

import numpy as np
import pytest
import zstandard

import sgpc

FRAME, GRAPH, CHUNK, MODEL, END, INDEX = 1, 2, 3, 4, 6, 0x81


def uint(value):
    return bytes([value]) if value < 128 else bytes([value & 127 | 128]) + uint(value >> 7)


def record(kind, summary, body):
    data = bytes([kind, len(summary)]) + summary + uint(len(body)) + body
    return data + struct.pack("<I", zlib.crc32(data))


def build(records):
    packed = [record(*parts) for parts in records]
    chain = zlib.crc32(b"".join(data[-4:] for data in packed))
    return b"SGPC\2" + b"".join(packed) + record(END, b"", struct.pack("<I", chain))


def take_apart(data):
    file, records = io.BytesIO(data[5:]), []
    while start := file.read(2):
        summary, size, shift = file.read(start[1]), 0, 0
        while (byte := file.read(1)[0]) > 127:
            size, shift = size | (byte & 127) << shift, shift + 7
        records.append((start[0], summary, file.read(size | byte << shift)))
        file.read(4)
    return [parts for parts in records if parts[0] not in (END, INDEX)]


@pytest.fixture(scope="module")
def small(street):
    return sgpc.encode(street(30), tolerance=0.1)


def test_the_documented_layout_is_the_real_one(small):
    assert [kind for kind, *_ in take_apart(small)] == [FRAME, GRAPH, CHUNK]
    assert build(take_apart(small)) == small


def test_every_flipped_bit_is_an_error(small):
    for bit in range(8 * len(small)):
        data = bytearray(small)
        data[bit // 8] ^= 1 << bit % 8
        with pytest.raises(sgpc.Error, match=r"damaged|cut off"):
            sgpc.decode(data)


def test_every_cut_is_an_error(small):
    for size in range(len(small)):
        with pytest.raises(sgpc.CorruptError, match=r"cut off|empty"):
            sgpc.decode(small[:size])


def test_trailing_bytes_are_an_error(small):
    for extra in (b"\0", small, small[5:]):
        with pytest.raises(sgpc.CorruptError):
            sgpc.decode(small + extra)


def test_a_missing_record_is_an_error(small):
    graph = record(*take_apart(small)[1])
    with pytest.raises(sgpc.CorruptError, match="missing"):
        sgpc.decode(small.replace(graph, b""))


def test_unknown_records_are_skipped_only_if_optional(small):
    frame, *rest = take_apart(small)
    assert len(sgpc.decode(build([frame, (0xF0, b"a", b"b"), *rest]))) == 30
    with pytest.raises(sgpc.FormatError, match="newer sgpc"):
        sgpc.decode(build([frame, (0x70, b"a", b"b"), *rest]))


UNDER_A_CAP = """
import resource, sys, time
import sgpc
resource.setrlimit(resource.RLIMIT_AS, (2**30, 2**30))
for path in sys.argv[1:]:
    start = time.process_time()
    try:
        sgpc.read(path)
    except sgpc.Error as error:
        print(type(error).__name__, time.process_time() - start < 1)
"""


@pytest.mark.skipif(sys.platform != "linux", reason="needs a cap on memory")
def test_a_small_file_that_claims_a_huge_size_is_refused(tmp_path):
    frame, (_, _, body) = take_apart(sgpc.encode(np.ones((4, 3)), graph=False))
    full, last = (CHUNK, uint(2**22), body), (CHUNK, uint(2**22 + 1), body)
    bomb = bytearray(zstandard.compress(bytes(2**24)))
    bomb[bomb.index(struct.pack("<I", 2**24)) + 3] = 0xF0
    with_source = frame[2][:2] + uint(frame[2][2] | 1 << 10) + frame[2][3:] + b"\1x\1" + uint(len(bomb)) + bomb
    files = [
        [frame, (CHUNK, uint(2**41 + 1), body)],
        [frame, *[full] * 100, last],
        [frame, *[full] * 1000, last],
        [(FRAME, b"", with_source), (CHUNK, uint(9), body)],
    ]
    paths = [tmp_path / f"{number}.sgpc" for number in range(len(files))]
    for path, records in zip(paths, files, strict=True):
        path.write_bytes(build(records))
    result = subprocess.run([sys.executable, "-c", UNDER_A_CAP, *paths], capture_output=True, text=True, check=True)
    assert result.stdout.splitlines() == ["LimitError True"] * len(files)


@pytest.mark.parametrize("method", ["ordered", sgpc.Ordered(fast=True), "octree"])
def test_a_chunk_that_claims_more_points_than_its_streams_hold_is_refused(method):
    points = np.random.default_rng(0).normal(size=(100, 3)).cumsum(axis=0)
    frame, (_, _, body) = take_apart(sgpc.encode(points, method=method, tolerance=0.01, graph=False))
    with pytest.raises(sgpc.CorruptError):
        sgpc.decode(build([frame, (CHUNK, uint(2**22 + 1), body)]))


def test_a_model_inside_a_frame_is_refused(small):
    frame, *rest = take_apart(small)
    model = MODEL, bytes(8), b"\0\1x"
    assert len(sgpc.decode(build([model, frame, *rest]))) == 30
    with pytest.raises(sgpc.CorruptError, match="out of place"):
        sgpc.decode(build([frame, model, *rest]))


def test_bytes_after_the_last_part_are_refused(small):
    *others, (_, summary, body) = take_apart(small)
    with pytest.raises(sgpc.CorruptError, match="after its last part"):
        sgpc.decode(build([*others, (CHUNK, summary, body + b"\0")]))


def test_an_unknown_method_needs_a_newer_release(small):
    (_, summary, body), *rest = take_apart(small)
    with pytest.raises(sgpc.FormatError, match="newer sgpc"):
        sgpc.decode(build([(FRAME, summary, b"\6" + body[1:]), *rest]))

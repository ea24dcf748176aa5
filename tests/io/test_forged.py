"""One example of each kind of fault that a forged file or source has caused. tests/fuzz looks for more."""

import json
import os
import struct
import subprocess
import sys
import zipfile
from dataclasses import replace
from io import BytesIO

import numpy as np
import pytest

import sgpc
from sgpc import FormatError, LimitError, PointCloud, Source, io, ros

XYZ = "property float x\nproperty float y\nproperty float z\n"
HUGE = 2**31 - 1
UNDER_A_CAP = """
import resource, sys, sgpc, sgpc.ros
resource.setrlimit(resource.RLIMIT_AS, (10**9, 10**9))
for path in sys.argv[1:]:
    try:
        list(sgpc.ros.read_bag(path)) if sgpc.ros.is_bag(path) else sgpc.read(path)
    except sgpc.Error:
        print(path)
"""


def npy(shape, descr="<f4"):
    np.lib.format.write_array_header_1_0(file := BytesIO(), {"descr": descr, "fortran_order": False, "shape": shape})
    return file.getvalue() + bytes(48)


def zipped(member, compression=zipfile.ZIP_DEFLATED):
    with zipfile.ZipFile(file := BytesIO(), "w", compression) as archive:
        archive.writestr("points.npy", member)
    return file.getvalue()


def patched(data, *changes):
    data = bytearray(data)
    for offset, layout, value in changes:
        struct.pack_into("<" + layout, data, offset, value)
    return bytes(data)


def huge_claims(survey, folder):
    las, old, new = (survey(*kind, count=300).read_bytes() for kind in (("a.las", 3), ("a.laz", 3), ("a.laz", 6)))
    laszip, points = old.index(b"laszip encoded") + 52, struct.unpack_from("<I", new, 96)[0]
    yield "count.las", patched(las, (107, "I", HUGE))
    yield "header.las", patched(las, (96, "I", HUGE))
    yield "vlrs.las", patched(las, (100, "I", HUGE))
    yield "unchunked.laz", patched(old, (107, "I", 5 * 10**7), (laszip, "H", 1))
    yield "chunk.laz", patched(old, (107, "I", 5 * 10**7), (laszip + 12, "I", HUGE))
    yield "chunks.laz", patched(new, (struct.unpack_from("<Q", new, points)[0] + 4, "I", HUGE))
    yield "layer.laz", patched(new, (points + 8 + 30 + 4, "I", HUGE))
    yield "record.laz", patched(new, (105, "H", 65535))
    for encoding in ("ascii", "binary_little_endian"):
        start = f"ply\nformat {encoding} 1.0\nelement vertex "
        yield f"{encoding}.ply", f"{start}{HUGE}\n{XYZ}end_header\n1 2 3\n"
        yield f"{encoding}_list.ply", f"{start}1\n{XYZ}property list uint double a\nend_header\n1 2 3 999999999999 1\n"
    for encoding in ("ascii", "binary", "binary_compressed"):
        header = f"FIELDS x y z\nPOINTS {3 * 10**8}\nDATA {encoding}\n".encode()
        yield f"{encoding}.pcd", header + struct.pack("<II", 4, 36 * 10**8) + b"1 2 3\n"
    yield "wide.pcd", f"FIELDS x y z a\nCOUNT 1 1 1 {HUGE}\nPOINTS 1\nDATA ascii\n1 2 3 4\n"
    yield "a.pts", f"{HUGE}\n1 2 3\n"
    yield "a.npy", npy((HUGE, 3))
    yield "a.npz", zipped(npy((HUGE, 3)))
    cloud = PointCloud(np.ones((77, 3)))
    io.write(folder / "a.cdr", cloud)
    for name in ("a.bag", "a.mcap", "a.db3"):
        ros.write_bag(folder / name, [cloud])
    for name in ("a.cdr", "a.bag", "a.db3"):
        yield name, (folder / name).read_bytes().replace(struct.pack("<II", 1, 77), struct.pack("<II", 1, HUGE))
    mcap = (folder / "a.mcap").read_bytes()
    yield "a.mcap", patched(mcap, (mcap.index(b"zstd") + 4, "Q", HUGE))  # The size of its first chunk.


@pytest.mark.skipif(sys.platform != "linux" or "LD_PRELOAD" in os.environ, reason="needs a cap on address space")
def test_a_small_file_that_claims_a_huge_size_is_refused_under_a_memory_cap(survey, made, tmp_path):
    pytest.importorskip("rosbags")
    paths = [str(made(f"huge/{name}", content)) for name, content in huge_claims(survey, tmp_path)]
    one_thread = os.environ | {"OPENBLAS_NUM_THREADS": "1"}  # Each takes address space.
    run = subprocess.run([sys.executable, "-c", UNDER_A_CAP, *paths], capture_output=True, text=True, env=one_thread)
    assert (run.stderr, run.stdout.splitlines()) == ("", paths)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (zipped(npy((4, 3)), zipfile.ZIP_BZIP2), "another method"),
        (patched(zipped(npy((4, 3))), (-6, "I", 9999)), "directory is damaged"),
        (zipped(npy((4, 3)).replace(b"}", b"(")), "not an array"),
    ],
)
def test_forged_archives(made, content, message):
    with pytest.raises(FormatError, match=message):
        io.read(made("a.npz", content))


@pytest.mark.parametrize("content", [npy((3,), "<i4").replace(b"}", b"("), zipped(npy((3,), "<i4"))])
def test_a_label_file_that_is_no_array(made, content):
    with pytest.raises(FormatError, match="not a label file"):
        io.read(made("a.xyz", "1 2 3\n" * 3), labels=made("labels.npy", content))


@pytest.mark.parametrize(("point_format", "head"), [(1, 28), (6, 70)])
def test_a_stream_outside_the_coders_range_does_not_reach_lazrs(survey, made, point_format, head):
    data = survey("a.laz", point_format, 300).read_bytes()
    with pytest.raises(FormatError, match="its compressed points are damaged"):
        io.read(made("b.laz", patched(data, (struct.unpack_from("<I", data, 96)[0] + 8 + head, "q", -1))))


def test_a_laszip_record_must_describe_the_point_format(survey, made):
    data = survey("a.laz", 6).read_bytes()
    with pytest.raises(FormatError, match="not one for format 6"):
        io.read(made("b.laz", patched(data, (data.index(b"laszip encoded") + 52 + 34, "H", 14))))


@pytest.mark.parametrize("suffix", ["ply", "csv", "las"])
def test_columns_are_counted_before_they_are_named(made, tmp_path, suffix):
    cloud = io.read(made("a.npy", npy((0,), [("xyz", "<f4", (3,)), ("wide", "u1", (10**9,))])))
    with pytest.raises(LimitError, match="columns"):
        io.write(tmp_path / f"b.{suffix}", cloud)


def test_a_thousand_arrays_are_written(through, assert_same):
    cloud = PointCloud(np.eye(3), attributes={f"a{number}": np.full((3, 2), number, "i2") for number in range(1000)})
    assert_same(through("a.ply", cloud), cloud)


@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize("suffix", ["csv", "npy", "las"])
def test_a_signalling_nan_gives_no_warning(through, suffix):
    nan = np.full(3, 0x7F800001, np.uint32).view(np.float32)
    assert np.isnan(through(f"a.{suffix}", PointCloud(np.eye(3), attributes={"v": nan})).attributes["v"]).all()


@pytest.mark.parametrize("name", ["\n", "\ud800", "\udc80", "../a"])
@pytest.mark.parametrize("suffix", ["ply", "pcd", "csv", "las", "npz"])
def test_any_name_is_written(through, tmp_path, suffix, name):
    back = through(f"a.{suffix}", PointCloud(np.eye(3), attributes={name: np.full(3, 7.5)}))
    assert list(back.attributes.values())[-1].tolist() == [7.5] * 3
    assert suffix != "npz" or not any("/" in member for member in zipfile.ZipFile(tmp_path / "a.npz").namelist())


@pytest.mark.parametrize(
    "noted",
    [
        {"stamp": 10**30},
        {"schema": [[10**30, "a", 1]]},
        {"schema": [[1, "\ud800", 1]]},
        {"grid": [[0.0] * 3, [np.nan] * 3]},
        {"shape": [10**30, 0]},
        {"las": {"crs": 1}},
    ],
)
def test_notes_that_make_no_sense_are_ignored(made, through, assert_same, noted):
    header = "ply\nformat ascii 1.0\n{}element vertex 0\n" + XYZ.replace("float", "double") + "end_header\n"
    cloud = io.read(made("a.ply", header.format(f"comment sgpc {json.dumps(noted, separators=',:')}\n")))
    assert_same(sgpc.decode(sgpc.encode(cloud)), io.read(made("b.ply", header.format(""))))
    assert len(through("a.las", cloud)) == 0


@pytest.mark.parametrize(
    ("name", "kind", "header"),
    [
        ("a.ply", "ply", '{"label":[]}'),
        ("a.ply", "ply", '{"style":{"obj_info":["a\\nelement face 9"]}}'),
        ("a.ply", "ply", "[" * 9999),
        ("a.pcd", "pcd", '{"comments":["\\ud800"]}'),
        ("a.csv", "text", '{"style":{"suffix":".csv","header":"=1+1,"}}'),
        ("a.csv", "text", '{"style":{"has_count":99999999999}}'),
        ("a.bin", "raw", '{"style":{"layout":"x,y"}}'),
        ("a.bin", "raw", '{"style":{"layout":"e,n,h"}}'),
        ("a.cdr", "ros", '["map",[["x",true,7,1]],"",12,0,false,true,0,1,"/a",0,0,0]'),
        ("a.cdr", "ros", '["map",[],"",0,0,false,true,-1,1,"/a",0,0,0]'),
    ],
)
def test_a_damaged_source_is_named(tmp_path, name, kind, header):
    if kind == "ros":
        pytest.importorskip("rosbags")
    cloud = sgpc.decode(sgpc.encode(PointCloud(np.eye(3), source=Source(kind, header.encode()))))
    with pytest.raises(FormatError, match="source is damaged"):
        io.write(tmp_path / name, cloud)


def test_a_source_cannot_ask_for_huge_padding(tmp_path):
    cloud = PointCloud(np.eye(3), source=Source("pcd", b'{"style":{"padding":{"x":9999999}}}'))
    io.write(tmp_path / "a.pcd", cloud)
    assert (tmp_path / "a.pcd").stat().st_size < 999
    pytest.importorskip("rosbags")
    header = ros.from_message(ros.to_message(cloud)).source.header.replace(b",12,", b",9999999,")
    assert ros.to_message(replace(cloud, source=Source("ros", header))).point_step == 12

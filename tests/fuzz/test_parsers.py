"""Mutated files of other tools' formats give points or an sgpc.Error, and so does writing what they gave."""

import io
import re
import shutil
import struct
import zipfile
from dataclasses import replace

import laspy
import numpy as np
import pytest

import sgpc
from sgpc import ros

pytestmark = pytest.mark.filterwarnings("ignore::sgpc.NotStoredWarning")

WORD = re.compile(rb'[\w.+-]+|"[^"]*"|\[[^\[\]]*\]|\{[^{}]*\}|\([^()]*\)')
TEXT_EXTREMES = [
    *rb"0 1 -1 3 256 65536 2147483648 4294967296 999999999999999 18446744073709551616 1e308 -1e308 1e999".split(),
    *rb'1e-320 nan NaN Infinity 1,5 007 x z _ # " "" "x" "a\nb" "\ud800" "\u0000" null true [] {} [[]] [1]'.split(),
    *rb'[-1,-6] ["a"] {"x":1} {"x":-1} {"":9999999} () (0,) (3,0) f2 b1 u8 U8 O list double label rgb'.split(),
    *(b"", b"\n", b"\r", b"\xff", "²".encode(), b"9" * 400, b"9" * 5000, b"[" * 3000),
]
TARGET_SUFFIXES = [".las", ".laz", ".ply", ".pcd", ".bin", ".npy", ".npz", ".csv", ".xyz", ".pts", ".xyzrgb"]
TARGET_SUFFIXES += [".copc.laz", ".sgpc"]
WKT = b'COMPD_CS["x",PROJCS["UTM",GEOGCS["WGS 84",UNIT["degree",0.01745]],UNIT["metre",1]],VERT_CS["h"]]\0'


def cloud():
    """Six points with everything that a format might have to note."""
    rows, grid = np.arange(6), sgpc.Grid((0.5, 0.5, 0.25), (8.0, 0.0, 0.0))
    fields = {name: (rows * 40).astype("u1") for name in ("red", "green", "blue")}
    fields |= {"intensity": np.float32(rows / 8), "pair": np.ones((6, 2), "i2"), "time": rows * 1e-3}
    points, schema = np.arange(18.0).reshape(6, 3) / 2, [(1, "road", 1)]
    return sgpc.PointCloud(points, rows % 3, schema, fields, grid, (2, 3), 7, np.eye(4)[[1, 2, 0, 3]], unit="ft")


def written(folder, *names):
    for name in names:
        sgpc.write(folder / name, cloud())
        yield {name: (folder / name).read_bytes()}


def survey(point_format, version, compress):
    header = laspy.LasHeader(point_format=point_format, version=version)
    keys = np.array([1, 1, 0, 2, 1024, 0, 1, 1, 3072, 0, 1, 32610], "<u2").tobytes()
    header.vlrs.append(laspy.VLR("LASF_Projection", *((2112, "", WKT) if point_format > 5 else (34735, "", keys))))
    if point_format % 2:
        extras = [("echo", "i2", "", [5.0], [0.01]), ("pair", "2f4"), ("label", "u1")]
        header.add_extra_dims([laspy.ExtraBytesParams(*extra) for extra in extras])
    dtype = header.point_format.dtype()
    records = np.random.default_rng(0).integers(4, size=12 * dtype.itemsize, dtype=np.uint8).view(dtype)
    las = laspy.LasData(header, laspy.PackedPointRecord(records, header.point_format))
    if version == "1.4":
        las.evlrs = laspy.vlrs.vlrlist.VLRList([laspy.VLR("me", 8, "", b"de"), laspy.VLR("LAStools", 30, "", b"f")])
    las.write(file := io.BytesIO(), do_compress=compress)
    return file.getvalue()


def las_files(folder):
    yield from written(folder, "a.las", "a.laz", "a.copc.laz")
    yield {"a.las": survey(6, "1.5", False)}
    for point_format, version in enumerate(["1.1", "1.1", "1.2", "1.2", "1.3", "1.3", *["1.4"] * 5]):
        yield {"a.las": survey(point_format, version, False)}
        yield {"a.laz": survey(point_format, version, True)}
    oldest, waves = bytearray(survey(1, "1.1", False)), bytearray(survey(4, "1.3", False))
    oldest[25], waves[6], waves[227:235] = 0, 2, struct.pack("<Q", len(waves))
    yield from ({"a.las": bytes(data)} for data in (oldest, waves + b"waves" * 20))
    yield {"a.laz": survey(6, "1.4", True).replace(b"LASF_Projection", b"copc".ljust(15, b"\0"))}
    sgpc.write(folder / "a.laz", sgpc.PointCloud(np.zeros((50_002, 3), int)))  # Two chunks.
    yield {"a.laz": (folder / "a.laz").read_bytes()}


def ply_and_pcd_files(folder):
    yield from written(folder, "a.ply", "a.pcd")
    vertex = "element vertex 2\nproperty float x\nproperty double y\nproperty short z\nproperty uchar label\n"
    lists, face = "property list uchar int near\n", "element face 1\nproperty list uchar int vertex_indices\n"
    for encoding, elements, body in [
        ("ascii", vertex + face, b"1.5 2 3 4\n5 6 7 8\n3 0 1 1\n"),
        ("ascii", vertex + lists, b"1.5 2 3 4 2 0 1\n5 6 7 8 2 1 0\n"),
        ("ascii", vertex + lists, b"1.123456789 2 3 4 1 0\n5 1700000000.123456789 7 8 2 1 0\n"),
        ("binary_big_endian", "element camera 1\nproperty int id\n" + vertex, bytes(range(34))),
        ("binary_little_endian", face + vertex + lists, b"\1abcd" + (bytes(15) + b"\1abcd") * 2),
    ]:
        yield {"a.ply": f"ply\nformat {encoding} 1.0\ncomment a\nobj_info b\n{elements}end_header\n".encode() + body}
    header = (
        b"# a\nVERSION .7\nFIELDS x y z _ rgb label\nSIZE 4 4 8 1 4 2\nTYPE F F F U F I\nCOUNT 1 1 1 2 1 1\n"
        b"WIDTH 1\nHEIGHT 2\nVIEWPOINT 1 2 3 0.5 0.5 0.5 0.5\nPOINTS 2\nDATA "
    )
    yield {"a.pcd": header + b"ascii\n1.5 2 3 0 0 4291301408 1\nnan 5 6 0 0 255 -2\n"}
    yield {"a.pcd": header + b"binary\n" + bytes(range(48))}
    yield {"a.pcd": header + b"binary_compressed\n" + struct.pack("<II", 8, 44) + b"\3abcd\xe0\x1f\3"}


def text_files(folder):
    yield from written(folder, "a.csv", "a.tsv", "a.xyz", "a.pts", "a.xyzrgb")
    yield {"a.csv": b'Site 4\r\nE;N;Height (m);code;class\r\nm;m;m;;\r\n1,5;2;3;"=a;b";1\r\n4;5,25;6;007;2\r\n'}
    yield {"a.txt": b"// lon lat alt i\n8.5 47.25 400 n/a\n# more\n\n8.75 47.5 401 0.5\n"}
    yield {"a.csv": b'\xef\xbb\xbfx,y,z,id,\n"1,234.5",2,3,18446744073709551615,\n4,5,6,1,\n'}
    yield {"a.pts": b"1\n1 2 3 -7 4 5 6\n2\n1.5 2 3 9 4 5 6\n7 8 9 0 1 2 3\n"}
    yield {"a.csv": b'id,x,y,z,code\n007,+1.5e3,"2",,oak tree\nid,x,y,z,code\nP2,4,5,6,"a,b"\n'}
    yield {"a.csv": b"name,x,y,z,time,ring\n#1,1.5,2,3,1700000000.123456789,07\n#2,4,5,6,,12\n"}
    yield {"a.xyzn": b"1 2 3 0 0 1\n4 5 6 0 1 0\n"}
    yield {"a.asc": b"1.5|2|3|0|0|255\n4|5|6|9|1|0\n"}


def saved(save, *arrays, **named):
    save(file := io.BytesIO(), *arrays, **named)
    return file.getvalue()


def array_files(folder):
    yield from written(folder, "a.npy", "a.npz")
    scan, labels = np.arange(100, dtype="<f4").reshape(20, 5) % [50, 20, 3, 2, 32], np.arange(20) % 2 * 40
    kitti, nuscenes = scan[:, :4].astype("<f4").tobytes(), scan.astype("<f4").tobytes()
    yield {"a.bin": kitti, "a.label": (labels + (3 << 16)).astype("<u4").tobytes()}
    yield {"a.pcd.bin": nuscenes, "a_lidarseg.bin": labels.astype("u1").tobytes()}
    yield {"a.bin": kitti, "labels.npy": saved(np.save, labels)}
    yield {"a.bin": kitti, "labels.txt": saved(np.savetxt, labels, fmt="%d")}
    yield {"a.npy": saved(np.save, np.asfortranarray(scan.reshape(4, 5, 5), ">f8"))}
    yield {"a.npy": saved(np.save, np.ones(4, [("xyz", "f4", 3), ("label", "f2"), ("seen", "?")]))}
    yield {"a.npz": saved(np.savez_compressed, xyz=scan[:, :3].reshape(4, 5, 3), label=labels.reshape(4, 5), a="b")}
    yield {"a.npz": saved(np.savez, x=labels, y=labels, z=labels, colors=scan[:, :3])}


def ros_files(folder):
    pytest.importorskip("rosbags")
    for _ in range(4):  # A message is all ours to check, whereas libraries read the bags.
        yield from written(folder, "a.cdr")
    for name in ("a.bag", "a.mcap", "a.db3"):
        ros.write_bag(folder / name, [cloud()] * 2)
        yield {name: (folder / name).read_bytes()}
    ros.write_bag(folder / "b.mcap", ros.read_bag(folder / "a.bag"))
    yield {"b.mcap": (folder / "b.mcap").read_bytes()}


TARGETS = {
    "las": las_files,
    "ply_and_pcd": ply_and_pcd_files,
    "text": text_files,
    "arrays": array_files,
    "ros": ros_files,
}


def mutated(data, rng):
    words = list(WORD.finditer(data, rng.choice([0, rng.randint(0, len(data))])))
    if not words or rng.random() < (0.3 if data.isascii() else 0.75):
        return rng.mutated(data)
    (start, end), new = rng.choice(words).span(), rng.choice([*[rng.choice(TEXT_EXTREMES)] * 3, rng.choice(words)[0]])
    if not data.isascii():  # Binary files store the lengths of their texts.
        new = new[: end - start].ljust(end - start)
    data = data[:start] + new + data[end:]
    return mutated(data, rng) if rng.random() < 0.3 else data


def with_a_mutated_member(data, rng):
    """A ZIP archive whose checksums hold."""
    with zipfile.ZipFile(io.BytesIO(data)) as old, zipfile.ZipFile(file := io.BytesIO(), "w") as new:
        chosen = rng.choice(old.namelist())
        for name in old.namelist():
            new.writestr(name, mutated(old.read(name), rng) if name == chosen else old.read(name))
    return file.getvalue()


def emptied(folder):
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir()
    return folder


def read(files, folder, batch=10**9):
    """The first file's first cloud. A second file holds its labels."""
    for name, data in files.items():
        (folder / name).write_bytes(data)
    path, *labels = (folder / name for name in files)
    if ros.is_bag(path):
        names = [name for name, topic in ros.topics(path).items() if topic.type == "sensor_msgs/msg/PointCloud2"]
        clouds = [cloud for name in names for cloud in ros.read_bag(path, name)]
        return clouds[0] if clouds else cloud()
    sgpc.io.find_clouds(folder)
    count, clouds = sgpc.io.count_points(path), list(sgpc.io.read_batches(path, batch, labels=next(iter(labels), None)))
    assert count in (None, sum(map(len, clouds)))
    return clouds[0]


def write(cloud, path):
    ros.write_bag(path, [cloud]) if ros.is_bag(path) else sgpc.write(path, cloud)


def without_panic(attempt):
    """sgpc turns a panic of lazrs into an error, but Rust has printed it by then."""

    def checked(rng):
        try:
            attempt(rng)
        except sgpc.Error as error:
            cause = error
            while cause := cause.__context__:
                assert type(cause).__name__ != "PanicException", cause
            raise

    return checked


@pytest.mark.parametrize("target", TARGETS)
def test_mutated_files_give_points_or_an_error(target, fuzz, tmp_path):
    samples = list(TARGETS[target](tmp_path))

    def attempt(rng):
        files, folder = dict(rng.choice(samples)), emptied(tmp_path / "round")
        name = rng.choice(list(files))
        is_member = name.endswith(".npz") and rng.random() < 0.7
        files[name] = (with_a_mutated_member if is_member else mutated)(files[name], rng)
        cloud = read(files, folder, rng.choice([10**9, 4 + len(files[name]) // 500 * 1000]))
        target = rng.choice([next(iter(files)), "b" + rng.choice(TARGET_SUFFIXES)])
        write(cloud[:99] if len(cloud) > 99 else cloud, folder / target)

    fuzz(without_panic(attempt))


def test_mutated_sources_give_a_file_or_an_error(fuzz, tmp_path):
    """A `.sgpc` file keeps a foreign header unread, until its cloud is written."""
    clouds = []
    for make in TARGETS.values():
        samples = list(make(emptied(tmp_path / "round")))
        named = [(next(iter(files)), read(files, emptied(tmp_path / "round"))) for files in samples]
        clouds.append([(name, cloud) for name, cloud in named if cloud.source and len(cloud) < 99])
    sgpc.write(tmp_path / "a.bin", cloud())
    clouds.append([("a.bin", sgpc.read(tmp_path / "a.bin", layout="x,y,z,ring:u2,label:u2"))])

    def attempt(rng):
        name, cloud = rng.choice(rng.choice(clouds))
        kind = rng.choice([cloud.source.format] * 20 + [rng.choice(rng.choice(clouds))[1].source.format])
        cloud = replace(cloud, source=sgpc.Source(kind, mutated(cloud.source.header, rng)))
        cloud = rng.choice([cloud, cloud, cloud[:1], cloud.without(*list(cloud.attributes)[-1:])])
        write(cloud, emptied(tmp_path / "round") / rng.choice([name, name, "b" + rng.choice(TARGET_SUFFIXES[:-1])]))

    fuzz(without_panic(attempt))

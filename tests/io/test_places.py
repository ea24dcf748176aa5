"""Files from URLs and file objects. The server is the test's own, on loopback."""

import gzip
import re
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from io import BytesIO, RawIOBase, StringIO
from pathlib import Path

import laspy
import numpy as np
import pytest

from sgpc import PointCloud, io
from sgpc.io import origins
from sgpc.io.summary import summarise

NAMES = ["a.las", "a.laz", "a.copc.laz", "a.ply", "a.pcd", "a.bin", "a.npy", "a.npz", "a b.csv"]


class Handler(SimpleHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def do_GET(self):
        path, asked = Path(self.translate_path(self.path)), re.findall(r"\d+", self.headers.get("Range", ""))
        if not (asked and path.is_file()) or self.server.fault == "ignores ranges":
            return super().do_GET()
        if self.server.fault == "refuses":
            return self.send_error(503)
        part = path.read_bytes()[int(asked[0]) : int(asked[1]) + 1]
        self.send_response(206)
        self.send_header("Content-Length", str(len(part)))
        self.end_headers()
        self.server.sent += len(part)
        return self.wfile.write(part[: 70_000 if self.server.fault == "fails midway" else None])


@pytest.fixture
def server(tmp_path):
    pytest.importorskip("fsspec")
    pytest.importorskip("aiohttp")
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(Handler, directory=tmp_path)) as own:
        own.fault, own.sent, own.url = None, 0, f"http://127.0.0.1:{own.server_port}"
        threading.Thread(target=own.serve_forever, args=(0.01,), daemon=True).start()
        yield own
        own.shutdown()


def scan(count=600):
    angle = np.linspace(0, 6, count)
    points = np.c_[10 * np.cos(angle), 20 * np.sin(angle), np.random.default_rng(0).random(count)].round(3)
    return PointCloud(points, np.arange(count) % 3 * 40, attributes={"intensity": np.arange(count) % 200})


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize("fault", [None, "ignores ranges"])
def test_a_url_reads_as_its_file(server, through, assert_same, quietly, name, fault):
    server.fault, expected = fault, through(name, scan())
    assert_same(io.read(f"{server.url}/{name.replace(' ', '%20')}?signature=a.b"), expected)


@pytest.mark.parametrize("name", ["a.laz", "a.ply", "a.npz", "a.csv"])
@pytest.mark.parametrize("fault", ["fails midway", "refuses"])
def test_a_failing_server_gives_an_error_and_no_output(server, tmp_path, name, fault):
    io.write(tmp_path / name, scan(60_000))
    server.fault = fault
    with pytest.raises(OSError, match=f"cannot fetch {server.url}/{name}") as raised:
        io.write_batches(tmp_path / "out.pcd", io.read_batches(f"{server.url}/{name}?secret", 50_000))
    assert "secret" not in str(raised.value) and not (tmp_path / "out.pcd").exists()


def test_a_missing_url_is_a_missing_file(server):
    with pytest.raises(FileNotFoundError, match=r"none\.ply"):
        io.read(f"{server.url}/none.ply")


def test_a_surveys_summary_fetches_only_its_header(server, survey):
    wkt = laspy.VLR("LASF_Projection", 2112, record_data=b'LOCAL_CS["site"]\0')
    las = laspy.read(survey("in.laz", 6, 30_000, evlrs=[wkt]))
    summary = summarise(f"{server.url}/in.laz")
    assert (summary.point_count, origins.crs_of(summary.fields.source)) == (30_000, 'LOCAL_CS["site"]')
    assert summary.bounds.tolist() == [las.xyz.min(axis=0).tolist(), las.xyz.max(axis=0).tolist()]
    assert server.sent < 70_000


def test_any_formats_summary_leaves_out_missed_shots(made):
    summary = summarise(made("a.csv", "x,y,z,v\n1.5,-2,3,0\nnan,99,99,0\n4,5,-6,0\n"))
    assert (summary.point_count, summary.bounds.tolist()) == (3, [[1.5, -2, -6], [4, 5, 3]])
    assert (origins.crs_of(summary.fields.source), list(summary.fields.attributes)) == (None, ["v"])


def test_folders_are_listed(server, made, tmp_path):
    made("a b.xyz", "1 2 3\n")
    made("deep/c.csv", "x,y,z\n4,5,6\n")
    made("notes.txt", "7 8 9\n")
    for url in (server.url + "/", f"file://{tmp_path}"):
        assert [io.read(found).points.tolist() for found in io.find_clouds(url)] == [[[1, 2, 3]], [[4, 5, 6]]]


class Pipe(RawIOBase):
    def __init__(self, data):
        self.readinto = BytesIO(data).readinto


@pytest.mark.parametrize("name", [name for name in NAMES if "copc" not in name])
def test_a_file_object_needs_no_name(through, tmp_path, quietly, assert_same, name):
    through(name, PointCloud(scan().points, attributes=scan().attributes))
    data, expected = (tmp_path / name).read_bytes(), io.read(tmp_path / name)
    (later := BytesIO(b"before" + data)).seek(6)
    (tmp_path / f"{name}.gz").write_bytes(gzip.compress(data))
    with (tmp_path / name).open("rb") as plain, gzip.open(tmp_path / f"{name}.gz") as zipped:
        for file in (plain, zipped, later, Pipe(data)):
            assert_same(io.read(file), expected)
            assert not file.closed


def test_what_is_no_binary_file_is_named(tmp_path):
    with pytest.raises(TypeError, match="'rb'"):
        io.read(StringIO("1 2 3"))
    with pytest.raises(ValueError, match="only be read"):
        io.write("memory://a.ply", scan())

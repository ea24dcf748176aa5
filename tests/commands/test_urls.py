"""Every command on a server on loopback, which may ignore ranges or fail midway."""

import json
import pickle
import re
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import numpy as np
import pytest

import sgpc

pytest.importorskip("fsspec")
pytest.importorskip("aiohttp")


class Handler(SimpleHTTPRequestHandler):
    def do_GET(self):
        server, path = self.server, Path(self.translate_path(self.path))
        if not path.is_file():
            return super().do_GET()
        data, wanted = path.read_bytes(), re.fullmatch(r"bytes=(\d+)-(\d+)", self.headers.get("Range", ""))
        is_part = wanted and server.has_ranges
        data = data[int(wanted[1]) : int(wanted[2]) + 1] if is_part else data
        server.sent[path.name] = server.sent.get(path.name, 0) + len(data)
        self.send_response(206 if is_part else 200)
        self.send_header("Content-Length", str(len(data)))
        self.end_headers()
        return self.wfile.write(data[: len(data) // 2] if server.sent[path.name] > server.fails_after else data)

    def log_message(self, *_):
        pass


@pytest.fixture
def server(run, tmp_path):
    """Serves the folder `site`. `sent` counts the bytes by file name."""
    Path("site").mkdir()
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(Handler, directory=tmp_path / "site")) as server:
        server.has_ranges, server.fails_after, server.sent = True, np.inf, {}
        server.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield server
        server.shutdown()


@pytest.fixture
def strip(run, small_batches):
    """A map whose rows run along x."""
    points = np.random.default_rng(0).random((14_000, 3)) * (1000, 50, 5)
    cloud = sgpc.PointCloud(points[np.argsort(points[:, 0])])
    with sgpc.open("site/map.sgpc", "w", tolerance=0) as recorder:
        recorder.append([cloud])
    return cloud.points


@pytest.mark.parametrize("has_ranges", [True, False])
def test_a_box_fetches_only_its_chunks_or_the_file_once(run, server, strip, has_ranges):
    server.has_ranges, size = has_ranges, Path("site/map.sgpc").stat().st_size
    run(f"decode {server.url}/map.sgpc?signature=secret a.ply --box 400,0,420,50")
    assert np.array_equal(sgpc.read("a.ply").points, strip[(strip[:, 0] >= 400) & (strip[:, 0] <= 420)])
    assert server.sent["map.sgpc"] <= size / 7 if has_ranges else server.sent["map.sgpc"] == size


def test_info_fetches_no_chunk(run, server, strip):
    facts = json.loads(run(f"info {server.url}/map.sgpc --json").out)
    assert facts["bounds"] == [strip.min(0).tolist(), strip.max(0).tolist()] and server.sent["map.sgpc"] < 12_000


@pytest.mark.parametrize("line", ["decode {} a.ply", "convert {} a.sgpc", "verify {}", "recover {} a.sgpc"])
@pytest.mark.parametrize("has_ranges", [True, False])
def test_a_server_that_fails_midway_leaves_no_output(run, server, strip, line, has_ranges):
    server.fails_after, server.has_ranges = 100_000, has_ranges
    run(line.format(f"{server.url}/map.sgpc"), error="cannot fetch")
    assert [path.name for path in Path().iterdir()] == ["site"]


def test_the_library_reads_urls_and_file_objects(server, strip):
    url = f"{server.url}/map.sgpc"
    with sgpc.open(url) as archive, Path("site/map.sgpc").open("rb") as file:
        for cloud in (archive[0], pickle.loads(pickle.dumps(archive))[0], sgpc.read(url), sgpc.read(file)):
            assert np.array_equal(cloud.points, strip)
    with pytest.raises(FileNotFoundError):
        sgpc.open(f"{server.url}/missing.sgpc")
    for write in (lambda: sgpc.open(url, "a"), lambda: sgpc.write(url, strip)):
        with pytest.raises(ValueError, match="only be read"):
            write()


def test_a_folder_goes_there_and_back(run, server, scan, survey, tree):
    for folder in ("velodyne", "labels", "tiles"):
        Path("site/in", folder).mkdir(parents=True)
    sgpc.write("site/in/velodyne/a b.bin", scan())
    Path("site/in/velodyne/a b.label").rename("site/in/labels/a b.label")
    survey("site/in/tiles/ä.las")
    Path("site/in/calib.txt").write_text("some words")
    run(f"encode {server.url}/in site/archive --tolerance 0")
    run(f"verify {server.url}/archive {server.url}/in")
    run(f"decode {server.url}/archive/")
    assert tree(Path("archive")) == tree(Path("site/in"))
    assert "1,000" in run(f"info {server.url}/archive").out


def test_scans_with_their_poses(run, server, scan):
    Path("site/scans").mkdir()
    for seed in range(2):
        sgpc.write(f"site/scans/{seed}.bin", scan(50, seed))
    Path("site/poses.txt").write_text("1 0 0 7 0 1 0 0 0 0 1 0\n" * 2)
    run(f"encode {server.url}/scans site/run.sgpc --tolerance 0 --poses {server.url}/poses.txt")
    run(f"merge {server.url}/run.sgpc map.ply")
    assert np.allclose(sgpc.read("map.ply").points[50:], scan(50, 1).points + np.array([7, 0, 0]))
    run(f"encode {server.url}/scans/0.bin")
    run(f"verify 0.bin.sgpc {server.url}/scans/0.bin")
    run(f"convert site/scans/0.bin {server.url}/b.ply", error="only be read")


def test_a_box_fetches_no_more_than_the_ends_of_other_tiles(run, server, survey):
    Path("tiles").mkdir()
    for number in range(3):
        survey(f"tiles/{number}.las", 10_000, number, east=200 * number, epsg=32632)
    run("encode tiles site/tiles")
    run(f"decode {server.url}/tiles clip.laz --box 500250,5500000,500300,5500050")
    assert len(sgpc.read("clip.laz")) and max(server.sent["0.las.sgpc"], server.sent["2.las.sgpc"]) <= 4096


def test_bench_and_view_take_urls_too(run, server, scan):
    pytest.importorskip("matplotlib")
    sgpc.write("site/a.ply", scan())
    run(f"bench {server.url}/a.ply --codecs zstd-fast --tolerances 0 --json a.json")
    assert "a.ply" in Path("a.json").read_text()
    run("encode site/a.ply a.sgpc --tolerance 0.1")
    assert "wrote a.png" in run(f"view a.sgpc a.png --against {server.url}/a.ply").out

import json
import sys
from dataclasses import replace

import numpy as np
import pytest
from matplotlib.image import imread
from scipy.spatial import cKDTree

import sgpc
from sgpc.bench import peers
from sgpc.bench.contender import Coder, Contender
from sgpc.bench.measure import measure
from sgpc.cli.bench import bench


def cloud_at(offset=0.0, count=3000):
    rng = np.random.default_rng(0)
    points = rng.random((count, 3)) * [20, 20, 0.3] + offset
    attributes = {"intensity": rng.integers(0, 100, count).astype("float32") / 100}
    return sgpc.PointCloud(points, np.where(points[:, 0] > 10 + offset, 40, 252), "semantickitti", attributes)


def without_header(path):
    """No peer is given a file's header, so sgpc is not either."""
    return replace(sgpc.read(path), source=None)


def round_trip(coder):
    return coder.points(coder.decode(coder.encode()))


@pytest.mark.parametrize("peer", [peers.draco, peers.laz, peers.zstd])
@pytest.mark.parametrize("offset", [0, 5e6])
def test_a_peer_uses_its_whole_tolerance_and_no_more(peer, offset):
    cloud = cloud_at(offset)
    assert 0.04 < cKDTree(round_trip(peer(cloud, 1, 0.05))).query(cloud.points)[0].max() <= 0.05


@pytest.mark.parametrize("peer", [peers.draco, peers.laz, peers.zstd])
def test_a_peer_is_exact_on_a_grid(peer):
    grid = sgpc.Grid((0.01, 0.01, 0.001), (5e5, 5e6, 0.0))
    points = np.random.default_rng(0).integers(0, 9, (500, 3)) * np.array(grid.scale) + grid.offset
    decoded = round_trip(peer(sgpc.PointCloud(points, grid=grid), 1, 0))
    assert len(decoded) == 500 and cKDTree(decoded).query(points)[0].max() < 1e-8


def test_draco_gets_one_point_a_cell_with_its_commonest_label():
    cloud = sgpc.PointCloud(np.repeat([[1.0, 1, 1], [5, 5, 5]], 3, axis=0), [7, 9, 9, 7, 9, 7])
    coder = peers.draco(cloud, 1, 0.1)
    decoded = coder.decode(coder.encode())
    labels = decoded.get_attribute_by_unique_id(0)["data"][np.argsort(decoded.points[:, 0])]
    assert labels.dtype == np.uint8 and labels.ravel().tolist() == [1, 0]


@pytest.mark.skipif(sys.platform != "linux", reason="peak memory is read from /proc")
def test_memory_is_what_the_codec_took():
    def hungry(cloud, threads):
        return Coder(lambda: np.ones(5_000_000).tobytes()[:8], bytes, lambda _: cloud.points)

    (result,) = measure("file", cloud_at(), [Contender("hungry", "", hungry)], 1)
    assert result.memory_mb == pytest.approx(80, abs=10) and result.size == 8


def test_the_table_the_json_and_the_plot(tmp_path, capsys):
    (folder := tmp_path / "clouds").mkdir()
    for count in 0, 1, 3000:
        sgpc.write(folder / f"{count}.ply", cloud_at(count=count))
    outputs = {"json": tmp_path / "out.json", "plot": tmp_path / "out.png"}
    bench([folder], codecs=["ordered,draco", "laz,zstd"], tolerances=["0,0.05"], **outputs)
    found = json.loads(outputs["json"].read_text())
    rows = {(row["codec"], row["setting"]): row for row in found["results"] if row["points"] == 3000}
    size = len(sgpc.encode(without_header(folder / "3000.ply"), tolerance=0.05))
    assert rows["ordered", "0.05 m"]["size"] == size and rows["zstd", "exact"]["max_error"] == 0
    assert len(rows) == 6 and all(row["max_error"] <= 0.05 for row in rows.values())
    assert "left out laz (exact): it cannot store floats exactly" in capsys.readouterr().out
    assert imread(outputs["plot"]).std() > 0.05


def test_by_default_it_writes_both_and_survives_a_bad_file(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    sgpc.write("a.bin", sgpc.PointCloud(cloud_at().points.astype("float32")))
    (tmp_path / "b.ply").write_text("words")
    (tmp_path / "sgpc-bench.png").write_text("an earlier one")
    bench([tmp_path], codecs=["draco,zstd"], tolerances=["0,0.1"])
    assert capsys.readouterr().out.count("left out") == 1 and imread("sgpc-bench-2.png").std() > 0.05
    found = json.loads((tmp_path / "sgpc-bench-2.json").read_text(), parse_constant=pytest.fail)
    assert [row["max_error"] == 0 for row in found["results"]] == [True, False] * 2 and len(found["skipped"]) == 4


@pytest.mark.parametrize(("metres", "coarsest"), [(0.16, "0.003 m"), (20, "0.3 m"), (2000, "0.3 m")])
def test_the_tolerances_suit_the_cloud_and_its_fields_count(tmp_path, metres, coarsest):
    cloud = cloud_at()
    cloud.points *= metres / 20
    sgpc.write(tmp_path / "a.ply", cloud)
    bench([tmp_path / "a.ply"], codecs=["ordered-fast"], json=tmp_path / "out.json")
    last = json.loads((tmp_path / "out.json").read_text())["results"][-1]
    options = {"method": sgpc.Ordered(fast=True), "tolerance": float(coarsest[:-2])}
    whole = sgpc.encode(without_header(tmp_path / "a.ply"), **options)
    assert (last["setting"], last["size"]) == (coarsest, len(whole))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"codecs": ["gzip"]}, "unknown codec 'gzip'"),
        ({"tolerances": ["-1"]}, "at least 0"),
        ({"json": "a.ply"}, "is the input"),
    ],
)
def test_bad_options_are_named(tmp_path, options, message):
    sgpc.write(tmp_path / "a.ply", cloud_at())
    options = {name: tmp_path / value if name == "json" else value for name, value in options.items()}
    with pytest.raises(ValueError, match=message):
        bench([tmp_path / "a.ply"], **options)


def test_lengths_in_the_table_have_no_exponent(tmp_path, capsys):
    sgpc.write(tmp_path / "a.ply", cloud_at(count=50))
    bench([tmp_path / "a.ply"], codecs=["zstd-fast"], tolerances=["0.9996,1000"], json=tmp_path / "out.json")
    rows = [line.split()[:2] for line in capsys.readouterr().out.splitlines() if "zstd-fast" in line]
    assert rows == [["1", "m"], ["1000", "m"]]

"""readers.sgpc beside PDAL's own readers. It needs the command `pdal`, and the plugin in PDAL_DRIVER_PATH."""

import json
import os
import shutil
import subprocess
from pathlib import Path

import laspy
import numpy as np
import pyproj
import pytest

import sgpc

PLUGIN = Path(os.environ.get("PDAL_DRIVER_PATH", ""), "libpdal_plugin_reader_sgpc.so")
pytestmark = pytest.mark.skipif(not (shutil.which("pdal") and PLUGIN.exists()), reason="needs PDAL and the plugin")


@pytest.fixture(autouse=True)
def in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def pdal(*arguments, **environment):
    result = subprocess.run(
        ["pdal", *map(str, arguments)], capture_output=True, text=True, env=os.environ | environment
    )
    if result.returncode:
        raise RuntimeError(result.stderr)
    return result.stdout


def driver(path):
    return "readers.sgpc" if str(path).endswith(".sgpc") else "readers.las"


def table(path, mode="--stream", **options):
    """By dimension, the values that PDAL reads."""
    stages = [{"type": driver(path), "filename": str(path), **options}]
    stages.append({"type": "writers.text", "filename": "out.csv", "precision": 9, "quote_header": False})
    Path("pipeline.json").write_text(json.dumps(stages))
    pdal("pipeline", "pipeline.json", mode)
    names, *rows = (line.split(",") for line in Path("out.csv").read_text().splitlines())
    return dict(zip(names, np.array(rows, float).reshape(-1, len(names)).T, strict=True))


def summary(path):
    return json.loads(pdal("info", "--summary", "--driver", driver(path), path))["summary"]


def survey(point_format, count=3000):
    rng, header = np.random.default_rng(point_format), laspy.LasHeader(point_format=point_format)
    header.scales, header.offsets = [0.001] * 3, [5e5, 5e6, 0]
    header.add_crs(pyproj.CRS.from_epsg(25832))
    header.add_extra_dims(
        [laspy.ExtraBytesParams("height", "i2", scales=[0.01], offsets=[5]), laspy.ExtraBytesParams("tree_id", "u4")]
    )
    las = laspy.LasData(header, laspy.ScaleAwarePointRecord.zeros(count, header=header))
    for dimension in las.point_format.dimensions:
        if dimension.name != "height":
            las[dimension.name] = rng.integers(0, min(dimension.max, 100) + 1, count)
    las.X, las.height = np.arange(count) * 30, rng.uniform(0, 30, count)
    if point_format < 6:  # PDAL reads the class 12 as a flag.
        las.classification = rng.integers(0, 10, count)
    las.write("a.las")
    sgpc.write("a.las.sgpc", sgpc.read("a.las"))


@pytest.mark.parametrize(("point_format", "mode"), [(3, "--stream"), (8, "--nostream")])
def test_a_survey_reads_as_its_original_does(point_format, mode):
    survey(point_format)
    expected, found = table("a.las", use_eb_vlr=True), table("a.las.sgpc", mode)
    assert {*found} == {*expected} >= {"GpsTime", "Red", "height", "tree_id"}
    for name, values in expected.items():
        assert np.allclose(found[name], values, rtol=1e-7 * (name == "ScanAngleRank"), atol=1e-8), name
    own, original = summary("a.las.sgpc"), summary("a.las")
    assert own["srs"] == original["srs"] and "25832" in own["srs"]["wkt"] and own["num_points"] == 3000
    assert own["bounds"] == pytest.approx(original["bounds"], abs=1e-6, rel=0)


@pytest.mark.parametrize(
    ("options", "environment"), [(["-r", "sgpc"], {}), ([], {"LD_PRELOAD": str(PLUGIN.resolve())})]
)
def test_translate_gives_the_originals_records(options, environment):
    survey(6)
    pdal("translate", "a.las.sgpc", "b.laz", "--writers.las.forward=all", *options, **environment)
    before, after = laspy.read("a.las"), laspy.read("b.laz")
    assert after.header.parse_crs().to_epsg() == 25832
    assert all(np.array_equal(after[name], before[name]) for name in before.point_format.standard_dimension_names)


def test_bounds_and_count_choose_points(monkeypatch):
    monkeypatch.setattr("sgpc.limits.CHUNK_POINTS", 500)
    survey(1)
    points = sgpc.read("a.las").points
    is_inside = (points[:, 0] >= 500_020.0005) & (points[:, 0] <= 500_040.0005)
    box = "([500020.0005, 500040.0005], [0, 1e7]"
    assert np.allclose(table("a.las.sgpc", bounds=box + ")")["X"], points[is_inside, 0], rtol=0, atol=1e-8)
    assert len(table("a.las.sgpc", bounds=box + ", [0, 0.0505])")["X"]) == (is_inside & (points[:, 2] < 0.0505)).sum()
    assert len(table("a.las.sgpc", "--nostream", count=700)["X"]) == len(table("a.las.sgpc", count=700)["X"]) == 700


@pytest.mark.parametrize("point_format", [1, 6], ids=["GeoTIFF", "WKT"])
def test_the_crs_survives_another_format(point_format):
    survey(point_format, 50)
    sgpc.write("a.ply", sgpc.read("a.las"))
    sgpc.write("a.ply.sgpc", sgpc.read("a.ply"))
    assert pyproj.CRS(summary("a.ply.sgpc")["srs"]["wkt"]).to_epsg() == 25832


def test_a_scan_loses_only_its_missed_shots():
    points = np.float32([[1, 2, 3], [0, 0, 0], [np.nan, 0, 0], [0, 0, 0], [4, 5, 6]])
    attributes = {
        "intensity": np.float32([0.25, 0, 0, 0, 0.5]),
        "rgb": np.uint32([0x010203] * 5).view(np.float32),
        "my field": np.float16([[1.5, -2]] * 5),
    }
    sgpc.write("a.sgpc", sgpc.PointCloud(points, np.arange(5) * 1000, attributes=attributes))
    assert {name: values.tolist() for name, values in table("a.sgpc").items()} == {
        **{"X": [1, 4], "Y": [2, 5], "Z": [3, 6], "label": [0, 4000], "Intensity": [0.25, 0.5]},
        **{"Red": [1, 1], "Green": [2, 2], "Blue": [3, 3], "my field0": [1.5, 1.5], "my field1": [-2, -2]},
    }


def test_a_recording_needs_a_frame_and_damage_is_an_error():
    with sgpc.open("a.sgpc", "w") as recorder:
        recorder.append(np.ones((2, 3)))
        recorder.append(np.ones((3, 3)))
    assert len(table("a.sgpc", frame=1)["X"]) == 3
    with pytest.raises(RuntimeError, match="recording of 2 frames"):
        table("a.sgpc")
    Path("b.sgpc").write_bytes(Path("a.sgpc").read_bytes()[:30])
    with pytest.raises(RuntimeError, match="cut off"):
        table("b.sgpc")

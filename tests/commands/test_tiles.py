"""Sets of tiles, overviews, and what `sgpc info` tells of them."""

import json
from dataclasses import replace
from pathlib import Path

import laspy
import numpy as np
import pytest

import sgpc
from sgpc.io.origins import crs_of

BOX = "500150,5500020,500250,5500120"


@pytest.fixture
def tiles(run, survey):
    """Three in a row, each with its own offset, and their points."""
    Path("tiles").mkdir()
    for number in range(3):
        survey(f"tiles/{number}.laz", 10_000, number, east=200 * number, epsg=32632)
    run("encode tiles archive --fast")
    return np.concatenate([laspy.read(f"tiles/{number}.laz").xyz for number in range(3)])


def assert_is_survey(name, points, scale=0.01):
    las = laspy.read(name)
    assert np.abs(las.xyz - points).max() < 1e-8 and las.header.scales.tolist() == [scale] * 3
    assert las.header.point_format.id == 1 and crs_of(sgpc.read(name).source) == "EPSG:32632"


def test_a_box_over_tiles_is_one_file_and_reads_no_other_tile(run, tiles):
    data = bytearray(Path("archive/2.laz.sgpc").read_bytes())
    data[len(data) // 2] ^= 1
    Path("archive/2.laz.sgpc").write_bytes(data)
    run(f"decode archive clip.laz --box {BOX}")
    low, high = np.array(BOX.split(","), float).reshape(2, 2)
    assert_is_survey("clip.laz", tiles[((low <= tiles[:, :2]) & (tiles[:, :2] <= high)).all(1)])
    run("decode archive all.laz", error="2.laz.sgpc")
    assert " 0 points" in run("decode archive none.laz --box 0,0,1,1").out


@pytest.mark.parametrize("sources", ["tiles", "archive", "tiles/0.laz archive/1.laz.sgpc tiles/2.laz"])
def test_tiles_merge_without_poses(run, tiles, sources):
    run(f"merge {sources} map.sgpc")
    run("decode map.sgpc map.las")
    assert_is_survey("map.las", tiles)


def test_the_library_merges_tiles_too(tiles):
    sgpc.write("map.las", sgpc.merge(sgpc.read(f"tiles/{number}.laz") for number in range(3)))
    assert_is_survey("map.las", tiles)


def test_tiles_of_other_scales_and_fields_lose_no_digit(run, tiles):
    las = laspy.read("tiles/1.laz")
    las.change_scaling(scales=[0.001] * 3)
    las.X += 3
    las.add_extra_dim(laspy.ExtraBytesParams("height", "f4"))
    las.write("tiles/1.laz")
    tiles[10_000:20_000] = las.xyz
    assert "not every tile has them: height" in run("merge tiles map.las").out
    assert_is_survey("map.las", tiles, 0.001)


@pytest.mark.parametrize("epsg", [32633, None])
def test_tiles_in_another_crs_are_an_error(run, tiles, survey, epsg):
    survey("tiles/3.laz", epsg=epsg)
    run("encode tiles archive --fast")
    for line in (f"decode archive a.laz --box {BOX}", "merge tiles a.laz"):
        run(line, error="3.laz")
    facts = json.loads(run("info archive --json").out)
    assert facts["crs"] is None and facts["bounds"] is None and len(facts["files"]) == 4


def test_posed_frames_are_no_tiles(run, scan):
    Path("in").mkdir()
    sgpc.write("in/a.sgpc", replace(scan(), pose=np.eye(4)))
    run("decode in a.ply", error="sgpc merge")
    run("merge in a.ply")


@pytest.mark.parametrize(
    ("name", "rows"), [("tiles", 30_000), ("archive", 30_000), ("tiles/0.laz", 10_000), ("archive/0.laz.sgpc", 10_000)]
)
def test_info_tells_the_bounds_and_the_crs(run, tiles, name, rows):
    facts = json.loads(run(f"info {name} --json").out)
    assert facts["bounds"] == [tiles[:rows].min(0).tolist(), tiles[:rows].max(0).tolist()]
    assert (facts["crs"], facts["point_count"]) == ("EPSG:32632", rows)
    text = run(f"info {name}").out
    assert "EPSG:32632" in text and f"{tiles[:rows, 0].max():.2f}" in text


def test_info_names_a_folders_bad_file_and_tells_of_the_rest(run, tiles):
    Path("archive/1.laz.sgpc").write_bytes(b"SGPC")
    assert "20,000" in run("info archive", error="1.laz.sgpc").out


@pytest.fixture
def small_maps(monkeypatch):
    monkeypatch.setattr("sgpc.overviews.SMALLEST_SURVEY", 50_000)
    monkeypatch.setattr("sgpc.overviews.CANDIDATES", 20_000)


def test_an_overview_is_a_hundredth_of_the_bytes_in_real_points_spread_evenly(run, survey, small_maps, monkeypatch):
    survey("a.las", 100_000, epsg=32632)
    las = laspy.read("a.las")
    las.X[:90_000] //= 10  # Nine points in ten lie in a tenth of the area.
    las.write("a.las")
    run("encode a.las --fast")
    data, cloud = bytearray(Path("a.las.sgpc").read_bytes()), sgpc.read("a.las")
    monkeypatch.setattr("sgpc.overviews.SHARE", 0)
    run("encode a.las without.sgpc --fast")
    assert 0.007 < 1 - Path("without.sgpc").stat().st_size / len(data) < 0.01
    assert "byte for byte" in run("verify a.las.sgpc a.las").out
    run("decode a.las.sgpc small.laz --overview")
    small = sgpc.read("small.laz")

    def rows(cloud):
        return set(map(tuple, np.c_[cloud.points, cloud.labels, cloud.attributes["intensity"]].tolist()))

    assert len(small) > 500 and rows(small) < rows(cloud) and np.mean(small.points[:, 0] < 500_020) < 0.5
    assert small.grid == cloud.grid and crs_of(small.source) == "EPSG:32632"
    data[len(data) // 2] ^= 1  # No chunk is read for it.
    Path("a.las.sgpc").write_bytes(data)
    with sgpc.open("a.las.sgpc") as archive:
        assert np.array_equal(archive.overview().points, small.points)
        assert set(archive.overview(classes="ground").labels) == {2}


def test_damage_to_an_overview_costs_no_point(run, survey, small_maps):
    survey("a.las", 60_000)
    run("encode a.las a.sgpc --fast")
    data = Path("a.sgpc").read_bytes()
    start = data.index(bytes(~byte & 255 for byte in b"SGPC"))
    Path("a.sgpc").write_bytes(data[: start - 4] + bytes(9) + data[start + 5 : -12])
    run("recover a.sgpc b.sgpc")
    assert np.array_equal(sgpc.read("b.sgpc").points, sgpc.read("a.las").points)


def test_tiles_that_hold_no_overview_are_thinned(run, tiles):
    assert "3,000 points" in run("decode archive small.laz --overview").out
    assert np.ptp(sgpc.read("small.laz").points[:, 0]) > 590


def test_a_scan_gets_no_overview(run, survey, small_maps):
    survey("a.las", 60_000)
    sgpc.write("a.sgpc", cloud := replace(sgpc.read("a.las"), stamp=1))
    assert Path("a.sgpc").read_bytes() == sgpc.encode(cloud)

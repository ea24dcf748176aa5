"""Each promise is broken in turn, by changing the original after it was encoded."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import sgpc

ROW = 1500  # In the third batch.
METHODS = {"ordered": "", "merged": "--method octree", "unmerged": "--method octree --no-merge"}


@pytest.fixture
def check(run, scan, small_batches):
    def check(flags, change=None, error=None):
        cloud = scan(2000)
        cloud.points[7] = np.nan
        cloud.points[ROW], cloud.labels[ROW] = (0, 0, 20), 50
        sgpc.write("a.npz", cloud)
        run(f"encode a.npz a.sgpc {flags}")
        cloud = sgpc.read("a.npz")
        sgpc.write("a.npz", (change and change(cloud)) or cloud)
        result = run("verify a.sgpc a.npz", error=error)
        assert result.status == (error is not None)
        return result.out

    return check


def setting(array, value, row=ROW):
    return lambda cloud: array(cloud).__setitem__(row, value)


def moved(*offset):
    return setting(lambda cloud: cloud.points, np.add((0, 0, 20), offset))


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize(
    "flags",
    [
        "--tolerance 0",
        "--tolerance 0.5",
        "--axes 0.5,0.5,0.01",
        "--tolerance 0.4 --class-tolerance car=0.02 --attribute-tolerance intensity=0.1",
        "--tolerance 0.05 --layer-tolerance terrain=0.5 --schema asprs",
        "--drop intensity --drop-classes road",
    ],
)
def test_a_kept_promise_passes(check, method, flags):
    assert "verified" in check(f"{METHODS[method]} {flags}")


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize(
    ("flags", "change", "error"),
    [
        ("--tolerance 0.1", moved(0.21, 0, 0), "tolerance"),
        ("--tolerance 0", moved(1e-6, 0, 0), "tolerance"),
        ("--axes 1,1,0.01", moved(0, 0, 0.03), "tolerance"),
        ("--tolerance 1 --class-tolerance building=0.01", moved(0.03, 0, 0), "tolerance"),
        ("--tolerance 1 --layer-tolerance infrastructure=0.01", moved(0.03, 0, 0), "tolerance"),
        ("", setting(lambda cloud: cloud.labels, 40), "label"),
        ("", lambda cloud: cloud[np.arange(2000) != ROW], " "),
        ("", lambda cloud: replace(cloud, stamp=1), "stamp"),
        ("", lambda cloud: replace(cloud, attributes={**cloud.attributes, "ring": cloud.labels}), "ring is not stored"),
        ("", setting(lambda cloud: cloud.attributes["intensity"], 5, slice(None)), " "),
    ],
)
def test_a_broken_promise_fails(check, method, flags, change, error):
    check(f"{METHODS[method]} {flags}", change, error)


@pytest.mark.parametrize(
    ("flags", "change", "error"),
    [
        ("", setting(lambda cloud: cloud.points, np.inf, 7), "row 7: a missed shot"),
        ("", lambda cloud: cloud[::-1], "row "),
        ("", lambda cloud: cloud[:1400], "fewer points"),
        ("", lambda cloud: cloud[np.arange(2001) % 2000], "more points"),
        ("", setting(lambda cloud: cloud.attributes["intensity"], 0.5), "row 1,500: intensity"),
        ("--attribute-tolerance intensity=0.1", setting(lambda cloud: cloud.attributes["intensity"], 1.3), "intensity"),
        (METHODS["unmerged"], setting(lambda cloud: cloud.attributes["intensity"], 0.5), "attributes"),
        (METHODS["unmerged"], lambda cloud: cloud[np.arange(2001) % 2000], "2,000 valid points"),
    ],
)
def test_what_only_some_methods_promise(check, flags, change, error):
    check(flags, change, error)


def test_an_octree_takes_any_order(check):
    check(METHODS["unmerged"], lambda cloud: cloud[::-1])


def test_an_exact_las_must_come_back_byte_for_byte(run, survey):
    survey("a.las")
    run("encode a.las")
    assert "byte for byte" in run("verify a.las.sgpc a.las").out
    data = bytearray(Path("a.las").read_bytes())
    data[30] ^= 1  # In the name of the system.
    Path("a.las").write_bytes(data)
    run("verify a.las.sgpc a.las", error="header")


@pytest.mark.parametrize("options", ["--tolerance 0.1", "--method octree", "--box 0,0,5,9"])
def test_a_mesh_keeps_its_faces_or_names_them(run, options):
    top = "ply\nformat ascii 1.0\nelement vertex 3\n" + "".join(f"property float {axis}\n" for axis in "xyz")
    top += "element face 1\nproperty list uchar int vertex_indices\nend_header\n"
    Path("a.ply").write_text(top + "1.234 1 1\n2 5.678 1\n9 9 9.876\n3 0 2 1\n")
    keeps_rows = "tolerance" in options
    for command in (f"encode a.ply a.sgpc {options}", "verify a.sgpc a.ply"):
        assert ("1 face elements" in run(command).out) != keeps_rows
    assert (b"vertex_indices" in sgpc.read("a.sgpc").source.header) == keeps_rows
    run("decode a.sgpc b.ply")
    assert Path("b.ply").read_text().endswith("3 0 2 1\n") == keeps_rows

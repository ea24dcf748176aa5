import json
import sys
import warnings
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import sgpc
from sgpc.io.origins import crs_of
from sgpc.progress import progress


@pytest.fixture
def original(run, scan):
    sgpc.write("a.bin", scan())
    return scan()


def inspect(name="a.bin.sgpc"):
    return sgpc.inspect(Path(name).read_bytes())


def test_a_scan_and_its_labels_come_back(run, original):
    line = run("encode a.bin --tolerance 0.02").out
    assert line.count("\n") == 1 and "500 points" in line and "tolerance 0.02 m" in line and " to 1)" in line
    assert Path("a.bin.sgpc").read_bytes() == sgpc.encode(original, tolerance=0.02)
    run("decode a.bin.sgpc b.bin")
    assert 0 < np.linalg.norm(sgpc.read("b.bin").points - original.points, axis=1).max() <= 0.02
    assert Path("b.label").read_bytes() == Path("a.label").read_bytes()


def test_convert_is_exact(run, original):
    for source, target in (("a.bin", "b.ply"), ("b.ply", "c.sgpc"), ("c.sgpc", "d.pcd"), ("d.pcd", "e.bin")):
        run(f"convert {source} {target}")
    assert Path("e.bin").read_bytes() == Path("a.bin").read_bytes()


def test_every_part_of_a_tolerance_has_a_flag(run, original):
    line = run(
        "encode a.bin --tolerance 0.2 --axes 1,1,0.05 --class-tolerance car=0.01,50=0.1 --layer-tolerance terrain=0.3",
        *["--attribute-tolerance", "intensity=0.02", "--no-graph", "--fast", "--threads", "1"],
    ).out
    parts = {"classes": {10: 0.01, 50: 0.1}, "layers": {1: 0.3}, "attributes": {"intensity": 0.02}}
    assert inspect().tolerance == sgpc.Tolerance(0.2, axes=(1, 1, 0.05), **parts) and inspect().graph is None
    assert "intensity 0.02" in line
    run("verify a.bin.sgpc a.bin")


def test_max_bytes_counts_the_whole_file(run, original):
    run("encode a.bin --max-bytes 1500 --drop intensity,instance")
    assert 1400 < Path("a.bin.sgpc").stat().st_size <= 1500
    run("encode a.bin b.sgpc --max-bytes 200", error="smallest size")


@pytest.mark.parametrize("command", ["encode a.bin b.sgpc --tolerance 0", "decode a.bin.sgpc b.ply"])
@pytest.mark.parametrize(
    ("flags", "classes"),
    [
        ("--classes car,Road", {10, 40}),
        ("--classes car --classes 50", {10, 50}),
        ("--layers agents", {10}),
        ("--drop-classes car", {40, 50}),
        ("--drop-layers terrain --drop-classes building", {10}),
        ("--box -99,-99,-1.69,99,99,99", {10}),
        ("--nodes {car}", {10}),
        ("--drop-nodes {car}", {40, 50}),
    ],
)
def test_selections(run, original, command, flags, classes):
    run("encode a.bin --tolerance 0")
    cars = ",".join(str(node.id) for node in inspect().graph.nodes if node.name == "car")
    line = run(f"{command} {flags.format(car=cars)}").out
    assert "only" in line or "without" in line
    wanted = original.points[:, 2] >= -1.69 if "box" in flags else np.isin(original.labels, list(classes))
    assert np.array_equal(sgpc.read(command.split()[2]).points, original.points[wanted])
    if command.startswith("encode"):
        run("verify b.sgpc a.bin")


def test_what_is_dropped_is_named(run, original):
    assert "left out: labels, intensity" in run("encode a.bin --drop labels,intensity").out
    assert inspect().fields.labels is None and list(inspect().fields.attributes) == ["instance"]
    assert "left out: labels, intensity" in run("verify a.bin.sgpc a.bin").out


def test_layout_labels_and_schema(run, original):
    original.points.tofile("xyz.bin")
    np.save("classes.npy", original.labels)
    Path("names.csv").write_text("\ufeffOur classes\n\nID;Name;Layer\n10;Auto;Agents\n40;Straße;1\n;;\n", "utf-8")
    run("encode xyz.bin x.sgpc --layout x,y,z --labels classes.npy --schema names.csv")
    assert {"Auto", "Straße", "50"} <= {node.name for node in inspect("x.sgpc").graph.nodes}
    run("verify x.sgpc xyz.bin --labels classes.npy")


def test_a_unit_is_stored_and_reaches_the_graph(run, original, survey):
    assert "tolerance 0.01 ft" in run("encode a.bin --unit FT --tolerance 0.01").out
    assert inspect().fields.unit == "ft"
    in_feet = sgpc.encode(replace(original, unit="ft"), tolerance=0.01)
    assert inspect().graph.to_json() == sgpc.inspect(in_feet).graph.to_json()
    assert "although the input says ft" in run("convert a.bin.sgpc b.sgpc --unit m").out
    run("verify b.sgpc a.bin.sgpc")
    survey("a.las")
    run("encode a.las --unit us-ft")
    assert "byte for byte" in run("verify a.las.sgpc a.las").out


def test_the_users_notes_are_kept_or_named(run, original):
    notes = {"name": "front lidar", "keep": True, "layout": [1]}
    with sgpc.open("a.sgpc", "w") as recorder:
        recorder.append(original, notes=notes)
    run("verify a.sgpc a.bin")
    run("encode a.bin")
    run("verify a.bin.sgpc a.sgpc", error="note 'name' is not stored")
    run("convert a.sgpc b.sgpc")
    assert inspect("b.sgpc").notes == notes
    assert "holds the notes: name, keep, layout" in run("decode b.sgpc").out and Path("b.ply").is_file()


def test_a_title_stays_text_in_the_progress_bar(monkeypatch, capsys):
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    monkeypatch.setenv("TERM", "xterm")
    with progress("[/b]\x1b]0;x\x07", 1) as show:
        show(1)
    assert "[/b]\\x1b]0;x\\x07" in capsys.readouterr().err


def test_info(run, original):
    name = "red\x1b[31m\nline"
    sgpc.write("a.sgpc", replace(original, schema=[(10, name, 4)], attributes={name: original.labels}, stamp=5))
    text = run("info a.sgpc --nodes").out
    assert "500 float32" in text and "exact" in text and "\x1b" not in text and "red\\x1b[31m\\nline" in text
    facts = json.loads(run("info a.sgpc --json").out)
    assert (facts["point_count"], facts["stamp"], facts["frames"], facts["tolerance"]) == (500, 5, 1, 0)
    assert sum(facts["sizes"].values()) == facts["size"] == Path("a.sgpc").stat().st_size
    assert name in facts["attributes"] and name in [node["name"] for node in facts["graph"]["nodes"]]


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("encode", "Missing argument"),
        ("encode a.bin --tolerance much", "--tolerance"),
        ("encode a.bin --colour", "--colour"),
        ("enocde a.bin", "enocde"),
        ("encode missing.bin", "No such file or directory: missing.bin"),
        ("encode a.bin b.ply", "must end in .sgpc"),
        ("encode a.bin nowhere/b.sgpc", "does not exist"),
        ("encode a.bin b.sgpc --no-merge", "not an option of the ordered method"),
        ("encode a.bin b.sgpc --method latent --sizes 1,2,3,4", "sizes must be"),
        ("encode a.bin b.sgpc --drop colour", "no attribute 'colour'"),
        ("encode a.bin b.sgpc --labels short.label", "500 points, but short.label has 3"),
        ("encode a.bin b.sgpc --class-tolerance car", "NAME=ERROR"),
        ("encode a.bin b.sgpc --topic /points", "for a ROS bag"),
        ("encode a.bin b.sgpc --relabel", "--segment"),
        ("encode a.bin b.sgpc --unit yards", "unknown unit"),
        ("encode a.bin b.sgpc --tolerance 1 --tolerance=2", "--tolerance is given 2 times"),
        ("decode a.sgpc b.ply --box 0,0,0,1,1,1 --box 2,2,2,3,3,3", "--box is given 2 times"),
        ("view a.sgpc --graph --no-graph", "--graph is given 2 times"),
        ("encode a.bin b.sgpc --class-tolerance car=1 --class-tolerance car=2", "car both 1 and 2"),
        ("encode a.bin a.sgpc", "--force"),
        ("encode a.sgpc a.sgpc --force", "is the input"),
        ("decode a.bin b.ply", "not a .sgpc file"),
        ("decode a.sgpc b.foo", "no supported suffix"),
        ("decode a.sgpc b/", "there is no folder b"),
        ("encode a.bin b/", "there is no folder b"),
        ("encode a.bin b.bin c.bin", "for several files give their folder"),
        ("encode a.bin b.sgpc --box 2,2,1,3", "the least of each axis"),
        ("verify a.bin a.sgpc", "comes first: sgpc verify a.sgpc a.bin"),
        ("ros compress /points --model-outside", "needs --model"),
        ("decode a.sgpc b.ply --box 1,2,3", "4 or 6 numbers"),
        ("decode a.sgpc b.ply --classes dragon", "unknown class"),
        ("decode a.sgpc b.ply --frame 1", "no frame 1"),
        ("decode a.sgpc b.ply --format laz", "--format"),
        ("decode a.sgpc short.bin", "short.label exists"),
        ("decode a.sgpc a.bin --drop labels --force", "would be read as its labels"),
        ("info short.label", "no supported suffix"),
    ],
)
def test_an_error_is_one_line_and_changes_nothing(run, original, tree, tmp_path, line, message):
    sgpc.write("a.sgpc", original)
    Path("short.label").write_bytes(bytes(12))
    before = tree(tmp_path)
    assert run(line, error=message).out == ""
    assert tree(tmp_path) == before


@pytest.mark.parametrize("command", ["decode a.sgpc b.ply", "info a.sgpc", "verify a.sgpc"])
def test_damage_anywhere_is_an_error(run, original, command):
    data = sgpc.encode(original)
    for place in (0, 8, 60, len(data) // 2, len(data) - 11, len(data) - 9, len(data) - 1):
        for damaged in (data[:place], data[:place] + bytes([data[place] ^ 16]) + data[place + 1 :]):
            Path("a.sgpc").write_bytes(damaged)
            assert run(command, error="file").status == 1
    assert not Path("b.ply").exists()


@pytest.mark.parametrize("suffix", [".las", ".laz"])
def test_a_map_streams_through(run, survey, small_batches, suffix):
    survey(f"map{suffix}", 3000)
    run(f"encode map{suffix} map.sgpc")
    assert ("byte for byte" in run(f"verify map.sgpc map{suffix}").out) == (suffix == ".las")
    run("decode map.sgpc back.las")
    survey("plain.las", 3000)
    assert Path("back.las").read_bytes() == Path("plain.las").read_bytes()
    with sgpc.open("map.sgpc") as archive:
        assert [len(batch) for batch in archive.batches()] == [700] * 4 + [200]


def test_a_large_organised_cloud_keeps_its_shape(run, scan, small_batches):
    sgpc.write("a.pcd", replace(scan(2000), shape=(40, 50)))
    run("encode a.pcd")
    run("decode a.pcd.sgpc b.pcd")
    run("convert a.pcd c.pcd")
    assert sgpc.read("b.pcd").shape == sgpc.read("c.pcd").shape == (40, 50)


def test_a_survey_is_decoded_as_las_by_default(run, survey):
    survey("a.laz")
    run("encode a.laz b.sgpc")
    assert "b.las" in run("decode b.sgpc").out


def test_verify_finds_the_field_that_became_the_labels(run, original):
    sgpc.write("a.ply", replace(original, labels=None, attributes={"kind": original.labels}))
    run("encode a.ply --labels kind")
    assert "not compared" not in run("verify a.ply.sgpc a.ply").out


def test_the_closing_line_tells_how_exact_floats_get_smaller(run, survey):
    np.save("object.npy", np.random.default_rng(0).random((300, 3)) / 50)
    survey("a.las")
    assert "--tolerance" in run("encode object.npy").out
    for line in ("encode object.npy -f --tolerance 0", "convert object.npy b.sgpc", "encode a.las"):
        assert "--tolerance" not in run(line).out


@pytest.mark.parametrize("options", ["--method octree", "--method latent"])
def test_the_crs_outlives_a_method_that_keeps_less(run, survey, options):
    if "latent" in options:
        pytest.importorskip("torch")
    survey("a.las", epsg=32632)
    run(f"encode a.las a.sgpc {options}")
    run("decode a.sgpc b.las")
    assert crs_of(sgpc.read("b.las").source) == "EPSG:32632"


def test_merging_keeps_one_crs_and_refuses_two(run, survey):
    Path("tiles").mkdir()
    survey("tiles/a.las", epsg=32632)
    survey("tiles/b.las", epsg=32632, seed=1)
    Path("poses.txt").write_text("1 0 0 0.5 0 1 0 0 0 0 1 0\n" * 2)
    run("merge tiles map.sgpc --poses poses.txt")
    run("decode map.sgpc map.laz")
    assert crs_of(sgpc.read("map.laz").source) == "EPSG:32632"
    survey("tiles/b.las", epsg=32633)
    run("merge tiles other.laz --poses poses.txt", error="CRS")


def test_a_file_beside_the_input_is_named(run, survey):
    survey("a.las")
    Path("a.prj").write_text("some words")
    assert "so keep: a.prj" in run("encode a.las").out and "so keep: a.prj" in run("verify a.las.sgpc a.las").out


def test_what_a_reader_leaves_out_fails_until_the_user_lets_it_go(run, original, monkeypatch):
    def leaving_out(*arguments, read=sgpc.io.read_batches, **options):
        warnings.warn("the images are not stored", sgpc.NotStoredWarning, 1)
        return read(*arguments, **options)

    run("encode a.bin early.sgpc")
    monkeypatch.setattr(sgpc.io, "read_batches", leaving_out)
    run("encode a.bin", error="the images are not stored; pass --only-clouds")
    run("verify early.sgpc a.bin", error="the images are not stored")
    Path("in").mkdir()
    Path("in/a.bin").write_bytes(Path("a.bin").read_bytes())
    assert "copied as it is, since the images" in run("encode in archive").out
    assert Path("archive/a.bin").read_bytes() == Path("a.bin").read_bytes()
    for options in ("--only-clouds", "--method octree"):
        assert "images" in run(f"encode a.bin --force {options}").out
        run("verify a.bin.sgpc a.bin")


@pytest.mark.parametrize(
    "text",
    [
        "layer\tnote\tName\tID\nagents\t\tcar, parked\t10\n1\tx\troad\t40\n",
        '# ours\r\n"10.0", "car, parked", "4.0"\r\n\r\n40,road,Terrain,\r\n',
        "sep=|\n10|car, parked|agents\n40|road|1",
    ],
)
def test_a_schema_as_people_save_it(run, original, text):
    Path("names.csv").write_bytes(text.encode())
    run("encode a.bin --schema names.csv")
    assert list(map(tuple, inspect().schema.classes)) == [(10, "car, parked", 4), (40, "road", 1)]


@pytest.mark.parametrize("data", [b"1O,car,agents\n40,road,1", b"10,car\n40,road,1", "10,é,4".encode("cp1252")])
def test_no_row_of_a_schema_is_passed_over(run, original, data):
    Path("names.csv").write_bytes(data)
    run("encode a.bin --schema names.csv", error="names.csv")


def test_segment_replaces_labels_only_if_asked(run, original):
    pytest.importorskip("torch")
    assert "own labels are kept" in run("encode a.bin --segment street").out
    assert np.array_equal(sgpc.read("a.bin.sgpc").labels, original.labels)
    run("encode a.bin --segment street --relabel --force")
    labels = sgpc.read("a.bin.sgpc").labels
    assert np.array_equal(labels, sgpc.segment(replace(original, labels=None), "street"))
    assert not np.array_equal(labels, original.labels)
    assert "not compared" in run("verify a.bin.sgpc a.bin").out


def test_latent_is_measured_and_keeps_its_budget(run, original):
    pytest.importorskip("torch")
    line = run("encode a.bin --method latent --sizes 8,8,16,16 --entropy-coded").out
    assert "no error bound" in line and "measured Chamfer" in line and "no attributes: intensity" in line
    budget = Path("a.bin.sgpc").stat().st_size * 9 // 10
    run(f"encode a.bin --method latent --entropy-coded --max-bytes {budget} --force")
    assert Path("a.bin.sgpc").stat().st_size <= budget
    assert "measured Chamfer" in run("verify a.bin.sgpc a.bin").out
    sgpc.write("a.bin", original[original.labels != 10])
    run("verify a.bin.sgpc a.bin", error="class 10")

import os
import struct
import subprocess
import sys
from dataclasses import replace
from io import BytesIO

import laspy
import lazrs
import numpy as np
import pytest

import sgpc
from sgpc import FormatError, NotStoredWarning, PointCloud, io
from sgpc.io import origins

UTM_WKT = 'PROJCS["UTM",GEOGCS["WGS 84",UNIT["degree",0.0174532925199433]],UNIT["metre",1]]'


def patched(path, offset, layout, *values):
    data = bytearray(path.read_bytes())
    struct.pack_into("<" + layout, data, offset, *values)
    path.write_bytes(data)
    return path


def wkt_record(text):
    return laspy.VLR("LASF_Projection", 2112, record_data=text.encode() + b"\0")


def geotiff_record(keys):
    numbers = [1, 1, 0, len(keys), *(n for key, value in keys.items() for n in (key, 0, 1, value))]
    return laspy.VLR("LASF_Projection", 34735, record_data=np.array(numbers, "<u2").tobytes())


def assert_true_header(path):
    las = laspy.read(path)
    assert las.header.point_count == len(las.points)
    assert las.header.mins.tolist() == las.xyz.min(axis=0).tolist()
    assert las.header.maxs.tolist() == las.xyz.max(axis=0).tolist()
    assert (
        las.header.number_of_points_by_return[:5].tolist() == np.bincount(las.return_number, minlength=6)[1:6].tolist()
    )
    return las


@pytest.mark.parametrize("point_format", range(11))
def test_every_point_format_reads_as_in_laspy_and_comes_back_through_laz(survey, tmp_path, point_format):
    path = survey(point_format=point_format, count=300, extras=[("flag", "u1"), ("echo", "f8"), ("pair", "2i4")])
    cloud, las = io.read(path), laspy.read(path)
    assert np.array_equal(cloud.points, las.xyz)
    assert np.array_equal(cloud.labels, las.classification)
    assert {*cloud.attributes, "X", "Y", "Z", "classification"} == set(las.point_format.dimension_names)
    for name, values in cloud.attributes.items():
        assert values.tobytes() == np.asarray(las[name]).tobytes()
        assert values.flags.c_contiguous and values.flags.writeable
    if point_format >= 9:
        with pytest.raises(FormatError, match="waveform fields"):
            io.write(tmp_path / "out.laz", cloud)
        las.scanner_channel[:] = 1
        las.write(path)
    io.write(tmp_path / "out.laz", io.read(path))
    assert laspy.read(tmp_path / "out.laz").points.array.tobytes() == las.points.array.tobytes()
    io.write(tmp_path / "out.las", io.read(tmp_path / "out.laz"))
    assert (tmp_path / "out.las").read_bytes() == path.read_bytes()


def test_a_sloppy_header_is_kept_only_for_the_same_rows(survey, tmp_path):
    path = patched(survey(), 179, "6d", 9e9, 0, 9e9, 0, 9e9, 0)
    cloud, out = io.read(path), tmp_path / "out.las"
    io.write_batches(out, io.read_batches(path, 3))
    assert out.read_bytes() == path.read_bytes()
    for changed in (cloud[::-1], cloud[2:5], cloud.without("intensity")):
        io.write(out, changed)
        assert np.array_equal(assert_true_header(out).xyz, changed.points)


@pytest.mark.parametrize("name", ["out.las", "out.laz"])
def test_records_survive_a_selection_and_a_dropped_extra_field(survey, tmp_path, name):
    extras, vlr, evlr = (
        [("a", "u2"), ("b", "f4", "kept")],
        laspy.VLR("me", 7, "", b"abc"),
        laspy.VLR("me", 8, "", b"de"),
    )
    cloud = io.read(survey("in.laz", 6, extras=extras, vlrs=[vlr], evlrs=[evlr]))[:4].without("a")
    io.write(tmp_path / name, cloud)
    las = assert_true_header(tmp_path / name)
    assert [(d.name, d.description) for d in las.point_format.extra_dimensions] == [("b", "kept")]
    assert las.b.tobytes() == cloud.attributes["b"].tobytes()
    assert (las.vlrs.get_by_id("me")[0].record_data, las.evlrs[0].record_data) == (b"abc", b"de")


def test_points_off_the_grid_get_a_grid_that_keeps_them(survey, tmp_path):
    cloud = io.read(survey(vlrs=[wkt_record(UTM_WKT)]))
    moved = replace(cloud, points=cloud.points + 0.0005)
    io.write(tmp_path / "out.las", moved)
    assert np.abs(assert_true_header(tmp_path / "out.las").xyz - moved.points).max() < 1e-9
    assert io.read(tmp_path / "out.las").unit == "m"


@pytest.mark.parametrize("method", ["ordered", "octree"])
def test_bounds_and_counts_follow_a_lossy_decode_of_a_box(survey, tmp_path, method):
    cloud = io.read(survey(count=200))
    data = sgpc.encode(cloud, method=method, tolerance=30, graph=False)
    part = sgpc.decode(data, box=(cloud.points.min(axis=0), cloud.points.max(axis=0) - 300))
    io.write(tmp_path / "out.las", part)
    assert 0 < len(assert_true_header(tmp_path / "out.las")) == len(part) < 200


def test_bounds_are_those_of_the_points_as_written(tmp_path):
    io.write(tmp_path / "out.las", PointCloud([[0.00006, 0, 0], [1.00006, 0, 0]]))
    assert assert_true_header(tmp_path / "out.las").x == pytest.approx([0.00006, 1.00006], abs=1e-15)


@pytest.mark.parametrize("name", ["in.las", "in.laz"])
@pytest.mark.parametrize("point_format", [1, 6])
@pytest.mark.parametrize("stated", [0, 8, 9, 12, 2**31])
def test_a_wrong_count_is_an_error(survey, name, point_format, stated):
    path = patched(survey(name, point_format), *((107, "I") if point_format < 6 else (247, "Q")), stated)
    held = (
        "10" if name == "in.las" or (point_format == 6 and stated < 99) else ""
    )  # The older LAZ has no count of its own.
    with pytest.raises(FormatError, match=f"header says {stated} points, but it holds {held}"):
        io.read(path)


@pytest.mark.parametrize("name", ["in.las", "in.laz"])
def test_a_file_cut_anywhere_is_an_error(survey, made, name):
    whole = survey(name, 6, evlrs=[laspy.VLR("me", 8, "", b"de")]).read_bytes()
    for size in range(0, len(whole), 7):
        with pytest.raises(FormatError):
            io.read(made(name, whole[:size]))


def test_a_grid_finer_than_float64_is_refused(survey):
    with pytest.raises(FormatError, match="finer than float64"):
        io.read(patched(survey(), 131, "d", 1e-12))


def test_undescribed_extra_bytes_come_back(survey, tmp_path):
    path = survey(point_format=6, extras=[("secret", "u4")])
    patched(path, 375 + 2, "16s", b"nobody")
    cloud = io.read(path)
    assert cloud.attributes["extra_bytes"].shape == (10, 4)
    io.write(tmp_path / "out.las", cloud)
    assert (tmp_path / "out.las").read_bytes() == path.read_bytes()


def test_waveforms_inside_the_file_follow_the_points(survey, tmp_path):
    path = survey(point_format=4, version="1.3")
    waves = struct.pack("<2x16sHQ32s", b"LASF_Spec", 65535, 5, b"") + b"waves"
    patched(patched(path, 6, "H", 2), 227, "Q", path.stat().st_size)
    path.write_bytes(path.read_bytes() + waves)
    io.write(tmp_path / "whole.laz", io.read(path))
    io.write(tmp_path / "whole.las", io.read(tmp_path / "whole.laz"))
    assert (tmp_path / "whole.las").read_bytes() == path.read_bytes()
    io.write(tmp_path / "part.las", io.read(path)[:3])
    part = (tmp_path / "part.las").read_bytes()
    assert part[struct.unpack_from("<Q", part, 227)[0] :] == waves


@pytest.mark.parametrize("point_format", [1, 6])
@pytest.mark.parametrize("count", [0, 1, 50_000])
def test_laz_whose_last_chunk_is_empty_or_full(survey, point_format, count):
    assert len(io.read(survey("in.laz", point_format, count))) == count


def test_side_files_are_named(survey, made):
    made("in.wdp", b"")
    with pytest.warns(NotStoredWarning, match=r"keep: in\.wdp$"):
        io.read(survey())


@pytest.mark.parametrize(
    ("record", "scale", "unit"),
    [
        (wkt_record(UTM_WKT), 0.01, "m"),
        (wkt_record(UTM_WKT.replace('"metre",1', '"foot",0.3048')), 0.01, "ft"),
        (wkt_record(f'COMPD_CS["x",{UTM_WKT},VERT_CS["h",UNIT["foot",0.3048]]]'), 0.01, "m"),
        (wkt_record('PROJCRS["a",BASEGEOGCRS["b"],AXIS["x",LENGTHUNIT["ftUS",0.304800609601219]]]'), 0.01, "us-ft"),
        (wkt_record('GEOGCS["not PROJCS[",UNIT["degree",0.0174532925199433]]'), 1e-7, "deg"),
        (wkt_record('GEODCRS["WGS 84",CS[ellipsoidal,2]]'), 1e-7, "deg"),
        (geotiff_record({1024: 1, 3076: 9003}), 0.01, "us-ft"),
        (geotiff_record({1024: 2, 2048: 4326}), 1e-7, "deg"),
        (geotiff_record({1024: 2, 2048: 4326}), 0.01, None),  # The coordinates cannot be degrees.
        (laspy.VLR("me", 1), 1e-7, "deg"),
        (laspy.VLR("me", 1), 0.01, None),
    ],
)
def test_unit(survey, record, scale, unit):
    assert io.read(survey(vlrs=[record], scale=scale)).unit == unit


@pytest.mark.parametrize("middle", ["ply", "pcd", "npz"])
@pytest.mark.parametrize("record", [wkt_record(UTM_WKT + " " * 2000), geotiff_record({1024: 1, 3072: 32610})])
def test_crs_grid_and_records_survive_another_format(survey, through, tmp_path, middle, record):
    path = survey(vlrs=[record])
    through("out.las", through(f"middle.{middle}", io.read(path)))
    before, after = laspy.read(path), laspy.read(tmp_path / "out.las")
    assert after.points.array.tobytes() == before.points.array.tobytes()
    assert np.array_equal(after.xyz, before.xyz)
    assert after.vlrs[0].record_data_bytes() == before.vlrs[0].record_data_bytes()


def test_a_small_flat_object_does_not_pass_for_degrees(through):
    assert through("out.las", PointCloud([[8.1234567, 47.1234567, 0], [8.2, 47.2, 0]])).unit is None


def test_float32_far_from_the_origin_keeps_its_value(through):
    points = np.array([[289814.15, 4320978.61, 0.001]], np.float32)
    assert through("out.las", PointCloud(points)).points.tolist() == [[289814.15625, 4320978.5, 0.001]]


def test_class_252_takes_a_newer_point_format(survey, tmp_path):
    cloud = io.read(survey(point_format=1))
    cloud.labels[3] = 252
    io.write(tmp_path / "out.las", cloud)
    las = assert_true_header(tmp_path / "out.las")
    assert (las.point_format.id, las.classification.tolist()) == (6, cloud.labels.tolist())
    assert np.array_equal(np.rint(las.scan_angle * 0.006), cloud.attributes["scan_angle_rank"])


@pytest.mark.parametrize("labels", [[0, 259], [-1, 3], [2**40, 0]])
def test_labels_past_a_byte_take_an_extra_field(through, labels):
    back = through("out.laz", PointCloud(np.eye(3)[:2], labels, "semantickitti"))
    assert (back.labels.tolist(), back.schema) == (labels, "semantickitti")


def test_a_schema_is_noted_unless_the_file_can_come_back_as_it_was(survey, through, tmp_path):
    path = survey()
    cloud = replace(io.read(path), schema="s3dis")
    assert through("out.laz", cloud).schema == "s3dis"
    assert through("out.las", through("out.laz", cloud)[:5]).schema == "s3dis"
    io.write(tmp_path / "out.las", cloud)
    assert (tmp_path / "out.las").read_bytes() == path.read_bytes()
    with pytest.warns(NotStoredWarning, match="schema"):
        io.write(tmp_path / "out.las", cloud[:5])


def test_extra_fields_as_labels(survey):
    path = survey(extras=[("label", "u2"), ("instance", "u2"), ("guess", "u1")])
    assert io.read(path).schema == "semantickitti"
    assert np.array_equal(io.read(path).labels, laspy.read(path).label)
    assert np.array_equal(io.read(path, labels="Guess").labels, laspy.read(path).guess)
    assert io.read(survey(extras=[("label", "u2")], vlrs=[wkt_record(UTM_WKT)])).schema == "asprs"


def test_a_scaled_extra_field_has_its_meaning_in_other_formats(survey, through):
    path = survey(extras=[("amplitude", "i2", "", [5.0], [0.01])])
    assert np.array_equal(through("out.ply", io.read(path)).attributes["amplitude"], laspy.read(path).amplitude)


def test_what_las_cannot_hold(tmp_path):
    with pytest.raises(FormatError, match="too far"):
        io.write(tmp_path / "out.las", PointCloud([[0, 0.123, 0], [0, 1e12, 0]]))
    assert not list(tmp_path.iterdir())
    points = np.random.default_rng(0).uniform(0, 100, (50, 3)) + 4e6
    with pytest.warns(NotStoredWarning, match="rounds X, Y, Z to steps of 1e-07"):
        io.write(tmp_path / "out.las", PointCloud(points))
    assert np.abs(laspy.read(tmp_path / "out.las").xyz - points).max() < 6e-8


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_laz_of_several_chunks_also_works_in_a_forked_child(survey, tmp_path):
    path = survey("in.laz", 0, count=60_000)

    script = f"""if True:
        import multiprocessing, laspy
        from sgpc import io
        laspy.read({str(path)!r})  # Starts the threads of lazrs.
        copy = lambda: io.write_batches({str(tmp_path / "out.laz")!r}, io.read_batches({str(path)!r}, 7000))
        child = multiprocessing.get_context("fork").Process(target=copy, daemon=True)
        child.start()
        child.join(30)"""
    subprocess.run([sys.executable, "-c", script], check=True)
    assert laspy.read(tmp_path / "out.laz").points == laspy.read(path).points


def test_las_1_5_comes_back_and_keeps_its_times_true(survey, through, tmp_path):
    path = patched(patched(survey(point_format=6, version="1.5"), 6, "H", 0x51), 391, "H", 1400)
    cloud = io.read(path)
    io.write(tmp_path / "same.las", cloud)
    assert (tmp_path / "same.las").read_bytes() == path.read_bytes()
    cloud.attributes["gps_time"] = np.arange(10.0)
    for part in (cloud[2:5], through("part.ply", cloud[2:5])):
        io.write(tmp_path / "part.laz", part)
        header = assert_true_header(tmp_path / "part.laz").header
        assert (header.min_gps_time, header.max_gps_time, header.gps_time_offset) == (2, 4, 1400)


@pytest.mark.parametrize("chunk_size", [0, 50_000, 2**32 - 1])
@pytest.mark.parametrize("item_version", [1, 2])
def test_laz_without_chunks(survey, made, chunk_size, item_version):
    las = survey("in.las", 1, 300)
    data = survey("in.laz", 1, 300).read_bytes()
    start, laszip = struct.unpack_from("<I", data, 96)[0], data.index(b"laszip encoded") + 52
    record = bytearray(data[laszip:start])
    record[38] = record[44] = item_version
    compressor = lazrs.LasZipCompressor(file := BytesIO(), lazrs.LazVlr(bytes(record)))
    compressor.compress_many(laspy.read(las).points.array.tobytes())
    compressor.done()
    stream = file.getvalue()[8 : struct.unpack_from("<Q", file.getvalue())[0]]
    record[0], record[12:16] = 1, struct.pack("<I", chunk_size)
    assert np.array_equal(io.read(made("old.laz", data[:laszip] + record + stream)).points, io.read(las).points)


@pytest.mark.parametrize(
    ("keys", "unit", "name"),
    [
        ({1024: 1, 3072: 25832}, "metre", "ETRS89 / UTM zone 32N"),
        ({1024: 1, 3072: 26910, 3076: 9003}, "US survey foot", "NAD83 / UTM zone 10N"),
        ({1024: 1, 3072: 26910, 4096: 5703}, "metre", "NAD83 / UTM zone 10N + NAVD88 height"),
    ],
)
def test_geotiff_keys_become_wkt_in_the_newer_formats(survey, tmp_path, keys, unit, name):
    cloud = io.read(survey(point_format=1, vlrs=[geotiff_record(keys)]))
    cloud.labels[0] = 200
    io.write(tmp_path / "out.las", cloud)
    header = laspy.read(tmp_path / "out.las").header
    system = header.parse_crs()
    assert (header.point_format.id, header.global_encoding.wkt) == (6, True)
    assert (system.name, system.axis_info[0].unit_name) == (name, unit)
    assert origins.same_crs(cloud.source, io.read(tmp_path / "out.las").source)


def test_a_system_that_only_keys_can_state_keeps_the_older_format(survey, through, tmp_path):
    cloud = io.read(survey(point_format=1, vlrs=[geotiff_record({1024: 1, 3072: 32767, 3075: 1})]))
    cloud.labels[0] = 200
    assert np.array_equal(through("out.las", cloud).labels, cloud.labels)
    las = laspy.read(tmp_path / "out.las")
    assert (las.point_format.id, list(las.classification)) == (1, [1, *cloud.labels[1:]])


def test_the_crs_is_carried_to_another_cloud(survey, through):
    source = io.read(survey(vlrs=[geotiff_record({1024: 1, 3072: 32610})])).source
    other = io.read(survey(vlrs=[geotiff_record({1024: 1, 3072: 32611})])).source
    for name in ("a.laz", "a.ply"):
        back = through(name, PointCloud(np.eye(3), source=origins.essentials(source))).source
        assert (origins.crs_of(back), origins.crs_name(back)) == ("EPSG:32610", "WGS 84 / UTM zone 10N (EPSG:32610)")
        assert [origins.same_crs(back, each) for each in (source, other, None)] == [True, False, False]


@pytest.mark.parametrize(("kind", "scales"), [("i2", [0.5]), ("u4", None), ("f4", None)])
def test_an_extra_fields_no_data_value_is_nan_in_other_formats(tmp_path, through, kind, scales):
    header = laspy.LasHeader(point_format=6)
    header.add_extra_dim(laspy.ExtraBytesParams("depth", kind, "", scales and [0.0], scales, no_data=[999]))
    las = laspy.LasData(header, laspy.ScaleAwarePointRecord.zeros(2, header=header))
    las.points.array["depth"] = [999, 8]
    las.write(tmp_path / "in.las")
    cloud = io.read(tmp_path / "in.las")
    assert np.array_equal(through("a.csv", cloud).attributes["depth"], [np.nan, 4 if scales else 8], equal_nan=True)
    assert through("a.laz", cloud).attributes["depth"].tolist() == [999, 8]


def test_a_part_has_neither_the_wholes_index_nor_its_ranges(survey, tmp_path):
    path = survey(point_format=6, extras=[("echo", "u2")], evlrs=[laspy.VLR("LAStools", 30, "", b"index")])
    io.write(tmp_path / "out.las", io.read(path)[:3])
    for las, has_them in ((laspy.read(path), True), (laspy.read(tmp_path / "out.las"), False)):
        assert (bool(las.evlrs), las.vlrs[0].extra_bytes_structs[0].max is not None) == (has_them, has_them)


@pytest.mark.parametrize("name", ["ScanAngleRank", "scan_angle"])
def test_scan_angles_in_degrees(through, name):
    degrees = np.array([-170.5, 0.25, 33.0])
    back = through("a.las", PointCloud(np.eye(3), attributes={name: degrees})).attributes
    assert back["scan_angle"] * 0.006 == pytest.approx(degrees, abs=0.003)
    assert np.array_equal(back["scan_angle_degrees"], degrees)


@pytest.mark.parametrize("name", ["bit_fields", "classification_flags", "header", "points", "x", "pt_src_id", "2nd"])
def test_a_field_whose_name_laspy_or_pdal_would_trip_over(tmp_path, name):
    io.write(tmp_path / "a.las", PointCloud(np.eye(3), attributes={name: np.full(3, 7.5)}))
    las = laspy.read(tmp_path / "a.las")
    (own,) = las.point_format.extra_dimension_names
    assert (las.xyz.tolist(), list(las[own]), own[0].isalpha()) == (np.eye(3).tolist(), [7.5] * 3, True)


def test_missed_shots_are_left_out_and_counted(through):
    cloud = PointCloud([[1, 2, 3], [np.nan] * 3, [0, 0, 0], [4, np.inf, 6]], [1, 2, 3, 4], shape=(2, 2))
    with pytest.warns(NotStoredWarning, match="2 such rows"):
        back = through("a.las", cloud)
    assert (back.points.tolist(), back.labels.tolist(), back.shape) == ([[1, 2, 3], [0, 0, 0]], [1, 3], None)


@pytest.mark.parametrize("others", [[-2000, -5], [-1, 2000], [30, 2000]])
def test_an_intensity_of_pts_has_one_level_whatever_else_the_file_holds(made, through, others):
    rows = "".join(f"1.5 2.5 3.5 {value}\n" for value in (100, *others))
    assert through("a.las", io.read(made("a.pts", "3\n" + rows))).attributes["intensity"][0] == 2148

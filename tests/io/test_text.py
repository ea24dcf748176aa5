import csv

import numpy as np
import pytest

from sgpc import FormatError, NotStoredWarning, PointCloud, io

POINTS = [[1.5, 2.25, 3.0], [-1234.5, 5.0, 6.0]]


@pytest.mark.parametrize(
    "content",
    [
        "1.5 2.25 3\n-1234.5 5 6",
        "  1.5\t2.25\t3\r\n\r\n  -1234.5\t5\t6\r\n",
        "1.5, 2.25, 3\r-1.2345E+03, +5, 6\r",
        "\ufeffX,Y,Z\n1.5,2.25,3\n-1234.5,5,6\n,,\n",
        "1,5;2,25;3,0\n-1234,5;5;6\n",
        "1,5 2,25 3,0\n-1234,5 5 6\n",
        "x;y;z\n1,5;2,25;3\n-1.234,5;5;6\n",
        'x,y,z\n"1,5","2,25","3"\n"-1234,5","5","6"\n',
        'x,y,z\n1.5,2.25,3\n"-1,234.5",5,6\n',
        "Site 7 of 12,,\n,,\nZ [m],Y [m],X [m],\n3,2.25,1.5,\n6,5,-1234.5,\n",
        "Easting|Northing|Elevation\nm|m|m\n1.5|2.25|3\n\N{MINUS SIGN}1234.5|5|6\n",
        "//X,Y,Z\n2\n1.5,2.25,3\n-1234.5,5,6\n",
        "# a note\n# x y z\n1.5 2.25 3\n# another\n-1234.5 5 6\n",
        "x,y,z\n1.5,2.25,3\nx,y,z\n-1234.5,5,6\n",
        ",x,y,z\n,1.5,2.25,3\n,-1234.5,5,6\n",
        "Scan 2024 01 05\n1.5 2.25 3\n-1234.5 5 6\n",
        "X (m) Y (m) Z (m)\n1.5 2.25 3\n-1234.5 5 6\n",
        "sep=;\nx;y;z\n1.5;2.25;3\n-1234.5;5;6\n",
        "1\n1.5 2.25 3\n1\n-1234.5 5 6\n",
        "1,,\n1.5,2.25,3\n1,,\n-1234.5,5,6\n",
    ],
)
def test_text_as_people_save_it(made, through, assert_same, content):
    cloud = io.read(made("in.CSV", content))
    assert (cloud.points.tolist(), cloud.attributes) == (POINTS, {})
    assert_same(through("out.csv", cloud), cloud)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("x,y,z\n1,2,3\n4,5\n", "line 3 has 2 columns"),
        ("x,y,z\n1,2\n4,5,6\n", "line 2 has 2 columns"),
        ("1 2\n4 5 6\n7 8 9\n", "columns"),
        ("x,y,z\n1,2,3\n4,five,6\n", "line 3 has 'five'"),
        ("x,y,z\n1,5,2,25,3,0\n", "6 columns"),
        ("x;y;z\n1,5;2.25;3\n", "line 2 has '2.25'"),
        ("x\ty\tz\n1,234\t5\t6\n", "decimal comma or a thousands separator"),
        ("a,b,c\n1,2,3\n", "state the columns"),
        ("1,5.5,6.5,7.5\n2,5.5,6.5,7.5\n3,5.5,6.5,7.5\n", "point numbers"),
        ("3\n1 2 3\n", "says 3 points, but it holds 1"),
        ("", "no rows"),
        ("ncols 3\nnrows 1\n1 2 3\n", "raster"),
        ("x,y,z,v\n1,2,3,0.5\n1,2,3,0.5\n1,2,3,O.5\n", "line 4 has 'O.5'"),
        ("x,y,z\n#VALUE!,2,3\n4,5,6\n", "line 2 has '#VALUE!'"),
        ("x,y,z\n1,2,3\n0x4,5,6\n", "line 3 has '0x4'"),
        ("x,y,z\n1,2,3\n+-4,5,6\n", "line 3 has '\\+-4'"),
        ("x,y,z\n1,2,3\n4 4,5,6\n", "line 3 has '4 4'"),
        ("x,y,z\n1,2,3\n4,5,6,7\n", "line 3 has 4 columns"),
        ("x,y,z,Intensity\n1,2,3,12\n1,2,3,#DIV/0!\n", "line 3 has '#DIV/0!' .* column Intensity"),
        ("id,x,y,z\nP1,1,2,3\nP2,1,2,3\nTotal,2,4,6\n", "last row starts with 'Total'"),
        ("x,y,z,ring\n1,2,3,1\n1,2,3,2\n1,2,3,1O\n", "line 4 has '1O'"),
        ("1 2 3 40\n" * 30_000 + "1 2 3 4?\n", "line 30001 has '4\\?'"),
        ('x,y,z,note\n1,2,3,"6 inch\n4,5,6,pipe\n', "line 2 has a quote"),
        ("Dear reader\n", "no rows"),
        ("x,y,z\n1,2,3\n".encode("utf-16"), "UTF-8"),
    ],
    ids=lambda text: text[:40],
)
def test_faults_are_named(made, content, message):
    with pytest.raises(FormatError, match=message):
        io.read(made("in.csv", content))


@pytest.mark.parametrize(("separator", "mark"), [(",", "."), (";", ","), ("\t", "."), (" ", ","), ("|", ".")])
@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
def test_a_long_table_in_mixed_spellings(made, separator, mark, newline):
    rng = np.random.default_rng(0)
    forms = ["{!r}", "{:+.4f}", "{:.3E}", '"{:.2f}"', " {:.0f} ", "{:.60f}" if newline == "\r" else "nan"]
    cells = [
        forms[n].format(v)
        for n, v in zip(rng.integers(6, size=36_000), rng.normal(0, 99, 36_000).tolist(), strict=True)
    ]
    rows = [separator.join(cells[at : at + 3]).replace(".", mark) for at in range(0, len(cells), 3)]
    lines = [separator.join("xyz"), *rows[:9000], "", "# café", *rows[9000:]]
    cloud = io.read(made("in.txt", newline.join(lines)))
    assert np.array_equal(cloud.points.ravel(), [float(cell.strip('"')) for cell in cells], equal_nan=True)
    assert b"# caf" in cloud.source.header


def test_a_layout_names_and_types_the_columns(made):
    cloud = io.read(made("in.txt", "Nr Hoch Rechts H\n1 20.5 10.5 3\n"), layout="id:u2, y, x, z")
    assert (cloud.points.tolist(), cloud.attributes["id"].dtype) == ([[10.5, 20.5, 3]], np.uint16)


def test_padded_labels_and_colours_are_numbers(made):
    cloud = io.read(made("in.csv", "x,y,z,class,red,id\n1,2,3,06,012,07\n1,2,3,02,255,09\n"))
    assert (cloud.labels.tolist(), cloud.attributes["red"].tolist()) == ([6, 2], [12, 255])


def test_types_labels_and_degrees(made):
    content = "lat,lon,alt,Class,t,v\n47.5,8.5,400,2,1714506077250967979,\n47.6,8.6,401,6,1714506077250967980,0.5\n"
    cloud = io.read(made("in.csv", content))
    assert (cloud.points[0].tolist(), cloud.unit, cloud.labels.tolist()) == ([8.5, 47.5, 400], "deg", [2, 6])
    assert cloud.attributes["t"].tolist() == [1714506077250967979, 1714506077250967980]
    assert np.array_equal(cloud.attributes["v"], [np.nan, 0.5], equal_nan=True)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.csv", 'Job 12\r\nPoint;E;N;H;Code\r\n007;1,5;2,5;3,5;"oak; old"\r\n008;4,5;5,5;6,5;\r\n'),
        ("a.pts", "2\n1.5 2.5 3.5 -1613 52 70 64\n4.5 5.5 6.5 602 1 2 3\n"),
        ("a.xyz", "# by me\n1.5 2.5 3.5 0.25 7\n"),
    ],
)
def test_a_tidy_file_comes_back_as_it_was(made, tmp_path, name, content):
    io.write(tmp_path / f"out{name}", io.read(made(name, content)))
    assert (tmp_path / f"out{name}").read_bytes() == content.encode()


def test_words_keep_their_numbers_through_a_long_table(made, tmp_path):
    kinds = ["oak tree", '"a,b"', "", "7", "née", *(f"p{number}" for number in range(30_000))]
    rows = [f"{kinds[number % 5 if number % 2 else number]},1.5,2.5,{number}\n" for number in range(30_000)]
    names = "kind,x,y,z\n"
    cloud = io.read(made("in.csv", "".join([names, *rows[:500], names, "# a,1,2,3\n", *rows[500:]])))
    assert cloud.attributes["kind"][:8].tolist() == [0, 1, 2, 3, 4, 0, 5, 2]
    io.write(tmp_path / "out.csv", cloud)
    assert (tmp_path / "out.csv").read_text("utf-8").replace(".0\n", "\n") == "".join(["# a,1,2,3\n", names, *rows])


def test_words_that_another_format_cannot_hold_are_named(made, through):
    with pytest.warns(NotStoredWarning, match="words of code"):
        assert through("out.ply", io.read(made("in.csv", "x,y,z,code\n1,2,3,oak\n"))).attributes["code"] == [0]


def test_text_stays_text_in_a_spreadsheet(made, through, tmp_path):
    names = ["=SUM(A1)", "@a", "-b", 'c,"d"']
    back = through("out.csv", PointCloud(np.eye(3), attributes={name: np.arange(3) for name in names}))
    assert next(csv.reader((tmp_path / "out.csv").open()))[3:] == ["'=SUM(A1)", "'@a", "'-b", 'c,"d"']
    assert list(back.attributes) == names
    through("out.csv", io.read(made("in.csv", "=title\nx,y,z,note\n1,2,3,=1+1\n")))
    assert (tmp_path / "out.csv").read_text() == "'=title\nx,y,z,note\n1,2,3,'=1+1\n"


def test_columns_with_no_names_get_some_once_one_is_dropped(made, through):
    cloud = io.read(made("in.xyz", "1.5 2 3 4 5\n")).without("column_4")
    assert list(through("out.xyz", cloud).attributes) == ["column_5"]


def test_every_float_survives(through):
    bits = np.random.default_rng(0).integers(2**64, size=(3000, 3), dtype=np.uint64).view(np.float64)
    points = np.vstack([bits[np.isfinite(bits).all(axis=1)], [[-0.0, np.inf, 1e-5], [1e16, 9.999e15, 5e-324]]])
    assert through("out.xyz", PointCloud(points)).points.tobytes() == points.tobytes()


@pytest.mark.parametrize(
    "header",
    [
        "Point_0,Point_1,Point_2",
        "Position[0],Position[1],Position[2]",
        "X_coord,Y_coord,Z_coord",
        "field.x,field.y,field.z",
        "x_m,y_m,depth_m",
        "Rechtswert,Hochwert,Höhe",
        "lon_deg,lat_deg,ele",
    ],
)
def test_other_names_of_the_axes(made, header):
    cloud = io.read(made("in.csv", f"col_0,{header}\n9,1.5,2.5,3.5\n"))
    assert (cloud.points.tolist(), cloud.unit) == ([[1.5, 2.5, 3.5]], "deg" if "lat" in header else None)


@pytest.mark.parametrize("separator", [",", " "])
@pytest.mark.parametrize("names", [["#7", "#8"], ["A", "%B"], ["//a", "5"]])
def test_a_name_that_starts_as_a_comment_does_is_a_point(made, separator, names):
    rows = f"{names[0]},1.5,2,3\n# moved,4,5,6\n{names[1]},7.5,8,9\n"
    for top, layout in (("name,x,y,z\n", None), ("", "name,x,y,z")):
        cloud = io.read(made("in.txt", (top + rows).replace(",", separator)), layout=layout)
        assert cloud.points[:, 0].tolist() == [1.5, 7.5]


def test_a_point_that_is_commented_out_stays_out(made):
    assert len(io.read(made("in.csv", "x,y,z,v\n1.5,2,3,4\n#5.5,6,7,8\n"))) == 1


def test_words_may_start_far_down_a_column_of_names(made, tmp_path):
    content = "x,y,z,code\n" + "1,2,3,40\n" * 40_000 + "1,2,3,kerb\n"
    io.write(tmp_path / "out.csv", io.read(made("in.csv", content)))
    assert (tmp_path / "out.csv").read_text() == content


def test_numbers_padded_with_zeros_keep_their_values_and_their_zeros(made, tmp_path):
    content = "x,y,z,ring\n1,2,3,31\n1,2,3,07\n1,2,3,00\n"
    cloud = io.read(made("in.csv", content))
    io.write(tmp_path / "out.csv", cloud)
    assert (cloud.attributes["ring"].tolist(), (tmp_path / "out.csv").read_text()) == ([31, 7, 0], content)


@pytest.mark.parametrize(
    "leading",
    [
        lambda n, rng: np.c_[n // 8, n % 8],
        lambda n, rng: rng.permutation(n),
        lambda n, rng: rng.integers(256, size=(len(n), 3)),
        lambda n, rng: 1_700_000_000.5 + n // 4,
        lambda n, rng: n * 0.05,
    ],
    ids=["row and column", "point numbers", "colour", "seconds since 1970", "seconds"],
)
def test_columns_that_may_precede_the_coordinates_need_a_layout(tmp_path, leading):
    rng = np.random.default_rng(0)
    table = np.c_[leading(np.arange(40), rng), rng.uniform(0, 50, (40, 3))]
    np.savetxt(tmp_path / "a.xyz", table, "%.3f")
    np.save(tmp_path / "a.npy", table)
    for name in ("a.xyz", "a.npy"):
        with pytest.raises(FormatError, match="state a layout"):
            io.read(tmp_path / name)
        cloud = io.read(tmp_path / name, layout="a," * (table.shape[1] - 3) + "x,y,z")
        assert cloud.points == pytest.approx(table[:, -3:], abs=1e-3)


def test_a_raster_and_voxels_with_normals_need_no_layout(tmp_path):
    rng, cells = np.random.default_rng(0), np.column_stack(np.divmod(np.arange(60), 6))
    for table in (np.c_[cells, rng.uniform(0, 50, (60, 2))], np.c_[cells, cells[:, 1], rng.uniform(-1, 1, (60, 3))]):
        np.savetxt(tmp_path / "a.xyz", table)
        assert np.array_equal(io.read(tmp_path / "a.xyz").points, table[:, :3])


def test_in_a_folder_text_is_a_cloud_only_if_something_says_so(made, tmp_path):
    log, named = made("gps.txt", "47.1 8.2 400.5\n47.2 8.3 401.5\n"), made("site.txt", "x y z\n1 2 3\n")
    assert (io.find_clouds(tmp_path), io.find_clouds(tmp_path, "y,x,z")) == ([named], [log, named])

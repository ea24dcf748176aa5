"""Text keeps the digits that it had."""

from decimal import Decimal

import numpy as np
import pytest

import sgpc
from sgpc import io

TOPS = {
    "a.csv": "x y z t\n",
    "a.ply": "ply\nformat ascii 1.0\nelement vertex {count}\n{properties}end_header\n",
    "a.pcd": "FIELDS x y z t\nSIZE {size} {size} {size} {size}\nPOINTS {count}\nDATA ascii\n",
}


def text_file(made, name, rows, size=4):
    properties = "".join(f"property {'float' if size == 4 else 'double'} {field}\n" for field in "xyzt")
    top = TOPS[name].format(count=len(rows), properties=properties, size=size)
    return made(name, top + "".join(" ".join(row) + "\n" for row in rows))


@pytest.mark.parametrize("name", TOPS)
@pytest.mark.parametrize("size", [4, 8])
@pytest.mark.parametrize(("whole", "decimals"), [(6, 3), (3, 9), (10, 9), (19, 0), (23, 0), (1, 22)])
def test_every_digit_comes_back(made, tmp_path, name, size, whole, decimals):
    rng = np.random.default_rng(whole)

    def number():
        digits = "".join(map(str, [1, *rng.integers(10, size=whole + decimals - 1)]))
        return f"{digits[:whole]}.{digits[whole:]}".rstrip(".")

    rows = [[number() if whole < 19 else "1.5", "2.5", "3.5", number()] for _ in range(20)]
    path, out = text_file(made, name, rows, size), tmp_path / f"out{name[1:]}"
    io.write(out, sgpc.decode(sgpc.encode(io.read(path), tolerance=0))[::-1])
    written = [line.split() for line in out.read_text().splitlines()[-20:]]
    assert [list(map(Decimal, row)) for row in written] == [list(map(Decimal, row)) for row in rows[::-1]]
    assert ("float" in out.read_text() or "SIZE 4 4 4" in out.read_text()) == (size == 4 and name != "a.csv")


def test_one_long_time_far_down_a_file_is_kept(made, tmp_path):
    content = "x;y;z;t\n" + "1,5;2;3;0,5\n" * 30_000 + "1,5;2;3;1714506077,250967979\n1,5;2;3;0,5\n"
    cloud = io.read(made("a.csv", content))
    assert cloud.attributes["t"][-2] == 1714506077.250967979
    io.write(tmp_path / "b.csv", cloud)
    assert (tmp_path / "b.csv").read_text() == content


def test_the_digits_survive_a_binary_format_and_gaps(made, through, tmp_path):
    cloud = io.read(made("a.csv", "x,y,z,t\n1,2,3,1714506077250967979\n1,2,3,\n"))
    io.write(tmp_path / "b.csv", through("a.pcd", cloud))
    assert (tmp_path / "b.csv").read_text().splitlines()[1:] == ["1.0,2.0,3.0,1714506077250967979", "1.0,2.0,3.0,nan"]


@pytest.mark.parametrize("name", TOPS)
@pytest.mark.parametrize("form", ["{:.6f}", "{:.8g}", "{!r}", "{:.18e}"])
def test_printed_floats_need_nothing_wider(made, name, form):
    values = np.random.default_rng(0).normal(0, 300, (200, 4)).astype(np.float32)
    cloud = io.read(text_file(made, name, [[form.format(v) for v in row] for row in values.tolist()]))
    assert (cloud.points.dtype, list(cloud.attributes)) == (np.float64 if name == "a.csv" else np.float32, ["t"])


def test_integers_past_their_declared_type(made):
    top = "ply\nformat ascii 1.0\nelement vertex 1\n" + "".join(f"property uchar {name}\n" for name in "xyzt")
    cloud = io.read(made("a.ply", top + "end_header\n1.5 2 3 70000\n"))
    assert (cloud.points.tolist(), cloud.attributes["t"].tolist()) == ([[1.5, 2, 3]], [70000])


@pytest.mark.parametrize("name", TOPS)
@pytest.mark.parametrize("form", ["{!r}", "{:g}", "{:.18e}", "{:.25g}", "{:12.3f}", "{:.0f}", "{:+.2f}"])
def test_each_cell_is_read_as_python_reads_it(made, name, form):
    rng = np.random.default_rng(0)
    values = rng.normal(size=(300, 4)) * 10.0 ** rng.integers(-30, 6, (300, 4))
    rows = [
        ["0.5"] * 4,
        ["-0"] * 4,
        ["1.5", "nan", "2.5", "nan"],
        *([form.format(value) for value in row] for row in values.tolist()),
    ]
    cloud = io.read(text_file(made, name, rows, size=8))
    assert np.c_[cloud.points, cloud.attributes["t"]].tobytes() == np.array(rows, float).tobytes()


@pytest.mark.parametrize("start", [2**23, 2**24 - 2, 1_714_506_077, 2**31 - 2, 10**11])
def test_times_have_the_remainders_of_decimal_arithmetic(made, tmp_path, start):
    rng = np.random.default_rng(0)
    fractions = [*rng.integers(10**9, size=3000), 1, 5 * 10**8, 10**9 - 1]
    times = [f"{start + n % 4}.{fraction:09}".rstrip("0") for n, fraction in enumerate(fractions)]
    content = "x,y,z,t\n" + "".join(f"1.5,2,3,{time}\n" for time in times)
    cloud = io.read(made("a.csv", content))
    assert cloud.attributes["t_remainder"].tolist() == [float(Decimal(t) - Decimal(repr(float(t)))) for t in times]
    io.write(tmp_path / "b.csv", cloud)
    assert (tmp_path / "b.csv").read_text() == content


@pytest.mark.parametrize(
    ("usual", "long"), [("1714506077.250967", "1714506077.250967979"), ("0.5", "0.12345678901234567891")]
)
def test_one_longer_number_among_many_is_kept(made, tmp_path, usual, long):
    content = "x,y,z,t\n" + "".join(f"1.5,2,3,{long if n == 1234 else usual}\n" for n in range(3000))
    io.write(tmp_path / "b.csv", io.read(made("a.csv", content)))
    assert (tmp_path / "b.csv").read_text() == content


@pytest.mark.parametrize("name", ["a.ply", "a.pcd"])
@pytest.mark.parametrize(
    "faulty", [["1", "2", "3"], ["1", "2", "true", "4"], ["1,5", "2", "3"], ["1", "null", "nan", "4"]]
)
def test_a_faulty_row_far_down_is_named(made, name, faulty):
    rows = [["1", "2", "3", "4"]] * 20_000
    with pytest.raises(sgpc.FormatError, match=f"point 20,001 is '{' '.join(faulty)}'"):
        io.read(text_file(made, name, [*rows, faulty, ["1", "2", "3", "4", "5"]]))

"""What `decode` and `inspect` take and tell."""

import array
import io
import mmap
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import sgpc

GOLDEN = Path(__file__).parents[1] / "golden" / "version-1"


def test_any_buffer_decodes(street, tmp_path):
    data = sgpc.encode(street(50))
    (path := tmp_path / "a.sgpc").write_bytes(data)
    with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as mapped:
        strided = np.frombuffer(data, np.uint8).repeat(2)[::2]
        for buffer in (bytearray(data), array.array("B", data), array.array("b", data), strided, mapped):
            assert np.array_equal(sgpc.decode(buffer).points, street(50).points)
            assert sgpc.inspect(buffer).size == len(data)


@pytest.mark.parametrize("name", ["ordered-attributes", "octree-survey"])
@pytest.mark.parametrize("method", [None, "ordered", "octree"])
def test_each_attribute_decodes_alone(name, method):
    data = (GOLDEN / f"{name}.sgpc").read_bytes()
    data = sgpc.encode(sgpc.decode(data), method=method, tolerance=0.01) if method else data
    whole = sgpc.decode(data)
    for wanted in ([], *([one] for one in whole.attributes)):
        part = sgpc.decode(data, attributes=wanted)
        assert [*part.attributes] == wanted and part.points.tobytes() == whole.points.tobytes()
        assert all(part.attributes[one].tobytes() == whole.attributes[one].tobytes() for one in wanted)
    with pytest.raises(ValueError, match="no attribute 'colour'"):
        sgpc.decode(data, attributes="colour")


@pytest.mark.parametrize("count", [0, 600, 12_000])
def test_bounds_are_those_of_the_valid_decoded_points(street, count):
    cloud = replace(street(count), source=sgpc.Source("other", b"x"))
    cloud.points[:2] = np.nan
    data = sgpc.encode(cloud, tolerance=0.1)
    points, bounds = sgpc.decode(data).points[2:], sgpc.inspect(data).bounds
    assert np.array_equal(bounds, [points.min(0), points.max(0)]) if count else bounds is None


@pytest.mark.parametrize("method", [sgpc.Ordered(), sgpc.Ordered(fast=True), sgpc.Octree(), sgpc.Octree(merge=False)])
def test_inspect_gives_the_options_back(street, method):
    assert sgpc.inspect(sgpc.encode(street(50), method=method)).options == method


def test_a_recording_of_release_0_1_goes_on_in_the_new_format(street):
    old = (GOLDEN / "recording.sgpc").read_bytes()
    with sgpc.open(file := io.BytesIO(old), "a", tolerance=0) as recorder:
        recorder.append(street())
    with sgpc.open(io.BytesIO(old)) as before, sgpc.open(io.BytesIO(file.getvalue())) as after:
        assert [after.info(index).version for index in range(len(after))] == [1] * len(before) + [2]
        assert np.array_equal(after[0].points, before[0].points) and np.array_equal(after[-1].points, street().points)


def test_a_file_of_release_0_1_splits():
    data = (GOLDEN / "octree-fine.sgpc").read_bytes()
    base, rest = sgpc.split(data, len(data) // 3)
    whole = sgpc.decode(data)
    assert len(base) <= len(data) // 3 and np.array_equal(sgpc.decode(base + rest).points, whole.points)
    assert sgpc.compare(whole, sgpc.decode(base)).max_error <= sgpc.inspect(base).tolerance


def test_a_wrong_vector_target_is_an_error(street, monkeypatch):
    monkeypatch.setenv("SGPC_VECTOR", "mmx")
    with pytest.raises(ValueError, match="SGPC_VECTOR is 'mmx'"):
        sgpc.encode(street(5))


def test_an_attribute_that_takes_no_bytes_still_has_a_size(street):
    sizes = sgpc.inspect(sgpc.encode(street(), attributes={"user_data": np.zeros(600, np.uint8)})).sizes
    assert sizes["user_data"] < 4

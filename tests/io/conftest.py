import warnings

import laspy
import numpy as np
import pytest

from sgpc import NotStoredWarning, io


@pytest.fixture
def made(tmp_path):
    """Writes bytes or text to a file and returns its path."""

    def make(name, content):
        path = tmp_path / name
        path.parent.mkdir(exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return make


@pytest.fixture
def quietly():
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", NotStoredWarning)
        yield


@pytest.fixture
def through(tmp_path):
    """Writes a cloud to a file of this name and reads it back."""

    def round_trip(name, cloud, **options):
        io.write(tmp_path / name, cloud)
        return io.read(tmp_path / name, **options)

    return round_trip


@pytest.fixture
def assert_same():
    """Bit for bit, with names and types."""

    def arrays(cloud):
        named = [("points", cloud.points), ("labels", cloud.labels), *cloud.attributes.items()]
        return [(name, v.dtype, v.shape, v.tobytes()) for name, v in named if v is not None]

    def check(a, b):
        assert [entry[:3] for entry in arrays(a)] == [entry[:3] for entry in arrays(b)]
        assert [x[0] for x, y in zip(arrays(a), arrays(b), strict=True) if x != y] == []
        assert (a.schema, a.shape, a.grid, a.unit, a.stamp) == (b.schema, b.shape, b.grid, b.unit, b.stamp)
        assert np.array_equal(a.pose, b.pose)

    return check


@pytest.fixture
def survey(tmp_path):
    """Has laspy write a file whose records are random bytes."""

    def make(name="in.las", point_format=3, count=10, extras=(), vlrs=(), evlrs=(), version=None, scale=0.01):
        header = laspy.LasHeader(point_format=point_format, version=version)
        header.scales, header.offsets = [scale, scale, 0.01], [500_000 * (scale > 1e-5), 40, 0]
        header.add_extra_dims([laspy.ExtraBytesParams(*extra) for extra in extras])
        header.vlrs.extend(vlrs)
        dtype, rng = header.point_format.dtype(), np.random.default_rng(point_format)
        records = rng.integers(256, size=count * dtype.itemsize, dtype=np.uint8).view(dtype)
        for axis in "XYZ":
            records[axis] = rng.integers(-100_000, 100_000, count)
        las = laspy.LasData(header, laspy.PackedPointRecord(records, header.point_format))
        if evlrs:
            las.evlrs = laspy.vlrs.vlrlist.VLRList(evlrs)
        las.write(tmp_path / name)
        return tmp_path / name

    return make

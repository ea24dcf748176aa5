"""Labels and attributes of every type, width and pattern."""

from dataclasses import replace
from functools import cache

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

import sgpc
from sgpc import _core
from sgpc.container.records import RecordReader, as_file
from sgpc.container.storage import in_memory
from sgpc.simulator.survey import survey

INTEGERS = ["i1", "u1", "i2", "u2", "i4", "u4", "i8", "u8"]
TYPES = [*INTEGERS, "f2", "f4", "f8", "?"]
# Names that choose a model of their own, and one that does not.
NAMES = [
    "intensity",
    "range",
    "gps_time",
    "t",
    "instance",
    "rgb",
    "ring",
    "return_number",
    "number_of_returns",
    "reflectivity",
    "other",
]
METHODS = st.sampled_from([sgpc.Ordered(), sgpc.Ordered(fast=True)])
PATTERNS = ["bits", "constant", "runs", "few", "walk", "levels", "clock", "multiples", "decimals", "range", "extremes"]


@cache
def geometry(kind):
    if kind == "scan":
        return sgpc.simulate(1, sensor="vlp16").points[:6000]
    if kind == "missed":
        return geometry("scan") * (np.random.default_rng(0).random((6000, 1)) < 0.7)
    return survey(1).points[:6000]


def column(pattern, dtype, points, rng):
    count, dtype = len(points), np.dtype(dtype)
    bits = rng.integers(0, 2 if dtype.kind == "b" else 256, count * dtype.itemsize, np.uint8).view(dtype)
    if pattern in ("bits", "constant", "runs", "few"):
        rows = {"bits": np.arange(count), "runs": np.arange(count) // 700, "few": rng.integers(0, 5, count) % count}
        return bits[rows.get(pattern, np.zeros(count, int))]
    if pattern == "extremes" and dtype.kind in "iu":
        return rng.choice(np.array([np.iinfo(dtype).min, np.iinfo(dtype).max, 0, 1], dtype), count)
    values = {
        "walk": np.cumsum(rng.normal(0, 10.0 ** rng.integers(-3, 9), count)),
        "levels": np.rint(np.abs(rng.normal(20, 15, count))),
        "clock": np.rint(np.cumsum(rng.choice([0, 1, 1, 1, 1, 1, 2, 900, -70], count)) * rng.uniform(1, 300)) + 1e9,
        "multiples": rng.integers(-100, 100, count) * float(rng.choice([2, 257, 2**40])) + 7,
        "decimals": rng.integers(0, 3000, count) / rng.choice([100, 255, 2048]),
        "range": np.rint(np.linalg.norm(points, axis=1) * 500) * rng.choice([2, 0.002]),
        "extremes": rng.choice([np.inf, -np.inf, np.nan, -0.0, 5e-324, 3.4028235e38, 1.0], count),
    }[pattern]
    with np.errstate(all="ignore"):
        values = values.astype(dtype) if dtype.kind in "fb" else values.astype(np.int64).astype(dtype)
    return np.where(rng.random(count) < rng.choice([0, 0, 0.002, 0.05]), bits, values)


@st.composite
def clouds(draw):
    rng = np.random.default_rng(draw(st.integers(0, 2**32)))
    points = geometry(draw(st.sampled_from(["scan", "missed", "survey"])))
    points = points[: draw(st.sampled_from([6000, 2100, 300, 7, 1]))]

    def field(types, widths):
        dtype, width = draw(st.sampled_from(types)), draw(st.sampled_from(widths))
        columns = [column(draw(st.sampled_from(PATTERNS)), dtype, points, rng) for _ in range(width or 1)]
        return columns[0] if width is None else np.stack(columns, axis=1)

    names = draw(st.lists(st.sampled_from(NAMES), min_size=1, max_size=4, unique=True))
    labels = field(INTEGERS, [None]) if draw(st.booleans()) else None
    return sgpc.PointCloud(points, labels, attributes={name: field(TYPES, [None, None, None, 1, 3]) for name in names})


def round_trip(cloud, **options):
    return sgpc.decode(sgpc.encode(cloud, graph=False, **options))


def assert_same(decoded, values):
    assert (decoded.dtype, decoded.shape) == (values.dtype, values.shape)
    assert decoded.tobytes() == values.tobytes()


def assert_within(decoded, values, tolerance):
    assert (decoded.dtype, decoded.shape) == (values.dtype, values.shape)
    if values.dtype.kind != "f":
        assert np.abs(decoded.astype(object) - values.astype(object)).max() <= tolerance
        return
    with np.errstate(all="ignore"):
        is_real = np.abs(values) < np.finfo(values.dtype).max
        assert_same(decoded[~is_real], values[~is_real])
        assert (np.abs(decoded[is_real].astype(np.float64) - values[is_real]) <= tolerance).all()


def bits_a_point(cloud, name, **options):
    return 8 * sgpc.inspect(sgpc.encode(cloud, graph=False, **options)).sizes[name] / len(cloud)


@settings(max_examples=100)
@given(clouds(), METHODS, st.sampled_from([0, 0.02]))
def test_labels_and_attributes_come_back_bit_for_bit(cloud, method, tolerance):
    decoded = round_trip(cloud, method=method, tolerance=tolerance)
    assert list(decoded.attributes) == list(cloud.attributes)
    for name, values in cloud.attributes.items():
        assert_same(decoded.attributes[name], values)
    if cloud.labels is not None:
        assert_same(decoded.labels, cloud.labels)


@settings(max_examples=100)
@given(clouds(), METHODS, st.sampled_from([1e-30, 1e-3, 0.5, 1, 3, 1000, 1e12, 1e300]))
def test_attributes_stay_within_their_tolerance(cloud, method, tolerance):
    limits = sgpc.Tolerance(0.02, attributes=dict.fromkeys(cloud.attributes, tolerance))
    decoded = round_trip(cloud, method=method, tolerance=limits)
    for name, values in cloud.attributes.items():
        assert_within(decoded.attributes[name], values, tolerance)


@settings(max_examples=100)
@given(arrays(st.sampled_from(TYPES), st.integers(1, 40)), st.sampled_from(NAMES), st.sampled_from([0, 0.01, 2]))
def test_any_few_values_keep_their_tolerance(values, name, tolerance):
    cloud = sgpc.PointCloud(geometry("survey")[: len(values)], attributes={name: values})
    decoded = round_trip(cloud, tolerance=sgpc.Tolerance(0.01, attributes={name: tolerance})).attributes[name]
    assert_within(decoded, values, tolerance) if tolerance else assert_same(decoded, values)


@pytest.mark.parametrize("repeats", [1, 500])
@pytest.mark.parametrize("values", [[0.1, 0.2, -np.inf, 0.4], [0.09, 0.08, 3.4028235e38, np.nan]])
def test_markers_come_back_unchanged_beside_lossy_values(values, repeats):
    values = np.tile(np.float32(values), repeats)
    cloud = sgpc.PointCloud(geometry("survey")[: len(values)], attributes={"depth": values})
    decoded = round_trip(cloud, tolerance=sgpc.Tolerance(0.01, attributes={"depth": 0.001}))
    assert_within(decoded.attributes["depth"], values, 0.001)


@pytest.mark.parametrize("name", ["rgb", "rgba"])
def test_packed_colours_are_exact_whatever_their_tolerance(name):
    colours = np.uint32([0x00FF0000, 0x000000FF, 0xFFC81020]).view(np.float32)
    cloud = sgpc.PointCloud(np.float32([[1, 1, 1], [1.001, 1, 1], [2, 1, 1]]), attributes={name: colours})
    assert_same(round_trip(cloud, tolerance=sgpc.Tolerance(0.1, attributes={name: 0.5})).attributes[name], colours)


@pytest.mark.parametrize(
    "scaled",
    [
        lambda levels: (levels / 100).astype(np.float32),
        lambda levels: levels.astype(np.float32) * np.float32(0.002),
        lambda levels: levels / 2048,
        lambda levels: (levels * 257).astype(np.uint16),
    ],
)
def test_values_on_a_grid_cost_what_integers_do(scaled):
    points = geometry("scan")
    levels = column("levels", "i8", points, np.random.default_rng(5)) % 100
    plain, other = (sgpc.PointCloud(points, attributes={"a": values}) for values in (levels, scaled(levels)))
    assert bits_a_point(other, "a") < bits_a_point(plain, "a") + 0.05


def test_a_ring_and_a_range_cost_what_they_add_to_the_geometry():
    cloud = sgpc.simulate(2, sensor="vlp16")
    x, y, z = cloud.points.astype(np.float64).T
    rings = np.rint(np.degrees(np.arctan2(z, np.hypot(x, y))) / 2 + 7.5).astype(np.uint16)
    millimetres = np.rint(1000 * np.linalg.norm(cloud.points, axis=1)).astype(np.uint32)
    cloud = replace(cloud, attributes={"ring": rings, "range": millimetres})
    assert bits_a_point(cloud, "ring", tolerance=0.005) < 0.1
    assert bits_a_point(cloud, "range", tolerance=0.005) < np.log2(11)  # 5 mm either way.


def test_a_steady_clock_costs_nearly_nothing():
    points = np.cumsum(np.random.default_rng(0).normal(0.1, 0.3, (30_000, 3)), axis=0)
    cloud = sgpc.PointCloud(points, attributes={"gps_time": 3e8 + np.arange(len(points)) / 141_000})
    assert bits_a_point(cloud, "gps_time") < 0.15


def test_a_swept_beam_costs_little_beyond_its_depths():
    rng, count = np.random.default_rng(0), 20_000
    angles = 0.3 * np.abs(np.arange(count) % 1000 - 500) / 500
    depths = rng.uniform(975, 1000, count)  # Trees, at 11.3 bits a height.
    across = depths * np.tan(angles)
    numbers = np.rint(100 * np.c_[0.8 * across, 0.6 * across + np.arange(count) / 1000, 1000 - depths])
    grid = sgpc.cloud.Grid((0.01,) * 3, (5e5, 4e6, 0.0))
    times = 3e8 + np.arange(count) / 1e5
    cloud = sgpc.PointCloud(numbers * grid.scale + grid.offset, attributes={"gps_time": times}, grid=grid)
    assert_same(round_trip(cloud).points, cloud.points)
    assert bits_a_point(cloud, "points") < 11.3 + 5


def test_beams_from_the_origin_cost_little_beyond_their_ranges():
    rng, turns = np.random.default_rng(0), np.arange(20_000) / 2000
    azimuths, elevations = 1.2 * np.sin(7 * turns), 0.3 * np.sin(9 * turns)  # A rosette, which has no rings.
    directions = np.c_[np.cos(azimuths), np.sin(azimuths), np.tan(elevations)]
    points = (rng.uniform(20, 40, (len(turns), 1)) * directions).astype(np.float32)  # 10 bits a range.
    data = sgpc.encode(points, tolerance=0.02, graph=False)
    assert np.linalg.norm(sgpc.decode(data).points - points, axis=1).max() <= 0.02
    assert 8 * len(data) / len(points) < 10 + 6


@cache
def firings(rings=16, count=900):
    """A spinning sensor in a round room, firing after firing: the points, and each row's firing and ring."""
    firing, ring = np.divmod(np.arange(rings * count), rings)
    azimuths, elevations = -2 * np.pi * firing / count, np.radians(2.0 * ring - rings + 1)
    directions = np.c_[np.cos(azimuths), np.sin(azimuths), np.tan(elevations)] * np.cos(elevations)[:, None]
    ranges = 9 + 6 * np.sin(3 * azimuths) + np.random.default_rng(0).normal(0, 0.02, len(ring))
    return (ranges[:, None] * directions).astype(np.float32), firing, ring


def cost_of(points, attributes, **options):
    """The bits a row of each attribute, once all are seen to come back."""
    data = sgpc.encode(sgpc.PointCloud(points, attributes=attributes), graph=False, tolerance=0.005, **options)
    decoded = sgpc.decode(data)
    for name, values in attributes.items():
        assert_same(decoded.attributes[name], values)
    return {name: 8 * sgpc.inspect(data).sizes.get(name, 0) / len(points) for name in attributes}


@pytest.mark.parametrize("fast", [False, True])
@pytest.mark.parametrize(
    "stamp",
    [
        lambda seconds: (seconds - 0.1).astype(np.float32),
        lambda seconds: 1.7e9 + seconds,
        lambda seconds: np.rint(1e9 * seconds).astype(np.uint32),
        lambda seconds: np.rint(1e9 * seconds).astype(np.int64) + 1_700_000_000 * 10**9,
    ],
)
def test_a_time_that_follows_the_firing_and_the_laser_is_nearly_free_under_any_name(stamp, fast):
    points, firing, ring = firings()
    rng = np.random.default_rng(1)
    is_kept = rng.random(len(points)) < 0.9
    packet_delays = 1e-6 * rng.integers(0, 2, firing.max() // 24 + 1)
    seconds = 55.296e-6 * firing + packet_delays[firing // 24] + 2.304e-6 * rng.permutation(16)[ring]
    costs = cost_of(points[is_kept], {"other": stamp(seconds[is_kept])}, method=sgpc.Ordered(fast=fast))
    assert costs["other"] < 0.4


def test_a_time_that_is_shifted_ring_by_ring_is_stored_once_a_firing():
    points, firing, ring = firings()
    stamps = (100_000 * np.arange(900) + np.random.default_rng(2).integers(0, 4096, 900)).astype(np.uint32)
    shifted = stamps[(firing + 6 * (ring % 4)) % 900]
    assert cost_of(points, {"other": shifted})["other"] < 16 / 16  # Twelve bits of jitter, for 16 rows.


def test_a_reflectivity_costs_little_beyond_its_intensity():
    points = firings()[0]
    signal = np.random.default_rng(3).integers(20, 200, len(points)).astype(np.uint16)
    product = np.rint(0.1 * signal * np.sum(points.astype(np.float64) ** 2, axis=1)).astype(np.uint16)
    assert cost_of(points, {"first": signal, "second": product})["second"] < 2.5  # Of about 10 on its own.


def test_a_clock_that_ticks_more_coarsely_than_its_floats_costs_only_its_ticks():
    cloud = survey(1)[:20_000]
    ticks = np.cumsum(np.random.default_rng(4).choice([62, 63, 67, 68], len(cloud)))
    cloud = replace(cloud, attributes={"gps_time": 529_034.7095063275 + 40.00001e-9 * ticks})
    assert bits_a_point(cloud, "gps_time") < 2 + 0.7


@cache
def paletted_colours():
    """Red, green and blue of a smooth picture with 200 colours."""
    points, firing, ring = firings()
    rng = np.random.default_rng(5)
    shades = np.linspace(20, 220, 200)[:, None] + rng.integers(-20, 21, (200, 3))
    shades = shades[np.argsort(shades @ [2, 5, 1])].astype(np.uint8)
    return shades[np.rint(100 + 90 * np.sin(firing / 40 + ring / 9) + rng.normal(0, 2, len(points))).astype(int)]


@pytest.mark.parametrize("is_packed", [False, True])
def test_few_colours_cost_one_index(is_packed):
    colours = paletted_colours()
    packed = {"rgb": (colours.astype(np.uint32) @ np.uint32([1 << 16, 1 << 8, 1])).view(np.float32)}
    attributes = packed if is_packed else dict(zip(["red", "green", "blue"], colours.T, strict=True))
    assert sum(cost_of(firings()[0], attributes).values()) < 4.5  # The noise alone takes 3.


@pytest.mark.parametrize("has_palette", [False, True])
def test_any_one_attribute_decodes_without_the_others(has_palette):
    points, _, ring = firings()
    rng = np.random.default_rng(6)
    noisy = rng.integers(0, 200, (len(points), 1)) + rng.integers(0, 20, (len(points), 3))
    colours = paletted_colours() if has_palette else noisy.astype(np.uint8)
    attributes = {"zeros": 0 * ring, "shade": colours[:, 0] // 2, "ring": ring}
    attributes |= dict(zip(["red", "green", "blue"], colours.T, strict=True))
    data = sgpc.encode(sgpc.PointCloud(points, attributes=attributes), tolerance=0.005, graph=False)
    for name, values in attributes.items():
        decoded = sgpc.decode(data, attributes=[name]).attributes
        assert list(decoded) == [name]
        assert_same(decoded[name], values)


def test_constant_fields_of_a_small_cloud_take_a_few_bytes():
    points = firings()[0][:100]
    costs = cost_of(points, {"zeros": np.zeros(100, np.uint16), "sevens": np.full(100, 7, np.uint8)})
    assert costs["zeros"] * 100 / 8 <= 1
    assert costs["sevens"] * 100 / 8 <= 3


@pytest.mark.parametrize("is_matrix", [False, True])
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_a_normals_third_component_is_nearly_free(is_matrix, dtype):
    points = firings()[0]
    vectors = points + np.random.default_rng(7).normal(0, 0.3, points.shape)
    normals = (vectors / np.linalg.norm(vectors, axis=1, keepdims=True)).astype(dtype)[:, ::-1]
    normals[::500] = np.nan

    def as_attributes(values):
        return {"n": values} if is_matrix else dict(zip("abc", values.T, strict=True))

    unit, longer = (sum(cost_of(points, as_attributes(values)).values()) for values in (normals, 2 * normals))
    assert unit < 0.8 * longer
    if not is_matrix:
        data = sgpc.encode(sgpc.PointCloud(points, attributes=as_attributes(normals)), graph=False)
        assert_same(sgpc.decode(data, attributes=["c"]).attributes["c"], normals[:, 2].copy())


@pytest.mark.parametrize(
    ("part", "change", "words"),
    [
        ("labels", lambda part: part + b"\0", "after their last field"),
        ("attribute a", lambda part: part + b"\0", "after its last field"),
        ("attribute a", lambda part: b"\1" + part[1:], "mask"),  # The first attribute has none before it.
    ],
)
def test_a_part_that_no_encoder_writes_is_refused(part, change, words):
    points, _, ring = firings()
    reader = RecordReader(in_memory(sgpc.encode(points[:300], ring[:300], attributes={"a": ring[:300]}, graph=False)))
    frame, chunk, _ = (reader.load(entry) for entry in reader.walk())
    parts = _core.chunk_parts(frame, chunk.body, False)
    parts[part] = change(parts[part])
    with pytest.raises(sgpc.CorruptError, match=words):
        sgpc.decode(as_file([frame, chunk._replace(body=_core.chunk_body(list(parts.values())))]))

"""Clouds whose labels and attributes reach the forms of docs/format/columns.md that the other cases do not."""

from dataclasses import replace

import numpy as np
from clouds import random, scan, tile, wandering_beams

import sgpc


def round_room(rings=16, firings=200):
    """A spinning sensor's shots, firing after firing: the points, and each row's firing and ring."""
    firing, ring = np.divmod(np.arange(rings * firings), rings)
    azimuths, elevations = -2 * np.pi * firing / firings, np.radians(2.0 * ring - rings + 1)
    directions = np.c_[np.cos(azimuths), np.sin(azimuths), np.tan(elevations)] * np.cos(elevations)[:, None]
    ranges = 9 + 6 * np.sin(3 * azimuths) + random().normal(0, 0.02, len(ring))
    return (ranges[:, None] * directions).astype(np.float32), firing, ring


def line(count):
    """Points that cost next to nothing, and are no scan."""
    return np.arange(count)[:, None] * [1, 2, 0] + 1000


def driver_fields():
    """Fields that follow from the shot. A missed shot holds 0 in those that are measured."""
    rng, (points, firing, ring) = random(), round_room(16, 270)
    points[rng.random(len(points)) < 0.05] = 0
    ranges = np.linalg.norm(points, axis=1)
    signal = rng.integers(20, 200, len(points)) * (ranges > 0)
    stamps = 100_000 * np.arange(firing.max() + 20) + rng.integers(0, 4096, firing.max() + 20)
    seconds = 55.296e-6 * firing + 2.304e-6 * rng.permutation(16)[ring]
    attributes = {
        "ring": ring.astype(np.uint16),
        "staggered time": stamps[firing + 6 * (ring % 4)].astype(np.uint32),
        "float32 time": (seconds - 0.01).astype(np.float32),
        "float64 time": 1.7e9 + seconds,
        "millimetres": np.rint(1000 * ranges).astype(np.uint32) + 900 * (np.arange(len(points)) % 499 == 0),
        "signal": signal.astype(np.uint16),
        "reflectivity": np.rint(0.1 * signal * ranges**2 * rng.normal(1, 0.01, len(points))).astype(np.uint16),
        "ambient": (signal + rng.integers(0, 4, len(points)) * (ranges > 0)).astype(np.uint16),
    }
    return sgpc.PointCloud(points, attributes=attributes)


def packet():
    """A few firings, whose rings are too short for a plane."""
    points, firing, ring = round_room(32, 900)
    levels = random().integers(0, 200, 32)[ring] + firing * (ring % 5) + random().integers(0, 2, len(ring))
    return sgpc.PointCloud(points, attributes={"intensity": levels.astype(np.uint16)})[: 32 * 24]


def missed_without_rings():
    rng, points = random(), wandering_beams()
    is_shot = rng.random(len(points)) < 0.7
    attributes = {
        "intensity": (rng.integers(90, 110, len(points)) * is_shot).astype(np.uint8),
        "tag": (rng.integers(1, 4, len(points)) * is_shot).astype(np.uint8),
    }
    return sgpc.PointCloud(points * is_shot[:, None], attributes=attributes)


def number_forms(count=1200):
    """Floats on each kind of grid."""
    rng = random()
    walk = rng.normal(0, 30, count).cumsum()
    steps = np.rint(walk)
    attributes = {
        "widened": walk.astype(np.float32).astype(np.float64),
        "quotient": (steps / 255).astype(np.float32),
        "product": steps * 0.004,
        "fixed point": steps / 2048,
        "no normals": np.float32(steps[:, None] // [50, 70, 90]),
        "zeros": np.zeros(count, np.uint8),
    }
    return sgpc.PointCloud(line(count), attributes=attributes)


def wide_amounts(count=4200):
    """Integers whose low bits are noise, and that a plane's 32 bits do not hold. Fewer rows would be plain columns."""
    walk = random().normal(0, 1, count).cumsum()
    attributes = {
        "noisy": np.rint(walk * 2**14).astype(np.int32),
        "wide": np.rint(walk * 2**16).astype(np.int64) + 2**50 * np.where(np.arange(count) == 700, 5, 1),
    }
    return sgpc.PointCloud(line(count), attributes=attributes)


def plain_columns(count=40):
    """So few rows that each field is one column, under the predictor that it is named after."""
    rng, rows = random(), np.arange(count)
    attributes = {
        "usual": rng.integers(-9, 9, count),
        "previous": rng.integers(-9, 9, count).cumsum(),
        "lagged": rng.integers(0, 9000, 5)[rows % 5],
        "stepped": rng.integers(0, 9000, 3)[rows % 3].cumsum(),
        "extremes": rng.integers(-(2**63), 2**63, count),
    }
    return sgpc.PointCloud(line(count), attributes=attributes)


def normals(count=400):
    vectors = random().normal(0, 0.05, (count, 3)).cumsum(axis=0) + 0.1
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
    attributes = dict(zip(("nx", "ny", "nz"), vectors.astype(np.float32).T, strict=True))
    return sgpc.PointCloud(line(count), attributes=attributes | {"direction": vectors[:, ::-1].round(5)})


def palette():
    """A smooth picture in 100 colours, as three attributes and packed in one."""
    rng, (points, firing, ring) = random(), round_room()
    shades = np.linspace(20, 220, 100)[:, None] + rng.integers(-20, 21, (100, 3))
    shades = shades[np.argsort(shades @ [2, 5, 1])].astype(np.uint8)
    colours = shades[np.rint(50 + 40 * np.sin(firing / 20 + ring / 9) + rng.normal(0, 1, len(points))).astype(int)]
    packed = colours.astype(np.uint32) @ np.uint32([1 << 16, 1 << 8, 1])
    return sgpc.PointCloud(points, attributes=dict(zip(("red", "green", "blue"), colours.T, strict=True), rgb=packed))


def swept_survey(count=6000):
    """A tile that the mirror leaves at both ends of each line, with up to 7 returns and a clock that ticks coarsely."""
    rng = random()
    totals = rng.choice(np.arange(1, 8), count, p=[0.88, *[0.02] * 6])
    shots = np.repeat(np.arange(count), totals)[:count]
    lines, along = np.divmod(shots, 400)
    pulses = shots + 3000 * lines + 20 * (shots // 777)
    ticks = np.rint(pulses * 65.3 + rng.integers(0, 3, count)[shots])
    is_outward = lines % 2 == 0
    attributes = {
        "return_number": (np.arange(count) - np.searchsorted(shots, shots) + 1).astype(np.uint8),
        "number_of_returns": totals[shots].astype(np.uint8),
        "gps_time": 529_034.7095063275 + 40.00001e-9 * ticks,
        "scan_angle": (np.where(is_outward, along, 400 - along) / 23.7).astype(np.int16),
        "spinning angle": (along / 9.3).astype(np.int16),
    }
    grid = sgpc.Grid((0.01,) * 3, (5e5, 4e6, 0.0))
    points = (
        np.c_[np.where(is_outward, along, 400 - along) * 30, shots // 4, np.zeros(count)] * grid.scale + grid.offset
    )
    return sgpc.PointCloud(points, attributes=attributes, grid=grid)


def flight_lines_in_turn(count=3000):
    """Times of three flight lines, as in a survey that was sorted by place and has lost its grid."""
    flight = np.repeat(random().integers(0, 3, count // 10), 10)
    pulses = np.arange(count) + 5_000_000 * flight**2
    return sgpc.PointCloud(line(count), attributes={"gps_time": 3e8 + pulses / 141_000})


def without_a_clock():
    """A survey whose times are cut to hundredths of a second."""
    cloud = tile(0.05).without("red", "green", "blue", "intensity")
    return replace(cloud, attributes=cloud.attributes | {"gps_time": cloud.attributes["gps_time"].round(2)})


def many_rows(count):
    """A raster of runs has more lanes from 32,768 rows on, and again from 65,536."""
    return sgpc.PointCloud(line(count) // 50, (np.arange(count) // 37 % 3).astype(np.uint8))


def many_rings():
    """More lanes than the lane coder has states, and one channel that is the base of another."""
    rows, columns = np.indices((80, 60)).reshape(2, -1)
    points = np.c_[(columns - 29.5) / 60, (rows - 39.5) / 60, np.ones(len(rows))].astype(np.float32)
    noise = random().normal(0, 1, (2, len(rows)))
    levels = 100 + 80 * np.sin(columns / 7) * np.sin(rows / 5) + 6 * noise[0]
    attributes = {"green": levels.astype(np.uint8), "red": (levels + noise[1]).astype(np.uint8)}
    return sgpc.PointCloud(points, attributes=attributes, shape=(80, 60))


def field_cases():
    """Each is a cloud and its tolerance."""
    yield "driver-fields", (driver_fields(), 0.01)
    yield "packet", (packet(), 0.01)
    yield "missed-without-rings", (missed_without_rings(), 0.05)
    yield "number-forms", (number_forms(), None)
    yield "wide-amounts", (wide_amounts(), None)
    yield "plain-columns", (plain_columns(), None)
    yield "normals", (normals(), None)
    yield "palette", (palette(), 0.05)
    yield "swept-survey", (swept_survey(), None)
    yield "flight-lines-in-turn", (flight_lines_in_turn(), None)
    yield "without-a-clock", (without_a_clock(), None)
    yield "without-times", (without_a_clock().without("gps_time"), None)
    yield "32-lanes", (many_rows(33_000), None)
    yield "64-lanes", (many_rows(66_000), None)
    yield "80-lanes", (many_rings(), 0.01)
    # An exact scan is a field with estimates, which each kind of number rounds in its own way.
    points = scan(columns=100).points
    yield "estimated-float16", (sgpc.PointCloud(points.astype(np.float16)), 0)
    yield "estimated-widened", (sgpc.PointCloud(points.astype(np.float64)), 0)
    yield "estimated-steps", (sgpc.PointCloud(4 * np.rint(250 * points).astype(np.int32)), 0)

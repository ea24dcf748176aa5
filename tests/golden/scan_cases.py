"""Clouds that reach the forms of scans and images which `ordered_cases` leave out."""

from dataclasses import replace

import numpy as np
from clouds import bare, random, scan

import sgpc


def few_lasers(count, columns, **changes):
    return scan(columns=columns, elevations=tuple(np.linspace(-3, -15, count)), **changes)


def as_a_driver_computes(to_metres, angle_type):
    """Eight lasers beside the axis, from whole ranges of 4 mm and azimuths in hundredths of a degree."""
    firings, lasers = np.indices((300, 8)).reshape(2, -1)
    units = np.rint(1500 + 900 * np.sign(np.sin(firings / 5)) + 40 * lasers + random().normal(0, 2, len(lasers)))
    ranges = to_metres(units).astype(np.float64)
    ticks = -120 * firings + (firings % 7 == 0) - 3 * lasers + 12 * (np.arange(len(lasers)) % 500 == 9)
    azimuths = np.radians(ticks / 100).astype(angle_type).astype(float)
    elevations = np.radians(2.0 * lasers - 9)
    levels = (ranges * np.cos(elevations) + 0.025j) * np.exp(1j * azimuths)
    points = np.column_stack([levels.real, levels.imag, ranges * np.sin(elevations)])
    return sgpc.PointCloud(points.astype(np.float32), attributes={"ring": lasers.astype(np.uint8)})


def with_returns(cloud, counts):
    """Each shot's returns one after the other. Half of the later ones repeat the first."""
    rows = np.repeat(np.arange(len(cloud)), counts)
    is_later = np.r_[False, rows[1:] == rows[:-1]]
    repeated = cloud[rows]
    stretch = 1 + is_later * random().choice([0, 0, 1e-7, 0.25], len(rows))
    return replace(repeated, points=repeated.points * stretch.astype(np.float32)[:, None])


def with_shots_off_their_beams(cloud):
    """Single shots are turned aside, and the end of the sweep is tilted a little."""
    points = cloud.points.copy()
    points[::41] += random().normal(0, 0.03, points[::41].shape)
    points[len(points) * 3 // 4 :, 2] *= 1.003
    return replace(cloud, points=points)


def from_straight_ahead(cloud):
    """As in KITTI: the sweep begins behind the sensor, but each ring is listed from half a turn later."""
    is_first_half = cloud.attributes["time"] < 0.05
    return cloud.points[np.lexsort([is_first_half, -cloud.attributes["ring"].astype(int)])] * np.float32([-1, -1, 1])


def with_late_packet(cloud):
    rows = np.arange(len(cloud))
    return cloud[np.r_[rows[:1000], rows[1032:1200], rows[1000:1032], rows[1200:]]]


def image(height=64, width=80):
    """A wall and a box before a camera that looks along x, with some pixels missed."""
    lines, columns = np.indices((height, width)).reshape(2, -1)
    depths = np.where((abs(lines - 30) < 9) & (abs(columns - 20) < 12), 1.2, 2 + columns / 50).round(3)
    depths[5::37] = np.nan
    points = np.column_stack([depths, (39.5 - columns) / 70 * depths, (31.5 - lines) / 70 * depths])
    return sgpc.PointCloud(points.astype(np.float32), attributes={"intensity": (lines + columns).astype(np.uint8)})


def scan_cases():
    """Each is a cloud and its tolerance."""
    ringed = scan(columns=300).without("time", "intensity", "instance")
    shots = np.arange(len(ringed))
    in_float32 = as_a_driver_computes(lambda units: np.float32(units) * np.float32(0.004), np.float32)
    rounded = as_a_driver_computes(lambda units: np.float32(units * 0.004), np.float64)
    by_rings = few_lasers(12, 400, order="ring", clockwise=False, travel=0.8)
    two_returns = with_returns(ringed, 1 + (shots % 9 == 0))
    by_class = sgpc.Tolerance(0.05, classes={"road": 0.01})
    pixels = image()
    yield "scan-packet", (scan(columns=1800, missed="nan", max_range=25)[4000:4384], 0.01)
    yield "scan-sectors", (few_lasers(4, 1800).without("time", "instance"), 0.05)
    yield "scan-cut-rings", (from_straight_ahead(by_rings), 0.01)
    yield "scan-few-later-returns", (with_returns(ringed, 1 + (shots % 1000 == 500)), 0.02)
    yield "scan-some-later-returns", (two_returns.points, 0.02)
    yield "scan-four-returns", (with_returns(ringed, 1 + (shots % 3 > 0) + 2 * (shots % 50 == 1)), 0.05)
    yield "scan-returns-by-class", (two_returns, sgpc.Tolerance(0.05, classes={"road": 0}))
    yield "scan-by-class", (bare(ringed), by_class)
    yield "scan-offset-lasers", (in_float32.points, 0.003)
    yield "scan-corrections", (bare(with_shots_off_their_beams(ringed)), 0.005)
    yield "scan-late-packet", (with_late_packet(ringed), 0.02)
    yield "scan-exact-in-float32", (in_float32, 0)
    yield "scan-exact-rounded", (with_returns(rounded[:1600], 2), 0)
    yield "scan-exact-float64", (ringed.points[:1500].astype(np.float64), 0)
    yield "scan-integers", ((ringed.points * 1000).astype(np.int32), 10)
    yield "image", (pixels, 0.002)
    yield "image-exact", (pixels, 0)
    yield "image-without-missed", (pixels[pixels.valid], 0.002)
    yield "image-cut", (pixels[30:-50], 0.002)
    yield "image-bare", (pixels.points, 0.01)

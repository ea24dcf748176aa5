"""Small simulated clouds, of which the golden files are made."""

from dataclasses import replace

import numpy as np

import sgpc
from sgpc.simulator import SENSORS, survey

NUMBER_TYPES = ("u1", "u2", "u4", "u8", "i1", "i2", "i4", "i8", "f2", "f4", "f8")


def random():
    return np.random.default_rng(0)


def scan(sensor="vlp16", columns=200, **changes):
    return sgpc.simulate(1, sensor=replace(SENSORS[sensor], columns=columns, **changes))


def bare(cloud):
    return cloud.without(*cloud.attributes)


def tile(density=0.2):
    """A survey with the fields of a LAS file, in the order in which it was shot."""
    cloud, grid = survey(1, density=density), sgpc.Grid((0.01,) * 3, (5e5, 4e6, 0.0))
    sight = cloud.points[:, :2] / (400 - cloud.points[:, 2:])
    cloud = cloud[np.lexsort([cloud.attributes["return_number"], sight[:, 1], np.rint(sight[:, 0] * 150)])]
    pulses, green = np.cumsum(cloud.attributes["return_number"] == 1), random().integers(0, 30, len(cloud))
    colours = {name: (green + cloud.labels * 9 * at) * 256 for at, name in enumerate(("red", "green", "blue"))}
    fields = {name: values.astype(np.uint16) for name, values in colours.items()}
    fields |= {"intensity": (cloud.attributes["intensity"] * 900).astype(np.uint16), "gps_time": 1e5 + pulses / 71e3}
    points = np.rint(cloud.points / 0.01) * 0.01 + grid.offset
    return replace(cloud, points=points, attributes=cloud.attributes | fields, grid=grid, unit="m")


def with_every_kind_of_attribute(cloud):
    rng, count, ranges = random(), len(cloud), np.linalg.norm(cloud.points, axis=1)
    walk = rng.integers(-3, 4, count).cumsum() % 100
    marked = np.where(rng.random(count) < 0.02, np.float32(np.nan), walk.astype(np.float32) * np.float32(0.01))
    fields = {f"as {code}": walk.astype(code) for code in NUMBER_TYPES} | {
        "intensity": (intensity := cloud.attributes["intensity"].astype(np.uint16)),
        "range": (ranges * 250).astype(np.uint32) * 4,
        "reflectivity": (ranges**2 * intensity / 100).astype(np.uint16),
        "rgb": (walk * 0x010203).astype(np.uint32).view(np.float32),
        "normal": rng.normal(size=(count, 2)).astype(np.float16),
        "marked": marked,
        "lossy": rng.normal(size=count),
        "sparse": (walk**2 * 7 + walk % 2).astype(np.int32),
        "seen ✓": walk > 50,
        "stage": np.arange(count) // 900,
        "constant": np.full(count, -7),
    }
    return replace(cloud, attributes=cloud.attributes | fields)


def with_strays(points):
    """Stand-ins beside the sensor for some missed shots, and a few returns from far away."""
    points[np.flatnonzero(np.isnan(points[:, 0]))[::3]] = 0.001
    points[::97] *= np.linspace(20, 200, len(points[::97]), dtype=np.float32)[:, None]
    return points


def wandering_beams():
    """A sensor without rings, such as a Livox."""
    time = np.arange(3000) // 2 / 200
    azimuths, elevations = 0.5 * np.sin(3 * time), 0.2 * np.cos(2.3 * time) + np.arange(3000) % 2 * 0.3
    directions = np.column_stack([np.cos(azimuths), np.sin(azimuths), elevations])
    return (directions * random().choice([8, 20, 21], (3000, 1), p=[0.2, 0.7, 0.1])).astype(np.float32)


def jumbled(cloud):
    """Rows out of order within each packet, with the numbers that a driver made the points from."""
    x, y, _ = cloud.points.T
    fields = {"azimuth": np.arctan2(y, x), "distance": np.linalg.norm(cloud.points, axis=1)}
    rows = np.argsort(np.arange(len(cloud)) // 64 + random().random(len(cloud)))
    return replace(cloud, attributes=cloud.attributes | fields)[rows]


def depth_image():
    """A wall and a box before a pinhole camera, in few colours."""
    rows, columns = np.indices((48, 64)).reshape(2, -1)
    is_box = (abs(rows - 24) < 9) & (abs(columns - 20) < 12)
    depths = np.where(is_box, 1.2, 2 + columns / 50).round(3)
    depths[::37] = np.nan
    points = np.column_stack([(columns - 31.5) / 60 * depths, (rows - 23.5) / 60 * depths, depths])
    colours = np.where(is_box, 0xC03020, 0x010101 * (rows * 4)).astype(np.uint32)
    return sgpc.PointCloud(points.astype(np.float32), attributes={"rgb": colours}, shape=(48, 64))


def coloured_ball():
    """Voxels in no order, as floats that are whole numbers."""
    directions = random().normal(size=(3000, 3))
    points = np.rint(20 * directions / np.linalg.norm(directions, axis=1, keepdims=True)).astype(np.float32)
    colours = dict(zip(("red", "green", "blue"), (128 + 5 * points.T).astype(np.uint8), strict=True))
    return sgpc.PointCloud(points, attributes=colours)


def interleaved(cloud, lines=3):
    """As a tile of several flight lines looks once it is sorted by place."""
    line = np.arange(len(cloud)) * lines // len(cloud)
    cloud.attributes |= {"gps_time": cloud.attributes["gps_time"] + 900 * line, "point_source_id": line.astype("u2")}
    return cloud[np.argsort(np.arange(len(cloud)) - line * len(cloud) / lines, kind="stable")]

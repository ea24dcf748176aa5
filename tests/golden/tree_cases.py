"""Small simulated clouds for the forms of paths and trees that the other cases do not reach."""

from dataclasses import replace

import numpy as np
from clouds import bare, coloured_ball, random, scan

import sgpc
from sgpc.simulator.airborne import Flight, simulate_survey


def flown(rows=5000, **changes):
    """The first rows of an airborne survey, with its classes, returns and times."""
    cloud = simulate_survey(random(), Flight(**{"side": 40, **changes}))[:rows]
    return cloud.without(*set(cloud.attributes) - {"gps_time", "return_number", "number_of_returns"})


def with_uneven_pulses(cloud):
    """Each pulse is up to a third of a gap early or late, and its points lie that much along the sweep."""
    times, pulses = np.unique(cloud.attributes["gps_time"], return_inverse=True)
    gap = np.median(np.diff(times))
    delays = random().uniform(-1 / 3, 1 / 3, len(times))[pulses]
    sweep = np.median(np.diff(cloud.points, axis=0), axis=0)
    offset, scale = np.array(cloud.grid.offset), np.array(cloud.grid.scale)
    points = np.rint((cloud.points + delays[:, None] * sweep - offset) / scale) * scale + offset
    return replace(cloud, points=points, attributes=cloud.attributes | {"gps_time": times[pulses] + delays * gap})


def rosette(shots=4000, beams=4):
    """(shots, 3) float64, from beams that fire in turn while prisms sweep them over a rough wall."""
    turns = np.arange(shots // beams)[:, None] * 0.01
    aims = (0.3 * (np.exp(1j * turns) + np.exp(-0.618j * turns)) + 0.05j * np.arange(beams)).ravel()
    ranges = random().choice([8, 9, 20], len(aims), p=[0.1, 0.1, 0.8]) + random().normal(0, 0.02, len(aims))
    return np.column_stack([np.ones(len(aims)), aims.real, aims.imag]) * ranges[:, None]


def with_gaps_and_second_returns(points):
    """As from a driver that leaves out missed shots, and gives a second return a row of its own."""
    shots = np.repeat(np.arange(len(points)), random().choice(3, len(points), p=[0.15, 0.7, 0.15]))
    is_second = np.diff(shots, prepend=-1) == 0
    return points[shots] * np.where(is_second, 1.2, 1)[:, None]


def with_intensity(points):
    intensity = 2000 / np.fmax(np.linalg.norm(points, axis=1), 8)
    return sgpc.PointCloud(points, attributes={"intensity": intensity.astype(np.uint8)})


def with_missed_shots(points):
    points = points.copy()
    points[random().random(len(points)) < 0.1] = 0
    points[::400] = np.nan
    return points


def with_burst_of_noise(points):
    """Rows that follow no beam, so that beams come and go."""
    return np.insert(points, len(points) // 2, random().normal(0, 10, (400, 3)), axis=0)


def random_walk(rows=600):
    return random().normal(size=(rows, 3)).cumsum(axis=0)


def lonely_points():
    """Each lies many cells from the others, but for two."""
    points = random().uniform(-50, 50, (400, 3)).astype(np.float32)
    points[1] = points[0] + 0.004
    return points


def with_far_outliers(points):
    points[::50] *= 2**36
    return points


def path_cases():
    """Each is a cloud and its tolerance, for `ordered`."""
    far_grid = sgpc.Grid((0.001,) * 3, (0.0,) * 3)
    yield "survey-zigzag", (flown(pattern="zigzag")[np.roll(np.arange(5000), 2000)], None)  # Time steps back once.
    yield "survey-of-many-lanes", (bare(flown(33_000, side=90)), 0.8)
    yield "survey-circle", (flown(pattern="circle", height=200, side=120, pulse_rate=20_000), None)
    yield "survey-two-lasers", (flown(lasers=2, height=100, pulse_rate=20_000), None)
    yield "survey-uneven-pulses", (with_uneven_pulses(flown()), None)
    yield "survey-thinned", (flown(2000, side=200, kept=0.01), None)
    yield "survey-thinned-without-times", (bare(flown(2000, side=200, kept=0.01)), None)
    yield "survey-by-class", (flown(3000), sgpc.Tolerance(0.2, classes={2: 0.03, 6: 0}))
    yield "survey-far-on-its-grid", (sgpc.PointCloud(np.rint(random_walk() * 100 + 5e9) * 0.001, grid=far_grid), None)
    yield "rosette-with-gaps", (with_intensity(with_gaps_and_second_returns(rosette()).astype(np.float32)), 0.005)
    yield "rosette-with-missed-shots", (with_intensity(with_missed_shots(rosette().astype(np.float32))), 0.005)
    yield "rosette-with-noise", (with_burst_of_noise(rosette()), 0.005)
    yield "rosette-on-a-vehicle", (np.add(rosette(), (0.8, 0, 0.5)), 0.002)
    yield "rosette-in-the-world", (np.add(rosette(1200), (5e5, 5e6, 30)), 0.001)
    yield "rosette-exact", (rosette(2000).astype(np.float32), 0)
    yield "eight-decimals", (random_walk().round(8), None)
    yield "far-outliers", (with_far_outliers((random_walk() * 100).astype(np.int64)), None)
    yield "through-the-origin", (random_walk(300) / 50, 0.05)  # Some points round to zeros, like missed shots.
    yield "half-floats", ((random_walk(300) / 50).astype(np.float16), 0.05)
    yield "few-points", (random_walk(20).astype(np.float32), None)
    yield "shuffled-voxels", (coloured_ball(), None)


def tree_cases():
    """Each is a cloud and its tolerance, for `octree`."""
    dense = random().uniform(0, 1, (20_000, 3)) ** 3 * (4, 4, 0.3)
    yield "dense-corner", (dense.astype(np.float32), 0.15)
    yield "wide-floor", (random().permutation(np.indices((150, 150, 1)).reshape(3, -1).T.astype(np.int16)), 0)
    yield "lonely-points", (lonely_points(), 0.001)
    yield "quarter-steps", (coloured_ball().points / 4, 0.5)
    yield "half-floats", (scan().points.astype(np.float16), 0.2)
    yield "survey-flight-lines", (flown(), 0.03)
    yield "span-too-wide", (with_intensity(with_far_outliers(random_walk())), 0.01)

"""What the two networks of `octree` learn from."""

import math
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from sgpc.cloud import PointCloud
from sgpc.options import Octree
from sgpc.simulator import SENSORS, Sensor, simulate, survey
from sgpc.training.octree_losses import folding_loss, occupancy_bits
from sgpc.training.recording import Encode, Recipe
from sgpc.training.surfaces import surfaces, warped

# A coarse tree has few cells, so a cloud is coded once in each range.
SCAN_TOLERANCES = ((0.015, 0.15), (0.1, 0.3), (0.2, 0.6), (0.3, 1.0))  # Metres.
OTHER_TOLERANCES = ((1 / 6000, 1 / 400), (1 / 400, 1 / 80), (1 / 120, 1 / 40))  # Of the cloud's middle side.

# Middle sides, in metres. A scan that is smaller than a street gets finer tolerances.
SMALLEST_SCAN = 3
USUAL_STREET = 20

TILT = math.radians(1)  # The usual lean of a vehicle.

# Shares of the encodes.
WITH_LABELS = 0.4
WHOLE_SCANS = 0.6  # The other scans are thinned.
WHOLE_OTHERS = 0.4
TURNED_FREELY = 0.45  # The rest turn by right angles, since streets and walls often follow the axes.
LEANING_OTHERS = 0.3  # Every scan leans.


def _encodes(cloud: PointCloud, generator: np.random.Generator) -> Iterator[Encode]:
    """The cloud turned about z, and maybe mirrored, thinned or without labels, at random tolerances."""
    cloud = cloud[cloud.valid]
    if len(cloud) == 0:
        return
    points = cloud.points * cloud.metres_per_unit
    low, middle, high = np.percentile(points[::16], (5, 50, 95), axis=0)
    side = float(np.median(high - low)) or 1.0
    is_scan = np.abs(middle).max() < side and side > SMALLEST_SCAN
    scale = min(side / USUAL_STREET, 1) if is_scan else side
    for limits in np.multiply(SCAN_TOLERANCES if is_scan else OTHER_TOLERANCES, scale):
        rows = _thinned(cloud, generator, is_scan)
        moved = _moved(points[rows] - (0 if is_scan else middle), generator, is_scan)
        labels = cloud.labels[rows] if cloud.labels is not None and generator.random() < WITH_LABELS else None
        # Far from the origin, the codec looks for no sensor.
        turned = PointCloud(moved + (0 if is_scan else 100 * side), labels, None if labels is None else cloud.schema)
        yield Encode(turned, Octree(), float(np.exp(generator.uniform(*np.log(limits)))))


def _thinned(cloud: PointCloud, generator: np.random.Generator, is_scan: bool) -> np.ndarray:
    """Often all rows. Otherwise those of fewer lasers, a random share, or one in each voxel."""
    rows = np.arange(len(cloud))
    if generator.random() < (WHOLE_SCANS if is_scan else WHOLE_OTHERS):
        return rows
    if is_scan and "ring" in cloud.attributes:
        every = generator.choice([2, 2, 2, 3, 4])
        kept = rows[(cloud.attributes["ring"] + generator.integers(every)) % every == 0]
    elif is_scan or generator.random() < 0.5:
        kept = rows[generator.random(len(cloud)) < generator.uniform(0.1, 1)]
    else:
        points = cloud.points - cloud.points.min(0).astype(np.float64)
        voxels = (points / (points.max() or 1) * generator.uniform(40, 300)).astype(np.int64)
        rows = generator.permutation(rows)
        kept = np.sort(rows[np.unique(voxels[rows] @ [1, 1 << 10, 1 << 20], return_index=True)[1]])
    return kept if len(kept) else rows


def _moved(points: np.ndarray, generator: np.random.Generator, is_scan: bool) -> np.ndarray:
    turn = (
        generator.uniform(0, math.tau) if generator.random() < TURNED_FREELY else generator.integers(4) * math.tau / 4
    )
    lean = generator.normal(0, TILT * generator.random(), 3) * (is_scan or generator.random() < LEANING_OTHERS)
    sine, cosine = np.sin(turn + 4 * lean[2]), np.cos(turn + 4 * lean[2])
    matrix = np.array([[cosine, sine, lean[0]], [-sine, cosine, lean[1]], [0, 0, 1]])
    return points @ matrix * [generator.choice([-1, 1]), 1, 1] * generator.uniform(0.8, 1.2)


def _simulated(generator: np.random.Generator) -> PointCloud:
    """A quarter are rooms and objects, a few are surveys, and the rest are streets."""
    seed, draw = int(generator.integers(1 << 30)), generator.random()
    if draw < 0.25:
        return surfaces(generator)
    if draw < 0.28:
        return survey(seed, density=generator.uniform(1, 8))
    sensor = Sensor.random(generator) if draw < 0.5 else SENSORS["hdl32" if draw < 0.6 else "hdl64"]
    varied = replace(sensor, travel=generator.uniform(0, 1.2), dropout=generator.choice([0.005, 0.02, 0.06]))
    scan = simulate(seed, sensor=replace(varied, range_noise=generator.uniform(0.008, 0.025)))
    return replace(scan, points=warped(scan.points, generator, generator.uniform(0, 0.04), (1.5, 15)))


RECIPE = Recipe(
    networks=("occupancy", "folding"),
    losses={"occupancy": occupancy_bits, "folding": folding_loss},
    encodes=_encodes,
    simulate=_simulated,
    keep_one_in=2,
    simulated_shares=3,
)

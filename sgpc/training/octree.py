"""What the two networks of `octree` learn from."""

import math
from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import torch
from torch import Tensor

from sgpc.cloud import PointCloud
from sgpc.options import Octree
from sgpc.simulator import SENSORS, Sensor, simulate, survey
from sgpc.training.recording import Encode, Recipe
from sgpc.training.surfaces import surfaces, warped

# The outputs of csrc/methods/octree/proposals.lanes.cpp.
SET_SIZES = (1, 2, 4, 8, 16)
DENSITY = 3 * sum(SET_SIZES)  # The output after the sets' points: log2 of the expected number of points.
BIASES = (-0.25, 1.75)  # A cell gets the set for its expected number of points, times 2 to a power in this range.

# A coarse tree has few cells, so a cloud is coded once in each range.
SCAN_TOLERANCES = ((0.015, 0.15), (0.1, 0.3), (0.2, 0.6), (0.3, 1.0))  # Metres.
OTHER_TOLERANCES = ((1 / 6000, 1 / 400), (1 / 400, 1 / 80), (1 / 120, 1 / 40))  # Of the cloud's middle side.

# Middle sides, in metres. A scan that is smaller than a street gets finer tolerances.
SMALLEST_SCAN = 3
USUAL_STREET = 20

TILT = math.radians(1)  # The usual lean of a vehicle.


def _terms_of_logits() -> Tensor:
    """By occupancy and output: whether it counts toward its child's logit, as in occupancy.lanes.cpp."""
    children = np.arange(256)[:, None] >> np.arange(8) & 1
    earlier = children.cumsum(1) - children
    after_sibling = children[:, np.tril_indices(8, -1)[1]]
    terms = [np.ones_like(children), after_sibling, earlier[:, 1:7] == 0, earlier[:, 2:] > 1]
    return torch.tensor(np.hstack(terms), dtype=torch.float32)


TERMS = _terms_of_logits()
CHILD_OF_OUTPUT = torch.eye(8)[np.r_[:8, np.tril_indices(8, -1)[0], 1:7, 2:8]]


def occupancy_bits(outputs: Tensor, targets: Tensor) -> Tensor:
    """`targets` are occupancies."""
    occupancy = targets[:, 0].long()
    logits = (outputs * TERMS.to(outputs)[occupancy]) @ CHILD_OF_OUTPUT.to(outputs) * math.log(2)
    children = occupancy[:, None] >> torch.arange(8, device=targets.device) & 1
    losses = torch.nn.functional.binary_cross_entropy_with_logits(logits, children.to(outputs), reduction="none")
    certain = losses[:, 7] * (occupancy == 128)  # If no other child exists, the last one does.
    return (losses.sum() - certain.sum()) / (len(targets) * math.log(2))


def folding_loss(outputs: Tensor, targets: Tensor) -> Tensor:
    """Each cell's share of the Chamfer distance, in cell widths, and the error of its expected number of points.

    `targets` are the number of points in the cell, then 16 of them, with a byte each for x, y and z.
    """
    counts, density = targets[:, 0], outputs[:, DENSITY]
    shifts = torch.arange(0, 24, 8, device=targets.device)[:, None]
    members = ((targets[:, None, 1:].int() >> shifts & 255) + 0.5) / 256 - 0.5
    levels = (density.detach() + torch.empty_like(density).uniform_(*BIASES)).floor().clamp(0, len(SET_SIZES) - 1)
    order = levels.argsort()
    lengths = torch.bincount(levels.long(), minlength=len(SET_SIZES)).tolist()
    chamfer = outputs.new_zeros(())
    for size, rows, own_outputs in zip(SET_SIZES, order.split(lengths), outputs[order].split(lengths), strict=True):
        points = own_outputs[:, 3 * (size - 1) : 3 * (2 * size - 1)].unflatten(1, (size, 3)).transpose(1, 2) / 4
        chamfer = chamfer + _chamfer(points, members[rows], counts[rows])
    return chamfer / len(targets) + 0.1 * (density - counts.log2()).square().mean()


def _chamfer(points: Tensor, members: Tensor, counts: Tensor) -> Tensor:
    """Summed over cells. Both sets are (cells, 3, N)."""
    size = points.shape[2]
    with torch.no_grad():
        x, y, z = (points[:, axis, :, None] - members[:, axis, None] for axis in range(3))
        squares = x * x + y * y + z * z
        to_point, to_member = torch.min(squares, 1).indices, torch.min(squares, 2).indices
    forward = _mean_length(members - points.gather(2, to_point[:, None].expand(-1, 3, -1)))
    backward = _mean_length(points - members.gather(2, to_member[:, None].expand(-1, 3, -1)))
    outside = (points.abs() - 0.5).clamp(min=0).sum(1).mean(1)
    # The root keeps the few cells next to the sensor from drowning the rest.
    return ((counts * forward + size * (backward + outside)) / (counts + size) ** 0.3).sum()


def _mean_length(offsets: Tensor) -> Tensor:
    return (offsets.square().sum(1) + 1e-6).sqrt().mean(1)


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
        labels = cloud.labels[rows] if cloud.labels is not None and generator.random() < 0.4 else None
        # Far from the origin, the codec looks for no sensor.
        turned = PointCloud(moved + (0 if is_scan else 100 * side), labels, None if labels is None else cloud.schema)
        yield Encode(turned, Octree(), float(np.exp(generator.uniform(*np.log(limits)))))


def _thinned(cloud: PointCloud, generator: np.random.Generator, is_scan: bool) -> np.ndarray:
    """Often all rows. Otherwise those of fewer lasers, a random share, or one in each voxel."""
    rows = np.arange(len(cloud))
    if generator.random() < (0.6 if is_scan else 0.4):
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
    # Streets and walls often follow the axes.
    turn = generator.uniform(0, math.tau) if generator.random() < 0.45 else generator.integers(4) * math.tau / 4
    lean = generator.normal(0, TILT * generator.random(), 3) * (is_scan or generator.random() < 0.3)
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

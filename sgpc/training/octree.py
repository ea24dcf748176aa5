"""What the two networks of `octree` learn from."""

import math
from dataclasses import replace
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from sgpc.api import encode
from sgpc.cloud import PointCloud
from sgpc.options import Octree
from sgpc.tolerance import middle_side
from sgpc.training.codec_networks import Role
from sgpc.training.ordered import thinned

SET_SIZES = (1, 2, 4, 8, 16)
DENSITY = 3 * sum(SET_SIZES)  # The output after the sets' points: log2 of the expected number of points.
MEMBERS = 16  # Recorded for each cell.
GENEROSITY = (-0.5, 2.0)  # A cell gets the set for its expected number of points, times 2 to a power in this range.
SCAN_TOLERANCES = (0.03, 0.6)  # Metres.
OTHER_TOLERANCES = (1 / 1500, 1 / 60)  # Of the middle side.


def occupancy_bits(outputs: Tensor, targets: Tensor) -> Tensor:
    """Child i is coded by the output at heap position 1, then the bits of the children before it."""
    children = torch.arange(8, device=targets.device)
    bits = targets.long() >> children & 1
    nodes = (256 + (bits << 7 - children).sum(1, keepdim=True)) >> 8 - children
    logits = outputs.gather(1, nodes) * math.log(2)
    losses = torch.nn.functional.binary_cross_entropy_with_logits(logits, bits.to(outputs), reduction="none")
    return (losses * (nodes != 128)).sum(1).mean() / math.log(2)  # If no other child exists, the last one does.


def folding_loss(outputs: Tensor, targets: Tensor) -> Tensor:
    """Each cell's share of the Chamfer distance, in cell widths, and the error of its expected number of points."""
    counts, density = targets[:, 0].float(), outputs[:, DENSITY]
    shifts = torch.arange(0, 24, 8, device=targets.device)[:, None]
    members = ((targets[:, None, 1:] >> shifts & 255) + 0.5) / 256 - 0.5
    levels = (density.detach() + torch.empty_like(density).uniform_(*GENEROSITY)).floor().clamp(0, len(SET_SIZES) - 1)
    sizes = (2**levels).long()[:, None]
    picks = torch.arange(SET_SIZES[-1], device=targets.device) % sizes + sizes - 1
    proposed = outputs[:, :DENSITY].view(len(outputs), -1, 3).transpose(1, 2) / 4
    points = proposed.gather(2, picks[:, None].expand(-1, 3, -1))
    with torch.no_grad():
        squares = (points.transpose(1, 2) @ members) * -2 + points.square().sum(1)[..., None]
        to_point, to_member = squares.argmin(1), (squares + members.square().sum(1)[:, None]).argmin(2)
    forward = _lengths(members - points.gather(2, to_point[:, None].expand(-1, 3, -1)))
    backward = _lengths(points - members.gather(2, to_member[:, None].expand(-1, 3, -1)))
    outside = (points.abs() - 0.5).clamp(min=0).sum(1).mean(1)
    # The roots keep the few cells next to the sensor from drowning the rest.
    chamfer = (counts * forward + sizes[:, 0] * (backward + outside)) / (counts + sizes[:, 0]) ** 0.3
    return chamfer.mean() + 0.1 * (density - counts.log2()).square().mean()


def _lengths(offsets: Tensor) -> Tensor:
    return (offsets.square().sum(1) + 1e-6).sqrt().mean(1)


def _encode(cloud: PointCloud, model: Path, generator: np.random.Generator) -> bytes:
    """The cloud turned about z, maybe mirrored, thinned or without labels, at a random tolerance."""
    metres = cloud.metres_per_unit
    is_scan = bool(np.abs(np.nanmedian(cloud.points[::50] * metres, axis=0)).max() < 10 and middle_side(cloud) > 12)
    if is_scan and generator.random() < 0.25:
        cloud = thinned(cloud, generator)
    cloud = cloud[cloud.valid]
    points = (cloud.points - (0 if is_scan else cloud.points[0] + [0, 0, -500])) * metres
    angle = generator.uniform(0, 2 * np.pi) if generator.random() < 0.4 else generator.integers(4) * np.pi / 2
    sine, cosine = np.sin(angle), np.cos(angle)
    points = points @ np.array([[cosine, sine, 0], [-sine, cosine, 0], [0, 0, 1]]) * [generator.choice([-1, 1]), 1, 1]
    labels = cloud.labels if generator.random() < 0.4 else None
    turned = replace(cloud, points=points, labels=labels, attributes={}, grid=None, unit=None, source=None)
    limits = SCAN_TOLERANCES if is_scan else np.multiply(OTHER_TOLERANCES, middle_side(turned) or 1)
    tolerance = float(np.exp(generator.uniform(*np.log(limits))))
    return encode(turned, method=Octree(model=model), tolerance=tolerance, graph=False, threads=1)


ROLES = {
    "occupancy": Role((256, 128, 128, 128, 256), 1, occupancy_bits, _encode, keep_one_in=1, most_at_once=12_000),
    "folding": Role((152, 128, 128, 96), 1 + MEMBERS, folding_loss, _encode, keep_one_in=1, most_at_once=12_000),
}

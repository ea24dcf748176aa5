"""The losses of the two networks of `octree`."""

import math

import numpy as np
import torch
from torch import Tensor

# The outputs of csrc/methods/octree/proposals.lanes.cpp.
SET_SIZES = (1, 2, 4, 8, 16)
DENSITY = 3 * sum(SET_SIZES)  # The output after the sets' points: log2 of the expected number of points.
BIASES = (-0.25, 1.75)  # A cell gets the set for its expected number of points, times 2 to a power in this range.
DENSITY_WEIGHT = 0.1
CROWDING_EXPONENT = 0.3  # It keeps the few full cells next to the sensor from drowning the rest.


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
    return chamfer / len(targets) + DENSITY_WEIGHT * (density - counts.log2()).square().mean()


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
    return ((counts * forward + size * (backward + outside)) / (counts + size) ** CROWDING_EXPONENT).sum()


def _mean_length(offsets: Tensor) -> Tensor:
    return (offsets.square().sum(1) + 1e-6).sqrt().mean(1)

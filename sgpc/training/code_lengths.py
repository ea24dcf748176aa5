"""The mean bits that the lane coder would spend, given a network's outputs and what the codec recorded with them."""

import math

import torch
from torch import Tensor

# Those of csrc/entropy/mixture.hpp.
SCALES_IN_SUPPORT = 8
BEND = 0.28125
LEAST_PROBABILITY = 2**-20  # About what a value outside every component gets.


def mixture_bits(outputs: Tensor, targets: Tensor) -> Tensor:
    """`targets` are the value less each component's centre, then the unit."""
    components = targets.shape[1] - 1
    logits, log_scales, shifts = outputs.T[: 3 * components].contiguous().view(3, components, -1)
    distances, units = targets.T.contiguous().split(components)
    weights = _power_of_two(logits.clamp(min=-24))
    slopes = (1 / SCALES_IN_SUPPORT) / (units * _power_of_two(log_scales.clamp(-12, 16)))
    # By symmetry, on the side where floats are precise.
    middles = (distances * slopes - shifts / SCALES_IN_SUPPORT).abs()
    near, far = middles - slopes / 2, middles + slopes / 2
    beyond_near = _tail(near.abs())
    masses = torch.where(near < 0, 2 - beyond_near, beyond_near) - _tail(far)
    return -torch.log2((weights * masses).sum(0) / (2 * weights.sum(0)) + LEAST_PROBABILITY).mean()


def flag_bits(outputs: Tensor, targets: Tensor) -> Tensor:
    """`targets` are 0 or 1 for each of the first outputs, or -1 where it is not coded."""
    logits = outputs[:, : targets.shape[1]] * math.log(2)
    losses = torch.nn.functional.binary_cross_entropy_with_logits(logits, targets.clamp(min=0), reduction="none")
    return (losses * (targets >= 0)).sum() / (len(targets) * math.log(2))


def _power_of_two(logs: Tensor) -> Tensor:
    """As `from_log` in csrc/entropy/vector.hpp: straight between whole numbers."""
    whole = logs.detach().floor()
    return torch.exp2(whole) * (logs - (whole - 1))


def _tail(distances: Tensor) -> Tensor:
    base = (1 + BEND**2) - (distances.clamp(max=0.75) + BEND).square()
    return base.square().square().square()

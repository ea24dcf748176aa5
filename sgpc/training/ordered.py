"""What the three networks of `ordered` learn from."""

import math
from dataclasses import replace
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from sgpc.api import encode
from sgpc.cloud import PointCloud
from sgpc.codecs.ordered.tracks import find_tracks
from sgpc.options import Ordered
from sgpc.training.codec_networks import Role

TOLERANCES = (0.004, 0.12)  # Metres.


def mixture_bits(outputs: Tensor, targets: Tensor) -> Tensor:
    """The mean code length under csrc/entropy/mixture.hpp, whose logits are in base 2."""
    components = targets.shape[1] - 1
    weights, log_scales, shifts = outputs.T[: 3 * components].contiguous().view(3, components, -1) * math.log(2)
    distances, base = targets.T.contiguous().float().split(components)
    log_scales = (log_scales + base * (math.log(2) / 4096)).clamp(-5 * math.log(2), 14 * math.log(2))
    sharpness = math.log(2) * torch.exp(-log_scales)
    middles = (distances * sharpness - shifts).abs()  # By symmetry, on the side where floats are precise.
    masses = torch.sigmoid(sharpness / 2 - middles) - torch.sigmoid(-sharpness / 2 - middles)
    return -torch.log2((weights.softmax(0) * masses).sum(0) + 2**-26).mean()


def level_bits(outputs: Tensor, targets: Tensor) -> Tensor:
    """The mean code length under csrc/codecs/columns/levels.cpp, whose logits are in base 2."""
    return torch.nn.functional.cross_entropy(outputs * math.log(2), targets[:, 0].long()) / math.log(2)


def _tolerance(cloud: PointCloud, generator: np.random.Generator) -> float:
    return float(np.exp(generator.uniform(*np.log(TOLERANCES))) / cloud.metres_per_unit[2])


def thinned(cloud: PointCloud, generator: np.random.Generator) -> PointCloud:
    """The scan of a sensor with fewer lasers, which shoot less often."""
    layout = find_tracks(cloud.points.astype(np.float64), cloud.valid, None, 1.0).layout
    tracks = np.repeat(np.arange(len(layout.ranks)), np.diff(layout.starts))
    kept = (tracks % generator.integers(2, 5) == 0) & (layout.slots % generator.integers(1, 3) == 0)
    return cloud[np.flatnonzero(kept) if layout.order is None else np.sort(layout.order[kept])]


def _encode_ranges(cloud: PointCloud, model: Path, generator: np.random.Generator) -> bytes:
    cloud = thinned(cloud, generator) if generator.random() < 0.35 else cloud
    tolerance = _tolerance(cloud, generator)
    return encode(cloud.points, method=Ordered(model=model), tolerance=tolerance, graph=False, threads=1)


def _encode_columns(cloud: PointCloud, model: Path, generator: np.random.Generator) -> bytes:
    is_exact = cloud.unit == "deg" or generator.random() < (0.6 if cloud.unit else 0.1)
    tolerance = 0 if is_exact else _tolerance(cloud, generator)
    return encode(replace(cloud, source=None), method=Ordered(model=model), tolerance=tolerance, graph=False, threads=1)


def _encode_levels(cloud: PointCloud, model: Path, generator: np.random.Generator) -> bytes:
    cloud = replace(cloud, source=None, labels=cloud.labels if generator.random() < 0.7 else None)
    tolerance = _tolerance(cloud, generator) / 2
    return encode(cloud, method=Ordered(model=model), tolerance=tolerance, graph=False, threads=1)


ROLES = {
    "ranges": Role((64, 64, 64, 16), 6, mixture_bits, _encode_ranges, keep_one_in=4),
    "columns": Role(
        (64, 32, 32, 16), 5, mixture_bits, _encode_columns, keep_one_in=4, adaptation=40, most_at_once=40_000
    ),
    "levels": Role((192, 64, 64, 64), 1, level_bits, _encode_levels, keep_one_in=2),
}

"""Samples for the codec's networks: what they see while the codec encodes a user's clouds."""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import cycle
from pathlib import Path
from typing import NamedTuple

import numpy as np
from torch import Tensor

from sgpc.cloud import PointCloud
from sgpc.frames.encoder import recorded_samples
from sgpc.models.store import Weights
from sgpc.options import Octree, Ordered
from sgpc.progress import progress
from sgpc.training.clouds import read_cloud

SMALL = "_small"  # Ends the name of a network's small size.
MOST_POINTS = 320_000  # Of one cloud at a time.
MOST_READ = 6 * MOST_POINTS  # Of one file.
MOST_FILES = 256  # Of one folder. They stay in memory.
SAMPLES_PER_ENCODE = 8192  # At most, for each network, so that a few large clouds do not outweigh the rest.

Source = Callable[[np.random.Generator], PointCloud]
Loss = Callable[[Tensor, Tensor], Tensor]  # Of outputs and targets.


class Encode(NamedTuple):
    cloud: PointCloud
    method: Ordered | Octree
    tolerance: float


@dataclass(frozen=True)
class Recipe:
    """How the networks of one method learn."""

    networks: tuple[str, ...]
    losses: Mapping[str, Loss]  # By the names that the codec gives them.
    encodes: Callable[[PointCloud, np.random.Generator], Iterable[Encode]]  # Of one cloud, varied at random.
    simulate: Source
    keep_one_in: int = 4  # One in this many of the coded values is recorded.
    simulated_shares: int = 1  # How many paths the simulator counts as.


class Samples(NamedTuple):
    loss: str
    widths: Sequence[int]
    inputs: np.ndarray  # (N, widths[0]) int8
    targets: np.ndarray  # (N, T) float32


def record(
    recipe: Recipe,
    weights: Weights,
    groups: Sequence[list[Path]],
    simulated: bool,
    networks: Sequence[str],
    wanted: int,
) -> dict[str, Samples]:
    """Up to `wanted` samples for each size of each of `networks`. One that few clouds use gets fewer.

    Each group of files gives an equal share.
    """
    generator = np.random.default_rng(0)
    sources = [*map(_file_source, groups), *[recipe.simulate] * (simulated * recipe.simulated_shares)]
    draws = max(math.ceil(wanted / SAMPLES_PER_ENCODE), len(sources))
    share = math.ceil(wanted / draws)
    found: dict[str, list[Samples]] = {}
    with progress("sampling", draws) as show:
        for draw in range(draws):
            for encode in recipe.encodes(sources[draw % len(sources)](generator), generator):
                for name, recorded in recorded_samples(*encode, weights, recipe.keep_one_in).items():
                    samples = Samples(*recorded)
                    if name.removesuffix(SMALL) in networks and len(samples.inputs):
                        rows = generator.permutation(len(samples.inputs))[:share]
                        kept = samples._replace(inputs=samples.inputs[rows], targets=samples.targets[rows])
                        found.setdefault(name, []).append(kept)
            show(draw + 1)
    return {name: _joined(parts) for name, parts in sorted(found.items())}


def _joined(parts: list[Samples]) -> Samples:
    inputs = np.concatenate([part.inputs for part in parts])
    return parts[0]._replace(inputs=inputs, targets=np.concatenate([part.targets for part in parts]))


def _file_source(files: list[Path]) -> Source:
    """Each file in turn; of a large one, a run of rows."""
    turns = cycle(np.random.default_rng(0).permutation(len(files))[:MOST_FILES])

    @cache
    def read(index: int) -> PointCloud:
        return read_cloud(files[index], MOST_READ)

    def draw(generator: np.random.Generator) -> PointCloud:
        cloud = read(next(turns))
        if len(cloud) <= MOST_POINTS:
            return cloud
        first = generator.integers(len(cloud) - MOST_POINTS + 1)
        return cloud[first : first + MOST_POINTS]

    return draw

"""RandLA-Net: local spatial encoding, attentive pooling, dilated residual blocks and random sampling.

Positions are in grid cells. Points arrive in random order, so a level's random sample is a prefix of the one before.
Tensors over a point's neighbours have that axis in front, (K, N, C), where sums over it vectorise best.
"""

from collections.abc import Callable, Sequence
from concurrent.futures import Executor
from itertools import pairwise
from typing import NamedTuple, TypeVar

import torch
from torch import Tensor, nn
from torch.nn import functional

from sgpc.kernels import knn

NEIGHBOURS = 16
RATIOS = (4, 4, 4, 4, 2)  # Each level keeps one point in this many.
STEM_WIDTH = 16
OFFSET_WIDTH = SHAPE_WIDTH = 8
SLOPE = 0.2  # Of the leaky ReLU.
CACHED_VALUES = 1 << 19  # In the largest tensor of one run of rows.

Result = TypeVar("Result")


class Level(NamedTuple):
    positions: Tensor  # (3, N), all of the batch's clouds in a row.
    neighbours: Tensor  # (K, N)
    pooled: Tensor  # (K, M): the neighbours of the points that the next level keeps.
    parent: Tensor  # (N,): the nearest of those points.


class Rows(NamedTuple):
    """Works through a level's rows: all at once, or for inference on a CPU in runs that stay in its cache."""

    pool: Executor | None = None  # The network itself runs on one of its threads.
    threads: int | None = None

    def runs(self, count: int, width: int) -> list[slice]:
        size = count if self.pool is None else max(CACHED_VALUES // width, 1)
        return [slice(start, start + size) for start in range(0, count, size)]

    def map(self, function: Callable[..., Result], *arguments: Sequence[object]) -> list[Result]:
        waiting = iter(list(enumerate(zip(*arguments, strict=True))))  # Threads may share a list's iterator.
        results = {}

        def work() -> None:
            for number, each in waiting:
                results[number] = function(*each)

        others = min(self.threads or 1, len(arguments[0])) - 1
        helping = [self.pool.submit(work) for _ in range(others)] if self.pool else []
        work()
        for helper in helping:
            helper.result()
        return [results[number] for number in range(len(results))]


class Dense(nn.Module):
    """A shared MLP layer. Trained weights have their batch normalisation folded in."""

    def __init__(self, inputs: int, outputs: int, normalised: bool, activated: bool = True) -> None:
        super().__init__()
        self.linear = nn.Linear(inputs, outputs, bias=not normalised)
        self.norm = nn.BatchNorm1d(outputs, momentum=0.02) if normalised else None
        self.activated = activated

    def forward(self, values: Tensor) -> Tensor:
        values = self.linear(values) if self.norm is None else self.norm(self.linear(values))
        return functional.leaky_relu_(values, SLOPE) if self.activated else values


class AttentivePooling(nn.Module):
    def __init__(self, width: int, outputs: int, normalised: bool) -> None:
        super().__init__()
        self.score = nn.Linear(width, width, bias=False)
        self.mix = Dense(width, outputs, normalised)

    def forward(self, features: Tensor, neighbours: Tensor, encoded: Tensor) -> Tensor:
        augmented = torch.cat([_gather(features, neighbours), encoded], 2)
        attention = torch.softmax(self.score(augmented), 0, dtype=augmented.dtype)
        return self.mix((attention * augmented).sum(0, dtype=augmented.dtype))


class DilatedResidualBlock(nn.Module):
    def __init__(self, inputs: int, width: int, normalised: bool) -> None:
        super().__init__()
        self.width, half = width, width // 2
        self.enter = Dense(inputs + SHAPE_WIDTH, half, normalised)
        self.encode, self.encode_again = Dense(OFFSET_WIDTH, half, False), Dense(half, half, False)
        self.pool = AttentivePooling(width, half, normalised)
        self.pool_again = AttentivePooling(width, width, normalised)
        self.leave = Dense(width, 2 * width, normalised, activated=False)
        self.shortcut = Dense(inputs + SHAPE_WIDTH, 2 * width, normalised, activated=False)

    def forward(self, features: Tensor, level: Level, rows: Rows) -> Tensor:
        def describe(run: slice) -> tuple[Tensor, Tensor, Tensor]:
            offsets, shape = local_geometry(level.positions, level.neighbours[:, run], run)
            inputs = torch.cat([features[run], shape.T.to(features.dtype)], 1)
            encoded = self.encode(offsets.flatten(1).T).unflatten(0, offsets.shape[1:])
            return inputs, self.enter(inputs), encoded

        def finish(run: slice, inputs: Tensor, encoded: Tensor) -> Tensor:
            pooled = self.pool_again(middle, level.neighbours[:, run], self.encode_again(encoded))
            return functional.leaky_relu_(self.leave(pooled) + self.shortcut(inputs), SLOPE)

        runs = rows.runs(len(features), NEIGHBOURS * self.width)
        inputs, entered, encoded = zip(*rows.map(describe, runs), strict=True)
        first = _joined(entered)
        middle = _joined(rows.map(lambda run, own: self.pool(first, level.neighbours[:, run], own), runs, encoded))
        return _joined(rows.map(finish, runs, inputs, encoded))


class RandLANet(nn.Module):
    def __init__(self, inputs: int, classes: int, widths: Sequence[int], normalised: bool = True) -> None:
        super().__init__()
        skips = [2 * widths[0], *(2 * width for width in widths)]
        self.stem = Dense(inputs, STEM_WIDTH, normalised)
        self.encoder = nn.ModuleList(
            DilatedResidualBlock(before, width, normalised)
            for before, width in zip([STEM_WIDTH, *skips[1:]], widths, strict=False)
        )
        self.bottom = Dense(skips[-1], skips[-1], normalised)
        self.decoder = nn.ModuleList(Dense(skip + below, skip, normalised) for skip, below in pairwise(skips))
        self.head = nn.Sequential(
            Dense(skips[0], 64, normalised),
            Dense(64, 32, normalised),
            nn.Dropout(0.1),
            Dense(32, classes, False, False),
        )

    def forward(self, positions: Tensor, features: Tensor, rows: Rows) -> Tensor:
        """Logits (B N, classes) from (B, N, 3) and (B, N, inputs). Neighbours are sought on the positions' device."""
        levels = [Level(*(part.to(features.device) for part in level)) for level in pyramid(positions, rows.threads)]
        values, skips = self.stem(features.flatten(0, 1)), list[Tensor]()
        for block, level in zip(self.encoder, levels, strict=True):
            values = block(values, level, rows)
            if not skips:
                skips.append(values)
            values = _max_pooled(values, level.pooled, rows)
            skips.append(values)
        values = self.bottom(skips.pop())
        for depth in reversed(range(len(levels))):
            layers = [self.decoder[depth], self.head] if depth == 0 else [self.decoder[depth]]
            values = _decoded(nn.Sequential(*layers), values, skips.pop(), levels[depth].parent, rows)
        return values


def pyramid(positions: Tensor, threads: int | None) -> list[Level]:
    levels = []
    clouds = torch.arange(len(positions), device=positions.device)[:, None, None]
    for ratio in RATIOS:
        count = positions.shape[1]
        kept = positions[:, : -(-count // ratio)].contiguous()
        near = knn(positions, positions, min(NEIGHBOURS, count), threads=threads)[1].add_(clouds * count)
        parent = knn(kept, positions, 1, threads=threads)[1].add_(clouds * kept.shape[1])
        flat = positions.flatten(0, 1).T.contiguous()
        levels.append(Level(flat, near.flatten(0, 1).T, near[:, : kept.shape[1]].flatten(0, 1).T, parent.flatten()))
        positions = kept
    return levels


def local_geometry(positions: Tensor, neighbours: Tensor, run: slice) -> tuple[Tensor, Tensor]:
    """Each neighbour's place (8, K, N), and the shape of the neighbourhood (8, N). Neither depends on the origin."""
    rows = neighbours.reshape(1, -1).expand(3, -1)
    offsets = positions.gather(1, rows).unflatten(1, neighbours.shape) - positions[:, None, run]
    x, y, z = offsets
    level = x * x + y * y
    distance = (level + z * z).sqrt_()
    radius = distance.mean(0) + 0.1
    offsets = offsets / radius
    size = radius.log().clamp_(max=6) / 2
    step = z / (z.abs() + 0.3)  # Fine near zero, where a kerb is.
    places = torch.stack(
        [*offsets, distance / radius, level.sqrt_() / radius, offsets[2].abs(), step, size.expand_as(z)]
    )

    mean = offsets.mean(1)
    centred = offsets - mean[:, None]
    spread = (centred[:, None] * centred).mean(2) + 1e-4 * torch.eye(3, device=z.device)[..., None]
    spread /= spread[0, 0] + spread[1, 1] + spread[2, 2]
    # On a surface the adjugate is a multiple of normal x normal, so no eigenvectors are needed.
    adjugate = torch.linalg.cross(spread.roll(-1, 0), spread.roll(-2, 0), dim=1)
    area = adjugate[0, 0] + adjugate[1, 1] + adjugate[2, 2]
    normal = adjugate / area
    thickness = ((normal[0] * spread[0]).sum(0).abs() + 1e-5).log() / 3 + 1.5
    off_plane = (normal * mean * mean[:, None]).sum((0, 1)).abs().sqrt()
    edge = (mean * mean).sum(0).sqrt()
    flatness, levelness = 4 * area, normal[2, 2]
    tallness, lift = 2 * spread[2, 2], 2 * mean[2]
    shape = torch.stack([flatness, levelness, thickness, tallness, lift, 2 * edge, 3 * off_plane, size])
    return places, shape


def _gather(values: Tensor, rows: Tensor) -> Tensor:
    return values.index_select(0, rows.flatten()).unflatten(0, rows.shape)


def _joined(parts: Sequence[Tensor]) -> Tensor:
    return parts[0] if len(parts) == 1 else torch.cat(list(parts))


def _max_pooled(values: Tensor, neighbours: Tensor, rows: Rows) -> Tensor:
    runs = rows.runs(neighbours.shape[1], NEIGHBOURS * values.shape[1])
    return _joined(rows.map(lambda run: _gather(values, neighbours[:, run]).amax(0), runs))


def _decoded(layers: nn.Module, coarse: Tensor, skip: Tensor, parent: Tensor, rows: Rows) -> Tensor:
    runs = rows.runs(len(skip), 4 * skip.shape[1])
    return _joined(rows.map(lambda run: layers(torch.cat([skip[run], _gather(coarse, parent[run])], 1)), runs))

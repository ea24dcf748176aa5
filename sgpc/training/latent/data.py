"""Patches to train on: clouds, varied at random and cut by the codec's own code, held on the device."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from sgpc.cloud import PointCloud
from sgpc.graph import fit_graph
from sgpc.latent.cutting import FINEST_CUT, Cutter
from sgpc.models.autoencoder.decoder import FARTHEST_POINT
from sgpc.models.autoencoder.design import Design
from sgpc.models.autoencoder.network import evenly
from sgpc.models.autoencoder.vocabulary import Vocabulary
from sgpc.options import Latent
from sgpc.parallel import ordered_map, thread_count

MOST_POINTS = 300_000  # Of one cloud at a time.
REUSE = 20  # Draws of the average patch before the clouds are cut afresh.
CLASS_DROPOUT = 0.1  # Teaches the embeddings that stand for classes of other schemas.
DIFFICULTY_RANGE = (0.1, 2.5)  # Over the median of the same cloud. Patches are drawn in proportion, within it.
DRAWN_AHEAD = 64  # Batches.

# Shares of the clouds.
WITH_FEWER_RINGS = 0.25
IN_THE_SENSORS_FRAME = 0.96  # The rest are moved far from the origin, as in a map.
WITH_LABELS = 0.95

Source = Callable[[], PointCloud]


class Batch(NamedTuple):
    points: Tensor  # (B, slots, 3) in each box's frame
    features: Tensor
    halves: Tensor  # (B, 3) metres
    classes: Tensor
    counts: Tensor  # Of points to decode.
    is_bare: Tensor
    difficulties: Tensor  # For each point.


def varied(cloud: PointCloud, rng: np.random.Generator) -> PointCloud:
    """Turned, scaled and perhaps mirrored. A scan may also lose rings and columns, or have its sensor moved."""
    if len(cloud) > MOST_POINTS:
        distances = np.abs(cloud.points[:, :2] - cloud.points[rng.integers(len(cloud)), :2]).max(1)
        cloud = cloud[np.sort(np.argpartition(distances, MOST_POINTS)[:MOST_POINTS])]
    if rng.random() < WITH_FEWER_RINGS:
        azimuths = np.unwrap(np.arctan2(cloud.points[:, 1], cloud.points[:, 0]))
        rings = np.abs((azimuths - azimuths[0]) / (2 * np.pi)).astype(int)  # Meaningful if stored ring by ring.
        rings += rng.integers(12)
        kept = (rings % rng.choice([2, 3, 3, 4]) == 0) & (np.arange(len(cloud)) % rng.choice([1, 2, 2]) == 0)
        cloud = cloud[kept] if kept.mean() > 0.1 else cloud
    yaw, (pitch, roll) = rng.uniform(0, 2 * np.pi), rng.normal(0, 0.004, 2)
    turn = np.array([[np.cos(yaw), np.sin(yaw), pitch], [-np.sin(yaw), np.cos(yaw), roll], [0, 0, 1]])
    scale = rng.uniform(0.8, 1.25) * np.array([rng.choice([-1, 1]), 1, rng.uniform(0.85, 1.2)])
    shift = [0, 0, rng.normal(0, 0.05)] if rng.random() < IN_THE_SENSORS_FRAME else [500, 0, 0]
    points = cloud.points @ (turn * scale).astype(cloud.points.dtype) + np.array(shift, cloud.points.dtype)
    return replace(cloud, points=points, labels=cloud.labels if rng.random() < WITH_LABELS else None)


def cut_at_random(
    cloud: PointCloud, vocabulary: Vocabulary, caps: np.ndarray, rng: np.random.Generator
) -> list[np.ndarray]:
    """The fields of a Pool, for one cloud."""
    cutter = Cutter.of(cloud, *fit_graph(cloud).settle(cloud, 1), vocabulary, caps)
    fineness = np.clip(rng.lognormal(0.35, 0.7), 0.25, FINEST_CUT)
    vector_bytes = 2 * np.array(Latent().sizes) * rng.lognormal(0, 0.3, 4)
    cut, patches = cutter.cut(fineness * cutter.default_bytes(), vector_bytes, Latent().sizes)
    boxes, classes = patches.boxes, patches.groups.classes[cut.groups]
    classes = np.where((classes > 0) & (rng.random(len(boxes)) < CLASS_DROPOUT), patches.networks + 1, classes)
    usual = np.median(np.repeat(cut.difficulties, cut.counts)[::16])
    weights = np.clip(cut.difficulties / usual, *DIFFICULTY_RANGE) / fineness
    reals = (boxes.centers, boxes.from_space, boxes.features(), boxes.halves, cut.difficulties / cut.counts, weights)
    whole = (cut.counts, boxes.counts, boxes.is_bare, classes, patches.networks)
    return [cut.points, *(values.astype(np.float32) for values in reals), *whole]


class Pool(NamedTuple):
    """The points of many patches, one after the other, and then fields with a row for each patch."""

    points: Tensor
    centers: Tensor
    from_space: Tensor
    features: Tensor
    halves: Tensor
    difficulties: Tensor
    weights: Tensor
    true_counts: Tensor
    counts: Tensor
    is_bare: Tensor
    classes: Tensor
    networks: Tensor


class PatchSupply:
    """An endless supply. `clouds` are varied and cut at a time, so that memory does not grow with the data set."""

    def __init__(
        self,
        sources: Sequence[Source],
        vocabulary: Vocabulary,
        caps: np.ndarray,
        clouds: int,
        device: torch.device,
        seed: int,
    ) -> None:
        self._sources = sources
        self._vocabulary = vocabulary
        self._caps = caps
        self._clouds = clouds
        self._device = device
        self._rng = np.random.default_rng(seed)
        self.renew()

    def renew(self) -> None:
        def cut(task: tuple[int, np.random.Generator]) -> list[Tensor]:
            source, rng = task
            fields = cut_at_random(varied(self._sources[source](), rng), self._vocabulary, self._caps, rng)
            return [torch.from_numpy(field).to(self._device) for field in fields]

        order = np.resize(self._rng.permutation(len(self._sources)), self._clouds).tolist()
        parts = ordered_map(cut, zip(order, self._rng.spawn(self._clouds), strict=True), min(thread_count(None), 8))
        self.pool = Pool(*map(torch.cat, zip(*parts, strict=True)))
        self._starts = self.pool.true_counts.cumsum(0) - self.pool.true_counts
        self._drawn = 0

    def batches(self, size: int, design: Design, network: int | None = None) -> Iterator[Batch]:
        """Of one network's patches, or of all. A network that has none gets everyone's."""
        while True:
            if self._drawn > REUSE * len(self._starts):
                self.renew()
            own = self.pool.weights * (self.pool.networks == network if network is not None else 1)
            for rows in torch.multinomial(own if own.any() else self.pool.weights, DRAWN_AHEAD * size, True).split(
                size
            ):
                self._drawn += size
                yield self._batch(rows, design)

    def _batch(self, rows: Tensor, design: Design) -> Batch:
        pool, phase = self.pool, torch.rand(len(rows), 1, device=self._device)
        sample = evenly(pool.points, self._starts[rows], pool.true_counts[rows], design.slots, phase)
        own = ((sample - pool.centers[rows, None])[..., None] * pool.from_space[rows, None]).sum(2)
        counts = pool.counts[rows].clamp(max=design.most_points)
        return Batch(
            own.clamp(-FARTHEST_POINT, FARTHEST_POINT),
            pool.features[rows],
            pool.halves[rows],
            pool.classes[rows],
            counts,
            pool.is_bare[rows],
            pool.difficulties[rows],
        )

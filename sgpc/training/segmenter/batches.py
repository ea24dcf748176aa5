"""Batches of augmented crops, prepared with the code that `segment` uses, on as many processes as asked for."""

import multiprocessing
from collections import deque
from collections.abc import Generator, Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from functools import lru_cache
from itertools import count
from pathlib import Path
from typing import NamedTuple

import numpy as np

from sgpc.segmentation.cells import centroids
from sgpc.segmentation.features import FULL_CELL, features_of, positions_of
from sgpc.segmentation.measurements import Columns
from sgpc.training.clouds import read_cloud
from sgpc.training.segmenter.augment import Rng, nearest
from sgpc.training.segmenter.recipes import IGNORED, Recipe
from sgpc.training.segmenter.scenes import gridded, to_scene

CACHED_SCENES = 128  # In each process.
GRIDDED_POOL = 12
SIMULATED_POOL = 16
SIMULATED_USES = 24  # Draws for each new simulated scene.
GUESSED_SHARE = 0.4  # Of the real scenes, when there are any with a teacher's labels.
GAP = 1000.0  # Cells between the crops that fill one sample.


class Batch(NamedTuple):
    positions: np.ndarray  # (B, N, 3) float32
    features: np.ndarray  # (B, N, F) float16
    labels: np.ndarray  # (B, N) int16
    weights: np.ndarray  # (B, N) float16: a cell with more points counts for more.


@dataclass
class Sampler:
    recipe: Recipe
    labelled: Sequence[Path]
    size: int  # Crops in a batch.
    guessed: Sequence[tuple[Path, Path]] = ()  # Clouds, each with a .npy file of a teacher's labels.

    def batches(self, seed: Sequence[int], workers: int) -> Generator[Batch, None, None]:
        """Endless. With no workers they are prepared in this process."""
        seeds = ([*seed, number] for number in count())
        if not workers:
            yield from map(_Preparer(self).batch, seeds)
        # Not forked: the threads that read LAZ files would be missing.
        with ProcessPoolExecutor(workers, multiprocessing.get_context("spawn"), _start_worker, (self,)) as pool:
            pending = deque(pool.submit(_worker_batch, next(seeds)) for _ in range(3 * workers))
            try:
                while True:
                    yield pending.popleft().result()
                    pending.append(pool.submit(_worker_batch, next(seeds)))
            finally:
                pool.shutdown(cancel_futures=True)


class _Gridded(NamedTuple):
    cells: np.ndarray
    owners: np.ndarray  # Each point's cell.
    labels: np.ndarray
    x: np.ndarray
    y: np.ndarray


class _Preparer:
    """Augmenting costs more than cropping, so crops come from a pool that is renewed as fast as it is used."""

    def __init__(self, sampler: Sampler) -> None:
        self._sampler, self._recipe = sampler, sampler.recipe
        self._simulated: deque[Columns] = deque(maxlen=SIMULATED_POOL)
        self._gridded: deque[_Gridded] = deque(maxlen=GRIDDED_POOL)
        self._simulated_draws = self._uncropped = 0
        self._scene = lru_cache(CACHED_SCENES)(self._read)

    def batch(self, seed: Sequence[int]) -> Batch:
        rng = np.random.default_rng(seed)
        return Batch(*map(np.stack, zip(*(self._sample(rng) for _ in range(self._sampler.size)), strict=True)))

    def _sample(self, rng: Rng) -> list[np.ndarray]:
        """A crop. One that is short of points is filled up with others, far to its side."""
        crops: list[Batch] = []
        missing = self._recipe.points
        edge = 0.0  # Where the next crop starts along x.
        while missing:
            crop = self._crop(missing, rng)
            if crops:
                crop.positions[:, 0] += edge - crop.positions[:, 0].min()
            crops.append(crop)
            missing -= len(crop.labels)
            edge = crop.positions[:, 0].max() + GAP
        order = rng.permutation(self._recipe.points)
        return [np.concatenate(parts).take(order, 0) for parts in zip(*crops, strict=True)]

    def _crop(self, most: int, rng: Rng) -> Batch:
        if self._uncropped <= 0:
            self._gridded.append(self._augmented(rng))
            self._uncropped += len(self._gridded[-1].cells)
        scene, settings = self._gridded[rng.integers(len(self._gridded))], self._recipe.settings
        kept = np.sort(nearest(scene.x, scene.y, rng.choice(scene.owners), most))
        self._uncropped -= len(kept)
        cells = scene.cells.take(kept)
        positions = positions_of(cells, settings.grid) * np.array([*rng.choice([-1, 1], 2), 1], np.float32)
        features = features_of(cells, positions, settings).astype(np.float16, order="C")
        weights = np.sqrt(np.minimum(cells["count"], FULL_CELL)).astype(np.float16)
        return Batch(positions, features, scene.labels[kept], weights)

    def _augmented(self, rng: Rng) -> _Gridded:
        settings = self._recipe.settings
        movable = [settings.classes.index(label) for label in self._recipe.movable]
        while True:
            scene = self._recipe.augment(lambda: self._draw(rng), movable, rng)
            if len(scene["x"]):
                break
        cells, owners = gridded(scene, settings.grid)
        labels = np.full(len(cells), IGNORED, np.int16)
        labels[owners] = scene["label"]  # That of a random point.
        return _Gridded(cells, owners, labels, *centroids(cells)[:2])

    def _draw(self, rng: Rng) -> Columns:
        sampler = self._sampler
        if self._recipe.simulate and rng.random() < self._recipe.simulated_share:
            if self._simulated_draws % SIMULATED_USES == 0:
                self._simulated.append(to_scene(self._recipe.simulate(rng), self._recipe))
            self._simulated_draws += 1
            return self._simulated[rng.integers(len(self._simulated))]
        if sampler.guessed and rng.random() < GUESSED_SHARE:
            return self._scene(*sampler.guessed[int(rng.integers(len(sampler.guessed)))])
        return self._scene(sampler.labelled[int(rng.integers(len(sampler.labelled)))])

    def _read(self, path: Path, guesses: Path | None = None) -> Columns:
        scene = to_scene(read_cloud(path), self._recipe)
        return scene if guesses is None else scene | {"label": np.load(guesses)}


_preparer: _Preparer


def _start_worker(sampler: Sampler) -> None:
    global _preparer
    _preparer = _Preparer(sampler)


def _worker_batch(seed: Sequence[int]) -> Batch:
    return _preparer.batch(seed)

"""Fit a RandLA-Net to labelled clouds, and through a teacher to unlabelled ones."""

import logging
import tempfile
from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from sgpc.models.segmenter import weights as segmenter_weights
from sgpc.models.segmenter.network import RandLANet, Rows
from sgpc.parallel import thread_count
from sgpc.segmentation.cells import centroids
from sgpc.segmentation.predict import probabilities
from sgpc.training.clouds import read_cloud
from sgpc.training.loop import Schedule, fit, rank, training_device
from sgpc.training.segmenter.augment import nearest
from sgpc.training.segmenter.batches import Sampler
from sgpc.training.segmenter.recipes import IGNORED, Recipe
from sgpc.training.segmenter.scenes import gridded, to_scene

log = logging.getLogger(__name__)

LEARNING_RATE = 6e-3
WEIGHT_DECAY = 0.05
GPU_BATCH_CELLS = 102_400
MOST_WORKERS = 60  # Windows allows no more in a pool.
FULLY_PRESENT = 200  # The weight of cells from which a class counts in full in the Jaccard term.
LEFTOVER_WEIGHT = 0.3  # Surveys differ in what they leave unclassified.
TEACHER_SHARE = 0.35  # Of the run.
TEACHER_PASSES = 4
TEACHER_CONFIDENCE = 0.6


@dataclass(frozen=True)
class Run:
    """How long and where to train."""

    steps: float = float("inf")
    minutes: float = float("inf")
    batch: int | None = None  # Crops in a step: by default one on a CPU, and about 100,000 cells on a GPU.
    device: str | None = None
    workers: int | None = None  # Processes that prepare batches: by default none on a CPU, and one a core for a GPU.
    seed: int = 0
    checkpoint: Path | None = None

    @property
    def teacher_checkpoint(self) -> Path | None:
        return self.checkpoint and self.checkpoint.with_name(f"{self.checkpoint.name}.teacher")

    def remove_checkpoints(self) -> None:
        for path in filter(None, (self.checkpoint, self.teacher_checkpoint)):
            path.unlink(missing_ok=True)

    def schedule(self, share: float = 1.0) -> Schedule:
        return Schedule(self.steps * share, self.minutes * share, LEARNING_RATE, WEIGHT_DECAY)


def train(recipe: Recipe, labelled: Sequence[Path], run: Run, unlabelled: Sequence[Path] = ()) -> RandLANet:
    """The trained network, folded for inference.

    With `unlabelled` clouds, the first part of the run trains a teacher, which labels them where it is sure.
    """
    device = training_device(run.device)
    on_gpu = device.type == "cuda"
    torch.manual_seed(run.seed)
    network = segmenter_weights.untrained(recipe.settings).to(device)
    sampler = Sampler(recipe, labelled, run.batch or (max(GPU_BATCH_CELLS // recipe.points, 1) if on_gpu else 1))
    workers = on_gpu * min(thread_count(None), MOST_WORKERS) if run.workers is None else run.workers
    outputs = torch.arange(len(recipe.settings.classes), device=device)
    importance = [LEFTOVER_WEIGHT if label == recipe.leftover else 1.0 for label in recipe.settings.classes]
    class_weights = torch.tensor(importance, device=device)

    def loss(_done: Tensor, positions: Tensor, features: Tensor, labels: Tensor, weights: Tensor) -> Tensor:
        with torch.autocast(device.type, torch.bfloat16, enabled=on_gpu, cache_enabled=False):
            logits = network(positions, features.float(), Rows())
        truth = (labels.reshape(-1, 1) == outputs) * weights.reshape(-1, 1).float() * class_weights
        return _cross_entropy_and_jaccard(logits.float(), truth)

    def stage(number: int, share: float, checkpoint: Path | None) -> None:
        with closing(sampler.batches([run.seed, rank(), number], workers)) as batches:
            tensors = ([torch.from_numpy(array) for array in batch] for batch in batches)
            fit(network, loss, tensors, run.schedule(share), checkpoint, fixed_shapes=True)

    with tempfile.TemporaryDirectory() as folder:
        if unlabelled:
            stage(0, TEACHER_SHARE, run.teacher_checkpoint)
            teacher = segmenter_weights.folded(network, recipe.settings).to(device)
            sampler.guessed = [(path, Path(folder, f"{number}.npy")) for number, path in enumerate(unlabelled)]
            for path, guesses in sampler.guessed:
                np.save(guesses, _guessed_labels(teacher, path, recipe))
            log.info("the teacher labelled %d clouds", len(unlabelled))
        stage(1, 1 - TEACHER_SHARE * bool(unlabelled), run.checkpoint)
    return segmenter_weights.folded(network, recipe.settings)


def _cross_entropy_and_jaccard(logits: Tensor, truth: Tensor) -> Tensor:
    """`truth` is (N, classes), with each cell's weight in its class. The Jaccard term lifts the rare classes."""
    logs, weights, totals = logits.log_softmax(1), truth.sum(1, keepdim=True), truth.sum(0)
    predicted = logs.exp()
    common = (predicted * truth).sum(0)
    overlap = common / ((predicted * weights).sum(0) + totals - common + 1)
    present = (totals / FULLY_PRESENT).clamp(max=1)
    return -(logs * truth).sum() / (totals.sum() + 1) + ((1 - overlap) * present).sum() / (present.sum() + 1e-3)


def _guessed_labels(teacher: RandLANet, path: Path, recipe: Recipe) -> np.ndarray:
    """For the scene's rows. Of a scene that is larger than a tile, one tile is labelled."""
    settings = replace(recipe.settings, passes=TEACHER_PASSES)
    cells, owners = gridded(to_scene(read_cloud(path), recipe), settings.grid)
    x, y, _ = centroids(cells)
    tile = np.sort(nearest(x, y, 0, settings.tile))
    chances = probabilities(cells[tile], teacher, settings, thread_count(None))
    labels = np.full(len(cells), IGNORED, np.int16)
    labels[tile] = np.where(chances.max(1) > TEACHER_CONFIDENCE, chances.argmax(1), IGNORED)
    return labels[owners]

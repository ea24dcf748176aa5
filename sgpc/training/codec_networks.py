"""Fitting the codec's integer networks to the inputs that the codec itself records while it encodes."""

import logging
import math
from collections.abc import Container, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from sgpc.models import store
from sgpc.models.lanes import INPUT_OFFSET, LaneNetwork
from sgpc.training.held_out import hold_out
from sgpc.training.loop import Schedule, fit, rank, training_device
from sgpc.training.recording import SMALL, Loss, Recipe, Samples, record
from sgpc.training.soap import Soap

log = logging.getLogger(__name__)

KIND = "codec"
BATCH = 2048
ROUNDED_FROM = 0.85  # Share of the run. Rounding slows learning, so it comes only at the end.
LEARNING_RATE = 1.2e-2
FINE_TUNING_RATE = LEARNING_RATE / 4
WEIGHT_DECAY = 0.01
SCRAMBLED_ROWS = 24  # Of a batch.
SCRAMBLED_INPUTS = 0.2  # Share of such a row.


@dataclass(frozen=True)
class Job:
    paths: Sequence[Path]  # Files or folders, each of which gives an equal share of the samples.
    output: Path
    networks: Sequence[str]  # Each in both sizes.
    minutes: float  # For each network.
    samples: int
    simulated: bool
    start: store.ModelLike | None  # None is random weights.
    device: str | None = None
    bfloat16: bool = False
    steps: float = math.inf  # For each network. A run ends after these or its minutes.


class Result(NamedTuple):
    networks: list[str]  # Those that the clouds gave samples for. The others keep the weights that they had.
    held_out: list[Path]


def train(method: str, recipe: Recipe, job: Job) -> Result:
    """Train the networks of `job`, and write the whole model.

    A stopped run goes on from the checkpoints beside the output, which a finished run removes.
    """
    device = training_device(job.device)
    if unknown := set(job.networks) - set(recipe.networks):
        raise ValueError(f"unknown network {unknown.pop()!r}; {method} has {', '.join(recipe.networks)}")
    start = store.load(job.start or "default", KIND)
    groups, held_out = hold_out(job.paths)
    recorded = record(recipe, start, groups, job.simulated, job.networks, job.samples)
    if not recorded:
        raise ValueError(f"nothing in these clouds is coded by the network {' or '.join(job.networks)}")

    tensors = dict(start.tensors)
    checkpoints = {name: job.output.with_name(f"{job.output.name}.{name}.checkpoint") for name in recorded}
    for name, samples in recorded.items():
        log.info("%s: %d samples", name, len(samples.inputs))
        torch.manual_seed(0)
        network = LaneNetwork(samples.widths)
        is_fresh = not (job.start and network.load_integers(name, tensors))
        share = _share_of_effort(name, recorded)
        rate = LEARNING_RATE if is_fresh else FINE_TUNING_RATE
        schedule = Schedule(job.steps * share, job.minutes * share, rate, WEIGHT_DECAY)
        fit_network(network.to(device), recipe.losses[samples.loss], samples, schedule, checkpoints[name], job.bfloat16)
        tensors = {key: value for key, value in tensors.items() if not key.startswith(f"{name}.")}
        tensors |= network.integers(name)
    if rank() == 0:
        store.save(job.output, KIND, tensors)
        for checkpoint in checkpoints.values():
            checkpoint.unlink(missing_ok=True)
    return Result([name for name in job.networks if name in recorded or name + SMALL in recorded], held_out)


def _share_of_effort(name: str, names: Container[str]) -> float:
    """A network's two sizes share its steps and minutes."""
    if name.endswith(SMALL):
        return 1 / 3
    return 2 / 3 if name + SMALL in names else 1


def fit_network(
    network: LaneNetwork,
    code_length: Loss,
    samples: Samples,
    schedule: Schedule,
    checkpoint: Path | None = None,
    bfloat16: bool = False,
) -> None:
    def batches() -> Iterator[tuple[Tensor, Tensor]]:
        generator = np.random.default_rng(rank())
        while True:
            rows = generator.integers(len(samples.inputs), size=BATCH)
            inputs = samples.inputs.take(rows, 0)
            # Inputs that no training cloud gives must lead to a broad guess, and not to a sure and wrong one.
            scrambled = inputs[:SCRAMBLED_ROWS]
            is_replaced = generator.random(scrambled.shape) < SCRAMBLED_INPUTS
            scrambled[is_replaced] = generator.integers(-INPUT_OFFSET, INPUT_OFFSET, np.count_nonzero(is_replaced))
            yield torch.from_numpy(inputs), torch.from_numpy(samples.targets.take(rows, 0))

    def loss(done: Tensor, inputs: Tensor, targets: Tensor) -> Tensor:
        network.clamp_weights()
        is_rounded = bool(done > ROUNDED_FROM)
        with torch.autocast(inputs.device.type, torch.bfloat16, bfloat16 and not is_rounded, cache_enabled=False):
            outputs, penalty = network(inputs, is_rounded)
        return code_length(outputs.float(), targets) + penalty

    fit(network, loss, batches(), schedule, checkpoint, optimizer_type=Soap)

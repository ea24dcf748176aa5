"""Fitting a codec's integer networks to the inputs that the codec itself records while it encodes."""

import logging
import tempfile
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import cycle
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from sgpc import _codecs
from sgpc.cloud import PointCloud
from sgpc.codecs.networks import network
from sgpc.models import store
from sgpc.models.dense import Dense
from sgpc.progress import progress
from sgpc.simulator import Sensor, simulate
from sgpc.training.clouds import find_scenes, read_cloud
from sgpc.training.loop import Schedule, fit, rank, training_device

log = logging.getLogger(__name__)

BATCH = 2048
MOST_POINTS = 200_000  # Of one cloud at a time.
MOST_FILES = 256  # Of one folder. They stay in memory.
FRUITLESS_TRIES = 12  # Clouds in a row that give no sample, before a folder is given up.

Source = Callable[[np.random.Generator], PointCloud]


@dataclass(frozen=True)
class Role:
    """One network of a method."""

    widths: tuple[int, ...]
    targets: int  # For each sample.
    loss: Callable[[Tensor, Tensor], Tensor]  # Of outputs and targets.
    encode: Callable[[PointCloud, Path, np.random.Generator], object]  # Runs the codec with a weights file.
    keep_one_in: int
    adaptation: int = 0
    most_at_once: int = MOST_POINTS  # Samples from one encode, so that fine trees do not outweigh coarse ones.


@dataclass(frozen=True)
class Job:
    paths: Sequence[Path]  # Files or folders, each of which gives an equal share of the samples.
    output: Path
    networks: Sequence[str]
    minutes: float  # For each network.
    samples: int
    simulated: bool
    start: store.ModelLike | None  # None is random weights.
    device: str | None = None
    bfloat16: bool = False


def train(kind: str, roles: dict[str, Role], job: Job) -> list[str]:
    """Returns the networks that the clouds gave samples for.

    A stopped run goes on from the checkpoints beside the output, which a finished run removes.
    """
    device = training_device(job.device)
    torch.manual_seed(0)
    models = {name: Dense(role.widths) for name, role in roles.items()}
    if unknown := set(job.networks) - set(roles):
        raise ValueError(f"unknown network {unknown.pop()!r}; {kind} has {', '.join(roles)}")
    if job.start:
        for name, model in models.items():
            model.load_integers(name, store.load(job.start, kind))

    def save(path: Path) -> None:
        tensors = {key: value for name, model in models.items() for key, value in model.integers(name).items()}
        store.save(path, kind, tensors, adaptation={name: role.adaptation for name, role in roles.items()})

    sources = [*map(_file_source, job.paths), *[_simulated_scan] * job.simulated]
    checkpoints = {name: job.output.with_name(f"{job.output.name}.{name}.checkpoint") for name in job.networks}
    trained = []
    for name, checkpoint in checkpoints.items():
        with tempfile.TemporaryDirectory() as folder:
            save(path := Path(folder, "recording.safetensors"))
            inputs, targets = _record(network(store.load(path, kind), name), path, roles[name], sources, job.samples)
        log.info("%s: %d samples", name, len(inputs))
        if len(inputs):
            _fit(models[name].to(device), roles[name], inputs, targets, job, checkpoint)
            trained.append(name)
    if not trained:
        raise ValueError(f"nothing in these clouds is coded by the network {' or '.join(job.networks)}")
    if rank() == 0:
        save(job.output)
        for checkpoint in checkpoints.values():
            checkpoint.unlink(missing_ok=True)
    return trained


def _fit(model: Dense, role: Role, inputs: np.ndarray, targets: np.ndarray, job: Job, checkpoint: Path) -> None:
    def batches() -> Iterator[tuple[Tensor, Tensor]]:
        generator = np.random.default_rng(rank())
        while True:
            rows = generator.integers(len(inputs), size=BATCH)
            yield torch.from_numpy(inputs.take(rows, 0)), torch.from_numpy(targets.take(rows, 0))

    def loss(done: Tensor, batch_inputs: Tensor, batch_targets: Tensor) -> Tensor:
        with torch.autocast(batch_inputs.device.type, torch.bfloat16, job.bfloat16, cache_enabled=False):
            outputs = model(batch_inputs)
        return role.loss(outputs.float(), batch_targets)

    schedule = Schedule(minutes=job.minutes, learning_rate=2e-3 if job.start else 5e-3, weight_decay=0.01)
    fit(model, loss, batches(), schedule, checkpoint, fixed_shapes=True)


def _record(
    recorder: _codecs.Network, path: Path, role: Role, sources: Sequence[Source], wanted: int
) -> tuple[np.ndarray, np.ndarray]:
    """`recorder` is the network that the codec gets from the weights file at `path`."""
    generator = np.random.default_rng(0)
    recorder.record(role.keep_one_in)
    inputs, targets = np.empty((wanted, role.widths[0]), np.int16), np.empty((wanted, role.targets), np.int32)
    filled = 0
    with progress("sampling", wanted) as show:
        for done, source in enumerate(sources):
            end, fruitless = filled + (wanted - filled) // (len(sources) - done), 0
            while filled < end and fruitless < FRUITLESS_TRIES:
                role.encode(source(generator), path, generator)
                new_inputs, new_targets = recorder.take_samples()
                recorded = len(new_targets) // role.targets
                count = min(recorded, end - filled, role.most_at_once)
                rows = generator.choice(recorded, count, replace=False)
                inputs[filled : filled + count] = new_inputs.reshape(-1, role.widths[0])[rows]
                targets[filled : filled + count] = new_targets.reshape(-1, role.targets)[rows]
                filled, fruitless = filled + count, 0 if count else fruitless + 1
                show(filled)
    return inputs[:filled], targets[:filled]


def _file_source(path: Path) -> Source:
    """Each file in turn; of a large one, a run of rows."""
    files = find_scenes([path])
    turns = cycle(np.random.default_rng(0).permutation(len(files))[:MOST_FILES])

    @cache
    def read(index: int) -> PointCloud:
        return read_cloud(files[index], 10 * MOST_POINTS)

    def draw(generator: np.random.Generator) -> PointCloud:
        cloud = read(next(turns))
        first = generator.integers(max(len(cloud) - MOST_POINTS, 0) + 1)
        return cloud[first : first + MOST_POINTS]

    return draw


def _simulated_scan(generator: np.random.Generator) -> PointCloud:
    return simulate(int(generator.integers(1 << 30)), sensor=Sensor.random(generator))

"""A whole training run: one network on every patch, then a copy of it on each layer's own."""

import copy
import logging
import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import lru_cache, partial
from pathlib import Path

import numpy as np
import torch

from sgpc.cloud import PointCloud
from sgpc.errors import FormatError
from sgpc.models.autoencoder.design import Design
from sgpc.models.autoencoder.network import Autoencoder, save
from sgpc.models.autoencoder.vocabulary import Vocabulary
from sgpc.schema import LAYERS, Schema, as_schema
from sgpc.simulator import Sensor, simulate
from sgpc.training.clouds import find_scenes, read_cloud
from sgpc.training.latent.data import PatchSupply, Source
from sgpc.training.latent.loss import Loss
from sgpc.training.loop import Schedule, fit, rank

log = logging.getLogger(__name__)

LAYER_SHARES = (0.35, 0.45, 0.08, 0.12)  # Of the work that is not shared.
PATCHES_A_CLOUD = 600  # About. It turns epochs into steps.
GPU_CLOUDS, CPU_CLOUDS = 1000, 64  # Cut and held at a time.
CPU_BATCH = 48
OWN_LEARNING_RATE = 0.1  # Of the shared stage's, for the stage after it.
FAR = 1000  # Metres. A cloud farther out is in no sensor's frame, and is brought in to half of this for float32.


@dataclass(frozen=True)
class Preset:
    designs: tuple[Design, ...]
    epochs: float  # Passes over the clouds, when no other limit is given.
    batch: int  # Patches a step on a GPU.
    learning_rate: float
    weight_decay: float
    one_cycle: bool
    shared: float  # Of the run, in which one network trains on all layers. Above 0, the designs must be the same.


def _of_the_paper(cap: int, width: int) -> Design:
    points = math.ceil(cap / 256) * 256
    return Design(cap, points, tokens=256, width=width, feed_forward=4, dropout=0.1, slots=cap, coarse_width=64)


PRESETS = {
    "street": Preset((Design(),) * 4, 600, 1024, 3e-3, 0.02, True, 0.9),
    "paper": Preset(
        tuple(map(_of_the_paper, (720, 1720, 320, 1536), (64, 128, 64, 128))), 150, 128, 5e-4, 1e-6, False, 0
    ),
}


def find_sources(paths: Sequence[Path], simulated: int, schema: str | Schema | None) -> list[Source]:
    """The clouds at `paths`, and `simulated` scans from random sensors."""

    @lru_cache(maxsize=256)
    def read(source: Path | int) -> PointCloud:
        if isinstance(source, Path):
            cloud = read_cloud(source)
        else:
            rng = np.random.default_rng(source)
            cloud = simulate(source, sensor="hdl32" if source % 3 == 0 else replace(Sensor.random(rng), returns=1))
        cloud = cloud[cloud.valid]
        if not len(cloud):
            raise FormatError(f"{source} has no points to train on")
        points = cloud.points * cloud.metres_per_unit
        if np.abs(points[0]).max() > FAR:
            points = points - points[0] + FAR // 2
        own_schema = schema if schema and isinstance(source, Path) else cloud.schema
        return PointCloud(points.astype(np.float32), cloud.labels, own_schema)

    return [partial(read, source) for source in (*find_scenes(paths), *range(simulated))]


def find_vocabulary(sources: Sequence[Source]) -> Vocabulary:
    """The named classes that up to 100 of the clouds have."""
    names: set[str] = set()
    for source in sources[:: 1 + len(sources) // 100]:
        if (cloud := source()).labels is not None:
            schema = as_schema(cloud.schema)
            names |= {known.name for known in map(schema.get, np.unique(schema.class_ids(cloud.labels))) if known}
    return Vocabulary(names)


def train(
    sources: Sequence[Source],
    output: Path,
    preset: Preset,
    device: torch.device,
    batch: int | None = None,
    steps: float = math.inf,
    minutes: float = math.inf,
) -> None:
    """Write weights to `output`. A run that was stopped goes on from its checkpoints, which lie beside `output`."""
    size = batch or (preset.batch if device.type == "cuda" else CPU_BATCH)
    if math.isinf(min(steps, minutes)):
        processes = torch.distributed.get_world_size() if torch.distributed.is_initialized() else 1
        steps = preset.epochs * len(sources) * PATCHES_A_CLOUD / size / processes
    checkpoints = [output.with_name(f"{output.name}.{name}.checkpoint") for name in ("shared", *LAYERS[1:])]
    # A resumed run must not draw the same patches again.
    seed = 1000 * sum(int(path.stat().st_mtime) for path in checkpoints if path.exists()) + rank()
    torch.manual_seed(seed)
    torch.backends.cuda.matmul.allow_tf32 = True
    vocabulary, caps = find_vocabulary(sources), np.array([design.cap for design in preset.designs])
    clouds = min(GPU_CLOUDS if device.type == "cuda" else CPU_CLOUDS, 8 * len(sources))
    patches = PatchSupply(sources, vocabulary, caps, clouds, device, seed)

    def stage(network: Autoencoder, layer: int | None, share: float, rate: float, begins_at: float) -> Autoencoder:
        log.info("training on %s", "all layers" if layer is None else LAYERS[layer + 1])
        schedule = Schedule(steps * share, minutes * share, rate, preset.weight_decay, preset.one_cycle)
        batches = patches.batches(size, network.design, layer)
        checkpoint = checkpoints[0 if layer is None else layer + 1]
        fit(network.to(device), Loss(network, begins_at), batches, schedule, checkpoint, fixed_shapes=True)
        return network

    rate, networks = preset.learning_rate, [Autoencoder(design, len(vocabulary)) for design in preset.designs]
    if preset.shared:
        first = stage(networks[0], None, preset.shared, rate, 0)
        rate, networks = rate * OWN_LEARNING_RATE, [copy.deepcopy(first) for _ in networks]
    for layer, share in enumerate(LAYER_SHARES):
        stage(networks[layer], layer, share * (1 - preset.shared), rate, preset.shared)
    if rank() == 0:
        save(output, networks, vocabulary)
        for path in checkpoints:
            path.unlink(missing_ok=True)

"""Running the networks, on a GPU if there is one."""

import os
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import numpy as np
import torch
from torch import Tensor

from sgpc.codecs.latent.layout import Patches
from sgpc.codecs.latent.model import Model
from sgpc.graph.patches import Cut
from sgpc.models.autoencoder.decoder import FARTHEST_POINT, coarse_count
from sgpc.models.autoencoder.design import HALF_PRECISION, LEVELS, LONGEST
from sgpc.models.autoencoder.network import Autoencoder, evenly, load
from sgpc.options import LATENT_SIZES
from sgpc.parallel import ordered_map

CPU_BATCH, GPU_BATCH = 48, 4096  # Patches. On a CPU, a batch's features should stay in the cache.
LARGEST_HALF = 65504


def device_name() -> str:
    return os.environ.get("SGPC_DEVICE") or ("cuda" if torch.cuda.is_available() else "cpu")


def describe(cut: Cut, patches: Patches, model: Model, threads: int) -> tuple[np.ndarray, np.ndarray]:
    """The latents, (P, longest size), and each patch's expected sum of errors at each level, (P, LEVELS)."""
    boxes, longest = patches.boxes, max(patches.sizes)
    rows = np.flatnonzero(~boxes.is_bare)
    rows = rows[np.argsort(patches.networks[rows], kind="stable")]
    (points,) = _on_device(cut.points)
    numbers = np.stack([cut.counts.cumsum() - cut.counts, cut.counts, patches.groups.classes[patches.group_of]])
    fields = (boxes.centers, boxes.from_space, boxes.features())
    (starts, counts, classes), centers, from_space, features = _on_device(numbers[:, rows], *(f[rows] for f in fields))

    def run(layer: int, network: Autoencoder, batch: slice) -> Tensor:
        sample = evenly(points, starts[batch], counts[batch], network.design.points)
        own = (sample - centers[batch, None]) @ from_space[batch]
        latents, summary = network.encoder(own.clamp(-FARTHEST_POINT, FARTHEST_POINT), features[batch], classes[batch])
        errors = network.prior.log_errors(summary, features[batch])[:, LATENT_SIZES.index(patches.sizes[layer])]
        return torch.cat([latents[:, :longest], errors.exp()], 1)

    results = np.zeros((len(boxes), longest + LEVELS), np.float32)
    if len(rows):
        results[rows] = np.nan_to_num(_run_batches(run, patches.networks[rows], model, threads))
    return results[:, :longest].clip(-LARGEST_HALF, LARGEST_HALF), results[:, longest:] * cut.difficulties[:, None]


def draw(patches: Patches, latents: np.ndarray, model: Model, threads: int) -> tuple[np.ndarray, np.ndarray]:
    """The decoded points, warped, and the patch of each."""
    boxes, wanted = patches.boxes, patches.decoded_counts(model)
    rows = np.lexsort((wanted, patches.networks))  # Patches of like size share a batch.
    levels = np.full(len(boxes), HALF_PRECISION) if patches.levels is None else patches.levels
    numbers = np.stack(
        [
            np.searchsorted([0, *LATENT_SIZES], patches.lengths),
            np.where(boxes.is_bare, HALF_PRECISION, levels),
            patches.groups.classes[patches.group_of],
            wanted,
        ]
    )
    fields = (latents, boxes.centers, boxes.to_space, boxes.features())
    (sizes, modes, classes, counts), vectors, centers, to_space, features = _on_device(
        numbers[:, rows], *(field[rows] for field in fields)
    )

    def run(_: int, network: Autoencoder, batch: slice) -> Tensor:
        padded = torch.nn.functional.pad(vectors[batch], (0, LONGEST - vectors.shape[1]))
        coarse_points = int(coarse_count(wanted[rows[batch.stop - 1]]))
        drawn = network.decoder(padded, sizes[batch], modes[batch], features[batch], classes[batch], coarse_points)
        own = drawn.fine.nan_to_num().clamp(-FARTHEST_POINT, FARTHEST_POINT)
        kept = torch.nonzero_static(drawn.kept(counts[batch]).flatten(), size=int(wanted[rows[batch]].sum()))
        return torch.baddbmm(centers[batch, None], own, to_space[batch]).flatten(0, 1).index_select(0, kept[:, 0])

    return _run_batches(run, patches.networks[rows], model, threads), np.repeat(rows, wanted[rows])


def _on_device(*arrays: np.ndarray) -> list[Tensor]:
    narrowed = (array.astype(np.float32, copy=False) if array.dtype.kind == "f" else array for array in arrays)
    return [torch.from_numpy(array).to(device_name()) for array in narrowed]


def _run_batches(
    run: Callable[[int, Autoencoder, slice], Tensor], layers: np.ndarray, model: Model, threads: int
) -> np.ndarray:
    """`layers` is each row's network, rising."""
    networks, on_cpu = load(model.weights, device_name()), device_name() == "cpu"
    ends, size = np.searchsorted(layers, np.arange(len(networks) + 1)).tolist(), CPU_BATCH if on_cpu else GPU_BATCH
    batches = [
        (layer, network, slice(start, min(start + size, ends[layer + 1])))
        for layer, network in enumerate(networks)
        for start in range(ends[layer], ends[layer + 1], size)
    ]

    def run_alone(batch: tuple[int, Autoencoder, slice]) -> Tensor:
        with torch.inference_mode():
            return run(*batch)

    with _ONE_THREAD.held():
        return torch.cat(list(ordered_map(run_alone, batches, threads if on_cpu else 1))).cpu().numpy()


class _OneThread:
    """Holds PyTorch to one thread an operation while any call is inside.

    Threads then share out whole batches, which is faster on such small ones and rounds the same however many there are.
    """

    def __init__(self) -> None:
        self._lock, self._inside, self._before = threading.Lock(), 0, 1

    @contextmanager
    def held(self) -> Iterator[None]:
        with self._lock:
            self._before = self._before if self._inside else torch.get_num_threads()
            self._inside += 1
            torch.set_num_threads(1)
        try:
            yield
        finally:
            with self._lock:
                self._inside -= 1
                if not self._inside:
                    torch.set_num_threads(self._before)


_ONE_THREAD = _OneThread()

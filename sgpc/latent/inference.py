"""From patches to latent vectors and back."""

import numpy as np
import torch
from torch import Tensor

from sgpc.graph.patches import Cut
from sgpc.latent.devices import call, on_device, run_batches
from sgpc.latent.layout import Patches
from sgpc.latent.model import LARGEST_HALF, Model
from sgpc.models.autoencoder.decoder import FARTHEST_POINT, coarse_count
from sgpc.models.autoencoder.design import HALF_PRECISION, LEVELS, LONGEST
from sgpc.models.autoencoder.network import Autoencoder, evenly
from sgpc.options import LATENT_SIZES


def describe(cut: Cut, patches: Patches, model: Model, threads: int) -> tuple[np.ndarray, np.ndarray]:
    """The latents, (P, longest size), and each patch's expected sum of errors at each level, (P, LEVELS)."""
    boxes, longest = patches.boxes, max(patches.sizes)
    rows = np.flatnonzero(~boxes.is_bare)
    rows = rows[np.argsort(patches.networks[rows], kind="stable")]
    (points,) = on_device(cut.points)
    numbers = np.stack([cut.counts.cumsum() - cut.counts, cut.counts, patches.groups.classes[patches.group_of]])
    fields = (boxes.centers, boxes.from_space, boxes.features())
    (starts, counts, classes), *frames = on_device(numbers[:, rows], *(field[rows] for field in fields))

    def run(layer: int, network: Autoencoder, batch: slice) -> Tensor:
        sample = evenly(points, starts[batch], counts[batch], network.design.points)
        latents, errors = call(to_latents, network, 0, sample, *(field[batch] for field in (*frames, classes)))
        return torch.cat([latents[:, :longest], errors[:, LATENT_SIZES.index(patches.sizes[layer])]], 1)

    results = np.zeros((len(boxes), longest + LEVELS), np.float32)
    if len(rows):
        results[rows] = np.nan_to_num(run_batches(run, patches.networks[rows], model, threads))
    return results[:, :longest].clip(-LARGEST_HALF, LARGEST_HALF), results[:, longest:] * cut.difficulties[:, None]


def draw(patches: Patches, latents: np.ndarray, model: Model, threads: int) -> tuple[np.ndarray, np.ndarray]:
    """The decoded points, warped, and the patch of each."""
    wanted = patches.decoded_counts(model)
    rows = np.lexsort((wanted, patches.networks))  # Patches of like size share a batch.
    padded = np.pad(latents, ((0, 0), (0, LONGEST - latents.shape[1])))
    fields = on_device(*(field[rows] for field in (padded, *decoder_inputs(patches, model))))

    def run(_: int, network: Autoencoder, batch: slice) -> Tensor:
        # A GPU replays one captured graph, so all its batches have one size.
        most = network.design.most_points if fields[0].is_cuda else wanted[rows[batch.stop - 1]]
        points, kept = call(to_points, network, int(coarse_count(most)), *(field[batch] for field in fields))
        chosen = torch.nonzero_static(kept.flatten(), size=int(wanted[rows[batch]].sum()))
        return points.flatten(0, 1).index_select(0, chosen[:, 0])

    return run_batches(run, patches.networks[rows], model, threads), np.repeat(rows, wanted[rows])


def decoder_inputs(patches: Patches, model: Model) -> list[np.ndarray]:
    """What `to_points` takes after the vectors."""
    boxes = patches.boxes
    levels = np.full(len(boxes), HALF_PRECISION) if patches.levels is None else patches.levels
    sizes = np.searchsorted([0, *LATENT_SIZES], patches.lengths)
    modes = np.where(boxes.is_bare, HALF_PRECISION, levels)
    numbers = np.stack([sizes, modes, patches.groups.classes[patches.group_of], patches.decoded_counts(model)], 1)
    return [boxes.centers, boxes.to_space, boxes.features(), numbers]


def to_latents(network: Autoencoder, _: int, sample: Tensor, *fields: Tensor) -> tuple[Tensor, ...]:
    centers, from_space, features, classes = fields
    own = ((sample - centers[:, None]) @ from_space).clamp(-FARTHEST_POINT, FARTHEST_POINT)
    latents, summary = network.encoder(own, features, classes)
    return latents, network.prior.log_errors(summary, features).exp()


def to_points(network: Autoencoder, coarse_points: int, vectors: Tensor, *fields: Tensor) -> tuple[Tensor, ...]:
    centers, to_space, features, numbers = fields
    sizes, modes, classes, counts = numbers.T
    drawn = network.decoder(vectors, sizes, modes, features, classes, coarse_points)
    own = drawn.fine.nan_to_num().clamp(-FARTHEST_POINT, FARTHEST_POINT)
    return torch.baddbmm(centers[:, None], own, to_space), drawn.kept(counts)

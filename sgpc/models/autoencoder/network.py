"""The four autoencoders, one a layer, and their weights file."""

from collections.abc import Sequence
from dataclasses import asdict
from functools import lru_cache

import numpy as np
import torch
from torch import Tensor, nn

from sgpc.cloud import as_array
from sgpc.errors import ModelError
from sgpc.models import store
from sgpc.models.autoencoder.decoder import Decoder
from sgpc.models.autoencoder.design import LEVELS, Design
from sgpc.models.autoencoder.encoder import Encoder
from sgpc.models.autoencoder.prior import Prior
from sgpc.models.autoencoder.vocabulary import Vocabulary


class Autoencoder(nn.Module):
    def __init__(self, design: Design, class_count: int) -> None:
        super().__init__()
        self.design = design
        self.encoder, self.decoder = Encoder(design, class_count), Decoder(design, class_count)
        self.prior = Prior(self.encoder.latent.in_features)


def evenly(points: Tensor, starts: Tensor, counts: Tensor, size: int, phase: Tensor | float = 0.5) -> Tensor:
    """(B, size, 3): runs of `points` thinned to one length, or filled up by repeating points."""
    steps = ((torch.arange(size, device=points.device) + phase) * (counts[:, None] / size)).long()
    rows = starts[:, None] + torch.minimum(steps, counts[:, None] - 1)
    return points.index_select(0, rows.flatten()).unflatten(0, rows.shape)


def save(path: store.ModelLike, networks: Sequence[Autoencoder], vocabulary: Vocabulary) -> None:
    tensors = {
        f"{layer}.{name}": as_array(value.half() if value.ndim > 1 else value)
        for layer, network in enumerate(networks)
        for name, value in network.state_dict().items()
    }
    levels = torch.arange(LEVELS, device=next(networks[0].parameters()).device)
    priors = [network.prior for network in networks]
    tensors["tables"] = np.stack([prior.tables() for prior in priors])
    tensors["gains"] = np.stack([as_array(prior.gains(levels)) for prior in priors])
    tensors["steps"] = np.stack([as_array(prior.steps(levels)) for prior in priors])
    designs = [asdict(network.design) for network in networks]
    store.save(path, "latent", tensors, designs=designs, classes=vocabulary.names)


@lru_cache(maxsize=2)
def load(weights: store.Weights, device: str) -> list[Autoencoder]:
    try:
        class_count = len(Vocabulary(weights.settings["classes"]))
        with torch.random.fork_rng([]):  # Making a network draws random numbers, which are the caller's.
            networks = nn.ModuleList(Autoencoder(Design(**own), class_count) for own in weights.settings["designs"])
        networks.load_state_dict({name: torch.tensor(v) for name, v in weights.tensors.items() if "." in name})
    except (KeyError, TypeError, ValueError, RuntimeError) as error:
        raise ModelError(f"{weights.name} does not hold the latent method's networks: {error}") from None
    return list(networks.to(device, torch.float32).eval().requires_grad_(False))  # type: ignore[arg-type]

"""The four autoencoders, one a layer, and writing their weights file."""

from collections.abc import Sequence
from dataclasses import asdict

import numpy as np
import torch
from torch import Tensor, nn

from sgpc.cloud import as_array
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


def save(path: store.PathLike, networks: Sequence[Autoencoder], vocabulary: Vocabulary) -> None:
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

"""The PyTorch twin of the codecs' integer networks: the same layers and limits, in floats."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np
import torch
from torch import Tensor, nn

from sgpc.errors import ModelError
from sgpc.models.store import Weights

# The fixed point of csrc/entropy/network.hpp.
ACTIVATION_ONE, WEIGHT_ONE = 256, 1024
LARGEST_ACTIVATION = 8191 / ACTIVATION_ONE
LARGEST_WEIGHT = 32767 / WEIGHT_ONE


class Dense(nn.Module):
    def __init__(self, widths: Sequence[int]) -> None:
        super().__init__()
        self.layers = nn.ModuleList(nn.Linear(inputs, outputs) for inputs, outputs in pairwise(widths))

    def forward(self, inputs: Tensor) -> Tensor:
        """`inputs` are the codec's own int16."""
        values = inputs / ACTIVATION_ONE
        for layer in self.layers[:-1]:
            values = nn.functional.hardtanh(layer(values), 0, LARGEST_ACTIVATION)
        return self.layers[-1](values)

    def integers(self, name: str) -> dict[str, np.ndarray]:
        """The tensors that `sgpc.codecs.networks.network` reads."""
        tensors = {}
        for key, values in self.layers.state_dict().items():
            if key.endswith("weight"):
                values = (values.clamp(-LARGEST_WEIGHT, LARGEST_WEIGHT) * WEIGHT_ONE).round().short()
            else:
                # The codec rounds activations down, which half a unit makes up for.
                values = (values * ACTIVATION_ONE * WEIGHT_ONE + WEIGHT_ONE / 2).round().int()
            tensors[f"{name}.{key}"] = values.cpu().numpy()
        return tensors

    def load_integers(self, name: str, weights: Weights) -> None:
        def real(key: str) -> Tensor:
            values = torch.tensor(weights.tensors[f"{name}.{key}"], dtype=torch.float32)
            return values / WEIGHT_ONE if key.endswith("weight") else (values / WEIGHT_ONE - 0.5) / ACTIVATION_ONE

        try:
            self.layers.load_state_dict({key: real(key) for key in self.layers.state_dict()})
        except (KeyError, RuntimeError):
            raise ModelError(f"{weights.name} has no network {name!r} of the usual size") from None

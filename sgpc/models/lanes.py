"""The PyTorch twin of csrc/entropy/lane_network.hpp: the same layers and limits, in floats."""

from collections.abc import Mapping, Sequence
from itertools import pairwise

import numpy as np
import torch
from torch import Tensor, nn

# The codec's integers that stand for 1 here.
ACTIVATION_ONE = 32  # Of inputs too.
HIDDEN_WEIGHT_ONE = 64
LAST_WEIGHT_ONE = 32

INPUT_OFFSET = 64  # The codec adds it to each input, to make it unsigned.
LARGEST_INTEGER = 127  # Of a weight or an activation.
SAFE_SUM = 0.85 * 2**15  # The codec's sums wrap at 2^15, so training pushes back on any beyond this.


class LaneNetwork(nn.Module):
    """Each layer is one matrix, whose last column is its bias."""

    def __init__(self, widths: Sequence[int]) -> None:
        super().__init__()
        self.widths = tuple(widths)
        self.layers = nn.ParameterList(
            nn.Parameter(torch.randn(outputs, inputs + 1) / inputs**0.5) for inputs, outputs in pairwise(widths)
        )
        with torch.no_grad():
            self.layers[-1] *= 0.1

    def forward(self, inputs: Tensor, is_rounded: bool = False) -> tuple[Tensor, Tensor]:
        """The outputs for the codec's own int8 inputs, and a penalty on sums that come near to wrapping.

        If `is_rounded`, weights and activations are rounded as in the codec, but gradients pass as if they were not.
        """
        values, penalty = inputs / ACTIVATION_ONE, torch.zeros((), device=inputs.device)
        for number, layer in enumerate(self.layers):
            one = self._weight_one(number)
            weights = _rounded(layer[:, :-1], one) if is_rounded else layer[:, :-1]
            values = nn.functional.linear(values, weights, layer[:, -1])
            excess = nn.functional.softshrink(values, SAFE_SUM / (one * ACTIVATION_ONE))
            penalty = penalty + excess.square().sum() / len(values)
            if number < len(self.layers) - 1:
                values = nn.functional.hardtanh(values, 0, LARGEST_INTEGER / ACTIVATION_ONE)
                values = _rounded(values, ACTIVATION_ONE) if is_rounded else values
        return values, penalty

    @torch.no_grad()
    def clamp_weights(self) -> None:
        for number, layer in enumerate(self.layers):
            largest = LARGEST_INTEGER / self._weight_one(number)
            layer[:, :-1].clamp_(-largest, largest)

    def integers(self, name: str) -> dict[str, np.ndarray]:
        """The tensors that the codec reads."""
        self.clamp_weights()
        tensors = {}
        for number, layer in enumerate(self.layers):
            scaled = layer.detach().cpu().numpy() * self._weight_one(number)
            weights = np.rint(scaled[:, :-1]).astype(np.int64)
            biases = np.rint(scaled[:, -1] * ACTIVATION_ONE).astype(np.int64) + self._bias_offset(number, weights)
            tensors[f"{name}.{number}.weight"] = weights.astype(np.int8)
            tensors[f"{name}.{number}.bias"] = biases.astype(np.int16)
        return tensors

    @torch.no_grad()
    def load_integers(self, name: str, tensors: Mapping[str, np.ndarray]) -> bool:
        """False, with nothing changed, unless `tensors` hold a network of this name and these widths."""
        found = [tensors.get(f"{name}.{number}.weight", np.empty(0)) for number in range(len(self.layers))]
        if [weights.shape for weights in found] != [(outputs, inputs) for inputs, outputs in pairwise(self.widths)]:
            return False
        for number, (layer, weights) in enumerate(zip(self.layers, found, strict=True)):
            biases = (tensors[f"{name}.{number}.bias"] - self._bias_offset(number, weights)).astype(np.int16)
            layer.copy_(torch.from_numpy(np.c_[weights, biases / ACTIVATION_ONE] / self._weight_one(number)))
        return True

    def _weight_one(self, number: int) -> int:
        return LAST_WEIGHT_ONE if number == len(self.layers) - 1 else HIDDEN_WEIGHT_ONE

    def _bias_offset(self, number: int, weights: np.ndarray) -> np.ndarray:
        """Takes the inputs' offset off again, and makes the codec's division of a hidden sum round to the nearest."""
        half_a_step = HIDDEN_WEIGHT_ONE // 2 * (number < len(self.layers) - 1)
        return half_a_step - INPUT_OFFSET * (number == 0) * weights.sum(axis=1, dtype=np.int64)


def _rounded(values: Tensor, steps_in_one: int) -> Tensor:
    return values + ((values * steps_in_one).round() / steps_in_one - values).detach()

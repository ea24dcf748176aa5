"""Quantising latents, what that costs in bits, and what it is expected to cost in error."""

import math

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from sgpc.models.autoencoder.design import BOX_FEATURES, LEVELS, LONGEST, MAX_SYMBOL, TABLE_TOTAL
from sgpc.models.autoencoder.layers import mlp
from sgpc.options import LATENT_SIZES

PACE = 4.0  # The parameters are stored divided by this, so they learn faster: logarithms have far to go.


class Prior(nn.Module):
    """For each level and position in the vector: a step, and a mixture of two logistics around zero."""

    def __init__(self, summary_width: int) -> None:
        super().__init__()
        gain = np.log(2.4 * 1.35 ** np.arange(LEVELS)[:, None] / np.sqrt(np.arange(1, LONGEST + 1)))
        start = np.hstack([gain, -gain, gain - 1.6, gain - 0.6, 0 * gain], dtype=np.float32)
        self.levels = nn.Embedding.from_pretrained(torch.from_numpy(start / PACE), freeze=False)
        self.errors = mlp(summary_width + BOX_FEATURES, 64, len(LATENT_SIZES) * LEVELS)

    def gains(self, levels: Tensor) -> Tensor:
        return self._parts(levels)[0].exp()

    def steps(self, levels: Tensor) -> Tensor:
        """What a symbol of 1 stands for. It is learned apart from the gain, so it can move to its bin's centroid."""
        return self._parts(levels)[1].exp()

    def probability(self, scaled: Tensor, levels: Tensor) -> Tensor:
        _, _, narrow, wide, mix = self._parts(levels)
        near, far = 0.5 - scaled.abs(), -0.5 - scaled.abs()
        first, second = ((near * s).sigmoid() - (far * s).sigmoid() for s in ((-narrow).exp(), (-wide).exp()))
        return torch.lerp(first, second, mix.sigmoid())

    def log_errors(self, summary: Tensor, box: Tensor) -> Tensor:
        """(B, sizes, levels): the logarithm of each patch's expected sum of errors over its difficulty."""
        inputs = torch.cat([functional.layer_norm(summary.detach(), summary.shape[1:]), box], 1)
        return self.errors(inputs).unflatten(1, (-1, LEVELS)) + math.log(0.25)

    @torch.no_grad()
    def tables(self) -> np.ndarray:
        """(LEVELS, LONGEST, symbols) uint16: frequencies of at least 1, which add up to TABLE_TOTAL."""
        device = self.levels.weight.device
        symbols = torch.arange(-MAX_SYMBOL, MAX_SYMBOL + 1.0, device=device)[:, None, None]
        shares = self.probability(symbols, torch.arange(LEVELS, device=device)).permute(1, 2, 0).double().cpu().numpy()
        tables = 1 + (shares / shares.sum(2, keepdims=True) * (TABLE_TOTAL - len(symbols))).astype(np.int64)
        tables[..., MAX_SYMBOL] += TABLE_TOTAL - tables.sum(2)
        return tables.astype(np.uint16)

    def _parts(self, levels: Tensor) -> tuple[Tensor, ...]:
        return (PACE * self.levels(levels)).chunk(5, -1)

"""From a latent vector and a box to points."""

import math
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from sgpc.models.autoencoder.design import BOX_FEATURES, LEVELS, LONGEST, Design
from sgpc.models.autoencoder.layers import FeedForward, embedding, mlp, normal
from sgpc.options import LATENT_SIZES

SECTIONS, SECTION_WIDTH = 16, 80  # Coarse point j comes from section j % SECTIONS.
TRUNK_BLOCKS = 3
FOLD_WIDTH = 32
FARTHEST_POINT = 16  # From the centre of its box, in half sides.
GRID = np.array([(-1, -1), (1, 1), (1, -1), (-1, 1)], np.float32)
GOLDEN_RATIO = (5**0.5 - 1) / 2
SHIFT_SCALE = 0.1  # Of a section's shift.
FOLD_SCALE = 0.25  # Of a fine point's offset from its coarse point.


class Drawn(NamedTuple):
    """In the boxes' frames. Confidences are logits."""

    coarse: Tensor  # (B, M, 3)
    coarse_confidence: Tensor  # (B, M)
    fine: Tensor  # (B, 4 M, 3)
    fine_confidence: Tensor  # (B, 4 M)

    def candidates(self, counts: Tensor) -> Tensor:
        """(B, 4 M) bool: the slots that patches of `counts` points may use."""
        return torch.arange(self.fine.shape[1], device=counts.device) < 4 * coarse_count(counts)[:, None]

    def kept(self, counts: Tensor) -> Tensor:
        """(B, 4 M) bool: the `counts` most confident candidates. A threshold would let rounding change the count."""
        confidence = self.fine_confidence.detach().nan_to_num().masked_fill(~self.candidates(counts), -math.inf)
        order = confidence.argsort(dim=1, descending=True, stable=True)
        best = torch.arange(order.shape[1], device=counts.device) < counts[:, None]
        return torch.zeros_like(best).scatter_(1, order, best)


def coarse_count(counts: Any) -> Any:
    """Enough for a seventh more fine points than are kept."""
    return (2 * counts + 6) // 7


def _seeds(count: int) -> np.ndarray:
    """Points in the box, of which any first few fill it evenly. A section's all lie in one cell of a 4 by 4 grid."""
    numbers, depths = np.arange(count), range(math.ceil(math.log2(count) / 2))
    across = np.sum([GRID[numbers // 4**depth % 4] / 2 ** (depth + 1) for depth in depths], 0)
    return np.column_stack([across, 2 * ((numbers * GOLDEN_RATIO + 0.5) % 1).astype(np.float32) - 1])


class Decoder(nn.Module):
    seeds: Tensor
    grid: Tensor

    def __init__(self, design: Design, class_count: int) -> None:
        super().__init__()
        self.design, trunk, width = design, design.trunk, design.coarse_width
        self.latent, self.box = nn.Linear(LONGEST, trunk), mlp(BOX_FEATURES, 64, trunk)
        self.coding = embedding((len(LATENT_SIZES) + 1) * (LEVELS + 1), trunk, 0.02)
        if design.film:
            self.classes = embedding(class_count, trunk, 0.02)
        self.trunk = nn.Sequential(*(FeedForward(trunk, trunk) for _ in range(TRUNK_BLOCKS)), nn.LayerNorm(trunk))
        self.sections = nn.Linear(trunk, SECTIONS * SECTION_WIDTH)
        self.refine = FeedForward(SECTION_WIDTH, 2 * SECTION_WIDTH)
        rounds = math.ceil(design.slots / 4 / SECTIONS)
        self.features = nn.Linear(SECTION_WIDTH, rounds * width)
        self.slot = normal(rounds * SECTIONS, width, 0.3)
        self.coarse = mlp(width, width, 4)  # An offset and a confidence.
        self.fold_feature, self.fold_grid = nn.Linear(width, FOLD_WIDTH), nn.Linear(2, FOLD_WIDTH, bias=False)
        self.fold = nn.Linear(FOLD_WIDTH, 4)
        self.shifts = nn.Linear(trunk, SECTIONS * 3)
        nn.init.zeros_(self.shifts.weight)
        self.register_buffer("seeds", torch.from_numpy(_seeds(rounds * SECTIONS)), persistent=False)
        self.register_buffer("grid", torch.from_numpy(GRID.copy()), persistent=False)

    def forward(
        self, latents: Tensor, sizes: Tensor, levels: Tensor, box: Tensor, classes: Tensor, coarse_points: int
    ) -> Drawn:
        """`sizes` count from 1 into LATENT_SIZES, with 0 for no vector. `latents` are zero past their size."""
        patch = self.latent(latents) + self.box(box) + self.coding(sizes * (LEVELS + 1) + levels)
        patch = self.trunk(patch + self.classes(classes) if self.design.film else patch)
        sections = self.refine(self.sections(patch).unflatten(1, (SECTIONS, -1)))
        width = self.design.coarse_width
        used = math.ceil(coarse_points / SECTIONS) * width
        features = functional.linear(sections, self.features.weight[:used], self.features.bias[:used])
        features = features.unflatten(2, (-1, width)).transpose(1, 2).flatten(1, 2)[:, :coarse_points]
        features = functional.gelu(features + self.slot[:coarse_points].to(features.dtype))
        coarse = self.coarse(features).float()
        shifts = self.shifts(patch).float().unflatten(1, (SECTIONS, 3)).repeat(1, used // width, 1)
        places = self.seeds[:coarse_points] + coarse[..., :3] + SHIFT_SCALE * shifts[:, :coarse_points]
        folded = self.fold((self.fold_feature(features)[:, :, None] + self.fold_grid(self.grid)).relu_()).float()
        fine = (places[:, :, None] + FOLD_SCALE * folded[..., :3]).flatten(1, 2)
        return Drawn(places, coarse[..., 3], fine, (coarse[..., 3:] + folded[..., 3]).flatten(1))

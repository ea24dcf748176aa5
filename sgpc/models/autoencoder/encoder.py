"""From a patch's points to its latent vector."""

import math

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from sgpc.models.autoencoder.design import BOX_FEATURES, LONGEST, Design
from sgpc.models.autoencoder.layers import FeedForward, embedding, mlp, normal

POINT_WIDTH, POSITION_WIDTH, CLASS_WIDTH = 64, 32, 32
POOLING_HEADS = 8
OCTAVES = 4


class SelfAttention(nn.Module):
    """Written out, since fused attention is slower on so few tokens."""

    def __init__(self, design: Design) -> None:
        super().__init__()
        self.heads, self.norm = design.heads, nn.LayerNorm(design.width)
        self.project = nn.Linear(design.width, 3 * design.width)
        self.merge = nn.Sequential(nn.Linear(design.width, design.width), nn.Dropout(design.dropout))

    def forward(self, tokens: Tensor) -> Tensor:
        projected = self.project(self.norm(tokens)).unflatten(-1, (3, self.heads, -1))
        query, key, value = projected.permute(2, 0, 3, 1, 4).contiguous()
        weights = torch.softmax(query @ key.mT * query.shape[-1] ** -0.5, -1)
        return tokens + self.merge((weights @ value).transpose(1, 2).flatten(2))


class Encoder(nn.Module):
    frequencies: Tensor

    def __init__(self, design: Design, class_count: int) -> None:
        super().__init__()
        self.design, width = design, design.width
        self.point = nn.Linear(6, POINT_WIDTH)
        if design.position:
            self.position = nn.Linear(6 * OCTAVES, POSITION_WIDTH, bias=False)
            self.project_position = nn.Linear(POSITION_WIDTH, POINT_WIDTH, bias=False)
            self.position.weight = normal(POSITION_WIDTH, 6 * OCTAVES, 0.25)
        if design.film:
            self.film = nn.Sequential(embedding(class_count, CLASS_WIDTH, 1), mlp(CLASS_WIDTH, 64, 2 * POINT_WIDTH))
        self.box = mlp(BOX_FEATURES, 64, POINT_WIDTH + width)
        self.lift, self.lift_mean = nn.Linear(POINT_WIDTH, width), nn.Linear(POINT_WIDTH, width)
        self.blocks = nn.Sequential()
        for _ in range(design.blocks):
            self.blocks.extend([SelfAttention(design), FeedForward(width, design.feed_forward * width, design.dropout)])
        self.blocks.append(nn.LayerNorm(width))
        self.pooling = mlp(3 + POSITION_WIDTH * design.position, 64, POOLING_HEADS)
        self.pooled, self.layout = nn.Linear(POOLING_HEADS * width, 2 * width), nn.Linear(9 * design.tokens, 2 * width)
        self.summary = FeedForward(2 * width, width)
        self.latent = nn.Linear(2 * width, LONGEST)
        # Without it, the rate term shrinks the latents to nothing.
        self.standardise = nn.BatchNorm1d(LONGEST, affine=False, momentum=0.02)
        self.token = normal(design.tokens, width, 0.2)
        self.layout.weight = normal(2 * width, 9 * design.tokens, 2 / math.sqrt(3 * design.tokens))
        frequencies = np.pi / 2 * 2.0 ** np.arange(OCTAVES, dtype=np.float32)[:, None]
        self.register_buffer("frequencies", torch.from_numpy(frequencies), persistent=False)

    def forward(self, points: Tensor, box: Tensor, classes: Tensor) -> tuple[Tensor, Tensor]:
        """`points` are (B, design.points, 3) in their boxes' frames. Gives the latents, and what they come from."""
        groups = _grouped(points, math.isqrt(self.design.tokens))
        centers = groups.mean(2, keepdim=True)
        offsets = groups - centers
        deviations = (offsets.square().mean(2) + 1e-4).sqrt()
        # Each axis's covariance with the one before, as a length.
        covariances = (offsets * offsets.roll(1, -1)).mean(2) / (deviations + deviations.roll(1, -1))
        layout = torch.cat([centers[:, :, 0], deviations, 2 * covariances], -1)
        inputs, weight = torch.cat([groups, 3 * offsets], -1), self.point.weight
        if self.design.position:  # Both embeddings, and their sum, in one product.
            inputs = torch.cat([inputs, self._waves(groups)], -1)
            weight = torch.cat([weight, self.project_position.weight @ self.position.weight], 1)
        features = functional.linear(inputs, weight, self.point.bias)
        point_shift, token_shift = self.box(box)[:, None].split([POINT_WIDTH, self.design.width], -1)
        if self.design.film:
            gamma, beta = self.film(classes)[:, None, None].chunk(2, -1)
            features = features * (1 + gamma) + (beta + point_shift[:, None])
        else:
            features = features + point_shift[:, None]
        features = features.relu_()
        tokens = self.blocks(
            self.lift(features).amax(2) + self.lift_mean(features.mean(2)) + (token_shift + self.token)
        )

        places = centers[:, :, 0]
        if self.design.position:
            places = torch.cat([places, self.position(self._waves(places))], -1)
        attention = torch.softmax(4 * self.pooling(places).mT, -1)
        summary = self.summary(self.pooled((attention @ tokens).flatten(1)) + self.layout(layout.flatten(1))).float()
        with torch.autocast(points.device.type, enabled=False):
            return self.standardise(self.latent(summary)), summary

    def _waves(self, points: Tensor) -> Tensor:
        phases = (points[..., None, :] * self.frequencies).flatten(-2)
        return torch.cat([phases.sin(), phases.cos()], -1)


def _grouped(points: Tensor, side: int) -> Tensor:
    """(B, side * side, K, 3): strips of equal count along the first axis, each cut likewise along the second."""
    for axis in (0, 1):
        order = points[..., axis].argsort(dim=-1)
        points = points.gather(-2, order[..., None].expand_as(points)).unflatten(-2, (side, -1))
    return points.flatten(1, 2)

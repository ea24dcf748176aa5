"""What the encoder, the decoder and the prior share."""

import torch
from torch import Tensor, nn


def mlp(inputs: int, hidden: int, outputs: int) -> nn.Module:
    return nn.Sequential(nn.Linear(inputs, hidden), nn.GELU(), nn.Linear(hidden, outputs))


class FeedForward(nn.Module):
    def __init__(self, width: int, hidden: int, dropout: float = 0.0) -> None:
        super().__init__()
        self.branch = nn.Sequential(nn.LayerNorm(width), mlp(width, hidden, width), nn.Dropout(dropout))

    def forward(self, features: Tensor) -> Tensor:
        return features + self.branch(features)


def normal(rows: int, columns: int, deviation: float) -> nn.Parameter:
    """Random values. On the meta device, drawing them would import PyTorch's compiler, which takes two seconds."""
    values = torch.empty(rows, columns)
    return nn.Parameter(values if values.is_meta else values.normal_(std=deviation))


def embedding(count: int, width: int, deviation: float) -> nn.Embedding:
    return nn.Embedding.from_pretrained(normal(count, width, deviation), freeze=False)

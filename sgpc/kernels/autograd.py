"""The nearest distance as a PyTorch operation."""

from typing import Any

import torch
from torch import Tensor

from sgpc.kernels.device import Device
from sgpc.kernels.search import gradients, search


class Nearest(torch.autograd.Function):
    @staticmethod
    def forward(
        ctx: Any,
        points: Tensor,
        queries: Tensor,
        point_mask: Tensor | None,
        query_mask: Tensor | None,
        squared: bool,
        device: Device,
    ) -> tuple[Tensor, Tensor]:
        distances, indices = search(device, points, queries, 1, point_mask, query_mask, squared)
        ctx.save_for_backward(points, queries, indices)
        ctx.mark_non_differentiable(indices)
        ctx.squared, ctx.device = squared, device
        return distances, indices

    @staticmethod
    @torch.autograd.function.once_differentiable
    def backward(ctx: Any, upstream: Tensor, _: Tensor) -> tuple[Tensor | None, ...]:
        points, queries, indices = ctx.saved_tensors
        found = gradients(ctx.device, points, queries, indices, upstream, ctx.squared, ctx.needs_input_grad[:2])
        return *found, None, None, None, None

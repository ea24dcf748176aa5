"""nearest and chamfer as PyTorch operations. Chamfer is one of its own because small batches wait on Python."""

from typing import Any

import torch
from torch import Tensor
from torch.autograd.function import once_differentiable

from sgpc.kernels.device import Device
from sgpc.kernels.search import add_gradients, chamfer_halves, search


class Nearest(torch.autograd.Function):
    @staticmethod
    def forward(
        ctx: Any, a: Tensor, b: Tensor, mask_a: Tensor | None, mask_b: Tensor | None, squared: bool, device: Device
    ) -> tuple[Tensor, Tensor]:
        distances, indices = search(device, b, a, 1, mask_b, mask_a, squared)
        ctx.save_for_backward(a, b, indices)
        ctx.mark_non_differentiable(indices)
        ctx.squared, ctx.device = squared, device
        return distances, indices

    @staticmethod
    @once_differentiable
    def backward(ctx: Any, upstream: Tensor, _: Tensor) -> tuple[Tensor | None, ...]:
        a, b, indices = ctx.saved_tensors
        for_a, for_b = _zero_gradients(ctx, a, b)
        add_gradients(ctx.device, b, a, indices, upstream, ctx.squared, for_b, for_a)
        return for_a, for_b, None, None, None, None


class Chamfer(torch.autograd.Function):
    """The gradients are found at once, and only scaled later: Python is slow on the thread of a GPU's backward pass."""

    @staticmethod
    def forward(
        ctx: Any, a: Tensor, b: Tensor, mask_a: Tensor | None, mask_b: Tensor | None, squared: bool, device: Device
    ) -> Tensor:
        (from_a, in_b, divisor_a), (from_b, in_a, divisor_b) = chamfer_halves(device, a, b, mask_a, mask_b, squared)
        if any(ctx.needs_input_grad):
            for_a, for_b = _zero_gradients(ctx, a, b)
            ones = torch.ones_like(from_a)
            add_gradients(device, b, a, in_b, ones, squared, for_b, for_a, divisor_a)
            add_gradients(device, a, b, in_a, ones, squared, for_a, for_b, divisor_b)
            ctx.save_for_backward(for_a, for_b, mask_a, mask_b)
        return from_a + from_b

    @staticmethod
    @once_differentiable
    def backward(ctx: Any, upstream: Tensor) -> tuple[Tensor | None, ...]:
        for_a, for_b, mask_a, mask_b = ctx.saved_tensors
        return _scaled(for_a, upstream, mask_a), _scaled(for_b, upstream, mask_b), None, None, None, None


def _scaled(gradient: Tensor | None, upstream: Tensor, mask: Tensor | None) -> Tensor | None:
    """Padding gets none, even from an `upstream` that is not finite."""
    if gradient is None:
        return None
    factors = upstream.reshape(*upstream.shape, 1, 1)
    return gradient * (factors if mask is None else factors.where(mask[..., None], 0))


def _zero_gradients(ctx: Any, *clouds: Tensor) -> list[Tensor | None]:
    return [torch.zeros_like(cloud) if ctx.needs_input_grad[i] else None for i, cloud in enumerate(clouds)]

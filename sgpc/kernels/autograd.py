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
    @staticmethod
    def forward(
        ctx: Any, a: Tensor, b: Tensor, mask_a: Tensor | None, mask_b: Tensor | None, squared: bool, device: Device
    ) -> Tensor:
        halves, indices, ctx.divisors = zip(*chamfer_halves(device, a, b, mask_a, mask_b, squared), strict=True)
        ctx.save_for_backward(a, b, *indices)
        ctx.squared, ctx.device = squared, device
        return halves[0] + halves[1]

    @staticmethod
    @once_differentiable
    def backward(ctx: Any, upstream: Tensor) -> tuple[Tensor | None, ...]:
        a, b, in_b, in_a = ctx.saved_tensors
        for_a, for_b = _zero_gradients(ctx, a, b)
        share_a, share_b = ((upstream / divisor)[..., None] for divisor in ctx.divisors)
        add_gradients(ctx.device, b, a, in_b, share_a.expand(a.shape[:-1]), ctx.squared, for_b, for_a)
        add_gradients(ctx.device, a, b, in_a, share_b.expand(b.shape[:-1]), ctx.squared, for_a, for_b)
        return for_a, for_b, None, None, None, None


def _zero_gradients(ctx: Any, *clouds: Tensor) -> list[Tensor | None]:
    return [torch.zeros_like(cloud) if ctx.needs_input_grad[i] else None for i, cloud in enumerate(clouds)]

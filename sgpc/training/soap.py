"""SOAP (Vyas et al., 2024): Adam in the eigenvectors of each matrix's gradients.

A codec's networks are so small that the eigenvectors cost little, and it needs several times fewer steps than Adam.
"""

from collections.abc import Iterable
from typing import Any

import torch
from torch import Tensor

MOMENTUM = 0.95
MEMORY = 0.99  # Of the squared gradients and of their covariances.
STEPS_PER_BASIS = 20


class Soap(torch.optim.Optimizer):
    """For parameters that are all matrices."""

    def __init__(self, parameters: Iterable[Tensor], lr: Tensor, weight_decay: float) -> None:
        super().__init__(parameters, {"lr": lr, "weight_decay": weight_decay})

    @torch.no_grad()
    def step(self, closure: Any = None) -> Any:
        for group in self.param_groups:
            for matrix in group["params"]:
                direction = _direction(matrix.grad, self.state[matrix])
                matrix -= group["lr"] * direction.add_(matrix, alpha=group["weight_decay"])


def _direction(gradient: Tensor, state: dict[str, Tensor]) -> Tensor:
    if not state:
        state |= {"step": torch.zeros(()), "mean": torch.zeros_like(gradient), "square": torch.zeros_like(gradient)}
        for side, size in zip(("rows", "columns"), gradient.shape, strict=True):
            state[side] = gradient.new_zeros(size, size)
    state["rows"].addmm_(gradient, gradient.T, beta=MEMORY)
    state["columns"].addmm_(gradient.T, gradient, beta=MEMORY)
    if int(state["step"]) % STEPS_PER_BASIS == 0:
        # Sorted by eigenvalue, so each entry of "square" goes on describing about the same direction.
        for side in ("rows", "columns"):
            state[f"{side} basis"] = torch.linalg.eigh(state[side].double()).eigenvectors.float()
    step = int(state["step"].add_(1))

    left, right = state["rows basis"], state["columns basis"]
    state["mean"].lerp_(gradient, 1 - MOMENTUM)
    state["square"].lerp_((left.T @ gradient @ right).square(), 1 - MEMORY)
    spread = (state["square"] / (1 - MEMORY**step)).sqrt() + 1e-8
    # A new basis may point where "square" has seen nothing yet.
    normalised = (left.T @ state["mean"] @ right / (spread * (1 - MOMENTUM**step))).clamp_(-2, 2)
    return left @ normalised @ right.T

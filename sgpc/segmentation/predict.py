"""The network on one tile. This is the only part of segmentation that needs PyTorch."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache

import numpy as np
import torch

from sgpc.models import randla_weights
from sgpc.models.randla import RandLANet
from sgpc.segmentation.features import features_of, positions_of
from sgpc.segmentation.settings import Settings

load = lru_cache(maxsize=4)(randla_weights.load)


def probabilities(cells: np.ndarray, network: RandLANet, settings: Settings, threads: int) -> np.ndarray:
    """(N, classes), averaged over `settings.passes` turns, mirror images and random samples."""
    device = next(network.parameters()).device
    positions = positions_of(cells, settings.grid)
    features = features_of(cells, positions, settings)
    total = np.zeros((len(cells), len(settings.classes)), np.float32)
    with _one_torch_thread():
        for turn in range(settings.passes):
            order = np.random.default_rng(turn).permutation(len(cells)) if turn else slice(None)
            inputs = (
                torch.from_numpy(values[None, order]).to(device) for values in (_turned(positions, turn), features)
            )
            logits = network(*inputs, threads if device.type == "cpu" else None)
            total[order] += (logits.softmax(1) / settings.passes).cpu().numpy()
    return total


def _turned(positions: np.ndarray, turn: int) -> np.ndarray:
    """The eight symmetries of a square, in turn."""
    x, y, z = positions.T
    x, y = (y, x) if turn & 1 else (x, y)
    return np.column_stack([-x if (turn + 1) & 2 else x, -y if (turn + 2) & 4 else y, z])


@contextmanager
def _one_torch_thread() -> Iterator[None]:
    """Our threads share out the rows. PyTorch's would change the rounding with their number, and hang after fork."""
    before = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        yield
    finally:
        torch.set_num_threads(before)

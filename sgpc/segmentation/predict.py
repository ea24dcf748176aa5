"""The network on one tile. This is the only part of segmentation that needs PyTorch."""

from functools import lru_cache

import numpy as np
import torch

from sgpc.models.runtime import workers
from sgpc.models.segmenter import weights as segmenter_weights
from sgpc.models.segmenter.network import RandLANet, Rows
from sgpc.models.segmenter.settings import Settings
from sgpc.segmentation.features import features_of, positions_of

CELLS_A_THREAD = 2000  # Fewer are not worth starting one.

load = lru_cache(maxsize=4)(segmenter_weights.load)


def probabilities(cells: np.ndarray, network: RandLANet, settings: Settings, threads: int) -> np.ndarray:
    """(N, classes), averaged over `settings.passes` turns, mirror images and random samples."""
    device = next(network.parameters()).device
    positions = positions_of(cells, settings.grid)
    features = features_of(cells, positions, settings)
    total = np.zeros((len(cells), len(settings.classes)), np.float32)

    def one_pass(turn: int, order: np.ndarray | slice, rows: Rows) -> np.ndarray:
        inputs = (torch.from_numpy(values[None, order]).to(device) for values in (_turned(positions, turn), features))
        return (network(*inputs, rows).softmax(1) / settings.passes).cpu().numpy()

    threads = min(threads, 1 + len(cells) // CELLS_A_THREAD)
    with workers(threads) as pool:
        for turn in range(settings.passes):
            order = np.random.default_rng(turn).permutation(len(cells)) if turn else slice(None)
            if device.type == "cpu":
                total[order] += pool.submit(one_pass, turn, order, Rows(pool, threads)).result()
            else:
                total[order] += one_pass(turn, order, Rows())
    return total


def _turned(positions: np.ndarray, turn: int) -> np.ndarray:
    """The eight symmetries of a square, in turn."""
    x, y, z = positions.T
    x, y = (y, x) if turn & 1 else (x, y)
    return np.column_stack([-x if (turn + 1) & 2 else x, -y if (turn + 2) & 4 else y, z])

"""The network on one tile. This is the only part of segmentation that needs PyTorch."""

from functools import lru_cache

import numpy as np
import torch

from sgpc import kernels
from sgpc.models.runtime import inference_device, workers
from sgpc.models.segmenter import weights as segmenter_weights
from sgpc.models.segmenter.network import RandLANet, Rows
from sgpc.models.segmenter.settings import Settings
from sgpc.models.store import Weights
from sgpc.segmentation.features import features_of, positions_of

CELLS_A_THREAD = 2000  # Fewer are not worth starting one.
SPARSE_CELL = 1.1  # Mean points a cell. A cloud with more is not sparse.
WIDEST_SPACING = 2.0  # Cells from a typical one to the next. A sparser cloud is shrunk to this.
SPACING_SAMPLE = 256  # The first cells are a random sample.
# The eight symmetries of a square: whether x and y swap, and then the sign of each.
SYMMETRIES = (
    (False, 1, 1),
    (True, -1, 1),
    (False, -1, -1),
    (True, 1, -1),
    (False, 1, -1),
    (True, -1, -1),
    (False, -1, 1),
    (True, 1, 1),
)


def load(weights: Weights) -> tuple[RandLANet, Settings]:
    """On a GPU if there is one."""
    return _load(weights, inference_device())


@lru_cache(maxsize=4)
def _load(weights: Weights, device: torch.device) -> tuple[RandLANet, Settings]:
    network, settings = segmenter_weights.load(weights)
    return network.to(device), settings


def probabilities(cells: np.ndarray, network: RandLANet, settings: Settings, threads: int) -> np.ndarray:
    """(N, classes), averaged over `settings.passes` turns, mirror images and random samples."""
    device = next(network.parameters()).device
    search_device = device if device.type == "cuda" and kernels.cuda_available() else "cpu"  # A build may lack CUDA.
    positions = _shrunk_if_sparse(positions_of(cells, settings.grid), cells)
    features = features_of(cells, positions, settings)
    total = np.zeros((len(cells), len(settings.classes)), np.float32)

    def one_pass(turn: int, order: np.ndarray | slice, rows: Rows) -> np.ndarray:
        turned = torch.from_numpy(_turned(positions, turn)[None, order]).to(search_device)
        inputs = torch.from_numpy(features[None, order]).to(device)
        return (network(turned, inputs, rows).softmax(1) / settings.passes).cpu().numpy()

    threads = min(threads, 1 + len(cells) // CELLS_A_THREAD)
    with workers(threads if device.type == "cpu" else 1) as pool:
        rows = Rows(pool if device.type == "cpu" else None, threads)
        for turn in range(settings.passes):
            order = np.random.default_rng(turn).permutation(len(cells)) if turn else slice(None)
            total[order] += pool.submit(one_pass, turn, order, rows).result()
    return total


def _shrunk_if_sparse(positions: np.ndarray, cells: np.ndarray) -> np.ndarray:
    """Shrinks a cloud that is sparser than most that a network learns from, as a coarser grid would."""
    if len(cells) < SPACING_SAMPLE or cells["count"].mean() > SPARSE_CELL:
        return positions
    spacing = float(np.median(kernels.knn(positions, positions[:SPACING_SAMPLE], 2, threads=1)[0][:, 1]))
    return positions / max(spacing / WIDEST_SPACING, 1)


def _turned(positions: np.ndarray, turn: int) -> np.ndarray:
    swaps, x_sign, y_sign = SYMMETRIES[turn % len(SYMMETRIES)]
    x, y, z = positions.T
    if swaps:
        x, y = y, x
    return np.column_stack([x_sign * x, y_sign * y, z])

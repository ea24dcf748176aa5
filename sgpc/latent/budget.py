"""Meeting a number of bytes: how finely to cut a cloud, and how finely to quantise each patch."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from sgpc.graph.patches import Cut
from sgpc.latent.cutting import ENTROPY_CODED_BITS, Cutter
from sgpc.latent.layout import Patches, latent_bytes, patch_bytes, symbols_of
from sgpc.latent.model import Model
from sgpc.models.autoencoder.design import LEVELS
from sgpc.options import Latent

CLOSE_ENOUGH = 0.99  # Share of a budget.
ATTEMPTS = 5
AIM_BELOW = 20  # Bytes under a budget, since the size of a cut cannot be foreseen exactly.
CODED_VECTOR_BYTES = 4.8  # Planned for an entropy-coded vector of 16 numbers.
CODED_LENGTH_EXPONENT = 0.3  # Longer vectors add little: their tails are mostly zero.

# Gives the latents, (P, longest size), and each patch's expected error at each level, (P, LEVELS).
Describe = Callable[[Cut, Patches], tuple[np.ndarray, np.ndarray]]


def half_precision(cutter: Cutter, sizes: tuple[int, ...], max_bytes: int | None) -> tuple[Cut, Patches]:
    """Without a limit, every choice of sizes gets the same patches, as in the paper."""
    if max_bytes is None:
        return cutter.cut(cutter.default_bytes() * cutter.interleaving_cost(), 2.0 * np.array(Latent().sizes), sizes)
    vector_bytes = 2.0 * np.array(sizes)
    budget = float(max_bytes)
    best, best_size = None, 0
    for attempt in range(1, ATTEMPTS + 1):
        cut, patches = cutter.cut(budget, vector_bytes, sizes)
        size = len(patch_bytes(patches)) + 2 * int(patches.lengths.sum())
        if best_size < size <= max_bytes:
            best, best_size = (cut, patches), size
        if best_size >= CLOSE_ENOUGH * max_bytes:
            break
        # Until one fits, each correction is larger than the last.
        budget += (max_bytes - size - AIM_BELOW) * (attempt if best is None else 1)
    return best or cutter.cut(0, vector_bytes, sizes)


def entropy_coded(
    cutter: Cutter, sizes: tuple[int, ...], max_bytes: int | None, model: Model, describe: Describe
) -> tuple[Patches, np.ndarray]:
    """The patches with their levels, and their latents."""
    limit = cutter.default_bytes(ENTROPY_CODED_BITS) * cutter.interleaving_cost() if max_bytes is None else max_bytes
    vector_bytes = CODED_VECTOR_BYTES * (np.array(sizes) / 16) ** CODED_LENGTH_EXPONENT
    for budget in (limit, limit / 2, 0):
        cut, patches = cutter.cut(budget, vector_bytes, sizes)
        latents, errors = describe(cut, patches)
        patches, size = _with_levels(patches, latents, errors, model, limit)
        if size <= limit:
            break
    return patches, latents


def _with_levels(
    patches: Patches, latents: np.ndarray, errors: np.ndarray, model: Model, limit: float
) -> tuple[Patches, int]:
    """Raises one patch's level at a time, always where a bit buys the most, for as long as `limit` allows."""
    symbols = symbols_of(latents[:, None], model.gains[patches.networks])
    rows = model.table_rows(patches.networks[:, None], np.arange(LEVELS), latents.shape[1])
    bits = (model.bits[rows, symbols] * patches.stored[:, None]).sum(2)
    extra_bits = np.diff(bits, axis=1)
    # A raise is one patch going up one level. None is worth more than the one below it, so they stay in order.
    worth = np.minimum.accumulate(-np.diff(errors, axis=1) / extra_bits.clip(0.5), axis=1)
    raises = np.argsort(-worth, axis=None, kind="stable")
    raises = raises[~patches.boxes.is_bare[raises // (LEVELS - 1)]]
    spent = np.maximum.accumulate(np.r_[0, extra_bits.ravel()[raises].cumsum()]) / 8  # Bytes, by the number of raises.

    box_bytes = len(patch_bytes(patches))

    def measured(count: int) -> tuple[Patches, int]:
        chosen = replace(patches, levels=np.bincount(raises[:count] // (LEVELS - 1), minlength=len(latents)))
        return chosen, box_bytes + len(latent_bytes(chosen, latents, model))

    count = len(raises)
    chosen, size = measured(count)
    while size > limit and count:
        count = max(int(np.searchsorted(spent, spent[count] - (size - limit) - 2)) - 1, 0)
        chosen, size = measured(count)
    return chosen, size

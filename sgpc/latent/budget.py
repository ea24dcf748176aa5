"""Spending bytes: how finely to cut a cloud, and how finely to quantise each patch."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from sgpc.cloud import PointCloud
from sgpc.graph import SceneGraph
from sgpc.graph.patches import Costs, Cut, Space, blocks, cut_patches
from sgpc.latent.boxes import EXACT_COUNTS, PatchBoxes
from sgpc.latent.groups import Groups, group_points
from sgpc.latent.layout import Patches, latent_bytes, patch_bytes, symbols_of
from sgpc.latent.model import Model
from sgpc.models.autoencoder.design import LEVELS
from sgpc.models.autoencoder.vocabulary import Vocabulary
from sgpc.options import Latent

# Bits a point without max_bytes. The graph and the container bring a street scan to just under 1.8 and 0.9.
HALF_PRECISION_BITS, ENTROPY_CODED_BITS = 1.72, 0.83
OVERLAP_METRES = 0.5
USUAL_OVERLAP = 1.15  # Groups in a cube of that side, at most, under true labels.
MOST_FOR_OVERLAP = 5
SMALLEST_DEFAULT = 2000  # Bytes.
BOX_BYTES, BARE_BOX_BYTES = 7.8, 7.3
FINEST_CUT = 8  # Times the default's patches. The networks have seen none smaller.
CLOSE_ENOUGH = 0.99  # Of a budget.
ATTEMPTS = 5
AIM_BELOW = 20  # Bytes under a budget, since the size of a cut cannot be foreseen exactly.
CODED_VECTOR_BYTES = 4.8  # Planned for a vector of 16. Longer ones add little: their tails are mostly zero.


@dataclass(frozen=True, eq=False)
class Cutter:
    """A cloud that is ready to be cut."""

    metres: np.ndarray
    warped: np.ndarray
    point_groups: np.ndarray
    space: Space
    groups: Groups
    caps: np.ndarray  # By network.
    threads: int = 1

    @classmethod
    def of(
        cls,
        cloud: PointCloud,
        graph: SceneGraph,
        node_ids: np.ndarray,
        vocabulary: Vocabulary,
        caps: np.ndarray,
        threads: int = 1,
    ) -> "Cutter":
        point_groups, rare = group_points(cloud, graph, node_ids)
        space = Space.of(cloud, graph.table.lattice)
        metres = space.to_metres(cloud.points)
        return cls(metres, space.warp(metres), point_groups, space, Groups.of(graph, rare, vocabulary), caps, threads)

    def default_bytes(self, bits: float = HALF_PRECISION_BITS) -> float:
        return max(np.count_nonzero(self.point_groups >= 0) * bits / 8, SMALLEST_DEFAULT)

    def interleaving_cost(self) -> float:
        """How many times more bytes keep the error as it is where groups interleave, as speckled labels make them.

        Each group then draws the same surface again. The curve is fitted to scans whose labels were spoiled.
        """
        runs = []
        for rows in blocks(len(self.metres)):
            keys = self.point_groups[rows].astype(np.int64)
            for values, shift in zip(self.metres[rows].T, (18, 33, 48), strict=True):
                keys += np.floor(values / OVERLAP_METRES).astype(np.int64) << shift
            runs += [keys[:1], keys[1:].compress(keys[1:] != keys[:-1])]  # Most rows of a scan repeat the one before.
        pairs = np.sort(np.concatenate(runs))
        overlap = (1 + np.count_nonzero(np.diff(pairs))) / (1 + np.count_nonzero(np.diff(pairs >> 18)))
        return float(np.clip((overlap / USUAL_OVERLAP) ** 3, 1, MOST_FOR_OVERLAP))

    def cut(self, budget: float, vector_bytes: np.ndarray, sizes: tuple[int, ...]) -> tuple[Cut, Patches]:
        """`vector_bytes` are by network."""
        default_patches = self.default_bytes() / (BOX_BYTES + 2 * np.mean(Latent().sizes))
        patch_bytes = BOX_BYTES + vector_bytes.mean()
        fineness = min(budget / patch_bytes / default_patches, FINEST_CUT)
        bare_points = int((EXACT_COUNTS - 1) / max(fineness, 1))
        costs = Costs(vector_bytes[self.groups.networks].tolist(), BOX_BYTES, BARE_BOX_BYTES, bare_points)
        caps = self.caps[self.groups.networks].tolist()
        cut = cut_patches(
            self.warped,
            self.point_groups,
            self.space,
            caps,
            costs,
            fineness * default_patches * patch_bytes,
            self.threads,
        )
        return cut, Patches(self.groups, cut.groups, PatchBoxes.around(cut, self.space, bare_points), sizes)


# Gives the latents, (P, longest size), and each patch's expected error at each level, (P, LEVELS).
Describe = Callable[[Cut, Patches], tuple[np.ndarray, np.ndarray]]


def half_precision(cutter: Cutter, sizes: tuple[int, ...], max_bytes: int | None) -> tuple[Cut, Patches]:
    """Without a limit, every choice of sizes gets the same patches, as in the paper."""
    if max_bytes is None:
        return cutter.cut(cutter.default_bytes() * cutter.interleaving_cost(), 2.0 * np.array(Latent().sizes), sizes)
    budget, best, best_size = float(max_bytes), None, 0
    for attempt in range(1, ATTEMPTS + 1):
        cut, patches = cutter.cut(budget, 2.0 * np.array(sizes), sizes)
        size = len(patch_bytes(patches)) + 2 * int(patches.lengths.sum())
        if best_size < size <= max_bytes:
            best, best_size = (cut, patches), size
        if best_size >= CLOSE_ENOUGH * max_bytes:
            break
        budget += (max_bytes - size - AIM_BELOW) * (attempt if best is None else 1)
    return best or cutter.cut(0, 2.0 * np.array(sizes), sizes)


def entropy_coded(
    cutter: Cutter, sizes: tuple[int, ...], max_bytes: int | None, model: Model, describe: Describe
) -> tuple[Patches, np.ndarray]:
    """The patches with their levels, and their latents."""
    limit = cutter.default_bytes(ENTROPY_CODED_BITS) * cutter.interleaving_cost() if max_bytes is None else max_bytes
    vector_bytes = CODED_VECTOR_BYTES * (np.array(sizes) / 16) ** 0.3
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
    worth = np.minimum.accumulate(-np.diff(errors, axis=1) / extra_bits.clip(0.5), axis=1)
    steps = np.argsort(-worth, axis=None, kind="stable")
    steps = steps[~patches.boxes.is_bare[steps // (LEVELS - 1)]]
    spent = np.maximum.accumulate(np.r_[0, extra_bits.ravel()[steps].cumsum()]) / 8

    box_bytes = len(patch_bytes(patches))

    def measured(count: int) -> tuple[Patches, int]:
        chosen = replace(patches, levels=np.bincount(steps[:count] // (LEVELS - 1), minlength=len(latents)))
        return chosen, box_bytes + len(latent_bytes(chosen, latents, model))

    count = len(steps)
    chosen, size = measured(count)
    while size > limit and count:
        count = max(int(np.searchsorted(spent, spent[count] - (size - limit) - 2)) - 1, 0)
        chosen, size = measured(count)
    return chosen, size

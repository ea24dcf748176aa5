"""Cutting a cloud into as many patches as a number of bytes pays for."""

from dataclasses import dataclass

import numpy as np

from sgpc.cloud import PointCloud
from sgpc.graph import SceneGraph
from sgpc.graph.patches import Costs, Cut, cut_patches
from sgpc.graph.space import Space, blocks
from sgpc.latent.boxes import EXACT_COUNTS, PatchBoxes
from sgpc.latent.groups import Groups, group_points
from sgpc.latent.layout import Patches
from sgpc.models.autoencoder.vocabulary import Vocabulary
from sgpc.options import Latent

# Bits a point without max_bytes. The graph and the container bring a street scan to just under 1.8 and 0.9.
HALF_PRECISION_BITS = 1.72
ENTROPY_CODED_BITS = 0.83
SMALLEST_DEFAULT = 2000  # Bytes.
BOX_BYTES = 7.8  # On average.
BARE_BOX_BYTES = 7.3
FINEST_CUT = 8  # Times the default's number of patches. The networks have seen none smaller.

# Groups overlap where several have points in one cube.
OVERLAP_METRES = 0.5  # The cube's side.
USUAL_OVERLAP = 1.15  # Under true labels, a cube has at most this many groups on average.
MOST_FOR_OVERLAP = 5  # Times the default's bytes.
CUBE_SHIFTS = (18, 33, 48)  # Where a cube's x, y and z lie in a key, above the group.


@dataclass(frozen=True, eq=False)
class Cutter:
    """A cloud that is ready to be cut."""

    metres: np.ndarray
    warped: np.ndarray
    point_groups: np.ndarray
    space: Space
    groups: Groups
    caps: np.ndarray  # The most points in a patch, for each network.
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
            for values, shift in zip(self.metres[rows].T, CUBE_SHIFTS, strict=True):
                keys += np.floor(values / OVERLAP_METRES).astype(np.int64) << shift
            runs += [keys[:1], keys[1:].compress(keys[1:] != keys[:-1])]  # Most rows of a scan repeat the one before.
        pairs = np.sort(np.concatenate(runs))
        pair_count = 1 + np.count_nonzero(np.diff(pairs))
        cube_count = 1 + np.count_nonzero(np.diff(pairs >> CUBE_SHIFTS[0]))
        overlap = pair_count / cube_count
        return float(np.clip((overlap / USUAL_OVERLAP) ** 3, 1, MOST_FOR_OVERLAP))

    def cut(self, budget: float, vector_bytes: np.ndarray, sizes: tuple[int, ...]) -> tuple[Cut, Patches]:
        """`vector_bytes` and `sizes` have an item for each network."""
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

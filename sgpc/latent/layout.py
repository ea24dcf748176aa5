"""A chunk's bytes, as docs/format/latent.md lays them out."""

from dataclasses import dataclass
from itertools import product
from typing import Any, NamedTuple

import numpy as np

from sgpc import _core
from sgpc.container.binary import Reader, Writer
from sgpc.graph.space import Space
from sgpc.graph.table import Lattice
from sgpc.latent.boxes import CENTER, COLUMNS, COUNT, COUNTS, EXACT_COUNTS, HALF, MAX_CODE, PatchBoxes
from sgpc.latent.groups import Groups
from sgpc.latent.model import Model
from sgpc.models.autoencoder.design import LEVELS, MAX_SYMBOL
from sgpc.options import LATENT_SIZES
from sgpc.parallel import cached_property

MOST_PATCHES = 1 << 18  # In a chunk. One can take ten bits in a file, and 2 kB to decode.
SIZE_CHOICES: list[Any] = list(product(LATENT_SIZES, repeat=4))
POLAR, ENTROPY_CODED = 1, 2  # Flags in the lowest two bits of the first field.


@dataclass(frozen=True, eq=False)
class Patches:
    """All that is stored of P patches, but for their vectors."""

    groups: Groups
    group_of: np.ndarray  # (P,) rising
    boxes: PatchBoxes
    sizes: tuple[int, ...]  # By network.
    levels: np.ndarray | None = None  # (P,) if the vectors are entropy coded; 0 for a bare patch.

    @cached_property
    def networks(self) -> np.ndarray:
        return self.groups.networks[self.group_of]

    @cached_property
    def lengths(self) -> np.ndarray:
        """(P,) of the vectors."""
        return np.array(self.sizes)[self.networks] * ~self.boxes.is_bare

    @cached_property
    def stored(self) -> np.ndarray:
        """(P, longest size) bool: the latents that exist."""
        return np.arange(max(self.sizes)) < self.lengths[:, None]

    def decoded_counts(self, model: Model) -> np.ndarray:
        return np.minimum(self.boxes.counts, model.most_points[self.networks])


def patch_bytes(patches: Patches) -> bytes:
    boxes = patches.boxes
    flags = ENTROPY_CODED * (patches.levels is not None) + POLAR * boxes.space.is_polar
    per_group = np.bincount(patches.group_of, minlength=len(patches.groups.labels))
    writer = Writer()
    writer.uint(4 * boxes.bare_points + flags, len(boxes), SIZE_CHOICES.index(patches.sizes))
    writer.block(_core.graph.pack_columns([per_group, boxes.codes[:, COUNT]]))
    columns = []
    for rows in _box_sets(patches):
        codes = boxes.codes[rows]
        codes[:, CENTER] = np.diff(codes[:, CENTER], axis=0, prepend=0)
        columns += list(codes.T[1:])
    writer.raw(_core.graph.pack_columns(columns))
    return bytes(writer)


class PatchHead(NamedTuple):
    bare_points: int
    is_entropy_coded: bool
    is_polar: bool
    patch_count: int
    sizes: tuple[int, int, int, int]


def read_patch_head(reader: Reader, point_count: int) -> PatchHead:
    bare_points, flags = divmod(reader.uint(4 * EXACT_COUNTS - 1, "its first field"), 4)
    count = reader.uint(min(point_count, MOST_PATCHES), "the number of patches")
    sizes = SIZE_CHOICES[reader.uint(len(SIZE_CHOICES) - 1, "the sizes' code")]
    return PatchHead(bare_points, bool(flags & ENTROPY_CODED), bool(flags & POLAR), count, sizes)


def read_patches(reader: Reader, groups: Groups, lattice: Lattice, point_count: int) -> Patches:
    bare_points, is_entropy_coded, is_polar, count, sizes = read_patch_head(reader, point_count)
    per_group, counts = _core.graph.unpack_columns(reader.block(), [len(groups.labels), count])
    reader.check(0 <= per_group.min() <= per_group.max() <= count == per_group.sum(), "its patches do not add up")
    reader.check(((counts > 0) & (counts < len(COUNTS))).all(), "a patch's count is out of range")
    codes = np.zeros((count, COLUMNS), np.int64)
    codes[:, COUNT] = counts
    boxes = PatchBoxes(codes, Space(is_polar, lattice), bare_points)
    group_of = np.repeat(np.arange(len(per_group)), per_group)
    patches = Patches(groups, group_of, boxes, sizes, np.zeros(count, np.int64) if is_entropy_coded else None)
    box_sets = _box_sets(patches)
    lengths = [int(rows.sum()) for rows in box_sets for _ in range(1, COLUMNS)]
    columns = iter(_core.graph.unpack_columns(reader.rest, lengths))
    for rows in box_sets:
        codes[rows, 1:] = np.transpose([next(columns) for _ in range(1, COLUMNS)])
        codes[rows, CENTER] = codes[rows, CENTER].cumsum(0)
    reader.check((np.abs(codes) <= MAX_CODE).all() and (codes[:, HALF] >= 0).all(), "a box is out of range")
    return patches


def symbols_of(latents: np.ndarray, gains: np.ndarray) -> np.ndarray:
    """Quantised latents, shifted to start at 0: a latent of zero is MAX_SYMBOL."""
    scaled = latents * gains[..., : latents.shape[-1]]
    return np.rint(scaled).clip(-MAX_SYMBOL, MAX_SYMBOL).astype(np.int32) + MAX_SYMBOL


def latent_bytes(patches: Patches, latents: np.ndarray, model: Model) -> bytes:
    if patches.levels is None:
        return latents[patches.stored].astype("<f2").tobytes()
    symbols = symbols_of(latents, model.gains[patches.networks, patches.levels])
    rows = model.table_rows(patches.networks, patches.levels, latents.shape[1])
    writer = Writer()
    writer.block(_core.graph.pack_columns([patches.levels[~patches.boxes.is_bare]]))
    writer.raw(_core.encode_by_tables(symbols[patches.stored], model.cumulative, rows[patches.stored]))
    return bytes(writer)


def read_latents(reader: Reader, patches: Patches, model: Model) -> np.ndarray:
    """(P, longest size) float32, with zeros past the end of each vector. Also fills in `patches.levels`."""
    latents = np.zeros(patches.stored.shape, np.float32)
    if patches.levels is None:
        halves = np.frombuffer(reader.raw(2 * int(patches.lengths.sum())), "<f2")
        reader.check(not reader.remaining and np.isfinite(halves).all(), "it is too long, or a number is not finite")
        latents[patches.stored] = halves
        return latents
    has_vector = ~patches.boxes.is_bare
    (levels,) = _core.graph.unpack_columns(reader.block(), [int(has_vector.sum())])
    reader.check(((levels >= 0) & (levels < LEVELS)).all(), "a level is out of range")
    patches.levels[has_vector] = levels
    rows = model.table_rows(patches.networks, patches.levels, max(patches.sizes))[patches.stored]
    symbols = _core.decode_by_tables(reader.rest, model.cumulative, rows)
    latents[patches.stored] = (symbols.astype(np.int8) - MAX_SYMBOL) * model.steps.ravel()[rows]
    return latents


def _box_sets(patches: Patches) -> list[np.ndarray]:
    """Masks of the patches whose boxes are alike enough to share a code: bare, of terrain, and the rest."""
    is_bare, is_terrain = patches.boxes.is_bare, patches.networks == 0
    return [is_bare, ~is_bare & is_terrain, ~is_bare & ~is_terrain]

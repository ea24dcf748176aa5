"""Which cells are occupied: an octree under the network, then plain bits where every branch has one leaf."""

from collections.abc import Sequence

import numpy as np

from sgpc import _codecs
from sgpc.codecs.columns import read_counts, write_column
from sgpc.codecs.octree.lattice import AXIS_BITS, MOST_LEVELS, Lattice, coordinates
from sgpc.container.binary import Reader, Writer

LONELY = 0.98  # From this share of branches to leaves, neighbours say next to nothing.
ROOT = np.zeros(1, np.int64)


def write_tree(
    writer: Writer, keys: np.ndarray, lattice: Lattice, network: _codecs.Network, levels: int | None = None
) -> None:
    """Code the last `levels` levels above `keys`; by default, all from the root."""
    if levels is None:
        levels = int(coordinates(np.bitwise_or.reduce(keys, keepdims=True)).max()).bit_length()
    branches: Sequence[np.ndarray] = [keys]
    plain = 0
    while plain < levels and len((above := _codecs.group_cells(keys, plain + 1))[0]) > LONELY * len(keys) > 1:
        branches, plain = above, plain + 1
    writer.uint(levels + (MOST_LEVELS + 1) * plain)
    writer.block(_codecs.encode_levels(branches[0], levels - plain, lattice.coarser(plain).view, network))
    if plain:
        _, rows, starts = branches
        write_column(writer, np.diff(starts) - 1)
        bits = coordinates(keys[rows])[..., None] >> np.arange(plain) & 1
        writer.raw(np.packbits(bits.astype(np.uint8)).tobytes())


def read_tree(
    reader: Reader, most: int, lattice: Lattice, network: _codecs.Network, start: np.ndarray = ROOT
) -> np.ndarray:
    plain, levels = divmod(reader.uint(), MOST_LEVELS + 1)
    reader.check(plain <= levels and coordinates(start).max() < 1 << MOST_LEVELS - levels, "its tree is too deep")
    keys = _codecs.decode_levels(reader.block(), start, levels - plain, most, lattice.coarser(plain).view, network)
    if not plain:
        return keys
    keys = np.repeat(keys << plain, read_counts(reader, len(keys), max(most - len(keys), 0)) + 1)
    bits = np.unpackbits(reader.array(np.uint8, (3 * plain * len(keys) + 7) // 8), count=3 * plain * len(keys))
    shifts = (np.arange(3)[:, None] * AXIS_BITS + np.arange(plain)).ravel()
    for column, shift in zip(bits.reshape(len(keys), -1).T, shifts, strict=True):
        keys |= column.astype(np.int64) << shift
    return _codecs.group_cells(keys, 0)[0]

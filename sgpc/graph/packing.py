"""Columns of integers in few bits, as docs/format/graph.md lays them out."""

from collections.abc import Sequence

import numpy as np

from sgpc import _core
from sgpc.container.binary import Reader, Writer


def pack_columns(writer: Writer, columns: Sequence[np.ndarray]) -> None:
    writer.raw(_core.graph.pack_columns(columns))


def unpack_columns(reader: Reader, lengths: Sequence[int]) -> list[np.ndarray]:
    """Takes all that is left in `reader`."""
    return _core.graph.unpack_columns(reader.raw(reader.remaining), lengths)

"""Limits that are checked before memory is taken. docs/format.md lists them."""

from sgpc import _core
from sgpc.errors import LimitError

CHUNK_POINTS = _core.CHUNK_POINTS
CHUNK_BYTES = _core.CHUNK_BYTES  # Of a chunk's decoded points, labels and attributes.
DECODE_BYTES = 1 << 35  # Of what one call returns. `sgpc.open` reads larger maps in batches.
ATTRIBUTE_COLUMNS = _core.ATTRIBUTE_COLUMNS  # An (N, k) attribute counts k.
METADATA_BYTES = 1 << 28  # Of a source's header.
MODEL_BYTES = _core.MODEL_BYTES  # Of a model inside a file. A larger one is passed to the decoder.
NOTES_BYTES = 1 << 20  # Of a frame's notes, as JSON.
THREADS = 1024  # More are not used.


def check(amount: int, limit: int, what: str, advice: str = "") -> None:
    if amount > limit:
        raise LimitError(f"{what}: {amount:,} is over the limit of {limit:,}{advice and '; '}{advice}")

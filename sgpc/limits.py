"""Limits that are checked before memory is taken. docs/format.md lists them."""

from sgpc.errors import LimitError

CHUNK_POINTS = 1 << 21
CHUNK_BYTES = 1 << 27  # Of a chunk's decoded points, labels and attributes.
DECODE_BYTES = 1 << 35  # Of what one call returns. `sgpc.open` reads larger maps in batches.
ATTRIBUTE_COLUMNS = 4096  # An (N, k) attribute counts k.
METADATA_BYTES = 1 << 28  # Of a source's header.
MODEL_BYTES = 1 << 19  # Of a model inside a file. A larger one is passed to the decoder.
NOTES_BYTES = 1 << 20  # Of a frame's notes, as JSON.


def check(amount: int, limit: int, what: str, advice: str = "") -> None:
    if amount > limit:
        raise LimitError(f"{what}: {amount:,} is over the limit of {limit:,}{advice and '; '}{advice}")

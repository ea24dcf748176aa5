"""Foreign headers, notes and models inside a file: bytes under Zstandard, where that is smaller."""

from sgpc import limits
from sgpc.errors import CorruptError, LimitError

WORTH_PACKING = 48  # Bytes. Fewer are stored as they are.
SHORT = 1 << 14  # Bytes. Longer data gets a quicker level of Zstandard.

Packed = tuple[bool, bytes]  # Whether the bytes are compressed, and the bytes.


def pack(data: bytes, what: str, limit: int = limits.METADATA_BYTES) -> Packed:
    limits.check(len(data), limit, f"bytes of {what}")
    if len(data) < WORTH_PACKING:
        return False, data
    import zstandard

    compressed = zstandard.compress(data, 19 if len(data) < SHORT else 9)
    return (True, compressed) if len(compressed) < len(data) else (False, data)


def unpack(packed: Packed, what: str, limit: int = limits.METADATA_BYTES) -> bytes:
    is_compressed, data = packed
    if not is_compressed:
        limits.check(len(data), limit, f"bytes of {what}")
        return data
    import zstandard

    try:
        # zstandard trusts the size that a frame declares over the limit that it is given.
        limits.check(zstandard.frame_content_size(data), limit, f"bytes of {what}")
        return zstandard.decompress(data)
    except zstandard.ZstdError as error:
        raise CorruptError(f"the file is damaged: {what} does not unpack ({error})") from None
    except MemoryError:
        raise LimitError(f"{what} does not fit in memory") from None

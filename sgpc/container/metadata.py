"""Foreign headers and models inside a file: bytes under zstd, where that is smaller."""

from sgpc import limits
from sgpc.container.binary import Reader, Writer
from sgpc.errors import LimitError

WORTH_PACKING = 48  # Bytes.


def write_packed(writer: Writer, data: bytes, what: str, limit: int = limits.METADATA_BYTES) -> None:
    limits.check(len(data), limit, f"bytes of {what}")
    packed = data
    if len(data) >= WORTH_PACKING:
        import zstandard

        packed = min(data, zstandard.compress(data, 19 if len(data) < 1 << 14 else 9), key=len)
    writer.uint(len(packed) < len(data))
    writer.block(packed)


def read_packed(reader: Reader, what: str, limit: int = limits.METADATA_BYTES) -> bytes:
    is_packed, data = reader.uint(1), reader.block()
    if not is_packed:
        return bytes(data)
    import zstandard

    try:
        # zstandard trusts the size that a frame declares over the limit that it is given.
        limits.check(zstandard.frame_content_size(data), limit, f"bytes of {what}")
        return zstandard.decompress(data)
    except zstandard.ZstdError as error:
        raise reader.error(f"{what} does not unpack ({error})") from None
    except MemoryError:
        raise LimitError(f"{what} does not fit in memory") from None

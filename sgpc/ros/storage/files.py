"""One file of a bag, in any format, and perhaps compressed as a whole."""

import errno
import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from types import ModuleType

from sgpc.errors import FormatError
from sgpc.extras import require
from sgpc.io.places import Place
from sgpc.io.suffixes import bag_suffix
from sgpc.ros.storage import mcap_file, ros1_file, sqlite_file
from sgpc.ros.storage.records import Channel, Contents, Header, Message, Record

FORMATS = {".bag": ros1_file, ".mcap": mcap_file, ".db3": sqlite_file}
ZSTD, ZSTD_SIGNATURE = ".zstd", b"\x28\xb5\x2f\xfd"


def read_contents(place: Place) -> Contents:
    with _reading(place) as (module, plain):
        return module.read_contents(plain)


def read_records(place: Place, stated: int, topic: str | None = None) -> Iterator[Record]:
    """Everything in the file's order, or the messages of one topic by log time. There must be `stated`."""
    with _reading(place) as (module, plain):
        count = 0
        for record in module.read_records(plain) if topic is None else module.read_topic(plain, topic):
            count += isinstance(record, Message)
            yield record
        if count != stated:
            raise ValueError(f"it states {stated:,} messages, but has {count:,}")


def write(path: Path, header: Header, channels: Iterable[Channel], records: Iterable[Record]) -> None:
    """`channels` are stored even if they get no message. `records` may bring more."""
    plain = path.with_suffix("") if path.suffix.lower() == ZSTD else path
    FORMATS[plain.suffix.lower()].write(plain, header, channels, records)
    if plain != path:
        compressor = require("zstandard", "ros").ZstdCompressor(write_checksum=True)
        with plain.open("rb") as source, path.open("wb") as file:
            compressor.copy_stream(source, file, size=plain.stat().st_size)
        plain.unlink()
    with path.open("r+b") as written:
        os.fsync(written.fileno())  # The original may be deleted next.


def is_packed(message: Message) -> bool:
    """Whether ROS 2 compressed the message by itself. No plain one starts as zstd does."""
    return message.channel.ros_version == 2 and message.data[: len(ZSTD_SIGNATURE)] == ZSTD_SIGNATURE


def unpacked(message: Message) -> bytes:
    if not is_packed(message):
        return message.data
    zstandard = require("zstandard", "ros")
    try:
        return zstandard.ZstdDecompressor().decompressobj().decompress(message.data)
    except zstandard.ZstdError as error:
        raise FormatError(f"it is damaged ({error})") from None


def packed_like(message: Message, data: bytes) -> bytes:
    return require("zstandard", "ros").compress(data) if is_packed(message) else data


@contextmanager
def _reading(place: Place) -> Iterator[tuple[ModuleType, Place]]:
    """The format's module and the plain file. What goes wrong inside becomes an error that names the repair."""
    place.stat()  # A missing file is an OSError, not damage.
    module = FORMATS.get(bag_suffix(place.name).lower().removesuffix(ZSTD))
    try:
        with _plain(place) as plain:
            module = next((own for own in FORMATS.values() if _starts_with(plain, own.SIGNATURE)), module)
            if module is None:
                raise FormatError("it is not a ROS bag")
            yield module, plain
    except FormatError as error:
        raise FormatError(f"cannot read {place.name}: {error}") from None
    except Exception as error:  # On damaged data, these libraries and their decompressors raise a dozen types.
        is_system_fault = isinstance(error, OSError) and error.errno not in (None, errno.EINVAL)
        if is_system_fault or isinstance(error, ImportError) or error is getattr(place, "failure", None):
            raise
        cause, repair = str(error) or type(error).__name__, f"; {module.REPAIR}" if module else ""
        raise FormatError(f"cannot read {place.name}: it is cut off or damaged ({cause}){repair}") from None


@contextmanager
def _plain(place: Place) -> Iterator[Place]:
    """The readers must seek, so a compressed file is unpacked into the system's temporary folder."""
    if not _starts_with(place, ZSTD_SIGNATURE):
        yield place
        return
    import tempfile

    with tempfile.TemporaryDirectory(prefix="sgpc-") as folder:
        with place.open("rb") as source, Path(folder, "bag").open("wb") as file:
            require("zstandard", "ros").ZstdDecompressor().copy_stream(source, file)
        yield Path(folder, "bag")


def _starts_with(place: Place, signature: bytes) -> bool:
    with place.open("rb", buffering=0) as file:
        return file.read(len(signature)) == signature

"""A file is a header and records. Each has a type, a short summary, a body and a checksum."""

import struct
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from enum import IntEnum
from typing import NamedTuple

from sgpc.container.binary import Reader, uint_bytes
from sgpc.container.storage import Storage
from sgpc.errors import CorruptError, CutOffError, FormatError
from sgpc.parallel import cached_property

MAGIC = b"SGPC"
VERSION = 1
HEADER = MAGIC + bytes([VERSION])

OPTIONAL = 0x80  # A reader skips an unknown type with this bit, and refuses any other.
END_SIZE = 11
INDEXED_FROM = 9  # Records. Fewer are as quick to walk.
LONGEST_SUMMARY = 255
_LONGEST_HEAD = LONGEST_SUMMARY + 12
_SOUND = 0x2144DF1C  # The CRC-32 of any bytes followed by their own.


class Type(IntEnum):
    FRAME = 1
    GRAPH = 2
    CHUNK = 3
    MODEL = 4
    REFINEMENT = 5
    END = 6
    INDEX = OPTIONAL | 1


class Record(NamedTuple):
    type: int
    summary: bytes  # What a reader needs to decide whether to read the body. The index repeats it.
    body: bytes | memoryview

    def __bytes__(self) -> bytes:
        data = head(self.type, self.summary, len(self.body)) + self.body
        return data + struct.pack("<I", zlib.crc32(data))


class Entry(NamedTuple):
    """Where a record lies. `offset` is that of its first byte, and `size` runs to the end of its checksum."""

    type: int
    summary: bytes
    body_size: int
    offset: int
    size: int


class RecordWriter:
    """Turns records into the bytes that follow `HEADER`, and keeps what the end of the file must say about them."""

    def __init__(self) -> None:
        self._index = bytearray()
        self._count = self._chain = 0

    def add(self, record: Record) -> bytes:
        data = bytes(record)
        self._index += head(record.type, record.summary, len(record.body))
        self._chain = zlib.crc32(data[-4:], self._chain)
        self._count += 1
        return data

    def end(self, indexed: bool = True) -> bytes:
        end = bytes(Record(Type.END, b"", struct.pack("<I", self._chain)))
        if not indexed or self._count < INDEXED_FROM:
            return end
        size = len(head(Type.INDEX, b"", len(self._index) + 4)) + len(self._index) + 8
        return bytes(Record(Type.INDEX, b"", bytes(self._index) + struct.pack("<I", size))) + end

    @contextmanager
    def all_or_none(self) -> Iterator[None]:
        """Forgets the records added inside it if it raises."""
        size, count, chain = len(self._index), self._count, self._chain
        try:
            yield
        except BaseException:
            del self._index[size:]
            self._count, self._chain = count, chain
            raise


def as_file(records: Iterable[Record]) -> bytes:
    writer = RecordWriter()
    return b"".join([HEADER, *map(writer.add, records), writer.end()])


class RecordReader:
    """Reads the records of a file, from any thread."""

    def __init__(self, data: Storage) -> None:
        self._read, self.size = data.read, data.size
        header = bytes(self._read(0, len(HEADER)))
        if len(header) < len(HEADER) and HEADER.startswith(header):
            raise CutOffError("the file is cut off: it ends inside its header" if header else "the file is empty")
        if not header.startswith(MAGIC):
            raise FormatError("not a .sgpc file, or a damaged one: it does not start with SGPC")
        if header != HEADER:
            raise FormatError(f"the file has format version {header[-1]}; it is damaged, or needs a newer sgpc")

    def load(self, entry: Entry) -> Record:
        data, start = self._read(entry.offset, entry.size), head(entry.type, entry.summary, entry.body_size)
        if data[: len(start)] != start or zlib.crc32(data) != _SOUND or len(data) != len(start) + entry.body_size + 4:
            raise CorruptError(f"the file is damaged: the record at byte {entry.offset:,} fails its checksum")
        return Record(entry.type, entry.summary, data[len(start) : -4])

    def walk(self) -> Iterator[Entry]:
        """Every record, each checked. Raises CutOffError after the last whole one, unless that is an end record."""
        offset, chain, base_chain = len(HEADER), 0, None
        while offset < self.size:
            entry = self._entry_at(offset)
            record = self.load(entry)
            if base_chain is not None and (entry.type, entry.summary) != (Type.REFINEMENT, base_chain):
                fault = "a refinement of another base" if entry.type == Type.REFINEMENT else "more data"
                raise CorruptError(f"the end of the file, at byte {offset:,}, is followed by {fault}")
            if base_chain is None and entry.type == Type.REFINEMENT:
                raise FormatError("this is a refinement, which decodes only after its base: decode(base + rest)")
            base_chain, offset = None, offset + entry.size
            if entry.type == Type.END:
                base_chain = struct.pack("<I", chain)
                if record.body != base_chain:
                    raise CorruptError("the file is damaged: records are missing, repeated or out of order")
                chain = 0
            elif entry.type != Type.INDEX:
                chain = zlib.crc32(self._read(offset - 4, 4), chain)
            yield entry
        if base_chain is None:
            raise CutOffError("the file is cut off: it has no end record")

    @cached_property
    def is_finished(self) -> bool:
        """Whether its last bytes are a sound end record."""
        with suppress(CorruptError):
            return bool(self.load(Entry(Type.END, b"", 4, max(self.size - END_SIZE, 0), END_SIZE)))
        return False

    @cached_property
    def index(self) -> Entry | None:
        """The index record, not yet checked. Its body ends with the size of the whole record."""
        stop = self.size - END_SIZE
        size = int.from_bytes(self._read(max(stop - 8, 0), 4), "little")
        with suppress(CorruptError):
            entry = self._entry_at(stop - size) if self.is_finished and size < stop else None
            return entry if entry and (entry.type, entry.size) == (Type.INDEX, size) else None
        return None

    def indexed(self, index: Entry) -> Iterator[Entry]:
        """The records that the index lists, unchecked until they are loaded. Raises if it does not list them all."""
        offset = len(HEADER)
        for entry in entries(self.load(index).body[:-4], offset):
            offset += entry.size
            if offset <= index.offset:
                yield entry
        if offset != index.offset:
            raise CorruptError("the index does not list all the records")

    def is_blank_from(self, offset: int) -> bool:
        """Whether only zeros follow, as they may after a power cut."""
        blocks = (bytes(self._read(start, 1 << 20)) for start in range(offset, self.size, 1 << 20))
        return not any(block.strip(b"\0") for block in blocks)

    def _entry_at(self, offset: int) -> Entry:
        with suppress(CorruptError):
            entry = next(entries(self._read(offset, _LONGEST_HEAD), offset), None)
            if entry and offset + entry.size <= self.size:
                return entry
        raise CutOffError(f"the file is cut off or damaged: the record at byte {offset:,} runs past its end")


def head(record_type: int, summary: bytes, body_size: int) -> bytes:
    return bytes((record_type, len(summary))) + summary + uint_bytes(body_size)


def entries(heads: bytes | memoryview, offset: int) -> Iterator[Entry]:
    """For the heads of records that lie one after the other from `offset`."""
    reader = Reader(heads, "record")
    while reader.remaining:
        start = reader.position
        record_type, summary_size = reader.raw(2)
        summary, body_size = bytes(reader.raw(summary_size)), reader.uint()
        size = reader.position - start + body_size + 4
        yield Entry(record_type, summary, body_size, offset, size)
        offset += size

"""A file is a header and records. Each has a type, a short summary, a body and a checksum."""

import io
import struct
import threading
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from enum import IntEnum
from typing import BinaryIO, NamedTuple

from sgpc.container.binary import Reader, Writer
from sgpc.errors import CorruptError, FormatError

MAGIC = b"SGPC"
VERSION = 1
HEADER = MAGIC + bytes([VERSION])

OPTIONAL = 0x80  # A reader skips an unknown type with this bit, and refuses any other.
END_SIZE = 15
INDEXED_FROM = 9  # Records. Fewer are as quick to walk.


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
        data = _head(self.type, self.summary, len(self.body)) + self.body
        return data + struct.pack("<I", zlib.crc32(data))


class Entry(NamedTuple):
    """Where a record lies. `offset` is that of its first byte, and `size` runs to the end of its checksum."""

    type: int
    summary: bytes
    body_size: int
    offset: int
    size: int


class CutOffError(CorruptError):
    """The file ends inside a record, or before its end record."""


class RecordWriter:
    """Turns records into the bytes that follow `HEADER`, and keeps what the end of the file must say about them."""

    def __init__(self) -> None:
        self._index = bytearray()
        self._count = self._chain = 0

    def add(self, record: Record) -> bytes:
        data = bytes(record)
        self._index += _head(record.type, record.summary, len(record.body))
        self._chain = zlib.crc32(data[-4:], self._chain)
        self._count += 1
        return data

    def end(self, indexed: bool = True) -> bytes:
        index = bytes(Record(Type.INDEX, b"", bytes(self._index))) if indexed and self._count >= INDEXED_FROM else b""
        return index + bytes(Record(Type.END, b"", struct.pack("<II", self._chain, len(index))))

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
    """Reads the records of a seekable binary file."""

    def __init__(self, file: BinaryIO) -> None:
        self._file, self._lock = file, threading.Lock()
        self.size = file.seek(0, io.SEEK_END)
        header = self._read(0, len(HEADER))
        if len(header) < len(HEADER) and HEADER.startswith(header):
            raise CutOffError("the file is cut off: it ends inside its header" if header else "the file is empty")
        if not header.startswith(MAGIC):
            raise FormatError("not a .sgpc file, or a damaged one: it does not start with SGPC")
        if header != HEADER:
            raise FormatError(f"the file has format version {header[-1]}; it is damaged, or needs a newer sgpc")

    def load(self, entry: Entry) -> Record:
        return self.load_with_checksum(entry)[0]

    def load_with_checksum(self, entry: Entry) -> tuple[Record, bytes]:
        data = memoryview(self._read(entry.offset, entry.size))
        head = _head(entry.type, entry.summary, entry.body_size)
        if data[: len(head)] != head or struct.pack("<I", zlib.crc32(data[:-4])) != data[-4:]:
            raise CorruptError(f"the file is damaged: the record at byte {entry.offset:,} fails its checksum")
        if entry.type not in set(Type) and not entry.type & OPTIONAL:
            raise FormatError(f"the file has a record of type {entry.type}, which needs a newer sgpc")
        return Record(entry.type, entry.summary, data[len(head) : -4]), bytes(data[-4:])

    def walk(self) -> Iterator[Entry]:
        """Every record, each checked. Raises CutOffError after the last whole one, unless that is an end record."""
        offset, chain, base_chain = len(HEADER), 0, None
        while offset < self.size:
            entry = self._entry_at(offset)
            record, checksum = self.load_with_checksum(entry)
            if base_chain is not None and (entry.type, entry.summary) != (Type.REFINEMENT, base_chain):
                fault = "a refinement of another base" if entry.type == Type.REFINEMENT else "more data"
                raise CorruptError(f"the end of the file, at byte {offset:,}, is followed by {fault}")
            base_chain = None
            if entry.type == Type.END:
                base_chain = struct.pack("<I", chain)
                if record.body[:4] != base_chain:
                    raise CorruptError("the file is damaged: records are missing, repeated or out of order")
                chain = 0
            elif entry.type != Type.INDEX:
                chain = zlib.crc32(checksum, chain)
            yield entry
            offset += entry.size
        if base_chain is None:
            raise CutOffError("the file is cut off: it has no end record")

    @property
    def end(self) -> Entry | None:
        """The end record, if the file has a sound one as its last bytes."""
        try:
            entry = self._entry_at(max(self.size - END_SIZE, 0))
            return entry if (self.load(entry).type, entry.size) == (Type.END, END_SIZE) else None
        except (CorruptError, FormatError):
            return None

    def indexed(self) -> list[Entry] | None:
        """The records that a whole index lists, unchecked until they are loaded. None without such an index."""
        if (end := self.end) is None:
            return None
        try:
            (index_size,) = Reader(self.load(end).body, "end record").fixed("4xI")
            index = self._entry_at(max(end.offset - index_size, 0))
            if index.type != Type.INDEX:
                return None
            reader, entries, offset = Reader(self.load(index).body, "index"), [], len(HEADER)
            while reader.remaining:
                entries.append(_read_entry(reader, offset))
                offset += entries[-1].size
        except (CorruptError, FormatError):
            return None
        return entries if offset == index.offset else None

    def _entry_at(self, offset: int) -> Entry:
        try:
            entry = _read_entry(Reader(self._read(offset, _LONGEST_HEAD), "record"), offset)
            if offset + entry.size <= self.size:
                return entry
        except CorruptError:
            pass
        raise CutOffError(f"the file is cut off or damaged: the record at byte {offset:,} runs past its end")

    def _read(self, offset: int, size: int) -> bytes:
        with self._lock:
            self._file.seek(offset)
            return self._file.read(size)


LONGEST_SUMMARY = 255
_LONGEST_HEAD = LONGEST_SUMMARY + 16


def _head(record_type: int, summary: bytes, body_size: int) -> bytes:
    writer = Writer()
    writer.fixed("BB", record_type, len(summary))
    writer.raw(summary)
    writer.uint(body_size)
    return bytes(writer)


def _read_entry(reader: Reader, offset: int) -> Entry:
    start = reader.position
    record_type, summary_size = reader.fixed("BB")
    summary, body_size = bytes(reader.raw(summary_size)), reader.uint()
    return Entry(record_type, summary, body_size, offset, reader.position - start + body_size + 4)

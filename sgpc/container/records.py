"""A file is a header and records. Each has a type, a short summary, a body and a checksum."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from enum import IntEnum
from typing import NamedTuple

from sgpc import _core
from sgpc.container.storage import Storage
from sgpc.errors import CorruptError
from sgpc.parallel import cached_property

HEADER = _core.FILE_HEADER  # Of the files that this release starts. Older ones end in a lower version.
VERSION = HEADER[-1]

# Sizes in bytes.
CHECKSUM_SIZE = 4
END_BODY_SIZE = 4
END_SIZE = 11  # The whole end record.
INDEX_TAIL_SIZE = 4  # The index's body ends with the size of its whole record.
LONGEST_HEAD = _core.LONGEST_HEAD


class Type(IntEnum):
    FRAME = 1
    GRAPH = 2
    CHUNK = 3
    MODEL = 4
    REFINEMENT = 5
    END = 6
    INDEX = 0x81
    OVERVIEW = 0x82


class Record(NamedTuple):
    type: int
    summary: bytes  # What a reader needs to decide whether to read the body. The index repeats it.
    body: bytes | memoryview

    def __bytes__(self) -> bytes:
        return _core.record_bytes(*self)


class Entry(NamedTuple):
    """Where a record lies. `offset` is that of its first byte, and `size` runs to the end of its checksum."""

    type: int
    summary: bytes
    body_size: int
    offset: int
    size: int

    @property
    def head_size(self) -> int:
        """The bytes before its body."""
        return self.size - self.body_size - CHECKSUM_SIZE


class RecordWriter(_core.RecordWriter):
    """Turns records into the bytes that follow `HEADER`, and keeps what the end of the file must say about them."""

    @contextmanager
    def all_or_none(self) -> Iterator[None]:
        """Forgets the records added inside it if it raises."""
        mark = self.mark()
        try:
            yield
        except BaseException:
            self.forget_since(mark)
            raise


def as_file(records: Iterable[Record]) -> bytes:
    writer = RecordWriter()
    return b"".join([HEADER, *map(writer.add, records), writer.end()])


class RecordReader:
    """Reads the records of a file, from any thread."""

    def __init__(self, data: Storage) -> None:
        self._read = data.read
        self.size = data.size
        _core.check_file_header(self._read(0, len(HEADER)))

    def load(self, entry: Entry) -> Record:
        data = self._read(entry.offset, entry.size)
        _core.check_record(entry, data)
        return Record(entry.type, entry.summary, data[-CHECKSUM_SIZE - entry.body_size : -CHECKSUM_SIZE])

    def is_sound(self, entry: Entry) -> bool:
        try:
            self.load(entry)
        except CorruptError:
            return False
        return True

    def walk(self) -> Iterator[Entry]:
        """Every record, each checked. Raises CutOffError after the last whole one, unless that is an end record."""
        offset, chain = len(HEADER), _core.ChainCheck()
        while offset < self.size:
            entry = self._entry_at(offset)
            chain.add(entry, self._read(offset, entry.size))
            offset += entry.size
            yield entry
        chain.finish()

    @cached_property
    def is_finished(self) -> bool:
        """Whether its last bytes are a sound end record."""
        return self.is_sound(Entry(Type.END, b"", END_BODY_SIZE, max(self.size - END_SIZE, 0), END_SIZE))

    @cached_property
    def index(self) -> Entry | None:
        """The index record, not yet checked. It comes just before the end record."""
        stop = self.size - END_SIZE
        size = int.from_bytes(self._read(max(stop - CHECKSUM_SIZE - INDEX_TAIL_SIZE, 0), INDEX_TAIL_SIZE), "little")
        if not self.is_finished or size >= stop:
            return None
        try:
            entry = self._entry_at(stop - size)
        except CorruptError:
            return None
        return entry if (entry.type, entry.size) == (Type.INDEX, size) else None

    def indexed(self, index: Entry) -> Iterator[Entry]:
        """The records that the index lists, unchecked until they are loaded. Raises if it does not list them all."""
        offset = len(HEADER)
        for entry in entries(self.load(index).body[:-INDEX_TAIL_SIZE], offset):
            offset += entry.size
            if offset > index.offset:
                break
            yield entry
        if offset != index.offset:
            raise CorruptError("the index does not list all the records")

    def _entry_at(self, offset: int) -> Entry:
        return Entry(*_core.entry_at(self._read(offset, LONGEST_HEAD), offset, self.size))


def entries(heads: bytes | memoryview, offset: int) -> Iterator[Entry]:
    """For the heads of records that lie one after the other from `offset`."""
    rest = memoryview(heads)
    while rest:
        entry = Entry(*_core.read_head(rest, offset))
        yield entry
        rest = rest[entry.head_size :]
        offset += entry.size

"""What is left of a damaged file: its sound records, and the frames that they belong to."""

import re
import zlib
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from typing import NamedTuple

from sgpc.container.records import END_SIZE, HEADER, LONGEST_HEAD, Entry, RecordReader, Type, entries
from sgpc.container.storage import Storage
from sgpc.errors import CorruptError

SEARCH_BLOCK = 1 << 20  # Bytes.
QUICKLY_CHECKED = 1 << 14  # Bytes. A longer record that a search finds is checked only if a head seems to follow it.
CRC_RESIDUE = zlib.crc32(bytes(4))  # The CRC of any bytes that end with their own CRC.
# How the head of each type starts: the type, and a size that its summary can have. A CHUNK's is a count, or a count
# with bounds. Few other bytes match, so few need a checksum.
HEAD_START = re.compile(rb"(?=\x01[\x00-\x0a]|[\x02\x06\x81\x82]\x00|\x03[\x01-\x04\x31-\xff]|\x04\x08|\x05\x04)")


class Gap(NamedTuple):
    """Bytes that hold no sound record."""

    offset: int
    size: int
    type: int | None  # Of the one record that they were. None if they may have been several.


@dataclass
class Remains:
    """The sound records of one frame."""

    header: Entry | None
    records: list[Entry] = field(default_factory=list)  # Graphs, chunks and optional records, in their order.
    gaps: list[Gap] = field(default_factory=list)
    has_end: bool = False  # Whether its last chunk is among the records.

    @property
    def chunks(self) -> list[Entry]:
        return [entry for entry in self.records if entry.type == Type.CHUNK]

    @property
    def is_whole(self) -> bool:
        return self.has_end and self.header is not None and not self.gaps

    @property
    def may_hide_frames(self) -> bool:
        return any(gap.type is None for gap in self.gaps)


class Salvage:
    """Checks a file from `start` on. `frames` has an item for each frame that left a trace, in the file's order."""

    def __init__(self, storage: Storage, start: int = len(HEADER)) -> None:
        self._storage = storage
        self.file = RecordReader(storage)
        self.models: list[Entry] = []
        self.frames: list[Remains] = []
        self.gaps: list[Gap] = []
        self.has_refinement = False  # Whether the second part of a split file follows. It is not among the frames.
        items = self._by_index(start) or list(self._by_search(start))
        self._is_one_frame = sum(item.type == Type.FRAME for item in items) == 1
        self._open: Remains | None = None
        after_end = False
        for item in items:
            # A REFINEMENT record is as long as an END.
            if after_end and (item.type == Type.REFINEMENT or item.size == END_SIZE):
                self.has_refinement = True
                break
            after_end = item.type == Type.END
            if isinstance(item, Gap):
                self._add_gap(item)
            else:
                self._add_record(item)

    def _add_gap(self, gap: Gap) -> None:
        self.gaps.append(gap)
        is_ending = self.file.index and gap.offset >= self.file.index.offset
        if self._open is None and (is_ending or gap.type not in (None, Type.FRAME)):
            return
        if self._open is None or gap.type == Type.FRAME:
            self._open = Remains(None)
            self.frames.append(self._open)
        self._open.gaps.append(gap)

    def _add_record(self, entry: Entry) -> None:
        if entry.type == Type.MODEL:
            self.models.append(entry)
        elif entry.type == Type.FRAME:
            self._open = Remains(entry)
            self.frames.append(self._open)
        elif entry.type in (Type.INDEX, Type.END):
            self._open = None
        elif self._open or entry.type in (Type.GRAPH, Type.CHUNK):
            # Where frames may have ended unseen, a chunk could be another's, with another stamp and pose.
            if self._open is None or (self._open.header and self._open.may_hide_frames and not self._is_one_frame):
                self._open = Remains(None)
                self.frames.append(self._open)
            self._open.records.append(entry)
            is_last_chunk = entry.type == Type.CHUNK and entry.summary and entry.summary[0] & 1
            if is_last_chunk:
                self._open.has_end = True
                self._open = None

    def _by_index(self, start: int) -> list[Entry | Gap]:
        """Empty if the file has no sound index."""
        if (index := self.file.index) is None:
            return []
        try:
            listed = [entry for entry in self.file.indexed(index) if entry.offset >= start]
        except CorruptError:
            return []
        return [entry if self.file.is_sound(entry) else Gap(entry.offset, entry.size, entry.type) for entry in listed]

    def _by_search(self, offset: int) -> Iterator[Entry | Gap]:
        while offset < self.file.size:
            if entry := self._sound_at(offset):
                yield entry
                offset += entry.size
                continue
            # Most often only a body is damaged, and its head leads to the next record.
            claimed = self._claimed_at(offset)
            stop = self.file.size
            if claimed and self._sound_at(offset + claimed.size):
                stop = offset + claimed.size
            end = self._search(offset + 1, stop)
            yield Gap(offset, end - offset, self._one_record(offset, end - offset))
            offset = end

    def _search(self, start: int, stop: int) -> int:
        """The offset of the first sound record from `start`, or `stop`."""
        for block in range(start, stop, SEARCH_BLOCK):
            data = bytes(self._storage.read(block, min(SEARCH_BLOCK, stop - block) + 1))
            for match in HEAD_START.finditer(data):
                if self._sound_at(block + match.start(), is_guess=True):
                    return block + match.start()
        return stop

    def _one_record(self, offset: int, size: int) -> int | None:
        """The type of the record that a gap was, if its head gives the gap's size, or does with one bit mended."""
        start = bytes(self._storage.read(offset, min(LONGEST_HEAD, size)))
        claimed = _first_entry(start, offset)
        has_its_size = claimed is not None and claimed.size == size
        for bit in range(8 if has_its_size else 8 * len(start)):  # The first byte is the type.
            mended = bytearray(start)
            mended[bit // 8] ^= 1 << bit % 8
            entry = _first_entry(bytes(mended), offset)
            if entry and entry.size == size and bit < 8 * entry.head_size:
                rest = self._storage.read(offset + len(start), size - len(start))
                if zlib.crc32(rest, zlib.crc32(mended)) == CRC_RESIDUE:
                    return entry.type
        return claimed.type if claimed and has_its_size else None

    def _claimed_at(self, offset: int) -> Entry | None:
        entry = _first_entry(self._storage.read(offset, LONGEST_HEAD), offset)
        return entry if entry and offset + entry.size <= self.file.size else None

    def _sound_at(self, offset: int, is_guess: bool = False) -> Entry | None:
        entry = self._claimed_at(offset)
        if entry and is_guess and entry.size > QUICKLY_CHECKED and not self._is_followed(entry):
            return None
        return entry if entry and self.file.is_sound(entry) else None

    def _is_followed(self, entry: Entry) -> bool:
        """Whether a likely head, zeros or the file's end comes after it. That rules out most chance matches."""
        following = bytes(self._storage.read(entry.offset + entry.size, 2))
        return not following.strip(b"\0") or len(following) < 2 or HEAD_START.match(following) is not None


def _first_entry(data: bytes | memoryview, offset: int) -> Entry | None:
    with suppress(CorruptError):
        return next(entries(data, offset), None)
    return None

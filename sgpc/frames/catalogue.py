"""Which records make up each frame of a file."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from sgpc.container.records import OPTIONAL, Entry, Type
from sgpc.errors import CorruptError, FormatError
from sgpc.frames.chunks import Summary, read_summary


@dataclass
class Chunk:
    entry: Entry
    summary: Summary
    graph: int | None  # Position in its frame's `graphs`.
    base: "Chunk | None" = None  # The chunk that this one refines.


@dataclass
class Frame:
    header: Entry
    graphs: list[Entry] = field(default_factory=list)
    chunks: list[Chunk] = field(default_factory=list)

    @property
    def is_whole(self) -> bool:
        return bool(self.chunks) and self.chunks[-1].summary.is_last

    @property
    def end(self) -> int:
        """The offset just past its last record."""
        return self.chunks[-1].entry.offset + self.chunks[-1].entry.size

    @property
    def point_count(self) -> int:
        return sum(chunk.summary.count for chunk in self.chunks)


@dataclass
class Catalogue:
    frames: list[Frame] = field(default_factory=list)
    models: dict[bytes, Entry] = field(default_factory=dict)
    _base: Frame | None = None

    def add(self, entries: Iterable[Entry]) -> None:
        """What came before an error stays."""
        for entry in entries:
            last = self.frames[-1] if self.frames else None
            is_open = last is not None and not last.is_whole
            if entry.type == Type.MODEL:
                self.models[entry.summary] = entry
            elif entry.type == Type.FRAME and not is_open:
                self.frames.append(Frame(entry, graphs=self._base.graphs if self._base else []))
            elif entry.type == Type.GRAPH and last and is_open:
                last.graphs.append(entry)
            elif entry.type == Type.CHUNK and last and is_open:
                self._add_chunk(last, entry)
            elif entry.type == Type.REFINEMENT and len(self.frames) == 1 and not is_open and not self._base:
                self._base = self.frames.pop()
            elif not entry.type & OPTIONAL and (entry.type != Type.END or is_open):
                if entry.type not in set(Type):
                    raise FormatError(f"the file has a record of type {entry.type}, which needs a newer sgpc")
                raise CorruptError(f"the file is damaged: the record at byte {entry.offset:,} is out of place")

    def _add_chunk(self, frame: Frame, entry: Entry) -> None:
        chunk = Chunk(entry, read_summary(entry.summary), len(frame.graphs) - 1 if frame.graphs else None)
        if self._base:
            if len(frame.chunks) == len(self._base.chunks):
                raise CorruptError("the file is damaged: its refinement has more chunks than its base")
            chunk.base = self._base.chunks[len(frame.chunks)]
            chunk.graph = chunk.base.graph
        frame.chunks.append(chunk)

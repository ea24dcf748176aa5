"""Which records make up each frame of a file."""

from array import array
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from sgpc.container.records import HEADER, OPTIONAL, Entry, Type, entries, head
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
    def end(self) -> int:
        """The offset just past its last record."""
        return self.chunks[-1].entry.offset + self.chunks[-1].entry.size

    @property
    def point_count(self) -> int:
        return sum(chunk.summary.count for chunk in self.chunks)


class Catalogue:
    """The whole frames of a file. It keeps their records' heads as bytes: some 60 a frame, however many there are."""

    def __init__(self) -> None:
        self.models: dict[bytes, Entry] = {}
        self.end = len(HEADER)  # Of the last record that was added.
        self._heads = bytearray()
        self._places = array("q")  # For each frame, its offset in the file, and where its heads start and stop.
        self._base: Frame | None = None

    def __len__(self) -> int:
        return len(self._places) // 3

    def add(self, records: Iterable[Entry]) -> None:
        """Takes all the records of a file. The frames before an error stay."""
        opened: tuple[int, int] | None = None
        for entry in records:
            kind, start = entry.type, len(self._heads)
            self._heads += head(kind, entry.summary, entry.body_size)
            if kind == Type.CHUNK and opened and entry.summary:
                if entry.summary[0] & 1:
                    self._places.extend((*opened, len(self._heads)))
                    opened = None
            elif kind == Type.FRAME and not opened and not (self._base and len(self)):
                opened = entry.offset, start
            elif kind == Type.MODEL:
                self.models[entry.summary] = entry
            elif kind == Type.REFINEMENT and len(self) == 1 and not opened and not self._base:
                self._base, self._places = self.frame(0), array("q")
            elif not (kind & OPTIONAL or kind == (Type.GRAPH if opened else Type.END)):
                if kind not in set(Type):
                    raise FormatError(f"the file has a record of type {kind}, which needs a newer sgpc")
                raise CorruptError(f"the file is damaged: the record at byte {entry.offset:,} is out of place")
            self.end = entry.offset + entry.size
        if opened or (self._base and not len(self)):
            raise CorruptError("the file is damaged: its last frame has no last chunk")

    def records(self, index: int) -> Iterator[Entry]:
        offset, start, stop = self._places[3 * index : 3 * index + 3]
        return entries(bytes(self._heads[start:stop]), offset)

    def frame(self, index: int) -> Frame:
        records, base = self.records(index), self._base
        frame = Frame(next(records), graphs=list(base.graphs) if base else [])
        for entry in records:
            if entry.type == Type.GRAPH:
                frame.graphs.append(entry)
            elif entry.type == Type.CHUNK:
                graph = len(frame.graphs) - 1 if frame.graphs else None
                frame.chunks.append(Chunk(entry, read_summary(entry.summary), graph))
        if base and len(base.chunks) != len(frame.chunks):
            raise CorruptError("the file is damaged: its refinement and its base differ in their number of chunks")
        for chunk, coarse in zip(frame.chunks, base.chunks if base else (), strict=False):
            chunk.base, chunk.graph = coarse, coarse.graph
        if frame.graphs and frame.chunks[0].graph is None:
            raise CorruptError("the file is damaged: a chunk comes before its graph")
        return frame

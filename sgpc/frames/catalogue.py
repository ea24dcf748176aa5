"""Which records make up each frame of a file."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from sgpc import _core
from sgpc.container.records import Entry
from sgpc.frames.chunks import Summary


class Chunk(NamedTuple):
    entry: Entry
    summary: Summary
    graph: int | None  # Position in its frame's `graphs`.
    base: Entry | None  # Of the chunk that this one refines.


class Frame(NamedTuple):
    header: Entry
    graphs: list[Entry]
    chunks: list[Chunk]

    @property
    def end(self) -> int:
        """The offset just past its last record."""
        return self.chunks[-1].entry.offset + self.chunks[-1].entry.size

    @property
    def point_count(self) -> int:
        return sum(chunk.summary.count for chunk in self.chunks)


class Catalogue:
    """The whole frames of a file."""

    def __init__(self) -> None:
        self._core = _core.Catalogue()

    def __len__(self) -> int:
        return len(self._core)

    @property
    def end(self) -> int:
        """The offset just past the last record that was added."""
        return self._core.end()

    @property
    def models(self) -> dict[bytes, Entry]:
        """By id."""
        return {entry.summary: entry for entry in map(Entry._make, self._core.models())}

    def add(self, records: Iterable[Entry]) -> None:
        """Takes records in the file's order. The frames before an error stay, and more may be added after it."""
        self._core.forget_open_frame()
        for entry in records:
            self._core.add(entry)
        self._core.finish()

    def records(self, index: int) -> Iterator[Entry]:
        return map(Entry._make, self._core.records(index))

    def frame(self, index: int) -> Frame:
        header, graphs, chunks = self._core.frame(index)
        return Frame(
            Entry(*header),
            [Entry(*graph) for graph in graphs],
            [
                Chunk(Entry(*entry), Summary.of(*summary), graph, base and Entry(*base))
                for entry, summary, graph, base in chunks
            ],
        )

"""`sgpc.split`: an octree file as a coarse base and the rest."""

import math
from collections.abc import Iterable
from dataclasses import replace
from numbers import Integral

import numpy as np

from sgpc import _core
from sgpc.container.records import VERSION, Record, RecordReader, RecordWriter, Type, as_file
from sgpc.container.storage import Bytes, in_memory
from sgpc.frames.catalogue import Chunk
from sgpc.frames.decoder import FrameReader, only_frame
from sgpc.io import origins
from sgpc.models import store
from sgpc.parallel import ordered_map, thread_count
from sgpc.tolerance import Tolerance

MOST_SHRINKING = 4.5  # Of a base, when its cells grow twice as wide.
MOST_LEVELS = 24  # Doublings of the finest cells.


def split(
    data: Bytes, max_bytes: int, *, models: Iterable[store.ModelLike] = (), threads: int | None = None
) -> tuple[bytes, bytes]:
    """(base, rest): `decode(base)` is coarse, and `decode(base + rest)` equals `decode(data)`.

    The base is the finest level of the tree that fits `max_bytes`, with labels and the graph but no attributes.
    `inspect` gives its tolerance. If the whole file fits, it is the base and the rest is empty.
    """
    if not isinstance(max_bytes, Integral) or max_bytes < 1:
        raise ValueError(f"max_bytes must be a whole number from 1, not {max_bytes!r}")
    reader = only_frame(data, models)
    if reader.header.method != "octree":
        raise ValueError(f"only an octree file can be split, and this one is {reader.header.method}")
    if reader.file.size <= max_bytes:
        return bytes(data), b""
    if reader.frame.chunks[0].base:
        raise ValueError("this file is a base with its rest already; split the file that they came from")
    frame = _FrameSplitter(reader, thread_count(threads))
    base, bases = frame.finest_base(max_bytes)
    return base, frame.rest(base, bases)


class _FrameSplitter:
    def __init__(self, reader: FrameReader, threads: int) -> None:
        assert reader.weights
        self._reader, self._threads = reader, threads
        own = reader.weights
        self._weights = own if reader.header.version == VERSION else store.load("default", "codec")  # Of the base.

        def splitter_of(chunk: Chunk) -> _core.ChunkSplitter:
            record = reader.file.load(chunk.entry)
            return _core.ChunkSplitter(reader.header_record, record, own.parsed, reader.borrow, self._weights.parsed)

        self._splitters = list(ordered_map(splitter_of, reader.frame.chunks, threads))

    @np.errstate(all="ignore")
    def finest_base(self, max_bytes: int) -> tuple[bytes, list[_core.Base]]:
        frame, finest = self._reader.frame, min(splitter.finest() for splitter in self._splitters)

        def attempt(level: int) -> tuple[bytes, list[_core.Base]]:
            bases = list(ordered_map(lambda splitter: splitter.base(finest * 2**level), self._splitters, self._threads))
            return as_file(self._base_records(bases)), bases

        # Fine levels take the longest, so the search starts at a guess and not at the finest.
        counts = [chunk.summary.count for chunk in frame.chunks]
        guess = self._splitters[np.argmax(counts)].guess_distance(max_bytes * max(counts) / max(sum(counts), 1))
        doublings = np.nan_to_num(np.log2(np.divide(guess, finest)))
        start = level = int(np.clip(doublings + 0.5, 0, MOST_LEVELS))
        while len((found := attempt(level))[0]) > max_bytes:
            if level > MOST_LEVELS:
                raise ValueError(f"cannot fit max_bytes={max_bytes:,}: the smallest base is {len(found[0]):,} bytes")
            level += max(int(math.log(len(found[0]) / max_bytes, MOST_SHRINKING)), 1)
        while 0 < level <= start and len((finer := attempt(level - 1))[0]) <= max_bytes:
            level, found = level - 1, finer
        return found

    def rest(self, base: bytes, bases: list[_core.Base]) -> bytes:
        pairs = zip(self._splitters, bases, strict=True)
        chunks = ordered_map(lambda pair: Record(*pair[0].refinement_record(pair[1])), pairs, self._threads)
        base_file = RecordReader(in_memory(base))
        *_, end = base_file.walk()
        # The body of the base's end record is a checksum of all its records, which ties the rest to this base.
        tie = Record(Type.REFINEMENT, bytes(base_file.load(end).body), b"")
        records, writer = [tie, self._reader.header_record, *chunks], RecordWriter()
        return b"".join([*map(writer.add, records), writer.end(indexed=False)])

    def _base_records(self, bases: list[_core.Base]) -> list[Record]:
        reader, header = self._reader, self._reader.header
        reach = (header.tolerance.reach if header.tolerance else 0.0) + max(base.distance for base in bases)
        coarse = replace(
            header,
            tolerance=Tolerance(float(f"{reach * 1.006:.3g}")),  # Rounded up.
            blank=replace(header.blank, attributes={}, source=origins.essentials(header.blank.source)),
            is_unmerged=False,
            version=VERSION,
            model_id=self._weights.id,
        )
        records = [*map(reader.file.load, reader.catalogue.models.values()), coarse.record()]
        graph = None
        for chunk, splitter, base in zip(reader.frame.chunks, self._splitters, bases, strict=True):
            if chunk.graph is not None and chunk.graph != graph:
                records.append(reader.file.load(reader.frame.graphs[graph := chunk.graph]))
            records.append(Record(*splitter.base_record(base)))
        return records

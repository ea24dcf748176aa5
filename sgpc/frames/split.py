"""`sgpc.split`: an octree file as a coarse base and the rest."""

import math
from collections.abc import Iterable
from dataclasses import replace
from numbers import Integral

import numpy as np

from sgpc.codecs.octree import guess_tolerance
from sgpc.codecs.octree.refinement import Base, Splitter
from sgpc.container.records import END_SIZE, Record, RecordWriter, Type, as_file
from sgpc.container.storage import Bytes
from sgpc.frames.catalogue import Chunk
from sgpc.frames.chunks import Summary, chunk_record, summarise
from sgpc.frames.decoder import FrameReader, only_frame
from sgpc.models.store import ModelLike
from sgpc.parallel import ordered_map, thread_count
from sgpc.tolerance import Tolerance

MOST_SHRINKING = 4.5  # Of a base, when its cells grow twice as wide.
MOST_LEVELS = 24  # Doublings of the finest cells.


def split(
    data: Bytes, max_bytes: int, *, models: Iterable[ModelLike] = (), threads: int | None = None
) -> tuple[bytes, bytes]:
    """(base, rest): `decode(base)` is coarse, and `decode(base + rest)` equals `decode(data)`.

    The base is the finest level of the tree that fits `max_bytes`, with labels and the graph but no attributes.
    `inspect` gives its tolerance. If the whole file fits, it is the base and the rest is empty.
    """
    if not isinstance(max_bytes, Integral) or max_bytes < 1:
        raise ValueError(f"max_bytes must be a whole number from 1, not {max_bytes!r}")
    reader, threads = only_frame(data, models), thread_count(threads)
    if reader.header.method != "octree":
        raise ValueError(f"only an octree file can be split, and this one is {reader.header.method}")
    if len(data) <= max_bytes:
        return bytes(data), b""
    chunks = reader.frame.chunks
    if chunks[0].base:
        raise ValueError("this file is a base with its rest already; split the file that they came from")

    def splitter_of(chunk: Chunk) -> Splitter:
        return Splitter(
            reader.parts(reader.file.load(chunk.entry)), reader.decoding(chunk, max(threads // len(chunks), 1))
        )

    splitters = list(ordered_map(splitter_of, chunks, threads))
    base, bases = _finest_base(reader, splitters, max_bytes, threads)
    records = [Record(Type.REFINEMENT, base[-END_SIZE:][3:7], b""), reader.header.record()]
    rests = ordered_map(
        lambda i: chunk_record(chunks[i].summary, splitters[i].rest(bases[i])), range(len(chunks)), threads
    )
    records.extend(rests)
    writer = RecordWriter()
    return base, b"".join([*map(writer.add, records), writer.end(indexed=False)])


@np.errstate(all="ignore")
def _finest_base(
    reader: FrameReader, splitters: list[Splitter], max_bytes: int, threads: int
) -> tuple[bytes, list[Base]]:
    finest = min(splitter.finest for splitter in splitters)

    def attempt(level: int) -> tuple[bytes, list[Base]]:
        bases = list(ordered_map(lambda splitter: splitter.base(finest * 2**level), splitters, threads))
        return as_file(_base_records(reader, bases)), bases

    # Fine levels take the longest, so the search starts at a guess and not at the finest.
    largest = max(splitters, key=lambda splitter: len(splitter.cloud))
    share = max_bytes * len(largest.cloud) // max(reader.frame.point_count, 1)
    start = level = int(np.clip(np.log2(guess_tolerance(largest.cloud, share) / finest) + 0.5, 0, MOST_LEVELS))
    while len((found := attempt(level))[0]) > max_bytes:
        if level > MOST_LEVELS:
            raise ValueError(f"cannot fit max_bytes={max_bytes:,}: the smallest base is {len(found[0]):,} bytes")
        level += max(int(math.log(len(found[0]) / max_bytes, MOST_SHRINKING)), 1)
    while 0 < level <= start and len((finer := attempt(level - 1))[0]) <= max_bytes:
        level, found = level - 1, finer
    return found


def _base_records(reader: FrameReader, bases: list[Base]) -> list[Record]:
    header, frame = reader.header, reader.frame
    reach = (header.tolerance.reach if header.tolerance else 0.0) + max(base.distance for base in bases)
    rounded_up = float(f"{reach * 1.006:.3g}")
    blank = replace(header.blank, attributes={}, source=None)
    records = [reader.file.load(entry) for entry in reader.catalogue.models.values()]
    records.append(replace(header, tolerance=Tolerance(rounded_up), blank=blank, is_unmerged=False).record())
    graph = None
    for chunk, base in zip(frame.chunks, bases, strict=True):
        if chunk.graph is not None and chunk.graph != graph:
            records.append(reader.file.load(frame.graphs[graph := chunk.graph]))
        summary = Summary(len(base.cloud), False) if chunk.summary.bounds is None else summarise(base.cloud)
        records.append(chunk_record(summary._replace(is_last=chunk.summary.is_last), base.parts))
    return records

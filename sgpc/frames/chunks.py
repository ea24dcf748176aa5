"""The chunk record: points that decode alone, and a summary that lets a selection skip them."""

from typing import NamedTuple

import numpy as np

from sgpc import limits
from sgpc.cloud import PointCloud
from sgpc.codecs.interface import Codec, Parts
from sgpc.container.binary import Reader, Writer
from sgpc.container.records import LONGEST_SUMMARY, Record, Type
from sgpc.schema import as_schema


class Summary(NamedTuple):
    count: int  # type: ignore[assignment]
    is_last: bool  # Of its frame, which is whole once this chunk is written.
    bounds: np.ndarray | None = None  # (2, 3), around the valid decoded points.
    classes: frozenset[int] | None = None

    def __bytes__(self) -> bytes:
        writer = Writer()
        writer.uint(self.count << 1 | self.is_last)
        if self.bounds is not None:
            writer.array(self.bounds)
            classes = Writer()
            classes.sint(*sorted(self.classes or ()))
            if len(writer) + len(classes) <= LONGEST_SUMMARY:
                writer.raw(bytes(classes))
        return bytes(writer)


def summarise(decoded: PointCloud) -> Summary:
    """With bounds and classes, which only a map is worth."""
    valid = decoded.valid
    points = decoded.points if valid.all() else decoded.points[valid]
    if len(points) == 0:
        return Summary(len(decoded), False)
    bounds = np.array([[axis.min() for axis in points.T], [axis.max() for axis in points.T]], np.float64)
    if decoded.labels is None:
        return Summary(len(decoded), False, bounds)
    classes = np.unique(as_schema(decoded.schema).class_ids(decoded.labels))
    return Summary(len(decoded), False, bounds, frozenset(classes[:LONGEST_SUMMARY].tolist()))


def read_summary(data: bytes) -> Summary:
    reader = Reader(data, "chunk summary")
    count, is_last = divmod(reader.uint(), 2)
    limits.check(count, limits.CHUNK_POINTS, "points in a chunk")
    bounds = reader.array(np.float64, 6).reshape(2, 3) if reader.remaining else None
    classes = set()
    while reader.remaining:
        classes.add(reader.sint())
    return Summary(count, bool(is_last), bounds, frozenset(classes) or None)


def chunk_record(summary: Summary, parts: Parts[Writer]) -> Record:
    body = Writer()
    for _, part in parts:
        body.block(bytes(part))
    return Record(Type.CHUNK, bytes(summary), bytes(body))


def read_parts(record: Record, codec: Codec, blank: PointCloud) -> Parts[Reader]:
    body = Reader(record.body, "chunk")
    return Parts(codec.PARTS, blank, lambda name: Reader(body.block(), repr(name)))
